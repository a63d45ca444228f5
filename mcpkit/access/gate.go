package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// Options configure a [Gate].
type Options struct {
	// Token is the operator's, as in [mcpkit.GuardOptions]. A policy with clients needs
	// one.
	Token string
	// Verify, if set, is asked about a token that is not in the policy. The UserID that
	// it returns names a client, or else the user gets the client named "*", if there is one.
	Verify auth.TokenVerifier
	// StateDir is where pins are kept.
	StateDir string
	// Logger receives what waits for a person, and faults. Nil is silent.
	Logger *slog.Logger
}

// A Gate enforces a [Policy] at one hub. It is safe for concurrent use.
type Gate struct {
	hub    *mcpkit.Hub
	opts   Options
	log    *slog.Logger
	policy atomic.Pointer[policy]
	queue  queue
	rounds rounds
	pins   pins
	audit  auditFile
	listed sync.Map // of each server, the tools that it offered last, for Warnings

	mu       sync.Mutex // held while the policy changes
	vetAgain func()     // nil until the gate is in the hub's way
	review   *time.Timer
	closed   bool
}

// New returns a gate with the zero policy, which allows all and costs nothing. opts may be nil.
func New(hub *mcpkit.Hub, opts *Options) *Gate {
	g := &Gate{hub: hub, opts: *cmp.Or(opts, &Options{})}
	g.opts.Token, g.log = strings.TrimSpace(g.opts.Token), cmp.Or(g.opts.Logger, slog.New(slog.DiscardHandler))
	g.queue.onChange, g.pins.gate, g.audit.onFault = g.announce, g, g.alert
	g.rounds.prefix, g.rounds.asked = rpc.ApprovalState+rand.Text(), map[string]question{}
	g.policy.Store(new(policy))
	return g
}

// Set puts a policy in force at once, also for open sessions and waiting calls.
// If it fails, the old one stays.
func (g *Gate) Set(p Policy) error {
	if err := g.set(p); err != nil {
		return fmt.Errorf("access.Set: %w", err)
	}
	return nil
}

func (g *Gate) set(p Policy) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return errClosed
	}
	next, err := compile(p, &g.opts)
	if err != nil {
		return err
	}
	if err := g.audit.use(p.Audit, cmp.Or(p.AuditMaxBytes, DefaultAuditMaxBytes)); err != nil {
		return fmt.Errorf("audit: %w", err)
	}
	g.carryClients(p.Clients, next)
	g.policy.Store(next)
	switch {
	case g.vetAgain != nil:
		g.pins.forgetDeclined()
		g.vetAgain()
	case len(p.Clients)+len(p.Deny)+len(p.Ask) > 0 || p.Pin || p.Audit != "":
		g.hub.Use(g.guardCall)
		g.hub.Observe(mcpkit.Observer{Before: g.limitRate, After: g.record})
		g.vetAgain = g.hub.Vet(g.vet)
		g.review = time.AfterFunc(reviewAfter, g.logWarnings)
	default:
		return nil
	}
	for _, c := range next.clients { // only now that the rules hold
		c.adjust(c.narrow(g.hub.View))
	}
	g.review.Reset(reviewAfter)
	return nil
}

var errClosed = errors.New("the gate is closed")

// Close ends what waits for approval and the clients' requests, and closes the audit file. The
// rules stay in force, so a call that needs an approval or a record is refused from then on.
func (g *Gate) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed = true; g.review != nil {
		g.review.Stop()
	}
	for _, c := range g.policy.Load().clients {
		c.expel()
	}
	g.queue.close()
	g.audit.close()
	return nil
}

// vet keeps from the views what is denied, and what is not as it was pinned.
func (g *Gate) vet(l *mcpkit.Listing) {
	p := g.policy.Load()
	if g.listed.Store(l.Server, slices.Clone(l.Tools)); l.Tools == nil {
		g.listed.Delete(l.Server)
	}
	g.pins.vet(l, p)
	l.Tools = slices.DeleteFunc(l.Tools, p.deny.hide)
}

func (g *Gate) guardCall(next mcpkit.CallFunc) mcpkit.CallFunc {
	return func(ctx context.Context, call *mcpkit.Call) (*mcpkit.Result, error) {
		p, req := g.policy.Load(), rpc.RequestOf(ctx)
		terms := p.termsOf(call.Tool)
		denied := terms.deny.any(call.Arguments)
		asked := !denied && (terms.ask.any(call.Arguments) && !rpc.TakeApproval(ctx, call.Tool.Name) || g.rounds.isAnswer(req))
		if asked {
			if question, err := g.approve(ctx, call, req); question != nil || err != nil {
				return question, err
			}
			p = g.policy.Load() // which may have changed during the wait
			denied = p.termsOf(call.Tool).deny.any(call.Arguments)
		}
		if denied {
			return nil, errDenied(call.Tool)
		}
		if p.audits && !terms.readOnly && g.write(p, entryOf(ctx, call), "sending", call.Arguments) != nil {
			return nil, rpc.Fail(rpc.NotSent, errors.New("the call was not sent, since it cannot be put on record"))
		}
		res, err := next(ctx, call)
		if asked && mcpkit.CallStatus(res, err) == string(mcpkit.OutcomeInputRequired) {
			g.rounds.allow(fingerprint(call, req, rawjson.Split(res.JSON()).String("requestState")))
		}
		return res, err
	}
}

// alert tells the operator of a fault.
func (g *Gate) alert(err error) {
	g.log.Error(mcpkit.EventAlert, "source", "access", "error", err)
	g.hub.PublishPrivate(mcpkit.EventAlert, mcpkit.AlertEvent{Source: "access", Message: err.Error()})
}
