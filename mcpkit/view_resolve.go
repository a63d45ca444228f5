package mcpkit

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// resolve finds the tool that a name means in the view. With bare, that may be
// the name that its server gave it, if no other server uses the same. The
// tools that a page may call can always be named so.
func (v *View) resolve(ctx context.Context, name string, bare bool) (*registry.Tool, error) {
	var matches []*registry.Tool
	find := func() bool {
		matches = nil
		if t := v.hub.registry.Lookup(name); t != nil && v.shows(t) {
			matches = []*registry.Tool{t}
			return !v.contested(t)
		}
		for _, t := range v.hub.registry.Tools() {
			if t.Original == name && (bare || v.pageMayCall(t)) && v.shows(t) && v.mayInherit(t) {
				matches = append(matches, t)
			}
		}
		for s := range v.eachServer {
			if s.pending(upstream.Tools) || s.unflushed.Load() {
				return false // it may have the same name
			}
		}
		return matches != nil
	}
	if err := v.check(); err != nil {
		return nil, err
	}
	if !find() { // it may belong to a server that is starting
		if err := v.await(ctx, upstream.Tools, find); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
		}
		find()
	}
	switch len(matches) {
	case 0:
		return nil, v.unknownTool(name)
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("%w %q: several servers have it; use one of %s", ErrUnknownTool, name, strings.Join(names(matches), ", "))
}

// resolveWithServer also returns the server that has the tool.
func (v *View) resolveWithServer(ctx context.Context, name string, bare bool) (*registry.Tool, *server, error) {
	tool, err := v.resolve(ctx, name, bare)
	if err != nil {
		return nil, nil, err
	}
	s := v.hub.servers.Load().byName[tool.Source]
	if s == nil || s.up == nil {
		return nil, nil, rpc.Fail(rpc.NotSent, fmt.Errorf("%s was removed", tool.Name))
	}
	return tool, s, nil
}

// mayInherit reports whether t may be called by its bare name. If the view has
// listed another server's tool under just that name, whoever uses it means that one.
func (v *View) mayInherit(t *registry.Tool) bool {
	former := v.hub.bareNames.holder(t.Original)
	return former == "" || former == t.Source || !v.shows(&registry.Tool{Name: t.Original, Source: former})
}

const maxBareNames = 10_000

// bareNames remembers which server last had each name that was listed without a prefix.
type bareNames struct {
	mu      sync.Mutex
	holders map[string]string
}

func (b *bareNames) note(added []*registry.Tool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.holders == nil || len(b.holders) > maxBareNames {
		b.holders = map[string]string{}
	}
	for _, t := range added {
		if t.Name == t.Original {
			b.holders[t.Name] = t.Source
		}
	}
}

func (b *bareNames) holder(name string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.holders[name]
}

// contested reports whether a server that is still starting could take t's name.
func (v *View) contested(t *registry.Tool) bool {
	if t.Name != t.Original {
		return false
	}
	for s := range v.eachServer {
		if s.cfg.Name == t.Source {
			break
		}
		if s.pending(upstream.Tools) && s.cfg.prefix() == "" {
			return true
		}
	}
	return false
}

func (v *View) unknownTool(name string) error {
	hints := []string{toolname.Suggest(name, names(v.filter(v.hub.registry.Tools())))}
	for _, st := range v.Status() {
		switch st.State {
		case StateFailed, StateConnecting:
			hints = append(hints, fmt.Sprintf("server %q is not connected", st.Name))
		case StateNeedsSignIn:
			hints = append(hints, fmt.Sprintf("server %q needs a sign-in", st.Name))
			if s := v.hub.servers.Load().byName[st.Name]; s != nil && s.up != nil && strings.HasPrefix(name, s.cfg.prefix()) {
				s.up.Retry() // it lists no tool by which a call could reach it
			}
		}
	}
	return fmt.Errorf("%w %.128q; %s", ErrUnknownTool, name, strings.Join(hints, "; "))
}
