package homeassistant

import "context"

// A view is the home at one moment, as a policy lets the tools have it.
type view struct {
	snapshot // with the hidden entities
	policy   *Policy
	exposure *exposure // nil unless the policy needs it
	census   *census
	stale    error // why the records are old, if they are

	index map[string]*record // of records; made on demand
}

// A census is what is visible in one catalog. It spares each request a match of
// every pattern against every id.
type census struct {
	catalog  *catalog
	exposure *exposure
	slots    []int
	places   map[*place]int
	domains  map[string]int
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
	v, err := h.police(ctx, &view{snapshot: s, stale: stale})
	if err != nil {
		return nil, err
	}
	if v.census = h.census.Load(); v.census == nil || v.census.catalog != v.catalog || v.census.exposure != v.exposure {
		v.census = v.count()
		h.census.Store(v.census)
	}
	return v, nil
}

func (h *Home) police(ctx context.Context, v *view) (_ *view, err error) {
	if v.policy = &h.opts.Policy; v.policy.ExposedOnly {
		v.exposure, err = h.currentExposure(ctx)
	}
	return v, err
}

func (v *view) count() *census {
	c := &census{catalog: v.catalog, exposure: v.exposure, places: map[*place]int{}, domains: map[string]int{}}
	for slot, r := range v.records {
		if v.sees(r) {
			c.slots = append(c.slots, slot)
			c.domains[r.domain()]++
			c.places[r.place]++
		}
	}
	delete(c.places, nil)
	return c
}

func (v *view) known() map[string]*record {
	if v.index == nil {
		v.index = v.byID()
	}
	return v.index
}

func (v *view) sees(r *record) bool {
	return r != nil && v.policy.lists(r.id) && (v.exposure == nil || v.exposure.covers(r))
}

// visible returns the entities that the tools know and keep accepts, in the order of their ids.
func (v *view) visible(keep func(*record) bool) (records []*record) {
	for _, slot := range v.census.slots {
		if keep(v.records[slot]) {
			records = append(records, v.records[slot])
		}
	}
	return records
}

// conceal blanks the ids of hidden entities in a value that a model will read.
func (v *view) conceal(value any) any {
	switch value := value.(type) {
	case object:
		out := make(object, len(value))
		for field, item := range value {
			if v.conceal(field) == field {
				out[field] = v.conceal(item)
			}
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = v.conceal(item)
		}
		return out
	case string:
		return mention.ReplaceAllStringFunc(value, func(id string) string {
			if r := v.known()[id]; r != nil && !v.sees(r) {
				return "(hidden)"
			}
			return id
		})
	}
	return value
}
