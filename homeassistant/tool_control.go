package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxResponse = 16 << 10 // bytes of a service's response

func report(results ...Result) *answer {
	a := &answer{data: object{"results": append([]Result{}, results...)}}
	for _, r := range results {
		a.lines = append(a.lines, r.String())
		a.isError = a.isError || r.err != nil && !r.harmless
		a.unknown = a.unknown || errors.Is(r.err, ErrOutcomeUnknown)
	}
	return a
}

func (h *Home) switchLight(id, action string) toolFunc {
	return func(ctx context.Context, args *arguments) (*answer, error) {
		if args.err != nil {
			return nil, args.err
		}
		v, err := h.view(ctx, false)
		if err == nil && v.known()[id] == nil {
			err = notFound(id)
		}
		if err == nil {
			err = v.mayOperate(v.known()[id])
		}
		if err != nil {
			return report(unsent(id, err)), nil
		}
		return report(h.client.control(ctx, []*record{v.known()[id]}, v.known(), action, args.values)...), nil
	}
}

func (h *Home) control(ctx context.Context, args *arguments) (*answer, error) {
	targets, params := args.targets(), args.object("params")
	action := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(args.text("action")))
	if args.err != nil {
		return nil, args.err
	}
	// Models that know Home Assistant write "light.turn_on".
	if domain, name, ok := strings.Cut(action, "."); ok && (actions[domain] != nil || domain == "homeassistant") {
		action = name
	}
	v, err := h.view(ctx, false)
	if err != nil {
		return nil, err
	}
	if err := v.checkData(params); err != nil {
		return nil, fmt.Errorf("params: %w", err)
	}
	records, err := h.resolve(v, targets, func(r *record) bool { return r.domain() == "group" || findAction(r, action) != nil })
	if err != nil {
		return nil, err
	}
	records, left := v.ungroup(records)
	if len(records) > maxTargets {
		return nil, fmt.Errorf("that is %d entities, and the limit is %d; take one area at a time", len(records), maxTargets)
	}

	var refused []Result
	records = slices.DeleteFunc(records, func(r *record) bool {
		err := v.mayOperate(r)
		if err != nil {
			refused = append(refused, refusal(r, err))
		}
		return err != nil
	})
	a := report(append(refused, h.client.control(ctx, records, v.known(), action, params)...)...)
	if left > 0 {
		a.lines = append(a.lines, fmt.Sprintf("Group members left alone, being missing or outside the home's policy: %d.", left))
		a.data["left_alone"], a.isError = left, true
	}
	return a, nil
}

func (h *Home) callService(ctx context.Context, args *arguments) (*answer, error) {
	service, targets, wantResponse := strings.ToLower(args.text("service")), args.targets(), args.flag("return_response")
	data := cloneJSON(args.object("data")).(object)
	if args.err != nil {
		return nil, args.err
	}
	if !dotted.MatchString(service) || !matches(h.opts.Policy.Services, service) {
		return nil, fmt.Errorf("the home's policy does not allow the service %q; it allows %s", show(service), joinSome(h.opts.Policy.Services, ", ", maxOverview))
	}
	v, err := h.view(ctx, false)
	if err != nil {
		return nil, err
	}
	if err := v.checkData(data); err != nil {
		return nil, fmt.Errorf("data: %w", err)
	}
	ids, err := h.serviceTargets(ctx, v, service, targets)
	if err != nil {
		return nil, err
	}
	if ids != nil {
		data["entity_id"] = ids
	}

	raw, err := h.client.call(ctx, service, data, wantResponse)
	if err != nil {
		outcome := Failed
		if errors.Is(err, ErrOutcomeUnknown) {
			outcome = Unknown
		}
		return &answer{[]string{fmt.Sprintf("%s: %s", outcome, plain(err))}, object{"outcome": outcome, "error": plain(err)}, true, outcome == Unknown}, nil
	}
	a := &answer{lines: []string{"Home Assistant accepted " + service + "; its effect was not checked."}, data: object{"accepted": true}}
	var response any
	if wantResponse && json.Unmarshal(raw, &response) == nil {
		response = v.conceal(response)
		text, _ := json.Marshal(response) // just decoded
		a.lines, a.data["response"] = []string{string(text)}, response
		if len(text) > maxResponse {
			cut := strings.ToValidUTF8(string(text[:maxResponse]), "")
			a.lines = []string{cut, fmt.Sprintf("(The response was cut from %d bytes.)", len(text))}
			a.data["response"], a.data["truncated"] = cut, true
		}
	}
	return a, nil
}

// serviceTargets returns the ids for a call, if it may reach them all.
func (h *Home) serviceTargets(ctx context.Context, v *view, service string, targets []target) (ids []string, err error) {
	domain, _, _ := strings.Cut(service, ".")
	if isScript(service) && !h.mayRunScript(ctx, v, service) {
		return nil, fmt.Errorf("%s is not a script that the home's policy allows", service)
	}
	if targets == nil {
		// Some services take no target to mean every entity.
		if h.opts.Policy.guards(service, nil) {
			return nil, errNoTargets
		}
		return nil, nil
	}
	records, err := h.resolve(v, targets, func(r *record) bool { return r.domain() == domain })
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		if err := v.mayOperate(r); err != nil {
			return nil, fmt.Errorf("%s: %w", r.id, err)
		}
		if r.state == "unavailable" {
			return nil, fmt.Errorf("%s is unavailable", r.id)
		}
		ids = append(ids, r.id)
	}
	return ids, nil
}

// mayRunScript reports whether the policy allows the script behind a service.
func (h *Home) mayRunScript(ctx context.Context, v *view, service string) bool {
	var services map[string]scriptService
	if !v.registry.known {
		services, _ = h.client.scriptServices(ctx) // without them no script is identified
	}
	identified, allowed, allAllowed := false, true, true
	for _, r := range v.records {
		if r.domain() == "script" {
			ok := v.mayOperate(r) == nil
			if "script."+serviceOf(r, services) == service {
				identified, allowed = true, allowed && ok
			}
			allAllowed = allAllowed && ok
		}
	}
	return identified && allowed || allAllowed
}
