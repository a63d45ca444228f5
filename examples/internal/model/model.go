// Package model picks the model that the variables name, of either provider.
package model

import (
	"context"
	"errors"
	"log/slog"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/anthropic"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

// A Model chats, and reads the screen.
type Model interface {
	agent.Model
	Analyze(ctx context.Context, prompt string, image []byte, mimeType string) (string, error)
}

// ErrNone means that no variable names a model.
var ErrNone = errors.New("no model is set: set MCPKIT_MODEL to openai/NAME or anthropic/NAME, or set OPENAI_MODEL; and that provider's key or base URL")

// FromEnv returns nil with any error. log and onUsage may be nil.
func FromEnv(log *slog.Logger, onUsage func(agent.Usage)) (Model, error) {
	claude, err := anthropic.FromEnv(&anthropic.Options{Logger: log, OnUsage: onUsage})
	if err == nil {
		return claude, nil
	} else if !errors.Is(err, anthropic.ErrNoModel) {
		return nil, err
	}
	other, err := openai.FromEnv(&openai.Options{Logger: log, OnUsage: onUsage})
	if err == nil {
		return other, nil
	} else if errors.Is(err, openai.ErrNoModel) {
		err = ErrNone
	}
	return nil, err
}
