package access

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/redact"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// Defaults for the zero fields of a [Policy].
const (
	DefaultApprovalTimeout = 5 * time.Minute
	DefaultAuditMaxBytes   = 64 << 20
)

// A Policy is the "access" section of a config file.
type Policy struct {
	Clients map[string]Client `json:"clients"`
	// Deny refuses the calls that match, and hides a tool if all its calls do.
	Deny []Rule `json:"deny"`
	// Ask holds the calls that match until the operator decides, or ApprovalTimeout has passed.
	Ask             []Rule        `json:"ask"`
	ApprovalTimeout time.Duration `json:"approval_timeout"`
	// Pin trusts what a server says of itself at first sight, and holds back any later change.
	Pin bool `json:"pin"`
	// Audit is the path of a file that gets a line for each request and decision.
	Audit string `json:"audit"`
	// AuditArguments adds the arguments of requests to those lines, without their secrets.
	AuditArguments bool `json:"audit_arguments"`
	// AuditMaxBytes is the size at which the file is rotated.
	AuditMaxBytes int64 `json:"audit_max_bytes"`
}

// UnmarshalJSON refuses a field that it does not know.
func (p *Policy) UnmarshalJSON(data []byte) error {
	clients := rawjson.Split(data).Object("clients")
	for _, c := range clients { // for an error that names the client
		if err := new(Client).UnmarshalJSON(c.Value); err != nil {
			return fmt.Errorf("clients.%s: %w", c.Key, err)
		}
	}
	return jsonopt.Unmarshal(data, p)
}

// A Client is a caller other than the operator.
type Client struct {
	// Token is its bearer token. It may be empty if [Options.Verify] identifies the
	// client.
	Token string `json:"token"`
	// Servers and Tools narrow what it sees, as [mcpkit.View.Select] and [mcpkit.View.Match] do. Nil means all.
	Servers []string `json:"servers"`
	Tools   []string `json:"tools"`
	// RequestsPerMinute, unless zero, limits its requests other than lists. A whole
	// minute's worth may come in one burst.
	RequestsPerMinute int `json:"requests_per_minute"`
}

// UnmarshalJSON refuses a field that it does not know, and null, which could mean all or none.
func (c *Client) UnmarshalJSON(data []byte) error {
	members := rawjson.Split(data)
	if i := slices.IndexFunc(members, func(m rawjson.Member) bool { return string(m.Value) == "null" }); i >= 0 {
		return fmt.Errorf("%s: it has no value: give one, or leave it out", members[i].Key)
	}
	return jsonopt.Unmarshal(data, c)
}

// A policy is a [Policy] that has been checked. Once it is in force, only its terms change.
type policy struct {
	clients   map[string]*client
	byToken   map[[sha256.Size]byte]string // a digest, so that the time of a look-up says nothing of a token
	deny, ask rules
	timeout   time.Duration
	pin       bool

	audits, auditsArguments bool
	tokens                  redact.Redactor

	mu    sync.Mutex
	terms map[*registry.Tool]*terms
}

const maxTerms = 1024 // each keeps its tool's definition alive

// terms are what a policy says of one tool, so that a call does not go through all the rules.
type terms struct {
	deny, ask matchers
	readOnly  bool
}

func (p *policy) termsOf(t *registry.Tool) *terms {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terms[t] == nil {
		if p.terms == nil || len(p.terms) == maxTerms {
			p.terms = map[*registry.Tool]*terms{}
		}
		p.terms[t] = &terms{p.deny.about(t), p.ask.about(t), rawjson.Split(t.JSON).Object("annotations").Bool("readOnlyHint")}
	}
	return p.terms[t]
}

func compile(p Policy, opts *Options) (_ *policy, err error) {
	c := &policy{
		clients: map[string]*client{}, byToken: map[[sha256.Size]byte]string{}, timeout: cmp.Or(p.ApprovalTimeout, DefaultApprovalTimeout),
		pin: p.Pin, audits: p.Audit != "", auditsArguments: p.AuditArguments,
	}
	switch {
	case len(p.Clients) > 0 && opts.Token == "":
		return nil, errors.New("clients need the operator to have a token, or anyone could act as the operator: set MCPKIT_TOKEN")
	case p.Pin && opts.StateDir == "":
		return nil, errors.New("pin needs a state folder")
	case p.AuditArguments && p.Audit == "":
		return nil, errors.New(`audit_arguments needs a file in "audit"`)
	case p.AuditMaxBytes < 0 || p.ApprovalTimeout < 0:
		return nil, errors.New("audit_max_bytes and approval_timeout cannot be negative")
	}
	tokens := []string{opts.Token}
	for _, name := range slices.Sorted(maps.Keys(p.Clients)) {
		client := p.Clients[name]
		if err := client.check(name, opts); err != nil {
			return nil, fmt.Errorf("client %q: %w", name, err)
		}
		if token := strings.TrimSpace(client.Token); token != "" {
			digest := sha256.Sum256([]byte(token))
			if other := c.byToken[digest]; other != "" {
				return nil, fmt.Errorf("the clients %q and %q have the same token", other, name)
			}
			c.byToken[digest], tokens = name, append(tokens, token)
		}
	}
	c.tokens = redact.New(tokens...)
	if c.deny, err = compileRules("deny", p.Deny); err == nil {
		c.ask, err = compileRules("ask", p.Ask)
	}
	return c, err
}

func (c Client) check(name string, opts *Options) error {
	switch token := strings.TrimSpace(c.Token); {
	case isReserved(name):
		return errors.New("choose another name")
	case token == "" && opts.Verify == nil:
		return errors.New("its token is empty")
	case token == opts.Token:
		return errors.New("its token is the operator's")
	case strings.ContainsFunc(token, unicode.IsSpace) || strings.Contains(token, "${"):
		return errors.New("its token has a space, or a variable that was not filled in")
	case c.RequestsPerMinute < 0:
		return errors.New("requests_per_minute cannot be negative")
	}
	for _, pattern := range c.Tools {
		if err := checkPattern(strings.TrimPrefix(pattern, "!")); err != nil {
			return fmt.Errorf("tools: %w", err)
		}
	}
	return nil
}
