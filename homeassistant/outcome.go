package homeassistant

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// An Outcome says what an action did to one entity.
type Outcome string

// Only Confirmed and Already are success.
const (
	Confirmed   Outcome = "confirmed"   // it was seen to reach the goal
	Already     Outcome = "already"     // it was there before, and still is
	Pending     Outcome = "pending"     // the call was accepted, but it had not got there in time
	Unavailable Outcome = "unavailable" // Home Assistant cannot reach its device
	Failed      Outcome = "failed"      // the action was refused, or the device reports a fault
	Unknown     Outcome = "unknown"     // the call may have run, and nothing shows whether it did
)

// A Result is the outcome of an action for one entity.
type Result struct {
	EntityID   string         `json:"id"`
	Name       string         `json:"name,omitempty"`
	Outcome    Outcome        `json:"outcome"`
	State      string         `json:"state,omitempty"`      // as last seen
	Attributes map[string]any `json:"attributes,omitempty"` // those that the action concerns
	Detail     string         `json:"detail,omitempty"`
	Response   any            `json:"response,omitempty"` // of a script or a search, as decoded JSON

	err      error // nil for success
	harmless bool  // not success, yet nothing went wrong: it is on its way, or cannot be observed
}

// String returns the result as one line.
func (r Result) String() string {
	line := fmt.Sprintf("%s: %s", r.Outcome, r.EntityID)
	if r.Name != "" {
		line += " (" + r.Name + ")"
	}
	if r.State != "" && r.Outcome != Unavailable {
		line += " is " + r.State
	}
	parts := []string{line}
	for _, name := range slices.Sorted(maps.Keys(r.Attributes)) {
		parts = append(parts, name+" "+show(r.Attributes[name]))
	}
	line = strings.Join(parts, ", ")
	if r.Detail != "" {
		line += "; " + r.Detail
	}
	if r.Response != nil {
		line += "; response: " + asJSON(r.Response)
	}
	return line
}

func newResult(r *record, outcome Outcome, err error) Result {
	result := Result{EntityID: r.id, Name: clip(r.name, maxValue), Outcome: outcome, State: r.shownState(), err: err}
	if err != nil {
		result.Detail = plain(err)
	}
	return result
}

// unsent is the result for an entity of which nothing may be said.
func unsent(id string, err error) Result {
	return Result{EntityID: id, Outcome: Failed, Detail: "nothing was sent: " + plain(err), err: err}
}

func refusal(r *record, why error) Result {
	return newResult(r, Failed, errorf(ErrRejected, "nothing was sent: %s", plain(why)).also(why))
}

// A verdict is what one look at an entity says of a plan.
type verdict struct {
	outcome  Outcome
	detail   string
	cause    error // nil for success
	harmless bool
	final    bool // waiting longer is pointless
	creeping bool // only its progress since the baseline says that it is under way
}

func failure(outcome Outcome, cause error, detail string) verdict {
	return verdict{outcome: outcome, cause: cause, detail: detail, final: true}
}

func notYet(detail string) verdict {
	return verdict{outcome: Pending, cause: ErrOutcomeUnknown, detail: detail}
}

func unseen(detail string) verdict {
	return verdict{outcome: Unknown, cause: ErrOutcomeUnknown, detail: detail, harmless: true, final: true}
}

const underWay = "under way and not finished; check again later, or use ha_wait"

