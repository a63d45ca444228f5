package homeassistant

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxDetails      = 20 // entities in one ha_get
	maxAttributes   = 40
	maxHistoryHours = 720
	recentChanges   = 5
)

// A detail is an entity in full.
type detail struct {
	row
	LastChanged time.Time `json:"last_changed"`
	Aliases     []string  `json:"aliases,omitempty"`
	Attributes  object    `json:"attributes,omitempty"`
	Actions     []string  `json:"actions,omitempty"`
	ReadOnly    string    `json:"read_only,omitempty"` // why it may not be operated
	History     *summary  `json:"history,omitempty"`
}

func (h *Home) get(ctx context.Context, args *arguments) (*answer, error) {
	targets, hours := args.targets(), args.number("history_hours", maxHistoryHours)
	if args.err != nil {
		return nil, args.err
	}
	v, err := h.view(ctx, true)
	if err != nil {
		return nil, err
	}
	records, err := h.resolve(v, targets, nil)
	if err != nil {
		return nil, err
	}
	details := make([]detail, min(len(records), maxDetails))
	var reads errgroup.Group
	for i := range details {
		details[i] = v.detail(records[i])
		if hours > 0 && !records[i].secret() {
			reads.Go(func() error {
				details[i].History = h.history(ctx, v, records[i].id, time.Duration(hours*float64(time.Hour)))
				return nil
			})
		}
	}
	_ = reads.Wait() // a summary holds its own error

	a := h.readAnswer(v)
	a.data["entities"], a.data["total"] = details, len(records)
	for _, d := range details {
		a.lines = append(a.lines, d.lines()...)
	}
	if len(records) > len(details) {
		a.lines = append(a.lines, fmt.Sprintf("%d of %d shown; ask for the others by id.", len(details), len(records)))
	}
	return a, nil
}

var (
	// noise is of no use to a model, or is said elsewhere in a detail.
	noise = []string{"friendly_name", "icon", "supported_features", "supported_color_modes", "editable", "attribution", "xy_color", "hs_color"}
	// credential matches the attributes, and the URLs in them, that open a camera or a stream.
	credential = regexp.MustCompile(`(?i)token|password|secret|api_?key|^entity_picture`)
	signedURL  = regexp.MustCompile(`(?i)[?&][\w-]*(token|sig|key)\w*=|://[^/\s]*@`)
)

