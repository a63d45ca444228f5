package homeassistant

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	defaultRows = 25
	maxRows     = 100
	maxOverview = 60 // areas, and domains
)

// A row is an entity in brief.
type row struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	State string `json:"state"`
	Area  string `json:"area,omitempty"`
	Group bool   `json:"group,omitempty"`
}

func (v *view) row(r *record) row {
	return row{r.id, clip(r.name, maxValue), localTime(v.conceal(r.shownState()), v.zone), r.areaName(), r.isGroup()}
}

func (v *view) rows(records []*record) []row {
	out := make([]row, len(records))
	for i, r := range records {
		out[i] = v.row(r)
	}
	return out
}

func (r row) String() string {
	if r.Group {
		r.Name += " (group)"
	}
	return strings.TrimSuffix(strings.Join([]string{r.ID, r.Name, r.State, r.Area}, " | "), " | ")
}

// readAnswer starts the answer of a tool that reads, with a warning if v is old.
func (h *Home) readAnswer(v *view) *answer {
	a := &answer{data: object{}, zone: v.zone}
	if v.stale != nil {
		age := brief(time.Since(h.client.cache.lastCurrent()))
		a.lines, a.data["stale"] = []string{fmt.Sprintf("Warning: these states are stale, last complete %s ago: %s.", age, plain(v.stale))}, true
	}
	return a
}

func (h *Home) find(ctx context.Context, args *arguments) (*answer, error) {
	text, wantState := args.text("query"), args.text("state")
	scope := target{area: args.text("area"), domain: args.text("domain"), label: args.text("label")}
	limit := cmp.Or(int(min(args.number("limit", math.MaxInt32), maxRows)), defaultRows)
	if args.err != nil {
		return nil, args.err
	}
	v, err := h.view(ctx, true)
	if err != nil {
		return nil, err
	}
	a := h.readAnswer(v)
	if text+wantState == "" && scope == (target{}) {
		overview(v, a)
		return a, nil
	}
	within, err := v.filter(scope, despiteTypos)
	if err != nil {
		return nil, err
	}
	if text == wholeHome {
		text = ""
	}
	goal := readCondition(wantState)
	found, total, partial := v.search(cmp.Or(h.opts.Lights[text], text), func(r *record) bool {
		return within(r) && (wantState == "" || goal.holds(r) && !r.showsSecret())
	}, limit)

	a.data["entities"], a.data["total"] = v.rows(found), total
	if partial {
		a.lines, a.data["partial"] = append(a.lines, "Nothing matches every word. The nearest:"), true
	}
	for _, r := range found {
		a.lines = append(a.lines, v.row(r).String())
	}
	switch {
	case total == 0:
		a.lines = append(a.lines, "Nothing matches. Try fewer words or filters, or no arguments for an overview.")
	case total > len(found):
		a.lines = append(a.lines, fmt.Sprintf("%d of %d shown; narrow the search.", len(found), total))
	}
	return a, nil
}

func overview(v *view, a *answer) {
	domains, areas, floors := maps.Clone(v.census.domains), map[string]int{}, map[string]int{}
	total, unavailable := len(v.census.slots), len(v.visible(func(r *record) bool { return r.state == "unavailable" }))
	for p, n := range v.census.places {
		areas[show(p.Name)] += n
		if p.floor.Name != "" {
			floors[show(p.floor.Name)] += n
		}
	}
	labels := map[string]int{}
	for t, n := range v.census.tags {
		labels[show(t.Name)] += n
	}
	now := time.Now().In(v.zone)
	a.data["now"], a.lines = stampIn(now, v.zone), append(a.lines, fmt.Sprintf("It is %s, %s.", now.Weekday(), stampIn(now, v.zone)))
	a.data["total"], a.data["unavailable"] = total, unavailable
	a.lines = append(a.lines, fmt.Sprintf("%d entities, %d unavailable.", total, unavailable))
	for _, part := range []struct {
		title  string
		counts map[string]int
	}{{"Floors", floors}, {"Areas", areas}, {"Labels", labels}, {"Domains", domains}} {
		names := slices.SortedFunc(maps.Keys(part.counts), func(a, b string) int {
			return cmp.Or(cmp.Compare(part.counts[b], part.counts[a]), cmp.Compare(a, b))
		})
		var items []string
		for i, name := range names {
			items = append(items, fmt.Sprintf("%s (%d)", name, part.counts[name]))
			if i >= maxOverview {
				delete(part.counts, name)
			}
		}
		if items != nil {
			a.lines, a.data[strings.ToLower(part.title)] = append(a.lines, part.title+": "+joinSome(items, ", ", maxOverview)), part.counts
		}
	}
	if !v.registry.known {
		a.lines = append(a.lines, "Areas and aliases are not known, as they need Home Assistant's WebSocket API.")
	}
}
