package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A script is an entity and also a service. The service keeps its first name,
// the registry's unique id, when the entity is renamed.

func init() {
	define("script", domain{kinds: "routine 脚本", states: onOff, definition: "script/config", read: readScript, actions: []action{
		{name: "run", service: "turn_on", aliases: []string{"activate"}, params: []param{{name: "variables", kind: kindObject}}, anyParams: true, slow: true,
			adjust: adjustScript, prepare: prepareScript, marker: "last_triggered", moving: states{"on"}, note: "it ran; what it did was not checked"},
		{name: "stop", service: "turn_off", in: states{"off"}},
	}})
}

// A scriptService is Home Assistant's description of one script.
type scriptService struct {
	Name        string
	Description string
	Fields      map[string]scriptField
}

type scriptField struct {
	Description string
	Required    bool
	Default     any
	Selector    map[string]json.RawMessage
}

// params describes the script's fields, as far as their selectors say what they take.
func (s scriptService) params() (params []param) {
	for _, name := range slices.Sorted(maps.Keys(s.Fields)) {
		field := s.Fields[name]
		p := param{name: name, kind: kindAny, required: field.Required}
		var selector struct {
			Min, Max    *float64
			Options     []any
			Multiple    bool
			CustomValue bool `json:"custom_value"`
		}
		for kind, raw := range field.Selector {
			switch {
			case json.Unmarshal(raw, &selector) != nil || selector.Multiple:
			case kind == "boolean":
				p.kind = kindFlag
			case kind == "number":
				if p.kind = kindNumber; selector.Min != nil && selector.Max != nil {
					p.low, p.high = *selector.Min, *selector.Max
				}
			case kind == "select" && !selector.CustomValue:
				p.kind = kindText
				for _, option := range selector.Options {
					if labelled, ok := option.(object); ok {
						option = labelled["value"]
					}
					p.among = append(p.among, fmt.Sprint(option))
				}
			}
		}
		params = append(params, p)
	}
	return params
}

// isScript reports whether a service is one script's own.
func isScript(service string) bool {
	name, ok := strings.CutPrefix(service, "script.")
	return ok && !slices.Contains([]string{"turn_on", "turn_off", "toggle", "reload"}, name)
}

// scriptServices describes the scripts, by the names of their services.
func (c *Client) scriptServices(ctx context.Context) (map[string]scriptService, error) {
	if n := c.live(); n != nil {
		var all struct{ Script map[string]scriptService }
		err := n.do(ctx, object{"type": "get_services"}, &all)
		return all.Script, err
	}
	var all []struct {
		Domain   string
		Services json.RawMessage
	}
	var scripts map[string]scriptService
	err := c.rest(ctx, http.MethodGet, "services", nil, &all)
	for _, d := range all {
		if d.Domain == "script" {
			err = json.Unmarshal(d.Services, &scripts)
		}
	}
	return scripts, err
}

// serviceOf returns the name of a script's service within its domain, or "".
// Without the registry, only a title that no other service has tells it.
func serviceOf(script *record, services map[string]scriptService) (found string) {
	if script.entry != nil && script.entry.script != "" {
		return script.entry.script
	}
	for name, s := range services {
		if isScript("script."+name) && s.Name == script.name {
			if found != "" {
				return ""
			}
			found = name
		}
	}
	return found
}

func adjustScript(p *plan) error {
	if p.before.state == "on" && p.before.text("mode") == "single" {
		return errors.New("it is already running, and would ignore a second start")
	}
	return nil
}

// prepareScript checks the fields, and calls the script by its own service:
// script.turn_on returns neither its error nor its response.
func prepareScript(ctx context.Context, c *Client, p *plan) error {
	services, _ := c.scriptServices(ctx) // it can run without its description
	name := serviceOf(p.before, services)
	script, described := services[name]
	fields := script.params()

	variables, _ := cloneJSON(p.data["variables"]).(object)
	if variables == nil {
		variables = object{}
	}
	for _, field := range slices.Sorted(maps.Keys(p.extra)) {
		if _, ok := script.Fields[field]; !ok && described {
			return fmt.Errorf("it has no field %s; it can: run%s", clip(field, maxValue), describeParams(p.before, append(fields, p.params...)))
		}
		variables[field] = p.extra[field]
	}
	for _, q := range fields {
		var err error
		switch given, usual := variables[q.name], script.Fields[q.name].Default; {
		case absent(given) && q.required && usual != nil: // Home Assistant leaves defaults to its own forms
			variables[q.name] = usual
		case len(p.extra) == 0: // "variables" alone go as they are, as in Home Assistant
			if q.required && absent(given) {
				p.notes = append(p.notes, fmt.Sprintf("it got no %s, which it lists as required", q.name))
			}
		case !absent(given):
			variables[q.name], err = q.read(p.before, given)
		case q.required:
			err = fmt.Errorf("%s is missing from params: run%s", q.name, describeParams(p.before, fields))
		}
		if err != nil {
			return err
		}
	}

	if name == "" {
		p.data["variables"], p.unsure = variables, "it was started, and whether it then failed cannot be seen"
		return nil
	}
	p.service, p.data = "script."+name, variables
	p.respond = func(raw json.RawMessage) any {
		var response object
		if json.Unmarshal(raw, &response) != nil || len(response) == 0 {
			return nil
		}
		return response
	}
	return nil
}

func readScript(_ context.Context, r *reading) error {
	if r.detail.Actions == nil {
		return nil
	}
	services, err := r.scripts()
	if err != nil {
		return fmt.Errorf("its fields are not known: %s", plain(err))
	}
	script := services[serviceOf(r.record, services)]
	if script.Description != "" {
		r.detail.Attributes["description"] = r.view.present(clip(script.Description, maxReason))
	}
	fields := script.params()
	if fields == nil {
		return nil
	}
	r.detail.Actions[0] = r.view.conceal(clip("run"+describeParams(r.record, fields), maxReason))
	r.begin("fields", "")
	for _, q := range fields {
		field := object{"name": q.name, "takes": q.describe(r.record), "description": script.Fields[q.name].Description, "default": script.Fields[q.name].Default}
		if q.required {
			field["required"] = true
		}
		r.add(field, "name", "required", "takes", "default", "description")
	}
	return nil
}
