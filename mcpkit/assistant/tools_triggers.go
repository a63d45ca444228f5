package assistant

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
)

// maxTriggerBytes bounds the arguments that set one, which its every firing repeats.
const maxTriggerBytes = 2 << 10

func (r *attempt) schedule(arguments json.RawMessage) (string, error) {
	var args struct {
		After string `json:"after"`
		At    string `json:"at"`
		Cron  string `json:"cron"`
		Note  string `json:"note"`
	}
	err := jsonopt.Unmarshal(arguments, &args)
	now, spec := r.now(), Trigger{Prompt: args.Note, Cron: args.Cron, Once: args.Cron == ""}
	switch given := slices.DeleteFunc([]string{args.After, args.At, args.Cron}, func(s string) bool { return s == "" }); {
	case err != nil:
	case len(given) != 1:
		err = errors.New("give exactly one of after, at and cron")
	case args.At != "":
		if spec.Due, err = parseTime(strings.TrimSpace(args.At), now); err == nil && !spec.Due.After(now) {
			err = fmt.Errorf("at: that time has passed: it is %s", r.stamp(now))
		} else if spec.Due.After(now.AddDate(100, 0, 0)) { // JSON has no year after 9999
			err = fmt.Errorf("at: that is over a century away: it is %s", r.stamp(now))
		}
	case args.After != "":
		wait, _ := time.ParseDuration(strings.ReplaceAll(args.After, " ", "")) // none is refused below
		if spec.Due = now.Add(wait); wait <= 0 {
			err = fmt.Errorf(`after: %.40q is not a duration such as "10m" or "48h"`, args.After)
		}
	}
	if err != nil {
		return "", err
	}
	return r.set(spec, arguments)
}

func (r *attempt) watch(arguments json.RawMessage) (string, error) {
	var args struct {
		Event  string                     `json:"event"`
		Match  map[string]json.RawMessage `json:"match"`
		Repeat bool                       `json:"repeat"`
		Note   string                     `json:"note"`
	}
	if err := jsonopt.Unmarshal(arguments, &args); err != nil {
		return "", err
	}
	spec := Trigger{Event: strings.TrimSpace(args.Event), Match: map[string]string{}, Prompt: args.Note, Once: !args.Repeat}
	for field, value := range args.Match {
		switch rawjson.Kind(value) {
		case '"':
			spec.Match[field] = rawjson.String(value)
		case '{', '[', 'n':
			return "", fmt.Errorf("match.%.40s: give one glob, as a string", field)
		default:
			spec.Match[field] = string(value)
		}
	}
	if spec.Event == "" {
		return "", errors.New("name an event: " + describeEvents(r.opts.On))
	}
	if err := doubtAbout(spec); err != nil {
		return "", err
	}
	answer, err := r.set(spec, arguments)
	if err == nil && usualEvents[spec.Event] == nil && !slices.ContainsFunc(r.opts.On, func(t Trigger) bool { return t.Event == spec.Event }) {
		answer += " No source of that event is known, so it may never come. The known ones: " + describeEvents(r.opts.On)
	}
	return answer, err
}

// set stores a trigger of the model's. The same call sets it only once in a turn, even if it has fired since.
func (r *attempt) set(spec Trigger, arguments json.RawMessage) (string, error) {
	call := digest(schema.Encode(schema.Decode(arguments)))
	if id := r.turn.Set[call]; id != "" {
		return fmt.Sprintf(`It is set already: {"id":%q}`, id), nil
	}
	t := &trigger{Spec: spec, Depth: r.turn.Depth + 1}
	own := slices.DeleteFunc(slices.Clone(r.triggers), (*trigger).isStanding)
	switch {
	case strings.TrimSpace(spec.Prompt) == "":
		return "", errors.New("note: say what is to be done then")
	case len(arguments) > maxTriggerBytes:
		return "", fmt.Errorf("the arguments have %d bytes, and the limit is %d: shorten the note", len(arguments), maxTriggerBytes)
	case len(own) >= maxTriggers:
		return "", fmt.Errorf("%d triggers are set, which is the limit: cancel one first", maxTriggers)
	}
	if err := t.compile(); err != nil {
		return "", err
	}
	t.Serial = r.serial()
	if t.Spec.ID = "t" + strconv.FormatInt(t.Serial, 10); t.schedule != nil {
		t.Spec.Due = t.schedule.next(r.now())
	}
	if r.turn.Set == nil {
		r.turn.Set = map[string]string{}
	}
	r.triggers, r.turn.Set[call] = append(r.triggers, t), t.Spec.ID
	r.journal.put(t.key(), t)
	r.journal.put(r.turn.key(), r.turn)
	if err := r.journal.flush(); err != nil {
		r.removeTrigger(t)
		delete(r.turn.Set, call)
		return "", err
	}
	return "Set: " + r.describeTrigger(t), nil
}

func (a *Assistant) describeTrigger(t *trigger) string {
	spec := t.Spec
	if !spec.Due.IsZero() {
		spec.Due = spec.Due.In(a.zone).Truncate(time.Second)
	}
	line, _ := json.Marshal(spec) // it has been stored
	return string(line)
}

func (r *attempt) listTriggers(json.RawMessage) (string, error) {
	var lines []string
	for _, t := range r.triggers {
		lines = append(lines, r.describeTrigger(t))
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nothing is set."), nil
}

func (r *attempt) cancelTrigger(arguments json.RawMessage) (string, error) {
	id := strings.TrimSpace(rawjson.Split(arguments).String("id"))
	maps.DeleteFunc(r.turn.Set, func(_, set string) bool { return set == id })
	if err := r.cancel(id); err != nil {
		return "", fmt.Errorf("%w; see %s", err, listTool)
	}
	return "It is cancelled.", nil
}
