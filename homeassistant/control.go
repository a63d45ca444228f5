package homeassistant

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxParallel = 16                      // service calls of one request
	creepGrace  = 2500 * time.Millisecond // for a device that may have stopped to move again
	minPatience = time.Second             // with a slow action
)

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
	if err == nil {
		err = checkID(id)
	}
	var known map[string]*record
	if err == nil {
		known, err = c.readWithMembers(ctx, id)
	}
	if err == nil && known[id] == nil {
		err = notFound(id)
	}
	var result Result
	if err != nil {
		result = unsent(id, err)
	} else {
		result = c.control(ctx, []*record{known[id]}, order{action: action, params: decoded, lookUp: func(id string) *record { return known[id] }})[0]
	}
	if result.err == nil {
		return result, nil
	}
	e := asError(result.err).also()
	e.Op, e.Message = "Control", fmt.Sprintf("%s: %s: %s", id, result.Outcome, e.Message)
	return result, e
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

// An order is one action for any number of entities.
type order struct {
	action string
	params object
	among  bool                 // the entities were chosen together, and need not all support each param
	lookUp func(string) *record // the home before the call
	wary   func(*record) bool   // send it nothing if it is at the goal or on its way; may be nil
}

// A job follows one entity from its call to its outcome.
type job struct {
	*plan           // nil if it was refused
	members []*plan // of a group
	absent  int     // members that are missing or unavailable
	verdict
	seen   map[string]*record // what the verdict rests on
	result Result
}

// control acts on records, which must be fresh. Each gets a call of its own, as
// a call for several that fails does not say for which.
func (c *Client) control(ctx context.Context, records []*record, o order) []Result {
	// However many there are, they get the time that one could take.
	calling, cancel := context.WithTimeout(ctx, time.Duration(max(c.opts.Retries, 0)+1)*(c.opts.Timeout+2*retryPause)+c.opts.ConfirmTimeout)
	defer cancel()
	var calls errgroup.Group
	calls.SetLimit(maxParallel)
	if c.live() == nil && slices.ContainsFunc(records, func(r *record) bool { a := findAction(r, o.action); return a != nil && a.admin }) {
		calls.SetLimit(1) // each refusal over REST is a failed login
	}
	jobs := make([]*job, len(records))
	for i, r := range records {
		calls.Go(func() error {
			jobs[i] = c.start(calling, r, o)
			return nil
		})
	}
	_ = calls.Wait() // each job has its own error

	sent := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.final })
	c.follow(ctx, sent, c.opts.ConfirmTimeout, func(j *job) bool { return j.final })
	// A device that says only where it is may have been stopped on its way.
	creeping := slices.DeleteFunc(sent, func(j *job) bool { return !j.creeping })
	for _, j := range creeping {
		for _, p := range append(j.members, j.plan) {
			p.baseline = cmp.Or(j.seen[p.before.id], p.baseline)
		}
	}
	c.follow(ctx, creeping, creepGrace, func(j *job) bool { return j.final || j.harmless })

	results := make([]Result, len(jobs))
	for i, j := range jobs {
		results[i] = j.result
	}
	return results
}

// start plans the action for one entity and sends it.
func (c *Client) start(ctx context.Context, r *record, o order) *job {
	j := &job{verdict: verdict{final: true}}
	if r.state == "unavailable" {
		j.result = newResult(r, Unavailable, errorf(ErrUnavailable, "nothing was sent: Home Assistant cannot reach the device"))
		return j
	}
	toSend, err := j.prepare(ctx, c, r, o)
	if err != nil {
		j.result = refusal(r, err)
		return j
	}
	var calls errgroup.Group
	calls.SetLimit(maxParallel)
	for _, p := range toSend {
		calls.Go(func() error {
			c.send(ctx, p)
			return nil
		})
	}
	_ = calls.Wait() // each plan has its own error

	err = errorf(ErrOutcomeUnknown, "outcome unknown: the call was accepted, but the state could not be read afterwards")
	if j.callErr != nil {
		err = j.callErr
		for _, m := range j.members {
			m.callErr = err
		}
	}
	outcome := Failed
	if errors.Is(err, ErrOutcomeUnknown) {
		outcome, j.final = Unknown, false
	}
	j.result = newResult(r, outcome, err)
	j.result.State = "" // what it was before says nothing now
	return j
}

