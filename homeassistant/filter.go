package homeassistant

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A leniency is how an area's name is matched.
type leniency int

const (
	exactly       leniency = iota
	everyNamesake          // several may have the name
	despiteTypos           // and it may be misspelt
)

// filter returns a test for a target's area or floor, domain and label; any may be empty.
func (v *view) filter(t target, how leniency) (func(*record) bool, error) {
	var places map[*place]int
	var label *tag
	ofKind := always
	var err error
	if t.area != "" && t.area != wholeHome {
		places, err = v.places(t.area, how)
	}
	if t.domain != "" && err == nil {
		ofKind, err = v.domain(t.domain)
	}
	if t.label != "" && err == nil {
		label, err = v.tag(t.label)
	}
	return func(r *record) bool {
		return ofKind(r) && (places == nil || places[r.place] > 0) && (label == nil || slices.Contains(r.tags(), label))
	}, err
}

// domain returns a test for a domain, or else for a device class such as "curtain".
func (v *view) domain(name string) (func(*record) bool, error) {
	name = strings.ReplaceAll(strings.ToLower(name), " ", "_")
	forms := []string{name, strings.TrimSuffix(name, "s"), strings.TrimSuffix(name, "es")}
	if i := slices.IndexFunc(forms, func(form string) bool { return v.census.domains[form] > 0 }); i >= 0 {
		prefix := forms[i] + "."
		return func(r *record) bool { return strings.HasPrefix(r.id, prefix) }, nil
	}
	if i := slices.IndexFunc(forms, func(form string) bool { return form != "" && v.census.classes[form] > 0 }); i >= 0 {
		return ofClass(forms[i]), nil
	}
	return nil, fmt.Errorf("no entity has the domain or device class %q; the domains are: %s", show(name), joinSome(slices.Sorted(maps.Keys(v.census.domains)), ", ", maxOverview))
}

// tag returns the label with that id or name, if something visible has it.
func (v *view) tag(name string) (*tag, error) {
	if !v.registry.known {
		return nil, errors.New("labels are not known, as they need Home Assistant's WebSocket API; use names or ids")
	}
	var found []*tag
	var names []string
	for t := range v.census.tags {
		if t.ID == name || t.Name == name {
			return t, nil
		}
		if names = append(names, show(t.Name)); key(name) != "" && key(t.Name) == key(name) {
			found = append(found, t)
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	slices.Sort(names)
	return nil, fmt.Errorf("no one label is called %q; the labels are: %s", show(name), cmp.Or(joinSome(names, ", ", maxOverview), "none"))
}

// places returns the area with that id, name or alias, or the areas of such a floor.
func (v *view) places(name string, how leniency) (map[*place]int, error) {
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
	if len(areas) > 1 && how == exactly {
		return nil, fmt.Errorf("%q is ambiguous; use one of these areas: %s", show(name), placeNames(areas, true))
	}
	if len(areas) == 0 {
		areas = pick(func(p *place) bool { return slices.Contains(p.floorKeys, want) })
	}
	if len(areas) == 0 && how == despiteTypos && want != "" {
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
