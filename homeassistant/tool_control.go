package homeassistant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxResponse = 16 << 10 // bytes of the responses in one result

// report words results for a model. v is nil if the home could not be read.
func report(v *view, results ...Result) *answer {
	a := &answer{}
	for i := range results {
		r := &results[i]
		if v != nil {
			a.zone = v.zone
			r.State, r.Detail = localTime(v.conceal(r.State), v.zone), v.conceal(r.Detail)
			r.Attributes = v.present(withoutCredentials(r.Attributes, credential)).(object)
			r.Response, _ = bounded(v.present(r.Response), maxResponse/len(results))
		}
		a.lines = append(a.lines, r.String())
		a.isError = a.isError || r.err != nil && !r.harmless
		a.unknown = a.unknown || errors.Is(r.err, ErrOutcomeUnknown)
	}
	a.data = object{"results": append([]Result{}, results...)}
	return a
}

func (h *Home) switchLight(id, action string) toolFunc {
	return func(ctx context.Context, args *arguments) (*answer, error) {
		if args.err != nil {
			return nil, args.err
		}
		v, err := h.view(ctx, false)
		if err == nil && v.record(id) == nil {
			err = notFound(id)
		}
		if err == nil {
			err = v.mayOperate(v.record(id), action)
		}
		if err != nil {
			return report(nil, unsent(id, err)), nil
		}
		return report(v, h.client.control(ctx, []*record{v.record(id)}, order{action: action, params: args.values, lookUp: v.record})...), nil
	}
}

func (h *Home) control(ctx context.Context, args *arguments) (*answer, error) {
	targets, exclude, params := args.targets(), args.texts("exclude"), args.object("params")
	action := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(args.text("action")))
	if args.err != nil {
		return nil, args.err
	}
	// Models that know Home Assistant write "light.turn_on".
	var only string
	if domain, name, ok := strings.Cut(action, "."); ok && domains[domain] != nil {
		only, action = domain, name
	} else if ok && domain == "homeassistant" {
		action = name
	}
	v, err := h.view(ctx, false)
	if err != nil {
		return nil, err
	}
	fits := func(r *record) bool { return only == "" || r.domain() == only }
	records, err := h.resolve(v, targets, func(r *record) bool { return r.domain() == "group" || fits(r) && findAction(r, action) != nil })
	if err != nil {
		return nil, err
	}
	excluded, err := h.excluded(v, exclude)
	if err != nil {
		return nil, err
	}
	o := order{action: action, params: params, lookUp: v.record, wary: v.onlySecures}
	o.among = len(records) > 1 || targets[0].name == "" || records[0].isGroup() && len(exclude) > 0 || records[0].domain() == "group"
	records, left, err := v.narrow(records, excluded, o)
	switch {
	case err != nil:
		return nil, err
	case len(records) == 0 && left == 0:
		return nil, errors.New("exclude leaves nothing to act on")
	case len(records) > maxTargets:
		return nil, fmt.Errorf("that is %d entities, and the limit is %d; take one area at a time", len(records), maxTargets)
	}
	prose := !slices.ContainsFunc(records, func(r *record) bool { return !r.kind().prose })
	if err := v.checkData(params, prose, 0); err != nil {
		return nil, fmt.Errorf("params: %w", err)
	}

	var results []Result
	records = slices.DeleteFunc(records, func(r *record) bool {
		err := v.mayOperate(r, action)
		if !fits(r) {
			err = fmt.Errorf("%s.%s is not for a %s", only, show(action), r.domain())
		}
		if err != nil {
			results = append(results, refusal(r, err))
		}
		return err != nil
	})
	return reportSeveral(v, append(results, h.client.control(ctx, records, o)...), left), nil
}

// reportSeveral is report with the entities that were passed over.
func reportSeveral(v *view, results []Result, left int) *answer {
	var passed []string
	acted := slices.DeleteFunc(slices.Clone(results), func(r Result) bool {
		if errors.Is(r.err, errLeftAlone) {
			passed = append(passed, r.EntityID)
		}
		return errors.Is(r.err, errLeftAlone)
	})
	if len(acted) == 0 {
		acted, passed = results, nil
	}
	a := report(v, acted...)
	if passed != nil {
		a.lines, a.data["unable"] = append(a.lines, "Left as they are, being unable to do that: "+strings.Join(passed, ", ")+"."), passed
	}
	if left > 0 {
		a.lines = append(a.lines, fmt.Sprintf("Group members left alone, being missing or outside the home's policy: %d.", left))
		a.data["left_alone"], a.isError = left, true
	}
	return a
}