// prepare makes the job's plans, and returns those that are to be sent.
func (j *job) prepare(ctx context.Context, c *Client, r *record, o order) (toSend []*plan, err error) {
	a := findAction(r, o.action)
	if a != nil && a.offeredBy(r) && r.isGroup() && (a.relative || hasStep(o.params)) {
		// Each member steps from where it is, and not from the group's average.
		j.plan = &plan{action: a, before: r, baseline: r}
		unable := j.planMembers(o)
		if j.members == nil {
			return nil, cmp.Or(append(unable, errors.New("none of its members is available"))...)
		}
		if unable != nil {
			j.notes = append(j.notes, fmt.Sprintf("nothing was sent to %d of its %d members: %s", len(unable), len(unable)+len(j.members)+j.absent, plain(unable[0])))
		}
		return j.members, nil
	}
	if j.plan, err = newPlan(r, o.action, o.params, o.among); err != nil {
		return nil, err
	}
	if a.admin && c.cache.currentRegistry().user.ordinary() {
		return nil, errNeedsAdmin
	}
	if a.prepare != nil {
		if err := a.prepare(ctx, c, j.plan); err != nil {
			return nil, err
		}
	}
	if holds(o.wary, r) && !a.repeatable && (j.reachedBy(r) || slices.Contains(a.moving, r.state)) {
		j.held = true
	}
	if r.isGroup() {
		_ = j.planMembers(o) // Home Assistant too passes over a member that cannot follow
	}
	return []*plan{j.plan}, nil
}

// planMembers plans a group's action for each member, and returns an error for each that cannot follow.
func (j *job) planMembers(o order) (unable []error) {
	leaves, missing := j.before.leaves(o.lookUp)
	j.absent = missing
	for _, m := range leaves {
		if m.state == "unavailable" {
			j.absent++
			continue
		}
		p, err := newPlan(m, j.name, o.params, true)
		if err != nil && j.service != "" { // the group's call reaches it all the same
			p, err = newPlan(m, j.name, nil, true)
		}
		if err != nil {
			unable = append(unable, err)
		} else {
			j.members = append(j.members, p)
		}
	}
	return unable
}

// A verifier reads back whether an effect has come about.
type verifier func(context.Context) (bool, error)

// send makes a plan's call, and looks for any effect that is outside the state.
func (c *Client) send(ctx context.Context, p *plan) {
	if !p.held {
		calling := ctx
		if p.slow {
			var cancel context.CancelFunc
			calling, cancel = withPatience(ctx, max(c.opts.ConfirmTimeout, minPatience))
			defer cancel()
		}
		var raw json.RawMessage
		if raw, p.callErr = c.call(calling, p.service, p.data, p.respond != nil, !p.once); p.callErr == nil && p.respond != nil {
			p.response = p.respond(raw)
		}
	}
	if p.verify == nil || p.callErr != nil && !errors.Is(p.callErr, ErrOutcomeUnknown) {
		return
	}
	for deadline := time.Now().Add(c.opts.ConfirmTimeout); ; {
		p.verified, _ = p.verify(ctx) // a failed read shows nothing, and the next may succeed
		if p.verified || p.callErr != nil || time.Now().After(deadline) || !c.pause(ctx, pollInterval) {
			return
		}
	}
}

// follow observes jobs until each is done, or for d. The results say how far they got.
func (c *Client) follow(ctx context.Context, jobs []*job, d time.Duration, done func(*job) bool) {
	var ids []string
	for _, j := range jobs {
		for _, p := range append(j.members, j.plan) {
			ids = append(ids, p.before.id)
		}
	}
	if ids == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	_ = c.watch(ctx, ids, func(now map[string]*record) bool {
		all := true
		for _, j := range jobs {
			if !j.final {
				j.observe(now)
			}
			all = all && done(j)
		}
		return all
	})
}
