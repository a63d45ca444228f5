package assistant

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/glob"
	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
)

const (
	maxTriggers    = 64 // standing ones, and as many that the model has set
	standingPrefix = "on-"
)

// A Trigger starts a turn, on an event or by the clock.
type Trigger struct {
	// ID is given by the assistant, as are Due and Once.
	ID string `json:"id,omitempty"`

	// Event is the type of the events that it waits for.
	Event string `json:"event,omitempty"`
	// Match has a glob for each field of the event's data that has to fit: * is any
	// text, ? is one character, and case does not count. "a.b" is a field of a
	// field, and a list fits if one of its items does.
	Match map[string]string `json:"match,omitempty"`
	// Cron, in place of Event, is "minute hour day month weekday" in the assistant's time zone.
	Cron string `json:"cron,omitempty"`

	// Prompt tells the model what to do.
	Prompt string `json:"prompt"`
	// Cooldown is how long after firing it ignores further events or times.
	Cooldown time.Duration `json:"cooldown,omitempty"`

	Due  time.Time `json:"due,omitzero"`   // when the clock fires it next
	Once bool      `json:"once,omitempty"` // it ends when it fires
}

// UnmarshalJSON refuses a field that it does not know. Cooldown is a string such as "5m".
func (t *Trigger) UnmarshalJSON(data []byte) error { return jsonopt.Unmarshal(data, t) }

// MarshalJSON writes what UnmarshalJSON reads.
func (t Trigger) MarshalJSON() ([]byte, error) { return jsonopt.Marshal(t) }

// A trigger is a [Trigger] in force.
type trigger struct {
	Spec  Trigger   `json:"spec"`
	Fired time.Time `json:"fired,omitzero"`
	// Of one that the model has set:
	Serial int64 `json:"serial,omitempty"`
	Depth  int   `json:"depth,omitempty"` // how many such triggers have led to it, with itself

	fields   []field
	schedule *schedule
}

var eventType = regexp.MustCompile(`^[\pL\pN_.:/-]{1,64}$`)

func (t *trigger) compile() (err error) {
	s := &t.Spec
	s.Event, s.Cron, s.Match = strings.TrimSpace(s.Event), strings.TrimSpace(s.Cron), maps.Clone(s.Match)
	switch {
	case s.Event != "" && s.Cron != "", s.Event == "" && s.Cron == "" && s.Due.IsZero():
		return errors.New("give it either an event or a cron")
	case strings.TrimSpace(s.Prompt) == "":
		return errors.New("its prompt is empty")
	case s.Cooldown < 0:
		return errors.New("its cooldown is negative")
	case s.Event == "" && len(s.Match) > 0:
		return errors.New("match needs an event")
	case s.Event != "" && !eventType.MatchString(s.Event):
		return fmt.Errorf("event: %.80q is not one type, such as home_changed", s.Event)
	case slices.Contains(ownTraces, s.Event):
		return fmt.Errorf("event: the assistant's own work makes %s events, so they cannot wake it", s.Event)
	case s.Cron != "":
		t.schedule, err = parseCron(s.Cron)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Match)) {
		t.fields = append(t.fields, field{name, glob.New(s.Match[name])})
	}
	slices.SortStableFunc(t.fields, func(a, b field) int { return b.pattern.Strictness() - a.pattern.Strictness() })
	return err
}

func (t *trigger) key() string { return triggerKind + "/" + t.Spec.ID }

func (t *trigger) isStanding() bool { return strings.HasPrefix(t.Spec.ID, standingPrefix) }

func (t *trigger) isCooling(now time.Time) bool {
	return !now.Before(t.Fired) && now.Sub(t.Fired) < t.Spec.Cooldown // the clock may have been set back
}

func digest(data []byte) string { return fmt.Sprintf("%.4x", sha256.Sum256(data)) }

// standingTriggers names each by what it says, so that it finds its state again however the list is edited.
func (a *Assistant) standingTriggers() (standing []*trigger, _ error) {
	for i, spec := range a.opts.On {
		t := &trigger{Spec: spec}
		err := t.compile()
		if spec.ID != "" || !spec.Due.IsZero() || spec.Once {
			err = errors.New("id, due and once are the assistant's to set")
		}
		if err != nil {
			return nil, fmt.Errorf("on[%d]: %w", i, err)
		}
		if doubt := doubtAbout(t.Spec); doubt != nil {
			a.opts.Logger.Warn("a trigger may never fire", "on", i, "reason", doubt)
		}
		data, _ := json.Marshal(t.Spec) // it has only texts and a duration
		if t.Spec.ID = standingPrefix + digest(data); find(standing, t.Spec.ID) == nil {
			standing = append(standing, t)
		}
	}
	return standing, nil
}

func find(triggers []*trigger, id string) *trigger {
	if i := slices.IndexFunc(triggers, func(t *trigger) bool { return t.Spec.ID == id }); i >= 0 {
		return triggers[i]
	}
	return nil
}

// adopt puts the standing triggers in place of those that were stored.
func (a *Assistant) adopt(standing []*trigger) {
	var own []*trigger
	for _, stored := range a.triggers {
		switch t := find(standing, stored.Spec.ID); {
		case t != nil:
			t.Spec.Due, t.Fired = stored.Spec.Due, stored.Fired
		case stored.isStanding():
			a.journal.put(stored.key(), nil)
		default:
			own = append(own, stored)
		}
	}
	slices.SortStableFunc(own, func(a, b *trigger) int { return cmp.Compare(a.Serial, b.Serial) })
	a.triggers = slices.Concat(standing, own)
	for _, t := range a.triggers {
		if now := a.now(); t.schedule != nil && (t.Spec.Due.IsZero() || t.Spec.Due.After(now)) { // the zone may be another now
			t.Spec.Due = t.schedule.next(now)
			a.journal.put(t.key(), t)
		}
	}
}

// CancelTrigger ends a trigger that the model has set, with any firing of it that still waits for its turn.
func (a *Assistant) CancelTrigger(id string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.cancel(id); err != nil {
		return fmt.Errorf("assistant.CancelTrigger: %w", err)
	}
	return nil
}

var errNoTrigger = errors.New("no trigger has that id")

func (a *Assistant) cancel(id string) error {
	if strings.HasPrefix(id, standingPrefix) && find(a.triggers, id) != nil {
		return errors.New("that trigger is a standing one, which only the configuration can remove")
	}
	waited := a.dropCauses(func(c *cause) bool { return c.Kind != byPerson && c.Trigger == id })
	if t := find(a.triggers, id); t != nil {
		a.removeTrigger(t)
	} else if !waited {
		return errNoTrigger
	}
	return a.journal.flush()
}

func (a *Assistant) removeTrigger(t *trigger) {
	a.triggers = slices.DeleteFunc(slices.Clone(a.triggers), func(other *trigger) bool { return other == t }) // a caller may be ranging over them
	a.journal.put(t.key(), nil)
}
