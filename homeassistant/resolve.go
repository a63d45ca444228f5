package homeassistant

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxTargets    = 200
	maxCandidates = 8
	wholeHome     = "*"
)

// An unresolved is a target that names no entity, or several.
type unresolved struct {
	reason     string
	candidates []row
}

func (u *unresolved) Error() string {
	lines := []string{u.reason}
	for _, c := range u.candidates {
		lines = append(lines, c.String())
	}
	return strings.Join(lines, "\n")
}

// resolve turns targets into entities, without repeats. It never guesses: a
// name must be spelt right, but for case, accents and spacing. Where several
// entities share a name, suits may tell them apart.
func (h *Home) resolve(v *view, targets []target, suits func(*record) bool) ([]*record, error) {
	if len(targets) == 0 {
		return nil, errNoTargets
	}
	var all []*record
	seen := map[*record]bool{}
	for _, t := range targets {
		found, err := h.resolveOne(v, t, suits)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			if !seen[r] {
				seen[r], all = true, append(all, r)
			}
		}
	}
	return all, nil
}

func (h *Home) resolveOne(v *view, t target, suits func(*record) bool) ([]*record, error) {
	if t.name == "" && t.label == "" && (t.area == "" || t.domain == "") {
		return nil, errors.New(`an area needs a domain, such as light, and a domain needs an area ("*" is the whole home)`)
	}
	within, err := v.filter(t, exactly)
	if err != nil {
		return nil, err
	}
	var found []*record
	if t.name != "" {
		found = h.called(v, t.name, within)
	} else { // as in Home Assistant, an area does not reach settings and hidden entities
		found = v.visible(func(r *record) bool { return within(r) && (t.label != "" || !r.secondary()) })
	}
	if suitable := slices.DeleteFunc(slices.Clone(found), func(r *record) bool { return suits != nil && !suits(r) }); len(suitable) > 0 {
		found = suitable
	}
	switch {
	case t.name == "" && len(found) > 0:
		return found, nil
	case t.name == "" && t.label != "":
		return nil, fmt.Errorf("nothing there has the label %q", show(t.label))
	case t.name == "":
		return nil, fmt.Errorf("there is no %s in %s", show(t.domain), show(t.area))
	}
	switch len(found) {
	case 1:
		return found, nil
	case 0:
		near, _, _ := v.search(t.name, within, maxCandidates)
		advice := "look for it with ha_find"
		if len(near) > 0 {
			advice = "if one of these is meant, use its id:"
		}
		return nil, &unresolved{fmt.Sprintf("no entity is called %q; %s", show(t.name), advice), v.rows(near)}
	}
	return nil, &unresolved{
		fmt.Sprintf("%q is ambiguous: %d entities have that name; use an id:", show(t.name), len(found)),
		v.rows(found[:min(len(found), maxCandidates)]),
	}
}

// called returns the visible entities with that id or name that within accepts.
func (h *Home) called(v *view, name string, within func(*record) bool) []*record {
	if r := v.record(strings.ToLower(name)); v.sees(r) && within(r) {
		return []*record{r}
	}
	want, light := key(name), h.opts.Lights[name]
	// A mistaken id must not pass for a name: light.kitchen is not "Light Kitchen".
	if want == "" || dotted.MatchString(name) && domainOf(name) != noDomain {
		return nil
	}
	return v.visible(func(r *record) bool { return within(r) && (r.id == light || r.isCalled(want)) })
}

// isCalled reports whether want is the key of a name of r, with or without its area before it.
func (r *record) isCalled(want string) bool {
	for _, k := range r.keys {
		if before, ok := strings.CutSuffix(want, k); ok &&
			(before == "" || r.place != nil && slices.Contains(r.place.keys, strings.TrimSuffix(before, "的"))) {
			return true
		}
	}
	return false
}
