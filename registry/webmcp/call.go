package webmcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

const (
	// maxAttempts bounds how often a call is offered to tabs that say they did not run it.
	maxAttempts = 3
	// lastWordTime is how long after a tab was cleared its answer may still come.
	lastWordTime = 500 * time.Millisecond
)

// caller returns the function that runs a site's tools. Its errors are for the model.
func (b *Bridge) caller(o origin) func(context.Context, string, json.RawMessage) (*mcp.CallToolResult, error) {
	return func(ctx context.Context, tool string, args json.RawMessage) (*mcp.CallToolResult, error) {
		if kind := rawjson.Kind(args); kind == 0 || kind == 'n' {
			args = json.RawMessage("{}")
		}
		for attempt := 1; ; attempt++ {
			t, def, err := b.await(ctx, o, tool)
			if err == nil {
				err = validate(rawjson.Split(def).Get("inputSchema"), args)
			}
			if err = cmp.Or(err, context.Cause(ctx)); err != nil {
				return notSent(err), nil
			}
			reply, err := t.call(ctx, tool, args)
			switch {
			case errors.Is(err, protocol.ErrOutcomeUnknown):
				return nil, err
			case err != nil:
				return notSent(err), nil
			case reply.Type == "call_tool_result":
				return readResult(reply.Result), nil
			case !reply.NotSent:
				return nil, errors.New(readError(reply.Error))
			case attempt == maxAttempts:
				return notSent(errors.New(readError(reply.Error))), nil
			}
		}
	}
}

// notSent returns the result of a call that no page has run.
func notSent(why error) *mcp.CallToolResult {
	res := protocol.ErrorResult(fmt.Errorf("not sent: %w", why))
	protocol.Mark(res, protocol.OutcomeNotSent)
	return res
}

// await returns the tab that should run a tool, and that tab's definition of it.
// It waits while the tool lingers.
func (b *Bridge) await(ctx context.Context, o origin, tool string) (*tab, json.RawMessage, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		s := b.sites[o]
		switch {
		case b.ctx.Err() != nil:
			return nil, nil, errors.New("the bridge is closed")
		case ctx.Err() != nil:
			return nil, nil, context.Cause(ctx)
		case s == nil || s.listed[tool].def == nil:
			return nil, nil, fmt.Errorf("no open tab of %s has the tool %s any more", o, tool)
		}
		if t := s.tabFor(tool); t != nil {
			return t, t.tools[tool], nil
		}
		updated := s.updated
		b.mu.Unlock()
		select {
		case <-updated:
		case <-ctx.Done():
		case <-b.ctx.Done():
		}
		b.mu.Lock()
	}
}

// call sends one call and returns the tab's answer. Its error wraps
// [protocol.ErrOutcomeUnknown] if the call may have left.
func (t *tab) call(ctx context.Context, tool string, args json.RawMessage) (message, error) {
	br, timeout := t.browser, t.browser.bridge.opts.CallTimeout
	id, answer, err := br.expect()
	if err != nil {
		return message{}, err
	}
	defer br.forget(id)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the page did not answer in %v", timeout))
	defer cancel()

	// The origin lets the extension refuse a call for a page that the tab has just left.
	call := message{Type: "call_tool", ID: json.RawMessage(id), TabID: t.id, Origin: t.site.origin.String(), ToolName: tool, Args: args}
	if err := br.send(call); err != nil {
		return message{}, fmt.Errorf("the connection to the browser failed, %w: %w", protocol.ErrOutcomeUnknown, err)
	}
	select {
	case m := <-answer:
		return m, nil
	case <-ctx.Done():
		_ = br.send(message{Type: "cancel_call", ID: call.ID, TabID: t.id}) // a failure ends the connection, which cancels too
		return message{}, fmt.Errorf("%w, %w", context.Cause(ctx), protocol.ErrOutcomeUnknown)
	case <-t.gone:
	}
	select {
	case m := <-answer:
		return m, nil
	case <-br.gone:
		if len(answer) > 0 {
			return <-answer, nil
		}
		return message{}, fmt.Errorf("the browser disconnected during the call, %w", protocol.ErrOutcomeUnknown)
	case <-time.After(lastWordTime):
		return message{}, fmt.Errorf("the tab closed or left the page during the call, %w", protocol.ErrOutcomeUnknown)
	}
}

// expect enters a call among those that wait for an answer.
func (br *browser) expect() (id string, answer chan message, _ error) {
	b := br.bridge
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(br.calls) == maxCalls {
		return "", nil, fmt.Errorf("the browser is busy with %d calls", maxCalls)
	}
	b.serial++
	id, answer = strconv.FormatInt(b.serial, 10), make(chan message, 1)
	br.calls[id] = answer
	return id, answer, nil
}

func (br *browser) forget(id string) {
	br.bridge.mu.Lock()
	defer br.bridge.mu.Unlock()
	delete(br.calls, id)
}
