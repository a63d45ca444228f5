package mcpkit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// A Request is what a caller asked of the hub, as an [Observer] sees it. It must not be modified.
type Request struct {
	// ID is unique to the request, and is also its [Call.ID].
	ID string
	// Method is MCP's, such as "tools/call", "resources/read" or "tools/list",
	// also for a request from Go or POST /call.
	Method string
	// Caller is who [auth.RequireBearerToken] has admitted, or nil.
	Caller *auth.TokenInfo
	// Name is the exposed name of a tool or prompt, or the URI of a resource. In
	// search mode it is the real tool's. Until it is resolved, it is as it was asked for.
	Name string
	// Server is where the request goes. It is empty for what the hub answers
	// itself, such as lists and searches, and until Name is resolved.
	Server string
	// Tool is set once a call's name is resolved.
	Tool *registry.Tool
	// Arguments and Meta are JSON objects as the caller wrote them, or nil.
	Arguments, Meta json.RawMessage
	Start           time.Time
}

// An Observer sees every request that the hub answers, by any way in: calls,
// searches, lists, prompts, resources, completions and subscriptions. Each
// function may be nil. They run on the request's goroutine, with the values of
// its context.
type Observer struct {
	// Begin is told of a request as it arrives, and returns the context for the rest of
	// its way, which must end when ctx does. It may replace Meta with another JSON object.
	Begin func(context.Context, *Request) context.Context
	// Before is asked once the request is resolved, ahead of any middleware. Its
	// error refuses the request. For a URI that no server lists, it is asked about
	// each server that is tried.
	Before func(context.Context, *Request) error
	// After is told each request's outcome once, with its error if it has one. That
	// includes requests that were turned away before they were resolved.
	After func(context.Context, *Request, Outcome, error)
}

// Observe adds an observer for all later requests. The first to be added is asked first.
func (h *Hub) Observe(o Observer) {
	h.extending.Lock()
	defer h.extending.Unlock()
	h.observers.Store(new(append(slices.Clip(*h.observers.Load()), o)))
}

func (p *passage) begin(ctx context.Context) (next context.Context) {
	next = ctx
	defer func() {
		if reason := recover(); reason != nil {
			p.view.hub.logPanic("observer", reason)
		}
	}()
	for _, o := range p.observers {
		if o.Begin == nil {
			continue
		}
		was := p.Meta
		next = o.Begin(next, &p.Request)
		if err := checkReplaced("_meta", p.Meta, was); err != nil {
			p.Meta, p.envelope.Refusal = was, err
		} else if !bytes.Equal(p.Meta, was) {
			p.envelope.Params = p.envelope.Params.Set("_meta", p.Meta)
		}
	}
	return next
}

// allow asks the observers whether the request may go on.
func (p *passage) allow(ctx context.Context) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			p.view.hub.logPanic("observer", reason)
			err = fmt.Errorf("an observer panicked: %v", reason)
		}
		if err != nil && !errors.Is(err, ErrNotSent) { // with which it may say "not now"
			err = rpc.Fail(rpc.Refused, err)
		}
	}()
	for _, o := range p.observers {
		if o.Before != nil {
			p.vetted = true
			if err := o.Before(ctx, &p.Request); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *passage) report(ctx context.Context, o Observer, outcome Outcome, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			p.view.hub.logPanic("observer", reason)
		}
	}()
	if o.After != nil {
		o.After(ctx, &p.Request, outcome, err)
	}
}

func (h *Hub) logPanic(who string, reason any, attrs ...any) {
	h.log.Error(who+" panicked", append(attrs, "panic", reason, "stack", string(debug.Stack()))...)
}
