// Package provider is what the clients of all models share: retries, redaction,
// and the form of tools and messages that every provider accepts.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// Defaults for the zero fields of [Config].
const (
	DefaultRetries = 3
	DefaultTimeout = 10 * time.Minute
)

// MaxReply bounds the bytes of one reply.
const MaxReply = 64 << 20

// minKey tells a key from the word, such as "ollama", that a local server takes for one.
const minKey = 8

// Config describes an [Endpoint].
type Config struct {
	Provider, Model string
	BaseURL         string
	Keys            []string
	Retries         int
	Timeout         time.Duration
	Logger          *slog.Logger
	OnUsage         func(agent.Usage)
}

// An Endpoint is one model at one URL. It is safe for concurrent use.
type Endpoint struct {
	Model string   // as the provider calls it
	Label string   // as a message names it
	URL   *url.URL // without a slash at its end

	cfg        Config
	redactor   redact.Redactor
	learnt     atomic.Uint32
	schemaless atomic.Bool // it has refused a schema for an analysis
}

// New checks a config. It makes no request.
func New(cfg Config) (*Endpoint, error) {
	e := &Endpoint{Model: strings.TrimSpace(cfg.Model), cfg: cfg}
	if e.Label = cfg.Provider + "/" + e.Model; e.Model == "" {
		return nil, errors.New("the model's name is empty")
	}
	u, err := url.Parse(strings.TrimSpace(cfg.BaseURL))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the base URL is not of the form http://host/v1 or https://host/v1")
	}
	u.Path, e.URL = strings.TrimRight(u.Path, "/"), u
	e.redactor = redact.New(append(redact.URL(u.String()), slices.DeleteFunc(cfg.Keys, func(key string) bool { return len(key) < minKey })...)...)
	e.cfg.Retries, e.cfg.Timeout = cmp.Or(cfg.Retries, DefaultRetries), cmp.Or(cfg.Timeout, DefaultTimeout)
	e.cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	return e, nil
}

// Quirks are a set of departures from a provider's usual request, each a bit of the client's choosing.
type Quirks uint32

// A Remedy is the quirk to try when a refusal matches. Endpoints do not say what they take until they are asked.
type Remedy struct {
	Quirk   Quirks
	Refusal *regexp.Regexp // over the error's param, code and message
	// Once is for a fault of the request. Otherwise the quirk is the endpoint's, and is kept if it helps.
	Once bool
}

// An Attempt makes one request. It hands the reply's text to onText as that arrives.
type Attempt func(ctx context.Context, quirks Quirks, onText func(string)) (agent.Message, error)

// Chat makes attempts at a request until one succeeds, or nothing more can be done.
func (e *Endpoint) Chat(ctx context.Context, req *agent.Request, remedies []Remedy, attempt Attempt) (agent.Message, error) {
	quirks, lasting, shown := Quirks(e.learnt.Load()), Quirks(0), false
	onText := func(text string) {
		if text != "" && req.OnText != nil {
			shown = true
			req.OnText(text)
		}
	}
	for retries := 0; ; {
		reply, err := e.try(ctx, func(ctx context.Context) (agent.Message, error) { return attempt(ctx, quirks, onText) })
		if e.cfg.OnUsage != nil && reply.Usage != (agent.Usage{}) {
			e.cfg.OnUsage(reply.Usage)
		}
		switch remedy := findRemedy(remedies, quirks, err); {
		case err == nil:
			e.learnt.Or(uint32(lasting))
			reply.Role, reply.Model = agent.RoleAssistant, e.Label
			return reply, nil
		case shown: // the caller would see the text twice
			return agent.Message{}, err
		case remedy != nil:
			if quirks |= remedy.Quirk; !remedy.Once {
				lasting |= remedy.Quirk
			}
			e.cfg.Logger.Info("asking the model in another form", "error", err)
			continue
		}
		wait, retry := retryDelay(ctx, err, retries)
		if retries++; !retry || retries > e.cfg.Retries {
			return agent.Message{}, err
		}
		e.cfg.Logger.Warn("retrying the model", "in", wait, "error", err)
		if req.OnRetry != nil {
			req.OnRetry(fmt.Sprintf("%s; the next try is in %v", e.redactor.String(err.Error()), max(wait.Round(time.Second), time.Second)))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return agent.Message{}, errors.Join(context.Cause(ctx), err)
		}
	}
}

func findRemedy(remedies []Remedy, tried Quirks, err error) *Remedy {
	e, ok := errors.AsType[*agent.ModelError](err)
	if !ok || errors.Is(e, agent.ErrContextFull) {
		return nil
	}
	switch e.Status {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity, http.StatusInternalServerError: // the last from a chat template
		for i, r := range remedies {
			if tried&r.Quirk == 0 && r.Refusal.MatchString(e.Param+" "+e.Code+" "+e.Message) {
				return &remedies[i]
			}
		}
	}
	return nil
}

func (e *Endpoint) try(ctx context.Context, attempt func(context.Context) (agent.Message, error)) (agent.Message, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, e.cfg.Timeout, fmt.Errorf("no whole answer in %v: %w", e.cfg.Timeout, context.DeadlineExceeded))
	defer cancel()
	reply, err := attempt(ctx)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = Broken{fmt.Errorf("no answer from %s: %w", e.URL.Host, failed.Err)} // the whole URL may hold a key
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reply, err
}

// Chosen returns the name of the model that MCPKIT_MODEL has of a provider, and whether the variable is set at all.
func Chosen(provider string) (name string, isSet bool, _ error) {
	value := strings.TrimSpace(os.Getenv("MCPKIT_MODEL"))
	chosen, name, _ := strings.Cut(value, "/")
	switch chosen = strings.ToLower(chosen); {
	case value == "":
		return "", false, nil
	case chosen != "openai" && chosen != "anthropic" || name == "":
		return "", true, fmt.Errorf("MCPKIT_MODEL is %.80q: write it as openai/NAME or anthropic/NAME", value)
	case chosen != provider:
		return "", true, nil
	}
	return name, true, nil
}
