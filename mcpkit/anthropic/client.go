package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

// Defaults for the zero fields of [Options].
const (
	DefaultBaseURL   = "https://api.anthropic.com"
	DefaultMaxTokens = 16384
	DefaultRetries   = provider.DefaultRetries
	DefaultTimeout   = provider.DefaultTimeout
)

// ErrNoModel means that [FromEnv] found no model's name.
var ErrNoModel = errors.New("no model is set: set MCPKIT_MODEL=anthropic/NAME and ANTHROPIC_API_KEY")

// Options configure a [Client].
type Options struct {
	// BaseURL is what comes before /v1/messages.
	BaseURL string
	APIKey  string
	// AuthToken is sent as a bearer token, as gateways in front of the API want.
	AuthToken string
	// Params are added to each request, such as "thinking", or "max_tokens" in place of [DefaultMaxTokens].
	Params map[string]any
	// Retries is how often a request is sent again after a 429, a 5xx or a
	// failed connection. Negative means never.
	Retries int
	// Timeout bounds each attempt.
	Timeout    time.Duration
	HTTPClient *http.Client
	// OnUsage, if set, is told what each request has cost.
	OnUsage func(agent.Usage)
	// Logger receives retries. Nil is silent.
	Logger *slog.Logger
}

// A Client talks to one model. It is safe for concurrent use.
type Client struct {
	endpoint *provider.Endpoint
	messages sdk.MessageService
	params   map[string]any
}

// NewClient returns a client for the named model. It makes no request, and reads
// no variable or file of the SDK's. opts may be nil.
func NewClient(model string, opts *Options) (*Client, error) {
	o := *cmp.Or(opts, &Options{})
	key, token := strings.TrimSpace(o.APIKey), strings.TrimSpace(o.AuthToken)
	e, err := provider.New(provider.Config{
		Provider: "anthropic", Model: model, BaseURL: cmp.Or(strings.TrimSpace(o.BaseURL), DefaultBaseURL), Keys: []string{key, token},
		Retries: o.Retries, Timeout: o.Timeout, Logger: o.Logger, OnUsage: o.OnUsage,
	})
	if err != nil {
		return nil, fmt.Errorf("anthropic.NewClient: %w", err)
	}
	e.URL.Path = strings.TrimSuffix(strings.TrimSuffix(e.URL.Path, "/messages"), "/v1")
	options := []option.RequestOption{
		option.WithBaseURL(e.URL.String()), option.WithHTTPClient(cmp.Or(o.HTTPClient, http.DefaultClient)), option.WithMaxRetries(0),
		option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			resp, err := next(req)
			if err == nil {
				resp.Body = http.MaxBytesReader(nil, resp.Body, provider.MaxReply)
			}
			return resp, err
		}),
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	if key != "" && e.URL.Host != "api.anthropic.com" { // the SDK sends a bearer token, which other servers of the API may not know
		options = append(options, option.WithHeader("X-Api-Key", key))
	}
	if token != "" {
		options = append(options, option.WithAuthToken(token))
	}
	return &Client{e, sdk.NewMessageService(options...), maps.Clone(o.Params)}, nil
}

// FromEnv is [NewClient] for the model in MCPKIT_MODEL, written as anthropic/NAME.
// ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY and ANTHROPIC_AUTH_TOKEN fill in what opts leaves empty.
func FromEnv(opts *Options) (*Client, error) {
	model, _, err := provider.Chosen("anthropic")
	if err != nil || model == "" {
		return nil, fmt.Errorf("anthropic.FromEnv: %w", cmp.Or(err, ErrNoModel))
	}
	o := *cmp.Or(opts, &Options{})
	if o.BaseURL = cmp.Or(o.BaseURL, os.Getenv("ANTHROPIC_BASE_URL")); o.APIKey == "" && o.AuthToken == "" {
		o.APIKey, o.AuthToken = os.Getenv("ANTHROPIC_API_KEY"), os.Getenv("ANTHROPIC_AUTH_TOKEN")
	}
	return NewClient(model, &o)
}

// Chat returns the model's next message. A refusal is an [*agent.ModelError].
func (c *Client) Chat(ctx context.Context, req *agent.Request) (agent.Message, error) {
	reply, err := c.chat(ctx, req)
	if err != nil {
		return agent.Message{}, fmt.Errorf("anthropic.Chat: %w", err)
	}
	return reply, nil
}

// Analyze answers a prompt about an image.
func (c *Client) Analyze(ctx context.Context, prompt string, image []byte, mimeType string) (string, error) {
	return c.AnalyzeImages(ctx, prompt, [][]byte{image}, mimeType, nil)
}

// AnalyzeImages answers a prompt about images. With a JSON schema, it asks for
// an answer that follows it, unless the endpoint refuses schemas; so check the answer.
func (c *Client) AnalyzeImages(ctx context.Context, prompt string, images [][]byte, mimeType string, schema json.RawMessage) (string, error) {
	answer, err := c.endpoint.Analyze(ctx, c.chat, prompt, images, mimeType, schema)
	if err != nil {
		return "", fmt.Errorf("anthropic.Analyze: %w", err)
	}
	return answer, nil
}

func (c *Client) chat(ctx context.Context, req *agent.Request) (agent.Message, error) {
	tools := provider.NewToolset(req.Tools)
	return c.endpoint.Chat(ctx, req, remedies, func(ctx context.Context, quirks provider.Quirks, onText func(string)) (agent.Message, error) {
		params, prefix := c.encode(req, tools, quirks)
		var resp *http.Response
		stream := c.messages.NewStreaming(ctx, params, append(c.extraParams(req, quirks), option.WithResponseInto(&resp))...)
		defer stream.Close()
		r := &reply{onText: onText}
		for stream.Next() {
			r.add(stream.Current())
		}
		m, err := r.message(tools, prefix), stream.Err()
		if refusal, ok := errors.AsType[*sdk.Error](err); ok && resp != nil {
			return m, c.endpoint.Refusal(resp, []byte(refusal.RawJSON()))
		}
		switch {
		case err != nil && resp == nil:
			return m, err
		case r.stop == "":
			return m, provider.Broken{Err: fmt.Errorf("the reply's stream ended early: %w", cmp.Or(err, io.EOF))}
		}
		return m, r.failure(m)
	})
}

// extraParams returns those of the options, where the request has nothing in their place.
func (c *Client) extraParams(req *agent.Request, quirks provider.Quirks) (options []option.RequestOption) {
	for _, name := range slices.Sorted(maps.Keys(c.params)) {
		switch value := c.params[name]; {
		case name == "tool_choice" && (req.ToolChoice != "" || len(req.Tools) == 0), name == "thinking" && quirks&noThinking != 0:
		case name == "output_config" && req.Schema != nil:
			config := schema.Object(value)
			config["format"] = map[string]any{"type": "json_schema", "schema": answerSchema(req.Schema)}
			options = append(options, option.WithJSONSet(name, config))
		default:
			options = append(options, option.WithJSONSet(name, value))
		}
	}
	return options
}
