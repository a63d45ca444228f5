package homeassistant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	usualHistory   = day
	maxHomeHistory = 7 * day // without targets
	maxChanges     = 60      // in one result
	minChanges     = 10      // for each entity
	maxExplained   = 3       // automations and scripts in one result
)

// A past is what happened to one entity in a window.
type past struct {
	row
	Statistics *statistics `json:"statistics,omitempty"`
	Summary    *summary    `json:"summary,omitempty"`
	Before     string      `json:"state_at_start,omitempty"`
	Changes    []change    `json:"changes,omitempty"` // the latest, oldest first
	Omitted    int         `json:"omitted,omitempty"`
	Error      string      `json:"error,omitempty"`
}

func (h *Home) history(ctx context.Context, args *arguments) (*answer, error) {
	targets, start, end := args.targets(), args.text("start"), args.text("end")
	if args.err != nil {
		return nil, args.err
	}
	v, err := h.view(ctx, false)
	if err != nil {
		return nil, err
	}
	now := time.Now().In(v.zone)
	w, err := readWindow(start, end, now, -usualHistory)
	if err != nil {
		return nil, err
	}
	if w.start.After(now) {
		return nil, fmt.Errorf("the start is in the future; it is now %s", stampIn(now, v.zone))
	}
	if w.end.After(now) {
		w.end = now
	}
	a := h.readAnswer(v)
	a.lines, a.data["start"], a.data["end"] = []string{"From " + w.String() + ":"}, stampIn(w.start, v.zone), stampIn(w.end, v.zone)
	switch {
	case targets == nil:
		return a, h.homeHistory(ctx, v, w, a)
	case len(targets) == 1 && strings.EqualFold(targets[0].name, "energy") && h.called(v, "energy", always) == nil:
		return a, h.energyHistory(ctx, v, w, a)
	}
	records, err := h.resolve(v, targets, nil)
	if err != nil {
		return nil, err
	}
	h.entityHistory(ctx, v, records[:min(len(records), maxDetails)], w, a)
	a.noteShown(maxDetails, len(records))
	return a, nil
}

func (h *Home) homeHistory(ctx context.Context, v *view, w window, a *answer) error {
	if w.end.Sub(w.start) > maxHomeHistory {
		return errors.New("without targets, ask for at most 7 days at a time")
	}
	book, err := h.logbook(ctx, v, nil, w)
	if err != nil {
		return fmt.Errorf("the logbook cannot be read, so give targets: %s", plain(err))
	}
	entries := slices.DeleteFunc(book.entries, func(e logEntry) bool {
		r := v.record(e.EntityID)
		return !v.sees(r) || r.secondary() || r.secret()
	})
	omitted, changes := max(len(entries)-maxChanges, 0), []change{}
	if a.data["omitted"] = omitted; omitted > 0 {
		a.lines = append(a.lines, fmt.Sprintf("%d earlier changes are not shown; narrow the window, or give targets.", omitted))
	}
	for _, e := range entries[omitted:] {
		c := book.change(e)
		c.ID, c.Name = e.EntityID, show(v.record(e.EntityID).name)
		changes, a.lines = append(changes, c), append(a.lines, c.String())
	}
	if a.data["changes"] = changes; len(changes) == 0 {
		a.lines = append(a.lines, "Nothing changed.")
	}
	return nil
}

func (h *Home) entityHistory(ctx context.Context, v *view, records []*record, w window, a *answer) {
	var ids []string
	for _, r := range records {
		if !r.measures() && !r.secret() {
			ids = append(ids, r.id)
		}
	}
	book := &logbook{view: v}
	var noBook error
	if ids != nil && w.end.Sub(w.start) <= maxHistoryHours*time.Hour {
		book, noBook = h.logbook(ctx, v, ids, w)
	}
	pasts := make([]past, len(records))
	var reads errgroup.Group
	for i, r := range records {
		reads.Go(func() error {
			pasts[i].row = v.row(r)
			if err := h.readPast(ctx, &pasts[i], r, w, book, max(maxChanges/len(records), minChanges)); err != nil {
				pasts[i].Error = plain(err)
			}
			return nil
		})
	}
	_ = reads.Wait() // a past holds its own error

	a.data["entities"], a.isError = pasts, !slices.ContainsFunc(pasts, func(p past) bool { return p.Error == "" })
	routines := slices.Clone(records)
	for _, p := range pasts {
		a.lines = append(a.lines, p.lines()...)
		for _, c := range slices.Backward(p.Changes) { // the last routine that changed it
			if c.by != nil && c.by.kind().definition != "" {
				if !slices.Contains(routines, c.by) {
					routines = append(routines, c.by)
				}
				break
			}
		}
	}
	if noBook != nil {
		a.lines = append(a.lines, "Causes are not known, as the logbook cannot be read: "+plain(noBook))
	}
	routines = slices.DeleteFunc(routines, func(r *record) bool { return r.kind().definition == "" })
	h.explain(ctx, v, routines[:min(len(routines), maxExplained)], a)
}

// readPast gives figures for a sensor that measures, and changes for anything else.
func (h *Home) readPast(ctx context.Context, p *past, r *record, w window, book *logbook, limit int) error {
	if r.secret() {
		return errors.New("its state is a password")
	}
	// Statistics outlive the states and are cheaper, but come in steps of five minutes.
	if r.text("state_class") != "" && w.end.Sub(w.start) > time.Hour {
		if p.Statistics = h.client.statistics(ctx, r.id, r.text("unit_of_measurement"), w); p.Statistics != nil {
			return nil
		}
	}
	if w.end.Sub(w.start) > maxHistoryHours*time.Hour {
		return fmt.Errorf("it has no statistics for this window, and its states can be read for at most %d hours at a time", maxHistoryHours)
	}
	samples, err := h.client.History(ctx, r.id, w.start, w.end)
	if err != nil {
		return err
	}
	v := book.view
	if p.Summary = v.summarise(r, samples, w.end); r.measures() || len(samples) == 0 {
		return nil
	}
	p.Summary.Recent = nil
	if !samples[0].Time.After(w.start.Add(time.Millisecond)) {
		p.Before, samples = v.stateText(samples[0].State), samples[1:]
	}
	p.Changes = book.changes(r, samples)
	if p.Before == "" && p.Changes[0].Cause == "" {
		p.Changes[0].Cause = "the first state that is recorded"
	}
	p.Omitted = max(len(p.Changes)-limit, 0)
	p.Changes = p.Changes[p.Omitted:]
	return nil
}

// measures reports whether r is a sensor of a quantity.
func (r *record) measures() bool {
	return len(r.kind().actions) == 0 && (r.text("state_class") != "" || r.text("unit_of_measurement") != "")
}

func (p past) lines() []string {
	lines := []string{p.String()}
	switch {
	case p.Error != "":
		return append(lines, "  cannot be read: "+p.Error)
	case p.Statistics != nil:
		return append(lines, "  "+p.Statistics.String())
	}
	lines = append(lines, "  "+p.Summary.String())
	if p.Before != "" {
		lines = append(lines, "  at the start: "+p.Before)
	}
	if p.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("  %d earlier changes are not shown.", p.Omitted))
	}
	for _, c := range p.Changes {
		lines = append(lines, "  "+c.String())
	}
	return lines
}
