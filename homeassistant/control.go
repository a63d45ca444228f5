package homeassistant

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const maxParallel = 16 // service calls of one request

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
	return newResult(r, Failed, errorf(ErrRejected, "nothing was sent: %s", plain(why)))
}

// Control does an action, such as "turn_on" or "set_temperature", to one entity,
// and watches for its effect for up to Options.ConfirmTimeout. params are named
// as Home Assistant's service fields are.
//
// The error is nil only for [Confirmed] and [Already]; the Result is valid
// either way. No [Policy] applies.
func (c *Client) Control(ctx context.Context, id, action string, params map[string]any) (Result, error) {
	var decoded object // with Go's numbers and slices as JSON has them
	data, err := json.Marshal(params)
	if err == nil {
		err = json.Unmarshal(data, &decoded)
	}
	result := Result{EntityID: id, Outcome: Failed, err: err}
	if err == nil {
		result = c.controlOne(ctx, id, action, decoded)
	}
	if result.err == nil {
		return result, nil
	}
	e := asError(result.err).also()
	e.Op, e.Message = "Control", fmt.Sprintf("%s: %s: %s", id, result.Outcome, e.Message)
	return result, e
}

// controlOne reads an entity and acts on it.
func (c *Client) controlOne(ctx context.Context, id, action string, params object) Result {
	var known map[string]*record
	err := checkID(id)
	if err == nil {
		known, err = c.readWithMembers(ctx, id)
	}
	if err == nil && known[id] == nil {
		err = notFound(id)
	}
	if err != nil {
		return unsent(id, err)
	}
	return c.control(ctx, []*record{known[id]}, known, action, params)[0]
}

func (c *Client) readWithMembers(ctx context.Context, id string) (map[string]*record, error) {
	known := map[string]*record{}
	for ids := []string{id}; len(ids) > 0; {
		s, err := c.read(ctx, ids)
		if err != nil {
			return nil, err
		}
		maps.Copy(known, s.byID())
		ids = nil
		for _, r := range s.records {
			ids = append(ids, slices.DeleteFunc(r.members(), func(m string) bool { return known[m] != nil })...)
		}
	}
	return known, nil
}

// A job follows one plan from its call to its outcome.
type job struct {
	*plan
	known   map[string]*record // the home before the call
	result  *Result
	callErr error
	settled bool
}

// control acts on records, which must be fresh. Each gets a call of its own, as
// a call for several that fails does not say for which.
func (c *Client) control(ctx context.Context, records []*record, known map[string]*record, action string, params object) []Result {
	results := make([]Result, len(records))
	var jobs []*job
	for i, r := range records {
		if r.state == "unavailable" {
			results[i] = newResult(r, Unavailable, errorf(ErrUnavailable, "nothing was sent: Home Assistant cannot reach the device"))
		} else if p, err := newPlan(r, action, params); err != nil {
			results[i] = refusal(r, err)
		} else {
			jobs = append(jobs, &job{plan: p, known: known, result: &results[i]})
		}
	}

	// However many there are, they get the time that one could take.
	calling, cancel := context.WithTimeout(ctx, time.Duration(max(c.opts.Retries, 0)+1)*(c.opts.Timeout+2*retryPause))
	defer cancel()
	var calls errgroup.Group
	calls.SetLimit(maxParallel)
	for _, j := range jobs {
		calls.Go(func() error {
			_, j.callErr = c.call(calling, j.before.domain()+"."+j.serviceName(), j.data, false)
			return nil
		})
	}
	_ = calls.Wait() // each job has its own error

	var ids []string
	for _, j := range jobs {
		switch {
		case j.callErr == nil:
			*j.result = newResult(j.before, Unknown, errorf(ErrOutcomeUnknown, "outcome unknown: the call was accepted, but the state could not be read afterwards"))
		case errors.Is(j.callErr, ErrOutcomeUnknown):
			*j.result = newResult(j.before, Unknown, j.callErr)
		default:
			*j.result, j.settled = newResult(j.before, Failed, j.callErr), true
		}
		j.result.State = "" // what it was before says nothing now
		if !j.settled {
			ids = append(append(ids, j.before.id), j.followers()...)
		}
	}
	if ids != nil {
		watching, cancel := context.WithTimeout(ctx, c.opts.ConfirmTimeout)
		defer cancel()
		_ = c.watch(watching, ids, func(now map[string]*record) bool { // the results say how far it got
			done := true
			for _, j := range jobs {
				j.settled = j.settled || j.observe(now)
				done = done && j.settled
			}
			return done
		})
	}
	return results
}

