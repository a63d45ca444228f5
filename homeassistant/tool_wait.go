package homeassistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	usualWait        = 30 * time.Second // within the minute that many clients allow a call
	maxWait          = 9 * time.Minute  // within the ten that the hub does
	progressInterval = 5 * time.Second
)

func (h *Home) wait(ctx context.Context, args *arguments) (*answer, error) {
	targets, want := args.targets(), args.text("state")
	limit := cmp.Or(time.Duration(args.number("timeout_seconds", maxWait.Seconds())*float64(time.Second)), usualWait)
	if args.err != nil {
		return nil, args.err
	}
	v, err := h.view(ctx, true) // it can wait out a restart
	if err != nil {
		return nil, err
	}
	goal := readCondition(want)
	records, err := h.resolve(v, targets, func(r *record) bool { return goal.check(r) == nil })
	if err != nil {
		return nil, err
	}
	records, left := v.ungroup(records, nil)
	switch {
	case left > 0:
		return nil, errors.New("some of the group's members are missing or outside the home's policy; name the others")
	case len(records) > maxTargets:
		return nil, fmt.Errorf("that is %d entities, and the limit is %d", len(records), maxTargets)
	}
	var ids []string
	for _, r := range records {
		if err := goal.check(r); err != nil {
			return nil, fmt.Errorf("%s: %w", r.id, err)
		}
		ids = append(ids, r.id)
	}

	began, looks := time.Now(), 0
	var there atomic.Int32
	waiting, cancel := context.WithTimeout(ctx, limit)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for h.client.pause(waiting, progressInterval) {
			args.progress(time.Since(began).Seconds(), limit.Seconds(), fmt.Sprintf("waiting for %s: %d of %d there", show(want), there.Load(), len(ids)))
		}
	})
	err = h.client.watch(waiting, ids, func(now map[string]*record) bool {
		n := 0
		for i, id := range ids {
			if records[i] = cmp.Or(now[id], records[i]); now[id] != nil && goal.holds(now[id]) {
				n++
			}
		}
		looks++
		there.Store(int32(n))
		return n == len(ids)
	})
	timedOut := err != nil && waiting.Err() != nil && ctx.Err() == nil
	cancel()
	ticking.Wait()
	if err != nil && !timedOut {
		return nil, err
	}

	waited := time.Since(began)
	if v, err = h.view(ctx, true); err != nil { // exposure may have changed, or the link be down
		return nil, err
	}
	records = slices.DeleteFunc(records, func(r *record) bool { return !v.sees(cmp.Or(v.record(r.id), r)) })
	if len(records) < len(ids) {
		return nil, errors.New("the home's policy no longer shows all of them")
	}
	a := h.readAnswer(v)
	switch {
	case timedOut:
		a.lines = append(a.lines, fmt.Sprintf("Not reached: after %s, %d of %d are %s.", brief(waited), there.Load(), len(ids), show(want)))
	case looks == 1:
		a.lines = append(a.lines, "Reached: already "+show(want)+".")
	default:
		a.lines = append(a.lines, fmt.Sprintf("Reached: %s after %s, at %s.", show(want), brief(waited), stampIn(began.Add(waited), v.zone)))
	}
	a.data["reached"], a.data["waited_seconds"], a.data["entities"] = !timedOut, waited.Round(time.Millisecond).Seconds(), v.rows(records)
	for _, row := range v.rows(records) {
		a.lines = append(a.lines, row.String())
	}
	return a, nil
}
