package assistant

import (
	"errors"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

const (
	minBackoff = time.Second
	maxBackoff = time.Minute
)

var errBudget = errors.New("the day's tokens are spent")

// A ledger counts what the limits are about.
type ledger struct {
	Serial int64 `json:"serial"`

	Day    string `json:"day,omitempty"` // that Tokens are of
	Tokens int    `json:"tokens,omitempty"`
	// Starts are those of the last hour's turns, other than a person's.
	Starts []time.Time `json:"starts,omitempty"`

	// When each limit last held the assistant back, so that it raises one alert.
	BudgetDay string    `json:"budget_day,omitempty"`
	Throttled time.Time `json:"throttled,omitzero"`
}

func (l *ledger) tokensOn(now time.Time) int {
	if l.Day != now.Format(time.DateOnly) {
		return 0
	}
	return l.Tokens
}

func (a *Assistant) spend(tokens int) {
	now := a.now()
	a.ledger.Day, a.ledger.Tokens = now.Format(time.DateOnly), a.ledger.tokensOn(now)+tokens
	a.journal.put(ledgerKey, &a.ledger)
	a.budgetEnd(now)
}

// budgetEnd returns until when the day's tokens are spent, or the zero time.
func (a *Assistant) budgetEnd(now time.Time) time.Time {
	l := &a.ledger
	if l.tokensOn(now) < a.opts.MaxTokensPerDay {
		return time.Time{}
	}
	if l.BudgetDay != l.Day {
		l.BudgetDay = l.Day
		a.journal.put(ledgerKey, l)
		a.alert("the daily token budget is reached, with %d of max_tokens_per_day %d: turns wait until midnight", l.Tokens, a.opts.MaxTokensPerDay)
	}
	return inZone(wallClock(now).Truncate(24*time.Hour).AddDate(0, 0, 1), a.zone)
}

// throttleEnd returns until when no more turns may begin without a person, or the zero time. It is asked when one wants to.
func (a *Assistant) throttleEnd(now time.Time) time.Time {
	l := &a.ledger
	l.Starts = slices.DeleteFunc(l.Starts, func(t time.Time) bool { return now.Sub(t) >= time.Hour || t.After(now) })
	if len(l.Starts) < a.opts.MaxTurnsPerHour {
		return time.Time{}
	}
	if now.Sub(l.Throttled) > time.Hour {
		a.alert("the limit of max_turns_per_hour %d is reached: events and the clock wait, and are merged", a.opts.MaxTurnsPerHour)
		a.journal.put(ledgerKey, l)
	}
	l.Throttled = now
	return l.Starts[len(l.Starts)-a.opts.MaxTurnsPerHour].Add(time.Hour).In(a.zone)
}

// An outage is a fault that is not one turn's: of the model, the tools' list or the store.
type outage struct {
	err        error // nil if there is none
	backoff    time.Duration
	retry      time.Time
	retryAfter time.Time // the provider's own word
}

// suffer puts off all turns, for longer each time.
func (a *Assistant) suffer(err error) {
	o, now := &a.outage, a.now()
	if o.err == nil {
		a.alert("turns are delayed, and none is lost: %w", err)
	}
	o.err, o.backoff = err, min(max(2*o.backoff, minBackoff), maxBackoff)
	o.retry = now.Add(o.backoff)
	if refusal, ok := errors.AsType[*agent.ModelError](err); ok {
		o.retryAfter = now.Add(min(refusal.RetryAfter, time.Hour))
	}
}

// hurry has the next try made at once, since a person is waiting.
func (o *outage) hurry() { o.retry = time.Time{} }

// end returns until when nothing is tried, or the zero time.
func (o *outage) end(now time.Time) time.Time {
	for _, t := range []time.Time{o.retryAfter, o.retry} {
		if t.After(now) && t.Sub(now) <= time.Hour { // or the clock was set back
			return t
		}
	}
	return time.Time{}
}