// followers are the members of a group, which says "on" as soon as one of them is.
func (j *job) followers() []string {
	if j.goal[state] == nil || j.marker != "" {
		return nil
	}
	return j.before.members()
}

// observe updates the result, and reports whether waiting longer is pointless.
func (j *job) observe(now map[string]*record) bool {
	r := now[j.before.id]
	if r == nil {
		*j.result = newResult(j.before, Unknown, errorf(ErrOutcomeUnknown, "outcome unknown: the entity disappeared after the call"))
		j.result.State = ""
		return false // an integration that reloads brings it back
	}
	var behind, absent int
	for _, id := range j.followers() {
		if m := now[id]; m == nil || m.state == "unavailable" {
			absent++
		} else if !j.goal[state](m.state) {
			behind++
		}
	}
	reached := len(j.goal) > 0 && j.reachedBy(r) && behind == 0
	faulty := slices.Contains(j.faults, r.state)
	set := func(outcome Outcome, kind error, detail string) {
		*j.result = newResult(r, outcome, nil)
		if j.result.Detail = detail; kind != nil {
			j.result.err = errorf(kind, "%s", detail)
		}
		for name := range j.goal {
			if v := r.attrs[name]; v != nil && name != state {
				if j.result.Attributes == nil {
					j.result.Attributes = object{}
				}
				j.result.Attributes[name] = cloneJSON(v)
			}
		}
	}

	switch {
	case j.callErr != nil && (!reached || !j.changedIn(r)):
		set(Unknown, j.callErr, plain(j.callErr))
		return true // the time has gone on the call
	case r.state == "unavailable":
		set(Unavailable, ErrUnavailable, "the call was sent, and the device then became unavailable")
		return true
	case len(j.goal) == 0:
		set(Unknown, ErrOutcomeUnknown, "the call was accepted; this action shows in no state")
		j.result.harmless = true
		return true
	case reached && r.attrs["assumed_state"] == true:
		set(Unknown, ErrOutcomeUnknown, "the command was sent, but this device never reports back: the state is only assumed")
		j.result.harmless = true
		return true
	case reached:
		outcome, detail := Confirmed, j.note
		if !j.changedIn(r) && !j.membersChanged(now) {
			outcome = Already
		}
		if absent > 0 {
			detail = fmt.Sprintf("except for %d unavailable of its %d members", absent, len(j.followers()))
		}
		set(outcome, nil, detail)
		return true
	case faulty:
		set(Failed, ErrRejected, "the device reports a fault")
		return !r.changed.Equal(j.before.changed) // an old fault may yet clear
	case j.underWay(r):
		set(Pending, ErrOutcomeUnknown, "under way and not finished; check again later")
		j.result.harmless = true
	case behind > 0 && j.reachedBy(r):
		set(Pending, ErrOutcomeUnknown, fmt.Sprintf("%d of its %d members have not followed", behind, len(j.followers())))
	case j.changedIn(r):
		set(Pending, ErrOutcomeUnknown, "it changed, but has not reached what was asked")
	default:
		set(Pending, ErrOutcomeUnknown, "the call was accepted, but no change has been seen; the device may be slow or may have ignored it")
	}
	return false
}

func (j *job) membersChanged(now map[string]*record) bool {
	return slices.ContainsFunc(j.followers(), func(id string) bool {
		return now[id] != nil && j.known[id] != nil && now[id].state != j.known[id].state
	})
}

// shownState is the state with its unit, unless it is a password.
func (r *record) shownState() string {
	if r.secret() {
		return "(hidden)"
	}
	if _, numeric := toNumber(r.state); numeric {
		return clip(strings.TrimSpace(r.state+" "+r.text("unit_of_measurement")), maxValue)
	}
	return cmp.Or(clip(r.state, 255), `""`) // Home Assistant's own limit
}

func (r *record) secret() bool { return r.text("mode") == "password" && r.state != "unavailable" }
