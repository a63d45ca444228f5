package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

var errDone = errors.New("[DONE]")

// A collector makes a model's message of one body, or of the events of a stream.
type collector interface {
	add(data []byte, isEvent bool) error
	// isWhole reports whether the reply is, if its stream ends so.
	isWhole(end error) bool
	message() agent.Message
}

// An exchange is what both APIs' collectors know of their request.
type exchange struct {
	tools  provider.Toolset
	onText func(string)
	refuse func(body []byte) error
}

func (c *Client) chat(ctx context.Context, req *agent.Request) (agent.Message, error) {
	tools := provider.NewToolset(req.Tools)
	return c.endpoint.Chat(ctx, req, c.remedies, func(ctx context.Context, quirks provider.Quirks, onText func(string)) (agent.Message, error) {
		x := &exchange{tools: tools, onText: onText}
		if c.opts.API == "responses" || quirks&needsResponses != 0 {
			return c.post(ctx, responsesPath, c.responsesBody(req, tools, quirks), x, &responseReply{exchange: x})
		}
		return c.post(ctx, chatPath, c.chatBody(req, tools, quirks), x, &chatReply{exchange: x})
	})
}

func (c *Client) post(ctx context.Context, path string, body object, x *exchange, reply collector) (agent.Message, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return agent.Message{}, err
	}
	target := *c.endpoint.URL
	target.Path += path
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(data))
	if err != nil {
		return agent.Message{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.opts.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+c.opts.APIKey)
	}
	resp, err := c.opts.HTTPClient.Do(req) //nolint:bodyclose // it is, below
	if err != nil {
		return agent.Message{}, err
	}
	defer resp.Body.Close()
	x.refuse = func(body []byte) error { return c.endpoint.Refusal(resp, body) }
	err = read(resp, x, reply)
	return reply.message(), err // what failed may have been paid for
}

func read(resp *http.Response, x *exchange, reply collector) error {
	limited := io.LimitReader(resp.Body, provider.MaxReply)
	if resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		body, err := io.ReadAll(limited)
		if resp.StatusCode != http.StatusOK {
			return x.refuse(body)
		}
		if err != nil {
			return provider.Broken{Err: err}
		}
		return reply.add(body, false)
	}
	for events := wire.NewReader(context.Background(), limited, 4<<10, wire.Limits{Size: provider.MaxReply}); ; {
		_, data, err := events.Event()
		if string(data) == "[DONE]" {
			err = errDone
		}
		if err != nil && reply.isWhole(err) {
			return nil
		}
		if err != nil {
			return provider.Broken{Err: fmt.Errorf("the reply's stream ended early: %w", err)}
		}
		if err := reply.add(data, true); err != nil {
			return err
		}
	}
}
