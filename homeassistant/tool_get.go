package homeassistant

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxDetails      = 20 // entities in one ha_get
	maxAttributes   = 40
	maxHistoryHours = 720
)

// A detail is an entity in full.
type detail struct {
	row
	LastChanged time.Time `json:"last_changed"`
	Aliases     []string  `json:"aliases,omitempty"`
	Labels      []string  `json:"labels,omitempty"`
	Attributes  object    `json:"attributes,omitempty"`
	Actions     []string  `json:"actions,omitempty"`
	ReadOnly    string    `json:"read_only,omitempty"` // why it may not be operated
	History     *summary  `json:"history,omitempty"`
	Contents    *contents `json:"contents,omitempty"`
	Picture     string    `json:"picture,omitempty"` // what became of it
	Error       string    `json:"error,omitempty"`   // in reading those
}

func (h *Home) get(ctx context.Context, args *arguments) (*answer, error) {
	targets, hours := args.targets(), args.number("history_hours", maxHistoryHours)
	q := &request{client: h.client, start: args.text("start"), end: args.text("end"), forecast: strings.ReplaceAll(strings.ToLower(args.text("forecast")), " ", "_")}
	if args.err != nil {
		return nil, args.err
	}
	v, err := h.view(ctx, true)
	if err != nil {
		return nil, err
	}
	q.view = v
	if _, err := q.window(usualAgenda); err != nil {
		return nil, err
	}
	all, err := h.resolve(v, targets, nil)
	if err != nil {
		return nil, err
	}
	records := all[:min(len(all), maxDetails)]
	q.cameras = slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return !v.mayWatch(r) })
	q.scripts = sync.OnceValues(func() (map[string]scriptService, error) { return h.client.scriptServices(ctx) })
	room := max(maxContents/max(count(records, func(r *record) bool { return r.kind().read != nil }), 1), minContentsShare)

	details, readings := make([]detail, len(records)), make([]reading, len(records))
	var reads errgroup.Group
	for i, r := range records {
		details[i], readings[i] = v.detail(r), reading{request: q, record: r, detail: &details[i], room: room}
		reads.Go(func() error {
			if hours > 0 && !r.secret() {
				details[i].History = h.recent(ctx, v, r, time.Duration(hours*float64(time.Hour)))
			}
			if read := r.kind().read; read != nil && r.state != "unavailable" {
				err := v.stale
				if err == nil {
					err = read(ctx, &readings[i])
				}
				if err != nil {
					details[i].Error = v.conceal(plain(err))
				}
			}
			return nil
		})
	}
	_ = reads.Wait() // a detail holds its own error

	a := h.readAnswer(v)
	a.data["entities"], a.data["total"] = details, len(all)
	for i, d := range details {
		if a.lines = append(a.lines, d.lines()...); readings[i].picture != nil {
			a.pictures = append(a.pictures, readings[i].picture)
		}
	}
	a.noteShown(maxDetails, len(all))
	return a, nil
}

// noise is of no use to a model, or is said elsewhere in a detail.
var noise = []string{"friendly_name", "icon", "supported_features", "supported_color_modes", "editable", "attribution", "xy_color", "hs_color"}

func (v *view) detail(r *record) detail {
	d := detail{row: v.row(r), LastChanged: r.changed.In(v.zone), Attributes: object{}}
	if r.entry != nil {
		for _, alias := range r.entry.aliases[:min(len(r.entry.aliases), maxChoices)] {
			d.Aliases = append(d.Aliases, show(alias))
		}
	}
	for _, t := range r.tags() {
		d.Labels = append(d.Labels, show(t.Name))
	}
	inActions := v.addActions(&d, r)
	for _, name := range slices.Sorted(maps.Keys(r.attrs)) {
		if r.attrs[name] == nil || slices.Contains(noise, name) || slices.Contains(inActions, name) || credential.MatchString(name) || v.conceal(name) != name {
			continue
		}
		if len(d.Attributes) == maxAttributes {
			d.Attributes["…"] = "more attributes are not shown"
			break
		}
		value := v.present(withoutCredentials(r.attrs[name], credential))
		if text := show(value); strings.HasSuffix(text, "…") {
			value = text
		}
		d.Attributes[show(name)] = value
	}
	return d
}

// addActions lists what the policy and the token allow, and returns the attributes that this repeats.
func (v *view) addActions(d *detail, r *record) (attributes []string) {
	if r.domain() == "group" {
		d.Actions = []string{"those of its members"}
	}
	var refused error
	for _, a := range r.kind().actions {
		if !a.offeredBy(r) {
			continue
		}
		err := v.mayOperate(r, a.name)
		if err == nil && a.admin && v.registry.user.ordinary() {
			err = errNeedsAdmin
		}
		if err != nil {
			refused = err
			continue
		}
		d.Actions = append(d.Actions, v.conceal(a.describe(r)))
		for _, p := range a.params {
			if p.offeredBy(r) && len(p.options(r)) <= maxChoices {
				attributes = append(attributes, p.choices, p.lowFrom, p.highFrom)
			}
		}
	}
	if d.Actions == nil && refused != nil {
		d.ReadOnly = plain(refused)
	}
	return attributes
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
	add("labels", d.Labels...)
	add("attributes", attributes...)
	add("actions", d.Actions...)
	add("read-only", d.ReadOnly)
	if d.History != nil {
		add("history", d.History.String())
	}
	add("picture", d.Picture)
	add("not read", d.Error)
	if d.Contents != nil {
		lines = append(lines, d.Contents.lines()...)
	}
	return lines
}
