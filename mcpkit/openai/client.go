package openai

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// Defaults for the zero fields of [Options].
const (
	DefaultBaseURL = "https://api.openai.com/v1"
	DefaultRetries = 3
	DefaultTimeout = 10 * time.Minute
)

// minKey tells a key from the word, such as "ollama", that a local server takes for one.
const minKey = 8

// ErrNoModel means that [FromEnv] found no model's name.
var ErrNoModel = errors.New("no model is set: set OPENAI_MODEL, and OPENAI_BASE_URL or OPENAI_API_KEY")

// Options configure a [Client].
type Options struct {
	// BaseURL is what comes before /chat/completions. A bare host gets /v1.
	BaseURL string
	APIKey  string
	// Params are added to each request, such as "temperature" or "max_tokens".
	Params map[string]any
	// Retries is how often a request is sent again after a 429, a 5xx or a
	// failed connection. Negative means never.
	Retries int
	// Timeout bounds each attempt.
	Timeout    time.Duration
	HTTPClient *http.Client
	// Logger receives retries. Nil is silent.
	Logger *slog.Logger
}

// A Client talks to one model. It is safe for concurrent use.
type Client struct {
	model, endpoint string
	opts            Options
	redactor        redact.Redactor
}

// NewClient returns a client for the named model. It makes no request. opts may be nil.
func NewClient(model string, opts *Options) (*Client, error) {
	c := &Client{model: strings.TrimSpace(model), opts: *cmp.Or(opts, &Options{})}
	if c.model == "" {
		return nil, errors.New("openai.NewClient: the model's name is empty")
	}
	u, err := url.Parse(cmp.Or(strings.TrimSpace(c.opts.BaseURL), DefaultBaseURL))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("openai.NewClient: the base URL is not of the form http://host/v1 or https://host/v1")
	}
	u.Path = cmp.Or(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions"), "/v1") + "/chat/completions"
	c.endpoint = u.String()
	c.opts.APIKey, c.opts.Params = strings.TrimSpace(c.opts.APIKey), maps.Clone(c.opts.Params)
	secrets := redact.URL(c.endpoint)
	if len(c.opts.APIKey) >= minKey {
		secrets = append(secrets, c.opts.APIKey)
	}
	c.redactor = redact.New(secrets...)
	c.opts.Retries = cmp.Or(c.opts.Retries, DefaultRetries)
	c.opts.Timeout = cmp.Or(c.opts.Timeout, DefaultTimeout)
	c.opts.HTTPClient = cmp.Or(c.opts.HTTPClient, http.DefaultClient)
	c.opts.Logger = cmp.Or(c.opts.Logger, slog.New(slog.DiscardHandler))
	return c, nil
}

// FromEnv is [NewClient] for OPENAI_MODEL. OPENAI_BASE_URL and OPENAI_API_KEY
// fill in what opts leaves empty.
func FromEnv(opts *Options) (*Client, error) {
	model, o := os.Getenv("OPENAI_MODEL"), *cmp.Or(opts, &Options{})
	if strings.TrimSpace(model) == "" {
		return nil, fmt.Errorf("openai.FromEnv: %w", ErrNoModel)
	}
	o.BaseURL, o.APIKey = cmp.Or(o.BaseURL, os.Getenv("OPENAI_BASE_URL")), cmp.Or(o.APIKey, os.Getenv("OPENAI_API_KEY"))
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
	reply, err := c.chat(ctx, &agent.Request{Messages: []agent.Message{
		{Role: agent.RoleUser, Text: prompt, Images: []agent.Image{{MIMEType: mimeType, Data: image}}},
	}})
	if err == nil && strings.TrimSpace(reply.Text) == "" {
		err = errors.New("the model's answer is empty")
	}
	if err != nil {
		return "", fmt.Errorf("openai.Analyze: %w", err)
	}
	if reply.Truncated {
		reply.Text += "\n[cut off at the model's token limit]"
	}
	return reply.Text, nil
}

func (c *Client) chat(ctx context.Context, req *agent.Request) (agent.Message, error) {
	body, names, err := c.encode(req)
	if err != nil {
		return agent.Message{}, err
	}
	for attempt := 0; ; attempt++ {
		r := &reply{onText: req.OnText, redactor: c.redactor}
		err := c.post(ctx, body, r)
		if err == nil {
			return r.message(names), nil
		}
		wait, retry := retryDelay(ctx, err, attempt)
		if !retry || attempt >= c.opts.Retries || r.shown { // the caller would see the text twice
			return agent.Message{}, err
		}
		c.opts.Logger.Warn("retrying the model", "in", wait, "error", err)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return agent.Message{}, errors.Join(context.Cause(ctx), err)
		}
	}
}

func (c *Client) post(ctx context.Context, body []byte, r *reply) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.opts.Timeout, fmt.Errorf("no whole answer in %v: %w", c.opts.Timeout, context.DeadlineExceeded))
	defer cancel()
	defer func() {
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = broken{e.Err} // its URL may hold a key
		}
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.opts.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+c.opts.APIKey)
	}
	resp, err := c.opts.HTTPClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return r.read(resp)
}
