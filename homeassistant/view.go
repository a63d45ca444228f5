package homeassistant

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// A view is the home at one moment, as a policy lets the tools have it.
type view struct {
	snapshot // with the hidden entities
	policy   *Policy
	exposure *exposure // nil unless the policy needs it
	census   *census
	stale    error // why the records are old, if they are
	zone     *time.Location
}

// A census is what is visible in one catalog. It spares each request a match of
// every pattern against every id.
type census struct {
	catalog  *catalog
	exposure *exposure
	slots    []int
	places   map[*place]int
	domains  map[string]int
	classes  map[string]int
	tags     map[*tag]int
	hiding   map[string]bool // the domains that have a hidden entity
}

// view reads the whole home. Only a view for reading may be stale.
func (h *Home) view(ctx context.Context, forReading bool) (*view, error) {
	s, stale, err := h.client.readOrRecall(ctx, nil)
	if stale != nil && !forReading {
		err = stale
	}
	if err != nil {
		return nil, err
	}
	v := &view{snapshot: s, stale: stale, policy: &h.opts.Policy, zone: h.client.lastZone()}
	if stale == nil {
		v.zone = h.client.currentZone(ctx)
	}
	if v.policy.ExposedOnly {
		if v.exposure, err = h.currentExposure(ctx); err != nil {
			return nil, err
		}
	}
	if v.census = h.census.Load(); v.census == nil || v.census.catalog != v.catalog || v.census.exposure != v.exposure {
		v.census = v.count()
		h.census.Store(v.census)
	}
	return v, nil
}

func (v *view) count() *census {
	c := &census{
		catalog: v.catalog, exposure: v.exposure,
		places: map[*place]int{}, domains: map[string]int{}, classes: map[string]int{}, tags: map[*tag]int{}, hiding: map[string]bool{},
	}
	for slot, r := range v.records {
		if v.sees(r) {
			c.slots = append(c.slots, slot)
			c.domains[r.domain()]++
			c.classes[r.class]++
			c.places[r.place]++
			for _, t := range r.tags() {
				c.tags[t]++
			}
		} else {
			c.hiding[r.domain()] = true
		}
	}
	delete(c.places, nil)
	return c
}

// record returns an entity, hidden or not, or nil.
func (v *view) record(id string) *record {
	if slot, ok := slices.BinarySearch(v.catalog.ids, id); ok {
		return v.records[slot]
	}
	return nil
}

// lists applies Allow and Deny. Denying a lock also denies the switch behind it.
func (v *view) lists(id string) bool {
	denied := func(id string) bool { return matches(v.policy.Deny, id) }
	return (len(v.policy.Allow) == 0 || matches(v.policy.Allow, id)) && !denied(id) && !slices.ContainsFunc(v.registry.shownAs[id], denied)
}

func (v *view) sees(r *record) bool {
	return r != nil && v.lists(r.id) && (v.exposure == nil || v.exposure.covers(r))
}

// stateText words a state that is not an entity's present one.
func (v *view) stateText(state string) string { return cmp.Or(show(v.present(state)), `""`) }

// visible returns the entities that the tools know and keep accepts, in the order of their ids.
func (v *view) visible(keep func(*record) bool) (records []*record) {
	for _, slot := range v.census.slots {
		if keep(v.records[slot]) {
			records = append(records, v.records[slot])
		}
	}
	return records
}

// visibleOrNot is visible with the hidden entities.
func (v *view) visibleOrNot(keep func(*record) bool) []*record {
	return slices.DeleteFunc(slices.Clone(v.records), func(r *record) bool { return !keep(r) })
}
