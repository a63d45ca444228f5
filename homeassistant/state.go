package homeassistant

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"time"
)

const (
	pollInterval = 250 * time.Millisecond // of a wait without a WebSocket
	maxSingles   = 4                      // more entities than this are read in one request
)

// An Entity is a copy of one entity's state, with what the registries say of it.
type Entity struct {
	ID          string
	Name        string
	State       string // "unavailable" if its device cannot be reached
	Attributes  map[string]any
	LastChanged time.Time // of State
	LastUpdated time.Time // of State or Attributes

	// These are empty until a WebSocket has been connected.
	AreaID   string // its own, else its device's
	DeviceID string
	Aliases  []string

	// Stale says that Home Assistant is unreachable and this is the last state seen.
	Stale bool
}

func (r *record) entity(stale bool) Entity {
	e := Entity{ID: r.id, Name: r.name, State: r.state, LastChanged: r.changed, LastUpdated: r.updated, Stale: stale}
	e.Attributes = cloneJSON(r.attrs).(object)
	if r.entry != nil {
		e.AreaID, e.DeviceID, e.Aliases = r.entry.areaID, r.entry.deviceID, slices.Clone(r.entry.aliases)
	}
	return e
}

func cloneJSON(v any) any {
	switch v := v.(type) {
	case object:
		c := make(object, len(v))
		for key, value := range v {
			c[key] = cloneJSON(value)
		}
		return c
	case []any:
		c := make([]any, len(v))
		for i, value := range v {
			c[i] = cloneJSON(value)
		}
		return c
	}
	return v
}

// dotted matches an entity id or a service name.
var dotted = regexp.MustCompile(`^[a-z0-9_]+\.[a-z0-9_]+$`)

func checkID(id string) error {
	if !dotted.MatchString(id) {
		return errorf(ErrNotFound, "%q is not an entity id such as light.kitchen", clip(id, maxValue))
	}
	return nil
}

// Entity returns one entity: from memory while the client is live, else over
// REST, else as last seen and marked Stale.
func (c *Client) Entity(ctx context.Context, id string) (Entity, error) {
	if err := checkID(id); err != nil {
		return Entity{}, named("Entity", err)
	}
	s, stale, err := c.readOrRecall(ctx, []string{id})
	if err == nil && len(s.records) == 0 {
		err = notFound(id)
	}
	if err != nil {
		return Entity{}, named("Entity", err)
	}
	return s.records[0].entity(stale != nil), nil
}

// Entities is like [Client.Entity] for all entities, sorted by ID.
func (c *Client) Entities(ctx context.Context) ([]Entity, error) {
	s, stale, err := c.readOrRecall(ctx, nil)
	if err != nil {
		return nil, named("Entities", err)
	}
	entities := make([]Entity, len(s.records))
	for i, r := range s.records {
		entities[i] = r.entity(stale != nil)
	}
	return entities, nil
}

// WaitFor returns the entity as soon as ok accepts it, which may be at once. It
// outlasts a restart of Home Assistant and waits for an entity that does not
// exist yet, so give ctx a deadline. ok never sees stale data. Without a
// WebSocket it polls, and may miss a brief state.
func (c *Client) WaitFor(ctx context.Context, id string, ok func(Entity) bool) (Entity, error) {
	var found Entity
	err := checkID(id)
	if err == nil {
		err = c.watch(ctx, []string{id}, func(now map[string]*record) bool {
			if now[id] == nil {
				return false
			}
			found = now[id].entity(false)
			return ok(found)
		})
	}
	if err != nil {
		return Entity{}, named("WaitFor", err)
	}
	return found, nil
}

// read returns current records: of ids, or of everything if ids is nil.
func (c *Client) read(ctx context.Context, ids []string) (snapshot, error) {
	n, err := c.link(ctx)
	if err == nil && n == nil {
		err = c.refresh(ctx, ids)
	}
	if err != nil {
		return snapshot{}, err
	}
	return c.cache.snapshot(ids), nil
}

