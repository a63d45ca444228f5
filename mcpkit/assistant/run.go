package assistant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// longestSleep is how soon the loop notices that the machine has slept, or its clock was set.
const longestSleep = time.Minute

// Run takes turns until ctx ends, or the assistant or its hub is closed, and then
// returns nil. It fails if [Options.Servers] names a server that the hub lacks.
func (a *Assistant) Run(ctx context.Context) error {
	if a.running.Swap(true) {
		return errors.New("assistant.Run: it is running already")
	}
	defer a.running.Store(false)
	ended := make(chan error, 1)
	if !a.tasks.Go(func() { ended <- a.loop(ctx) }) { // so that Close waits for it
		return nil
	}
	if err := <-ended; err != nil {
		return fmt.Errorf("assistant.Run: %w", err)
	}
	return nil
}

func (a *Assistant) loop(ctx context.Context) error {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, stop := task.Either(rpc.AsAssistant(ctx), a.life)
	defer stop()
	a.mu.Lock()
	waiting := slices.DeleteFunc(slices.Clone(a.open), func(t *turn) bool { return !t.isSuspended() })
	a.mu.Unlock()
	for _, t := range waiting {
		asking.Go(func() { a.ask(ctx, t) })
	}
	if _, err := a.view.Tools(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, rpc.ErrClosed) {
		return fmt.Errorf("servers: %w", err)
	}
	for ctx.Err() == nil {
		if t, until := a.next(); t == nil {
			a.sleep(ctx, until)
		} else if suspended := a.take(ctx, t); suspended {
			asking.Go(func() { a.ask(ctx, t) })
			a.warnOfUnusedAllow(ctx)
		}
	}
	return nil
}

func (a *Assistant) sleep(ctx context.Context, until time.Time) {
	var alarm <-chan time.Time
	if !until.IsZero() {
		alarm = time.After(min(time.Until(until), longestSleep))
	}
	select {
	case <-alarm:
	case <-a.wake:
	case <-ctx.Done():
	}
}

// next returns the turn to take now, or else when to look again; the zero time is never.
func (a *Assistant) next() (*turn, time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.now()
	due := a.fireDue(now)
	t, until, why := a.choose(now)
	if why != a.delay {
		a.delay = why
		a.changed()
	}
	return t, earliest(due, until)
}

// choose returns a turn, or until when and why those that wait are held back.
func (a *Assistant) choose(now time.Time) (_ *turn, until time.Time, why string) {
	open := func(is func(*turn) bool) *turn {
		if i := slices.IndexFunc(a.open, func(t *turn) bool { return !t.isSuspended() && is(t) }); i >= 0 {
			return a.open[i]
		}
		return nil
	}
	// A call that was approved just now needs no model, and must not run hours afterwards.
	if t := open(func(t *turn) bool { return t.verdict != nil }); t != nil {
		return t, time.Time{}, ""
	}
	if until := a.budgetEnd(now); !until.IsZero() {
		return nil, until, errBudget.Error()
	}
	if until := a.outage.end(now); !until.IsZero() {
		return nil, until, a.outage.err.Error()
	}
	if t := open((*turn).isPersons); t != nil {
		return t, time.Time{}, ""
	}
	if i := slices.IndexFunc(a.inbox, isMessage); i >= 0 {
		return a.begin(now, a.inbox[i]), time.Time{}, ""
	}
	if t := open(func(*turn) bool { return true }); t != nil || len(a.inbox) == 0 {
		return t, time.Time{}, ""
	}
	if until := a.throttleEnd(now); !until.IsZero() {
		return nil, until, "the hour's turns are spent"
	}
	a.ledger.Starts = append(a.ledger.Starts, now)
	return a.begin(now, a.merged()...), time.Time{}, ""
}
