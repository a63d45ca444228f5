package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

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
	if err := v.checkData(data, domainOf(service).prose, 0); err != nil {
		return nil, fmt.Errorf("data: %w", err)
	}
	if isScript(service) && !h.mayRunScript(ctx, v, service) {
		return nil, fmt.Errorf("%s is not a script that the home's policy allows", service)
	}
	ids, err := h.serviceTargets(v, service, targets)
	if err != nil {
		return nil, err
	}
	if ids != nil {
		data["entity_id"] = ids
	}

	raw, err := h.client.call(ctx, service, data, wantResponse, true)
	if err != nil {
		outcome, why := Failed, v.conceal(plain(err))
		if errors.Is(err, ErrOutcomeUnknown) {
			outcome = Unknown
		}
		return &answer{lines: []string{fmt.Sprintf("%s: %s", outcome, why)}, data: object{"outcome": outcome, "error": why}, isError: true, unknown: outcome == Unknown}, nil
	}
	a := &answer{lines: []string{"Home Assistant accepted " + service + "; its effect was not checked."}, data: object{"accepted": true}, zone: v.zone}
	var response any
	if wantResponse && json.Unmarshal(raw, &response) == nil {
		response, cut := bounded(v.present(response), maxResponse)
		a.lines, a.data["response"] = []string{asJSON(response)}, response
		if cut {
			a.lines, a.data["truncated"] = []string{response.(string)}, true
		}
	}
	return a, nil
}

// serviceTargets returns the ids for a call, if it may reach them all.
func (h *Home) serviceTargets(v *view, service string, targets []target) (ids []string, err error) {
	domain, name, _ := strings.Cut(service, ".")
	if targets == nil {
		// Some services take no target to mean every entity.
		if blank := v.recordOrBlank(service); holds(blank.kind().guarded, blank) && !matches(v.policy.AllowSensitive, service) {
			return nil, errNoTargets
		}
		return nil, nil
	}
	ours := func(r *record) bool { return r.domain() == domain }
	records, err := h.resolve(v, targets, ours)
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		if err := v.mayCall(r, ours, name); err != nil {
			return nil, fmt.Errorf("%s: %w", r.id, err)
		}
		// Home Assistant would pass it over in silence. An integration's service may be for any domain.
		if domains[domain] != nil && !isScript(service) && !ours(r) && (r.domain() != "group" || !slices.ContainsFunc(v.reach(r), ours)) {
			return nil, fmt.Errorf("%s is not for a %s, such as %s", service, r.domain(), r.id)
		}
		if r.state == "unavailable" {
			return nil, fmt.Errorf("%s is unavailable", r.id)
		}
		ids = append(ids, r.id)
	}
	return ids, nil
}

// mayCall is mayOperate for a service. Nothing checks such a call against the
// state, so it counts as securing only if it does no harm when it is needless.
func (v *view) mayCall(r *record, ours func(*record) bool, name string) error {
	a := findAction(r, name)
	if a == nil || !ours(r) || a.serviceName() != name {
		return v.mayOperate(r, "")
	}
	needless := func(m *record) bool {
		return v.onlySecures(m) && !a.repeatable && slices.Contains(slices.Concat(a.in, a.moving), m.state)
	}
	if err := v.mayOperate(r, name); err != nil || !slices.ContainsFunc(append(v.reach(r), r), needless) {
		return err
	}
	return errors.New("it may only be secured, and is there already or on its way")
}
