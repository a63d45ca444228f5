package assistant

import (
	"regexp"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// No source says who caused an event, so two signs keep the assistant from waking itself in a loop.
//
// An echo is the first event about an entity that a call has just named. It wakes nothing.
//
// A streak is a trigger that fires after each action. The event that ends a long one is
// ignored. If that was the assistant's doing, there is no further action, and so no
// further event. If more come all the same, they are the world's, and wake it again.
// That does not end a loop with several effects on their way at once, so after a much
// longer streak all are ignored, until no earlier action can have one.
//
// For the screen and for alerts, any turn that speaks or calls counts as an action: what it
// says may be shown on the screen that is watched, and a call that only reads may raise an alert.

const (
	echoTime    = 2 * time.Second  // after a call's end
	effectTime  = 2 * time.Minute  // after an action, in which an event may be its effect
	forgiveTime = 10 * time.Minute // after which a trigger that was held back fires again
	maxRounds   = 5
	maxTotal    = 20
	maxStreaks  = 1024
)

var entityID = regexp.MustCompile(`\w+\.\w+`)

// An action is a call of a tool that is not read-only.
type action struct {
	began, ended time.Time
	entities     []string // that it has named, and whose echo has not come
}

// absorbs reports whether c is the action's echo, of which each entity and trigger has one.
func (act *action) absorbs(c Cause, heard map[echo]bool) bool {
	e := echo{act, c.Trigger, entityOf(c)}
	if c.Kind != byEvent || c.Time.Before(act.began) || c.Time.Sub(act.ended) > echoTime || heard[e] || !slices.Contains(act.entities, e.entity) {
		return false
	}
	heard[e] = true
	return true
}

type echo struct {
	of              *action
	trigger, entity string
}

func entityOf(c Cause) string { return rawjson.Split(c.Data).String("entity_id") }

type streakKey struct{ trigger, entity string }

type streak struct {
	rounds   int // of an action and then an event
	total    int // rounds, also before an event was ignored
	actions  int // the guard's count at the last event
	burst    int // events since the last action
	largest  int // of the earlier bursts
	admitted time.Time
	reported bool
}

type loopGuard struct {
	actions int
	acting  bool
	turns   int       // that have spoken or called
	turned  time.Time // when the last of them ended
	recent  []*action
	heard   map[echo]bool
	streaks map[streakKey]streak
}

// forgive ends the streaks, since a person is there.
func (g *loopGuard) forgive() { g.streaks = nil }

// noteTurn is told of a turn's end before its text is shown.
func (g *loopGuard) noteTurn(t Turn, now time.Time) {
	if t.Text != "" || t.Calls != nil {
		g.turns, g.turned = g.turns+1, now
	}
}

// act notes that an action begins. Its end takes the text of its arguments and its result.
func (a *Assistant) act() (end func(text string)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	g, act := &a.guard, &action{began: a.now()}
	g.actions, g.acting = g.actions+1, true
	return func(text string) {
		a.mu.Lock()
		defer a.mu.Unlock()
		act.ended, act.entities, g.acting = a.now(), entityID.FindAllString(shorten(text, maxMergedBytes), -1), false
		if n := len(g.recent); n == 0 || act.ended.Sub(g.recent[n-1].ended) > echoTime || n == maxStreaks {
			g.recent, g.heard = nil, map[echo]bool{}
		}
		g.recent = append(g.recent, act)
		a.dropCauses(func(c *cause) bool { // an effect often arrives before the result
			t := find(a.triggers, c.Trigger) // none if it fired once, which cannot loop
			if t == nil || !act.absorbs(c.Cause, g.heard) {
				return false
			}
			t.Fired = time.Time{} // an echo starts no cooldown
			a.journal.put(t.key(), t)
			delete(g.streaks, streakKey{c.Trigger, entityOf(c.Cause)})
			return true
		})
	}
}

// mayWake reports whether an event that its trigger matches may start a turn.
func (a *Assistant) mayWake(c Cause) bool {
	g := &a.guard
	key, actions := streakKey{c.Trigger, entityOf(c)}, g.actions
	acted := g.acting || len(g.recent) > 0 && c.Time.Sub(g.recent[len(g.recent)-1].ended) <= effectTime
	switch turned := c.Time.Sub(g.turned) <= effectTime; {
	case !acted && !turned:
		g.forgive()
		return true
	case c.Event == eventScreen || c.Event == mcpkit.EventAlert:
		actions += g.turns
	case !acted:
		delete(g.streaks, key)
		return true
	}
	if slices.ContainsFunc(g.recent, func(act *action) bool { return act.absorbs(c, g.heard) }) {
		return false
	}
	if g.streaks == nil || len(g.streaks) > maxStreaks {
		g.streaks = map[streakKey]streak{}
	}
	s := g.streaks[key]
	if c.Time.Sub(s.admitted) > forgiveTime {
		s = streak{}
	}
	if s.actions != actions {
		s.rounds, s.actions, s.largest, s.burst = s.rounds+1, actions, max(s.largest, s.burst), 0
		if s.total++; s.total == maxTotal+1 {
			s.reported = true
			a.alert("%s events are ignored until the assistant has not acted for %v: the trigger %s keeps firing after its actions", c.Event, effectTime, c.Trigger)
		}
	}
	if s.burst++; s.rounds > maxRounds && s.burst > s.largest {
		s.rounds, s.burst = 0, 1
	}
	wakes := s.rounds <= maxRounds && s.total <= maxTotal
	if wakes {
		s.admitted = c.Time
	} else if !s.reported {
		s.reported = true
		a.alert("a %s event was ignored: the trigger %s has fired after each of the assistant's last %d actions, so they may be its cause", c.Event, c.Trigger, maxRounds+1)
	}
	g.streaks[key] = s
	return wakes
}