// judge looks at the entity after the call. r is nil if it has gone.
func (p *plan) judge(r *record) verdict {
	if p.callErr != nil && !errors.Is(p.callErr, ErrOutcomeUnknown) {
		return failure(Failed, p.callErr, plain(p.callErr))
	}
	if r == nil { // an integration that reloads brings it back
		return verdict{outcome: Unknown, cause: ErrOutcomeUnknown, detail: "outcome unknown: the entity disappeared after the call"}
	}
	reached, changed := len(p.goal) > 0 && p.reachedBy(r), p.changedIn(r)
	switch {
	case p.verify != nil:
		reached, changed = p.verified, p.verified && !p.was
	case p.respond != nil && len(p.goal) == 0: // the response is all that was asked for
		reached, changed = true, true
	}
	moving := slices.Contains(p.moving, r.state) || p.slow && r.attrs["in_progress"] == true

	switch {
	case p.callErr != nil && p.slow && moving:
		v := notYet(underWay)
		v.harmless, v.final = true, true
		return v
	case p.callErr != nil && (!reached || !changed || p.respond != nil):
		return failure(Unknown, p.callErr, plain(p.callErr)) // the time has gone on the call
	case r.state == "unavailable":
		return failure(Unavailable, ErrUnavailable, "the call was sent, and the device then became unavailable")
	case reached && r.attrs["assumed_state"] == true && p.held:
		return failure(Unknown, ErrRejected, "nothing was sent: it is only assumed to be there, and a needless command could undo that")
	case reached && r.attrs["assumed_state"] == true:
		return unseen("the command was sent, but this device never reports back: the state is only assumed")
	case reached && p.unsure != "":
		return unseen(p.unsure)
	case reached && changed:
		return verdict{outcome: Confirmed, detail: p.note, final: true}
	case reached:
		return verdict{outcome: Already, detail: p.note, final: true}
	case p.verify != nil:
		return failure(Pending, ErrOutcomeUnknown, "the call was accepted, but reading back does not show its effect")
	case len(p.goal) == 0:
		return unseen("the call was accepted; this action shows in no state")
	case slices.Contains(p.faults, r.state):
		v := failure(Failed, ErrRejected, "the device reports a fault")
		v.final = !r.changed.Equal(p.before.changed) // an old fault may yet clear
		return v
	case moving || p.progress != "" && !reflect.DeepEqual(r.attrs[p.progress], p.baseline.attrs[p.progress]):
		v := notYet(underWay)
		v.harmless, v.creeping = true, !moving
		return v
	case slices.Contains(r.kind().blindIn, r.state) && (p.goal[state] == nil || p.blind):
		v := unseen("the call was accepted; the device does not show this while it is " + r.state)
		v.final = false // it may wake
		return v
	case changed && p.progress != "":
		return notYet("not reached: it moved, and has stopped short of what was asked")
	case changed:
		return notYet("it changed, but has not reached what was asked")
	}
	return notYet("the call was accepted, but no change has been seen; the device may be slow or may have ignored it")
}

// judgeGroup goes by the members, as a group says "on" when one of them is, and
// averages or omits their attributes.
func (j *job) judgeGroup(now map[string]*record) verdict {
	var worst verdict
	counts, final, harmless, creeping, absent := map[Outcome]int{}, true, true, false, j.absent
	rank := []Outcome{"", Already, Confirmed, Unknown, Pending, Failed}
	for _, m := range j.members {
		v := m.judge(now[m.before.id])
		if v.outcome == Unavailable {
			absent++
			continue
		}
		counts[v.outcome]++
		final, harmless, creeping = final && v.final, harmless && (v.cause == nil || v.harmless), creeping || v.creeping
		if slices.Index(rank, v.outcome) > slices.Index(rank, worst.outcome) || v.outcome == worst.outcome && worst.harmless {
			worst = v
		}
	}
	total := len(j.members) + j.absent
	worst.final, worst.harmless, worst.creeping = final, harmless, creeping
	switch r := now[j.before.id]; {
	case worst.outcome == "":
		return failure(Unavailable, ErrUnavailable, "the call was sent, and its members then became unavailable")
	case worst.outcome == Pending && !harmless:
		worst.detail = fmt.Sprintf("%d of its %d members have not followed", counts[Pending], total)
	case worst.cause != nil:
		worst.detail = fmt.Sprintf("for %d of its %d members: %s", counts[worst.outcome], total, worst.detail)
	case r == nil || j.goal[state] != nil && !j.goal[state](r.state):
		return notYet("its members that can do this have done it, but the group does not show it")
	case absent > 0:
		worst.detail = fmt.Sprintf("except for %d unavailable of its %d members", absent, total)
	}
	return worst
}

// observe updates the job's result from the entities as they are now.
func (j *job) observe(now map[string]*record) {
	r := now[j.before.id]
	if j.members != nil && (j.callErr == nil || errors.Is(j.callErr, ErrOutcomeUnknown)) {
		j.verdict = j.judgeGroup(now)
	} else {
		j.verdict = j.judge(r)
	}
	result := newResult(cmp.Or(r, j.before), j.outcome, nil)
	result.Detail, result.harmless, result.Response = j.detail, j.harmless, j.response
	if j.outcome != Failed {
		result.Detail = strings.Join(slices.DeleteFunc(append([]string{j.detail}, j.notes...), func(s string) bool { return s == "" }), "; ")
	}
	if j.cause != nil {
		e := asError(j.cause).also()
		e.Message, result.err = result.Detail, e
	}
	if r == nil {
		result.State = "" // what it was before says nothing now
	}
	for name, ok := range j.goal {
		if r == nil || name == state || r.attrs[name] == nil || j.members != nil && !ok(r.attrs[name]) {
			continue
		}
		if result.Attributes == nil {
			result.Attributes = object{}
		}
		result.Attributes[name] = cloneJSON(r.attrs[name])
	}
	j.result, j.seen = result, now
}
