package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

// Defaults for the zero fields of [Options].
const (
	DefaultBaseURL = "https://api.openai.com/v1"
	DefaultRetries = provider.DefaultRetries
	DefaultTimeout = provider.DefaultTimeout
)

// ErrNoModel means that [FromEnv] found no model's name.
var ErrNoModel = errors.New("no model is set: set MCPKIT_MODEL to openai/NAME or set OPENAI_MODEL, and OPENAI_BASE_URL or OPENAI_API_KEY")

// An Error is a provider's refusal.
type Error = agent.ModelError

// Options configure a [Client].
type Options struct {
	// BaseURL is what comes before /chat/completions or /responses. A bare host gets /v1.
	BaseURL string
	APIKey  string
	// API is "chat" or "responses". If it is empty, OpenAI's own endpoint gets
	// the latter, and any other the former until it refuses tools there.
	API string
	// Params are added to each request, such as "temperature" or "max_tokens".
	// Those of chat completions are renamed for the Responses API.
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
	opts     Options
	remedies []provider.Remedy
}

// An object encodes with sorted keys, so that a conversation's start keeps its bytes.
type object = map[string]any

// NewClient returns a client for the named model. It makes no request. opts may be nil.
func NewClient(model string, opts *Options) (*Client, error) {
	o := *cmp.Or(opts, &Options{})
	o.APIKey, o.Params, o.HTTPClient = strings.TrimSpace(o.APIKey), maps.Clone(o.Params), cmp.Or(o.HTTPClient, http.DefaultClient)
	e, err := provider.New(provider.Config{
		Provider: "openai", Model: model, BaseURL: cmp.Or(strings.TrimSpace(o.BaseURL), DefaultBaseURL), Keys: []string{o.APIKey},
		Retries: o.Retries, Timeout: o.Timeout, Logger: o.Logger, OnUsage: o.OnUsage,
	})
	if err != nil {
		return nil, fmt.Errorf("openai.NewClient: %w", err)
	}
	base, named := strings.CutSuffix(strings.TrimSuffix(e.URL.Path, chatPath), responsesPath)
	e.URL.Path = cmp.Or(base, "/v1")
	isOwn := e.URL.Hostname() == "api.openai.com" || strings.HasSuffix(e.URL.Hostname(), ".api.openai.com")
	if o.API = strings.ToLower(strings.TrimSpace(o.API)); o.API == "" && (named || isOwn && !hasChatOnlyParams(o.Params)) {
		o.API = "responses"
	}
	remedies, known := map[string][]provider.Remedy{
		"chat": chatRemedies, "responses": responsesRemedies, "": slices.Concat(toResponses, chatRemedies, responsesRemedies),
	}[o.API]
	if !known {
		return nil, fmt.Errorf(`openai.NewClient: the API is "chat" or "responses", not %.40q`, o.API)
	}
	return &Client{e, o, remedies}, nil
}

// FromEnv is [NewClient] for the model in MCPKIT_MODEL, written as openai/NAME, or
// else in OPENAI_MODEL. OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_API fill in what opts leaves empty.
func FromEnv(opts *Options) (*Client, error) {
	model, isSet, err := provider.Chosen("openai")
	if !isSet {
		model = strings.TrimSpace(os.Getenv("OPENAI_MODEL"))
	}
	if err != nil || model == "" {
		return nil, fmt.Errorf("openai.FromEnv: %w", cmp.Or(err, ErrNoModel))
	}
	o := *cmp.Or(opts, &Options{})
	o.BaseURL, o.APIKey = cmp.Or(o.BaseURL, os.Getenv("OPENAI_BASE_URL")), cmp.Or(o.APIKey, os.Getenv("OPENAI_API_KEY"))
	o.API = cmp.Or(o.API, os.Getenv("OPENAI_API"))
	return NewClient(model, &o)
}

// Chat returns the model's next message. It streams if req.OnText is set.
func (c *Client) Chat(ctx context.Context, req *agent.Request) (agent.Message, error) {
	reply, err := c.chat(ctx, req)
	if err != nil {
		return agent.Message{}, fmt.Errorf("openai.Chat: %w", err)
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
		return "", fmt.Errorf("openai.Analyze: %w", err)
	}
	return answer, nil
}
