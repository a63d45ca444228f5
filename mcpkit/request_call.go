package mcpkit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// goCallers is the origin that all anonymous calls from Go share.
type goCallers struct{}

// CallTool calls a tool by its exposed name, or by a bare name that is unique
// in the view. It has the signature of [mcp.ClientSession.CallTool]. See
// [OutcomeOf] for what became of the call.
func (v *View) CallTool(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	req := &rpc.Request{Method: protocol.CallTool, Peer: rpc.DirectPeer(goCallers{}), Claim: v.hub.budget.ForRequest()}
	defer req.Claim.Release()
	data, err := json.Marshal(params)
	if req.Params = rawjson.Split(data); err != nil {
		req.Refusal = rpc.Fail(rpc.NotSent, err)
	} else if err := req.Claim.Grow(ctx, len(data), roomWait); err != nil {
		req.Refusal = rpc.NoRoom(err)
	}
	raw := rpc.WantsRawContent(ctx)
	if raw {
		ctx = rpc.WithRawContent(ctx, false) // for the calls that a handler makes
	}
	if ask := rpc.AskerOf(ctx); ask != nil {
		req.Peer.Ask, req.Peer.Capabilities = ask, rawjson.Object{{Key: "elicitation", Value: json.RawMessage(`{"form":{},"url":{}}`)}}
		ctx = rpc.WithAsker(ctx, nil)
	}
	result, err := v.serve(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("mcpkit.CallTool: %w", err)
	}
	content := result.Get("structuredContent")
	if !raw || content == nil || rawjson.Kind(content) == 'n' {
		return (&Result{result}).Decode()
	}
	res, err := (&Result{result.Without("structuredContent")}).Decode()
	if err == nil {
		res.StructuredContent = content
	}
	return res, err
}

// target returns the tool that the params of a call ask for, and its arguments.
// In search mode that is the one inside call_tool.
func (v *View) target(params rawjson.Object) (name string, args json.RawMessage, _ error) {
	name = params.String("name")
	args, ok := rpc.Arguments(params.Get("arguments"))
	switch {
	case !ok:
		return "", nil, protocol.InvalidParams("the arguments of %.128q are not an object", name)
	case !v.search || name == rpc.SearchTool:
		return name, args, nil
	case name == rpc.CallTool:
		return rpc.Unwrap(args)
	}
	return "", nil, fmt.Errorf("%w %.128q; available: call_tool, search_tools", ErrUnknownTool, name)
}

// call is the one way to a tool.
func (p *passage) call(ctx context.Context) (rawjson.Object, error) {
	v, asked := p.view, p.Name
	name, args, err := v.target(p.envelope.Params)
	if err == nil {
		p.Name, p.Arguments = name, args
		if v.search && asked == rpc.SearchTool {
			return p.search(ctx)
		}
	}
	c := &Call{ID: p.ID, Caller: p.Caller, Arguments: args, Meta: p.Meta, passage: p}
	if err == nil {
		err = c.resolve(ctx, name)
	}
	if v.search && asked == rpc.CallTool && (errors.Is(err, ErrUnknownTool) || errors.Is(err, rpc.ErrNotAnObject)) {
		// What the model got wrong comes back as a tool error, which it can read and correct.
		return rpc.ErrorResult(rpc.Fail(rpc.Refused, err)), nil
	}
	if err == nil {
		err = p.allow(ctx)
	}
	if err != nil {
		return nil, err
	}
	return v.hub.runMiddleware(ctx, c)
}

func (c *Call) resolve(ctx context.Context, name string) (err error) {
	p := c.passage
	binding := rawjson.Split(p.Meta).Get(rpc.MetaBinding)
	c.tool, c.server, err = p.view.resolveWithServer(ctx, name, p.envelope.Peer.Direct)
	if c.bound = binding != nil; c.bound && errors.Is(err, ErrUnknownTool) {
		return errChanged(name)
	} else if err != nil {
		return err
	}
	c.Tool, c.Server, c.resolved = c.tool, c.tool.Source, time.Now()
	p.Tool, p.Server, p.Name, p.envelope.Server = c.Tool, c.Server, c.tool.Name, c.server.addedAt
	if c.bound {
		return c.server.checkBinding(c.tool, rawjson.String(binding))
	}
	return nil
}

// forward ends the chain of middleware.
func forward(ctx context.Context, c *Call) (*Result, error) {
	p, s, req := c.passage, c.server, *c.passage.envelope
	// Middleware may have held the call for a long time.
	confirm := func() error {
		switch {
		case s.stillOffers(c.tool) && p.view.shows(c.tool):
			return nil
		case c.bound:
			return errChanged(c.tool.Name)
		}
		return rpc.Fail(rpc.NotSent, fmt.Errorf("%w: %s was removed or replaced while the call waited", ErrToolChanged, c.tool.Name))
	}
	err := cmp.Or(confirm(), checkReplaced("arguments", c.Arguments, p.Arguments))
	if err == nil && c.Meta != nil {
		err = checkReplaced("_meta", c.Meta, p.Meta)
	}
	if err != nil {
		return nil, err
	}
	if c.bound || p.vetted || s.hub.firstLink.next.Load() != nil { // someone has judged the call by its definition
		req.Waited = c.bound || time.Since(c.resolved) > registry.SettleTime
		req.Confirm = func() error {
			s.publishTools(ctx)
			return confirm()
		}
	}
	// Set also drops repeated keys, so the server reads what the middleware read.
	req.Tool, req.Params = c.tool.JSON, req.Params.Set("name", rawjson.Quote(c.tool.Original)).Set("arguments", c.Arguments)
	if c.Meta != nil || p.Meta != nil {
		req.Params = req.Params.Set("_meta", c.Meta)
	}
	members, err := p.send(ctx, s, &req)
	s.lastCall.Store(new(time.Now()))
	if err != nil {
		return nil, err
	}
	return &Result{members}, nil
}

func checkReplaced(what string, now, was json.RawMessage) error {
	if bytes.Equal(now, was) {
		return nil
	}
	if _, err := rawjson.Parse(now); err != nil {
		return rpc.Fail(rpc.NotSent, fmt.Errorf("the replaced %s: %w", what, err))
	}
	return nil
}
