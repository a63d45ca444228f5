package homeassistant

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	maxDefinition = 4 << 10 // bytes
	maxSteps      = 40
)

// definitionSecret also matches what disarms an alarm or sets an automation off.
var definitionSecret = regexp.MustCompile(credential.String() + `|(^|_)(code|pin)$|webhook_id|authorization`)

// A routine is how an automation or a script is written, and how it last ran.
type routine struct {
	ID         string `json:"id"`
	Definition any    `json:"definition,omitempty"`
	LastRun    *run   `json:"last_trace,omitempty"`
	Error      string `json:"error,omitempty"`
}

// A run is the outline of a trace. It leaves out the variables and the values
// that were compared, which hold the states of any entity.
type run struct {
	Start   string   `json:"start"`
	Trigger string   `json:"trigger,omitempty"`
	End     string   `json:"end"` // such as finished, failed_conditions or error
	Error   string   `json:"error,omitempty"`
	Steps   []string `json:"steps"`
}

// explain adds what only an administrator can read about automations and scripts.
func (h *Home) explain(ctx context.Context, v *view, records []*record, a *answer) {
	n := h.client.live()
	if len(records) == 0 {
		return
	}
	if n == nil || v.registry.user.ordinary() {
		a.lines = append(a.lines, "Definitions and traces need an administrator's token, and the WebSocket API.")
		return
	}
	var routines []routine
	for _, r := range records {
		e := routine{ID: r.id}
		if err := e.read(ctx, n, v, r); err != nil {
			e.Error = v.conceal(plain(err))
		}
		routines, a.lines = append(routines, e), append(a.lines, e.lines()...)
	}
	a.data["routines"] = routines
}

type wireTrace struct {
	RunID     string `json:"run_id"`
	Timestamp struct{ Start time.Time }
	State     string
	Execution string `json:"script_execution"`
	Trigger   string
	Error     string
	Skipped   bool `json:"not_triggered"`
	Trace     map[string][]wireStep
}

type wireStep struct {
	Path      string
	Timestamp time.Time
	Error     string
	Result    struct{ Result any } // of a condition
}

func (e *routine) read(ctx context.Context, n *conn, v *view, r *record) error {
	var answer struct{ Config object }
	if err := n.do(ctx, object{"type": r.kind().definition, "entity_id": r.id}, &answer); err != nil {
		return err
	}
	clean := v.withoutNamesIn(asJSON(answer.Config))
	definition := rewrite(v.present(withoutCredentials(answer.Config, definitionSecret)), func(string) bool { return true }, clean)
	e.Definition, _ = bounded(definition, maxDefinition)

	item := r.text("id")
	if r.domain() == "script" {
		item = serviceOf(r, nil)
	}
	if item == "" {
		return errors.New("it has no id, so Home Assistant keeps no trace of it")
	}
	var traces []wireTrace
	err := n.do(ctx, object{"type": "trace/list", "domain": r.domain(), "item_id": item}, &traces)
	if traces = slices.DeleteFunc(traces, func(t wireTrace) bool { return t.Skipped }); err != nil || len(traces) == 0 {
		return err
	}
	last := slices.MaxFunc(traces, func(a, b wireTrace) int { return a.Timestamp.Start.Compare(b.Timestamp.Start) })
	if err := n.do(ctx, object{"type": "trace/get", "domain": r.domain(), "item_id": item, "run_id": last.RunID}, &last); err != nil {
		return err
	}
	text := func(s string) string { return clip(clean(v.conceal(s)), maxReason) }
	e.LastRun = &run{Start: stampIn(last.Timestamp.Start, v.zone), Trigger: text(last.Trigger), End: text(last.Execution), Error: text(last.Error)}
	if last.Execution == "" {
		e.LastRun.End = text(last.State)
	}
	if v.conceal(asJSON(answer.Config)) != asJSON(answer.Config) && last.Error != "" {
		e.LastRun.Error = "not shown, as it may quote " + hiddenCause
	}
	steps := slices.Concat(slices.Collect(maps.Values(last.Trace))...)
	slices.SortFunc(steps, func(a, b wireStep) int { return cmp.Or(a.Timestamp.Compare(b.Timestamp), cmp.Compare(a.Path, b.Path)) })
	for _, s := range steps[max(len(steps)-maxSteps, 0):] {
		step := show(s.Path)
		if passed, ok := s.Result.Result.(bool); ok {
			step += " " + show(passed)
		}
		if s.Error != "" {
			step += " failed"
		}
		e.LastRun.Steps = append(e.LastRun.Steps, step)
	}
	return nil
}

// withoutNamesIn returns an edit that blanks the names of the hidden entities
// that a definition refers to, as its titles and messages tend to repeat them.
func (v *view) withoutNamesIn(definition string) func(string) string {
	var names []string
	for _, id := range mentions(definition) {
		if r := v.record(id); r != nil && !v.sees(r) && r.name != "" {
			names = append(names, regexp.QuoteMeta(strings.ToValidUTF8(r.name, "")))
		}
	}
	if names == nil {
		return func(text string) string { return text }
	}
	pattern := regexp.MustCompile("(?i)" + strings.Join(names, "|"))
	return func(text string) string { return pattern.ReplaceAllLiteralString(text, concealed) }
}

func (e routine) lines() (lines []string) {
	if e.Definition != nil {
		lines = append(lines, e.ID+" is defined as: "+asJSON(e.Definition))
	}
	switch r := e.LastRun; {
	case e.Error != "":
		return append(lines, e.ID+" cannot be traced: "+e.Error)
	case r == nil:
		return append(lines, "  no trace is kept of it")
	default:
		parts := []string{r.Start, r.Trigger, "steps " + strings.Join(r.Steps, ", "), r.End, r.Error}
		return append(lines, "  last trace: "+strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " | "))
	}
}
