package assistant

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have none

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
)

// Defaults for the zero fields of [Options].
const (
	DefaultMaxTokensPerDay = 2_000_000
	DefaultMaxTurnsPerHour = 60
	DefaultContextTokens   = 16_000
	DefaultApprovalTimeout = 24 * time.Hour
)

// Options configure an [Assistant]. As JSON they are the "assistant" section of a config file.
type Options struct {
	// Version is the format's version: 1, or absent.
	Version int `json:"version,omitempty"`
	// Servers are those whose tools the model gets. Nil means all.
	Servers []string `json:"servers,omitzero"`
	// System is added to the system prompt.
	System string `json:"system,omitempty"`
	// Allow has globs for the tools that may run with no approval although they are not read-only.
	Allow []string `json:"allow,omitempty"`
	// On are the standing triggers, which the model cannot cancel.
	On []Trigger `json:"on,omitempty"`
	// TimeZone is a name such as "Europe/Berlin". The default is the machine's.
	TimeZone string `json:"time_zone,omitempty"`

	// MaxTokensPerDay counts input and output. Once it is reached, every turn waits for midnight.
	MaxTokensPerDay int `json:"max_tokens_per_day,omitempty"`
	// MaxTurnsPerHour limits the turns that events and the clock begin, and not a person's.
	MaxTurnsPerHour int `json:"max_turns_per_hour,omitempty"`
	// ContextTokens is the size of a request near which older turns are summarised.
	ContextTokens int `json:"context_tokens,omitempty"`
	// TextCalls is for a model without native tool calls.
	TextCalls bool `json:"text_calls,omitempty"`
	// ApprovalTimeout is how long a call waits for a person before it is refused.
	ApprovalTimeout time.Duration `json:"approval_timeout,omitempty"`

	// File is the bbolt file that the assistant keeps everything in. Store takes
	// its place if it is set. With neither, nothing outlasts Close.
	File  string `json:"-"`
	Store Store  `json:"-"`
	// Gate is the hub's gate, in whose queue calls wait for approval. Without it, a call
	// that needs one is refused.
	Gate *access.Gate `json:"-"`
	// OnMessage is told what the assistant says. The next turn waits for it, and it must not call Close.
	OnMessage func(Message) `json:"-"`
	// Logger receives each turn's start and end. Nil is silent.
	Logger *slog.Logger `json:"-"`
}

// UnmarshalJSON sets the fields that data names, and refuses one that it does not know.
func (o *Options) UnmarshalJSON(data []byte) error { return jsonopt.Unmarshal(data, o) }

// MarshalJSON writes what UnmarshalJSON reads.
func (o Options) MarshalJSON() ([]byte, error) { return jsonopt.Marshal(o) }

// complete checks the options, fills in the defaults, and returns the time zone.
func (o *Options) complete() (*time.Location, error) {
	switch {
	case o.Version != 0 && o.Version != 1:
		return nil, fmt.Errorf("the section has version %d, and this release reads version 1", o.Version)
	case o.MaxTokensPerDay < 0 || o.MaxTurnsPerHour < 0 || o.ContextTokens < 0 || o.ApprovalTimeout < 0:
		return nil, errors.New("max_tokens_per_day, max_turns_per_hour, context_tokens and approval_timeout cannot be negative")
	case len(o.On) > maxTriggers:
		return nil, fmt.Errorf("on: there are %d triggers, and the limit is %d", len(o.On), maxTriggers)
	}
	o.Allow = slices.Clone(o.Allow)
	for i, pattern := range o.Allow {
		o.Allow[i] = strings.TrimSpace(pattern)
		if _, err := path.Match(pattern, ""); err != nil || o.Allow[i] == "" || strings.ContainsAny(o.Allow[i], "!, ") {
			return nil, fmt.Errorf(`allow: %q is not one tool's name or a glob such as "turn_o*_lamp1"`, pattern)
		}
	}
	o.MaxTokensPerDay, o.MaxTurnsPerHour = cmp.Or(o.MaxTokensPerDay, DefaultMaxTokensPerDay), cmp.Or(o.MaxTurnsPerHour, DefaultMaxTurnsPerHour)
	o.ContextTokens, o.ApprovalTimeout = cmp.Or(o.ContextTokens, DefaultContextTokens), cmp.Or(o.ApprovalTimeout, DefaultApprovalTimeout)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	zone, err := time.LoadLocation(cmp.Or(strings.TrimSpace(o.TimeZone), "Local"))
	if err != nil {
		return nil, fmt.Errorf(`time_zone: %q is not a name such as "Europe/Berlin"`, o.TimeZone)
	}
	return zone, nil
}

func (o *Options) allows(tool string) bool {
	return slices.ContainsFunc(o.Allow, func(pattern string) bool { return globMatches(pattern, tool) })
}

func globMatches(pattern, tool string) bool {
	matched, _ := path.Match(pattern, tool) // complete has checked it
	return matched
}