// readOrRecall is read, falling back on old records; stale then says why.
func (c *Client) readOrRecall(ctx context.Context, ids []string) (s snapshot, stale, err error) {
	if s, err = c.read(ctx, ids); errors.Is(err, ErrUnreachable) && !c.cache.lastCurrent().IsZero() {
		if old := c.cache.snapshot(ids); len(old.records) > 0 {
			return old, err, nil
		}
	}
	return s, nil, err
}

type wireState struct {
	ID          string `json:"entity_id"`
	State       string
	Attributes  object
	LastChanged time.Time `json:"last_changed"`
	LastUpdated time.Time `json:"last_updated"`
}

// refresh brings the cache up to date over REST.
func (c *Client) refresh(ctx context.Context, ids []string) error {
	var (
		states  []wireState
		missing []string
	)
	all := ids == nil || len(ids) > maxSingles
	if all {
		if err := c.get(ctx, "states", &states); err != nil {
			return err
		}
		ids = nil
	}
	for _, id := range ids {
		s := wireState{ID: id}
		switch err := c.get(ctx, "states/"+url.PathEscape(id), &s); {
		case err == nil:
			states = append(states, s)
		case errors.Is(err, ErrNotFound):
			missing = append(missing, id)
		default:
			return err
		}
	}
	records := make([]*record, len(states))
	for i, s := range states {
		records[i] = &record{id: s.ID, state: s.State, attrs: s.Attributes, changed: s.LastChanged.UTC(), updated: s.LastUpdated.UTC()}
	}
	c.cache.store(records, missing, all)
	return nil
}

// watch calls done with the current records of ids, and again as they change,
// until it reports true. It rides out an outage.
func (c *Client) watch(ctx context.Context, ids []string, done func(map[string]*record) bool) error {
	changes, stop := c.cache.watch(ids)
	defer stop()
	for {
		s, err := c.read(ctx, ids)
		now := s.byID()
		switch {
		case err == nil && done(now):
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && !errors.Is(err, ErrUnreachable):
			return err
		}
		n := c.live()
		if n == nil {
			if err != nil {
				c.pause(ctx, 3*pollInterval)
			}
			c.pause(ctx, pollInterval)
			for len(changes) > 0 { // echoes of the polls
				<-changes
			}
			continue
		}
		select {
		case r := <-changes:
			// A state that has already passed counts too, for a lone entity.
			for ; len(ids) == 1; r = <-changes {
				if r != nil && done(map[string]*record{r.id: r}) {
					return nil
				}
				if len(changes) == 0 {
					break
				}
			}
		case <-n.ctx.Done():
		case <-ctx.Done():
		}
	}
}

// A Sample is a state and the time from which it held.
type Sample struct {
	State string    `json:"state"`
	Time  time.Time `json:"last_changed"`
}

// History returns an entity's states from start to end, oldest first. The first
// is the one that held at start, if the recorder knows it.
func (c *Client) History(ctx context.Context, id string, start, end time.Time) ([]Sample, error) {
	err := checkID(id)
	if err == nil && end.Before(start) {
		err = errors.New("the end precedes the start")
	}
	if err == nil {
		_, err = c.link(ctx)
	}
	var lists [][]Sample
	if err == nil {
		query := url.Values{"filter_entity_id": {id}, "end_time": {end.UTC().Format(time.RFC3339Nano)}, "minimal_response": {""}, "no_attributes": {""}}
		err = c.get(ctx, "history/period/"+start.UTC().Format(time.RFC3339Nano)+"?"+query.Encode(), &lists)
	}
	if err != nil || len(lists) == 0 {
		return nil, named("History", err)
	}
	// Some domains have a row for each change of an attribute.
	return slices.CompactFunc(lists[0], func(a, b Sample) bool { return a.State == b.State }), nil
}
