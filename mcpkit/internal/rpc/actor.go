package rpc

import (
	"context"
	"sync/atomic"
)

// Assistant is the caller's name of the assistant, in approvals and the audit.
const Assistant = "assistant"

type (
	assistantKey struct{}
	passKey      struct{}
)

// AsAssistant returns a context whose requests are the assistant's, and not the operator's.
func AsAssistant(ctx context.Context) context.Context {
	return context.WithValue(ctx, assistantKey{}, true)
}

// IsAssistant reports whether ctx comes from [AsAssistant].
func IsAssistant(ctx context.Context) bool { return ctx.Value(assistantKey{}) != nil }

// Essentials is for an agent's tools, of which some are to be offered without a search.
type Essentials interface{ EssentialTools() []string }

// A pass is good once, since a mounted tool's own calls inherit the context.
type pass struct {
	tool string
	used atomic.Bool
}

// WithApproval returns the context for one call of a tool that a person has approved already.
func WithApproval(ctx context.Context, tool string) context.Context {
	return context.WithValue(ctx, passKey{}, &pass{tool: tool})
}

// TakeApproval reports whether ctx has such an approval, and uses it up.
func TakeApproval(ctx context.Context, tool string) bool {
	p, ok := ctx.Value(passKey{}).(*pass)
	return ok && p.tool == tool && !p.used.Swap(true)
}