func (v *view) detail(r *record) detail {
	d := detail{row: newRow(r), LastChanged: r.changed, Attributes: object{}, Actions: abilities(r)}
	if r.entry != nil {
		for _, alias := range r.entry.aliases[:min(len(r.entry.aliases), maxChoices)] {
			d.Aliases = append(d.Aliases, show(alias))
		}
	}
	if r.domain() == "group" {
		d.Actions = []string{"those of its members"}
	} else if err := v.mayOperate(r); err != nil && d.Actions != nil {
		d.Actions, d.ReadOnly = nil, err.Error()
	}
	var inActions []string
	if d.Actions != nil {
		for _, a := range actions[r.domain()] {
			for _, p := range a.params {
				if a.offeredBy(r) && p.offeredBy(r) && len(p.options(r)) <= maxChoices {
					inActions = append(inActions, p.choices, p.lowFrom, p.highFrom)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.attrs)) {
		if r.attrs[name] == nil || slices.Contains(noise, name) || slices.Contains(inActions, name) || credential.MatchString(name) || v.conceal(name) != name {
			continue
		}
		if len(d.Attributes) == maxAttributes {
			d.Attributes["…"] = "more attributes are not shown"
			break
		}
		value := v.conceal(withoutCredentials(r.attrs[name]))
		if text := show(value); strings.HasSuffix(text, "…") {
			value = text
		}
		d.Attributes[show(name)] = value
	}
	return d
}

func withoutCredentials(value any) any {
	switch value := value.(type) {
	case object:
		out := object{}
		for name, item := range value {
			if !credential.MatchString(name) {
				out[name] = withoutCredentials(item)
			}
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = withoutCredentials(item)
		}
		return out
	case string:
		if signedURL.MatchString(value) {
			return "(hidden)"
		}
	}
	return value
}

func (d detail) lines() []string {
	lines := []string{fmt.Sprintf("%s | changed %s ago", d.row, brief(time.Since(d.LastChanged)))}
	add := func(title string, items ...string) {
		if text := strings.Join(items, ", "); text != "" {
			lines = append(lines, "  "+title+": "+text)
		}
	}
	var attributes []string
	for _, name := range slices.Sorted(maps.Keys(d.Attributes)) {
		attributes = append(attributes, name+"="+show(d.Attributes[name]))
	}
	add("aliases", d.Aliases...)
	add("attributes", attributes...)
	add("actions", d.Actions...)
	add("read-only", d.ReadOnly)
	if d.History != nil {
		add("history", d.History.String())
	}
	return lines
}

// A summary is an entity's history in a few figures.
type summary struct {
	Error   string         `json:"error,omitempty"`
	Seconds float64        `json:"seconds"` // that the record covers, up to now
	Changes int            `json:"changes"`
	Min     *float64       `json:"min,omitempty"`
	Max     *float64       `json:"max,omitempty"`
	Mean    *float64       `json:"mean,omitempty"` // weighted by time
	InState map[string]int `json:"seconds_in_state,omitempty"`
	Recent  []Sample       `json:"recent,omitempty"` // newest first
}

func (h *Home) history(ctx context.Context, v *view, id string, span time.Duration) *summary {
	if v.stale != nil {
		return &summary{Error: plain(v.stale)}
	}
	now := time.Now()
	samples, err := h.client.History(ctx, id, now.Add(-span), now)
	if err != nil {
		return &summary{Error: plain(err)}
	}
	return summarise(samples, now)
}

func summarise(samples []Sample, end time.Time) *summary {
	if len(samples) == 0 {
		return &summary{Error: "nothing is recorded for this period"}
	}
	s := &summary{Seconds: math.Round(end.Sub(samples[0].Time).Seconds()), Changes: len(samples) - 1, InState: map[string]int{}}
	var values []float64
	var sum, weight float64
	held := map[string]float64{}
	for i, sample := range slices.Backward(samples) {
		seconds := max(end.Sub(sample.Time).Seconds(), 1e-6)
		end = sample.Time
		if n, ok := toNumber(sample.State); ok {
			values, sum, weight = append(values, n), sum+n*seconds, weight+seconds
		} else {
			held[show(sample.State)] += seconds
		}
		if i > 0 && len(s.Recent) < recentChanges {
			s.Recent = append(s.Recent, Sample{show(sample.State), sample.Time})
		}
	}
	if values != nil {
		s.Min, s.Max, s.Mean = new(slices.Min(values)), new(slices.Max(values)), new(math.Round(sum/weight*1000)/1000)
	}
	longest := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
	for _, name := range longest[:min(len(longest), maxCandidates)] {
		s.InState[name] = int(math.Round(held[name]))
	}
	return s
}

func (s *summary) String() string {
	if s.Error != "" {
		return s.Error
	}
	parts := []string{fmt.Sprintf("%d changes in the %s recorded", s.Changes, brief(time.Duration(s.Seconds)*time.Second))}
	if s.Mean != nil {
		parts = append(parts, fmt.Sprintf("min %s, max %s, mean %s", show(*s.Min), show(*s.Max), show(*s.Mean)))
	}
	for _, name := range slices.Sorted(maps.Keys(s.InState)) {
		parts = append(parts, name+" for "+brief(time.Duration(s.InState[name])*time.Second))
	}
	var recent []string
	for _, sample := range s.Recent {
		recent = append(recent, sample.State+" "+brief(time.Since(sample.Time))+" ago")
	}
	if recent != nil {
		parts = append(parts, "latest: "+strings.Join(recent, ", "))
	}
	return strings.Join(parts, "; ")
}
