package homeassistant

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	if t.name == "" && (t.area == "" || t.domain == "") {
		return nil, errors.New(`an area needs a domain, such as light, and a domain needs an area ("*" is the whole home)`)
	}
	within, err := v.filter(t.area, t.domain, false)
	if err != nil {
		return nil, err
	}
	if t.name == "" {
		// As in Home Assistant, an area does not reach settings and hidden entities.
		found := v.visible(func(r *record) bool { return within(r) && !r.secondary() })
		if len(found) == 0 {
			return nil, fmt.Errorf("there is no %s in %s", show(t.domain), show(t.area))
		}
		return found, nil
	}
	if r := v.known()[strings.ToLower(t.name)]; v.sees(r) && within(r) {
		return []*record{r}, nil
	}

	var found []*record
	want, light := key(t.name), h.opts.Lights[t.name]
	// A mistaken id must not pass for a name: light.kitchen is not "Light Kitchen".
	if domain, _, _ := strings.Cut(t.name, "."); want != "" && (!dotted.MatchString(t.name) || actions[domain] == nil) {
		found = v.visible(func(r *record) bool { return within(r) && (r.id == light || r.isCalled(want)) })
	}
	if suitable := slices.DeleteFunc(slices.Clone(found), func(r *record) bool { return suits != nil && !suits(r) }); len(suitable) > 0 {
		found = suitable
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
		return nil, &unresolved{fmt.Sprintf("no entity is called %q; %s", show(t.name), advice), rows(near)}
	}
	return nil, &unresolved{
		fmt.Sprintf("%q is ambiguous: %d entities have that name; use an id:", show(t.name), len(found)),
		rows(found[:min(len(found), maxCandidates)]),
	}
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

// filter returns a test for an area or floor and a domain; either may be empty.
// Only if lenient may the area be misspelt.
func (v *view) filter(area, domain string, lenient bool) (func(*record) bool, error) {
	var places map[*place]int
	var err error
	if area != "" && area != wholeHome {
		if places, err = v.places(area, lenient); err != nil {
			return nil, err
		}
	}
	if domain != "" {
		if domain, err = v.domain(domain); err != nil {
			return nil, err
		}
		domain += "."
	}
	return func(r *record) bool {
		return (domain == "" || strings.HasPrefix(r.id, domain)) && (places == nil || places[r.place] > 0)
	}, nil
}

func (v *view) domain(name string) (string, error) {
	name = strings.ReplaceAll(strings.ToLower(name), " ", "_")
	for _, domain := range []string{name, strings.TrimSuffix(name, "s"), strings.TrimSuffix(name, "es")} {
		if v.census.domains[domain] > 0 {
			return domain, nil
		}
	}
	return "", fmt.Errorf("no entity has the domain %q; the domains are: %s", show(name), joinSome(slices.Sorted(maps.Keys(v.census.domains)), ", ", maxOverview))
}

// places returns the area with that id, name or alias, or the areas of such a floor.
func (v *view) places(name string, lenient bool) (map[*place]int, error) {
	if !v.registry.known {
		return nil, errors.New("areas are not known, as they need Home Assistant's WebSocket API; use names or ids")
	}
	inUse := v.census.places // an area with nothing visible in it stays unmentioned
	pick := func(keep func(*place) bool) map[*place]int {
		picked := maps.Clone(inUse)
		maps.DeleteFunc(picked, func(p *place, _ int) bool { return !keep(p) })
		return picked
	}
	want := key(name)
	areas := pick(func(p *place) bool { return slices.Contains(p.keys, want) })
	if len(areas) != 1 {
		if exact := pick(func(p *place) bool { return p.ID == name }); len(exact) == 1 {
			return exact, nil
		}
	}
	if len(areas) > 1 && !lenient {
		return nil, fmt.Errorf("%q is ambiguous; use one of these areas: %s", show(name), placeNames(areas, true))
	}
	if len(areas) == 0 {
		areas = pick(func(p *place) bool { return slices.Contains(p.floorKeys, want) })
	}
	if len(areas) == 0 && lenient && want != "" {
		areas = pick(func(p *place) bool {
			return slices.ContainsFunc(p.keys, func(k string) bool { return likeness([]rune(want), []rune(k)) > 0 })
		})
	}
	if len(areas) == 0 {
		return nil, fmt.Errorf("no area or floor is called %q; the areas are: %s", show(name), cmp.Or(placeNames(inUse, false), "none"))
	}
	return areas, nil
}

func placeNames(places map[*place]int, asIDs bool) string {
	var names []string
	for p := range places {
		name := p.Name
		if asIDs {
			name = p.ID
		}
		names = append(names, show(name))
	}
	slices.Sort(names)
	return joinSome(names, ", ", maxOverview)
}

// ungroup replaces the entities of the group domain, which have no services of
// their own, with their members. It counts those that are hidden or missing.
func (v *view) ungroup(records []*record) (flat []*record, left int) {
	seen := map[string]bool{}
	var add func(id string)
	add = func(id string) {
		r, again := v.known()[id], seen[id]
		seen[id] = true
		switch {
		case again:
		case !v.sees(r):
			left++
		case r.domain() == "group" && len(r.members()) > 0:
			for _, member := range r.members() {
				add(member)
			}
		default:
			flat = append(flat, r)
		}
	}
	for _, r := range records {
		add(r.id)
	}
	return flat, left
}
