package mcpkit

import (
	"context"
	"fmt"
	"strings"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
)

// Instructions returns what the view's servers say of their use, each under its
// name, for a model's system prompt. It waits as [View.Tools] does.
func (v *View) Instructions(ctx context.Context) (string, error) {
	if err := v.await(ctx, upstream.Tools, nil); err != nil {
		return "", fmt.Errorf("mcpkit.Instructions: %w", err)
	}
	return v.instructions(), nil
}

func (v *View) instructions() string {
	var sections []string
	for s := range v.eachServer {
		text := s.instructions()
		if text == "" || !v.owns(s.cfg.Name, s.offer.Load()) {
			continue
		}
		heading := "# " + s.cfg.Name
		if prefix := s.cfg.prefix(); prefix != "" {
			heading += fmt.Sprintf("\n\nThe names of this server's tools start with %s__.", prefix)
		}
		sections = append(sections, heading+"\n\n"+text)
	}
	return strings.Join(sections, "\n\n")
}
