package homeassistant

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// A Floor groups areas.
type Floor struct {
	ID      string   `json:"floor_id"`
	Name    string   `json:"name"`
	Aliases []string `json:"aliases"`
}

// An Area is a room or another part of the home.
type Area struct {
	ID      string   `json:"area_id"`
	Name    string   `json:"name"`
	FloorID string   `json:"floor_id"`
	Aliases []string `json:"aliases"`
}

// A Device is a piece of hardware with one or more entities.
type Device struct {
	ID           string `json:"id"`
	Name         string `json:"name"`    // the user's name for it, if there is one
	AreaID       string `json:"area_id"` // its own, else its parent's
	ParentID     string `json:"parent_device_id"`
	Manufacturer string `json:"manufacturer"`
	Model        string `json:"model"`
}

// A Layout is how a home is arranged. Each list is sorted by ID.
type Layout struct {
	Floors  []Floor
	Areas   []Area
	Devices []Device
}

// Layout returns the floors, areas and devices, as last seen over the
// WebSocket. REST does not offer them.
func (c *Client) Layout(ctx context.Context) (Layout, error) {
	if _, err := c.link(ctx); err != nil {
		return Layout{}, named("Layout", err)
	}
	r := c.cache.currentRegistry()
	if !r.known {
		return Layout{}, named("Layout", c.needsSocket("areas and devices"))
	}
	l := Layout{slices.Clone(r.Floors), slices.Clone(r.Areas), slices.Clone(r.Devices)}
	for i := range l.Floors {
		l.Floors[i].Aliases = slices.Clone(l.Floors[i].Aliases)
	}
	for i := range l.Areas {
		l.Areas[i].Aliases = slices.Clone(l.Areas[i].Aliases)
	}
	return l, nil
}

func (c *Client) needsSocket(what string) error {
	why := asError(cmp.Or(c.Status().Err, errors.New("it has not supplied them")))
	return errorf(ErrNoWebSocket, "%s need Home Assistant's WebSocket API: %s", what, why.Message).also(why)
}

// A registry is one immutable reading of Home Assistant's registries.
type registry struct {
	Layout
	known   bool // the entity registry has been read
	entries map[string]*entry
	areas   map[string]*place
	tags    []*tag
	user    *user               // the token's; nil if unknown
	scripts map[string]string   // entity ids, by the scripts' services
	shownAs map[string][]string // for a switch, the locks, covers and so on that stand for it
}

// A tag is what Home Assistant calls a label.
type tag struct {
	ID   string `json:"label_id"`
	Name string
}

type user struct {
	ID    string
	Admin bool `json:"is_admin"`
}

// ordinary reports whether the user is known not to be an administrator.
func (u *user) ordinary() bool { return u != nil && !u.Admin }

// A place is an area, ready for searching.
type place struct {
	Area
	floor           Floor
	keys, floorKeys []string // of the names and aliases
	terms           []term
}

// An entry is what the registries add to a state.
type entry struct {
	id, areaID, deviceID string
	aliases              []string
	tags                 []*tag // that select it
	secondary            bool   // hidden, or a setting or diagnostic of its device
	exposed              *bool  // to Assist; nil if undecided
	script               string // a script's service, within its domain
	wraps                string // the switch that it stands for
}

type wireEntry struct {
	ID         string   `json:"entity_id"`
	AreaID     string   `json:"area_id"`
	DeviceID   string   `json:"device_id"`
	Category   string   `json:"entity_category"`
	HiddenBy   string   `json:"hidden_by"`
	DisabledBy string   `json:"disabled_by"`
	Aliases    []string `json:"aliases"` // null, read as "", stands for the entity's own name
	Labels     []string `json:"labels"`
	Platform   string   `json:"platform"`
	UniqueID   any      `json:"unique_id"` // some integrations give a number
	Options    struct {
		SwitchAsX struct {
			Switch string `json:"entity_id"`
		} `json:"switch_as_x"`
		Conversation struct {
			Exposed *bool `json:"should_expose"`
		}
	}
}

const entriesPerRequest = 1000

type wireArea struct {
	Area
	Labels []string
}

type wireDevice struct {
	Device
	UserName string `json:"name_by_user"`
	Labels   []string
}

func (c *Client) loadRegistry(n *conn) error {
	r := &registry{entries: map[string]*entry{}, areas: map[string]*place{}, scripts: map[string]string{}, shownAs: map[string][]string{}}
	var (
		entries []wireEntry
		devices []wireDevice
		areas   []wireArea
		config  wireConfig
	)
	for command, out := range map[string]any{
		"config/floor_registry/list": &r.Floors, "config/area_registry/list": &areas, "config/device_registry/list": &devices,
		"config/entity_registry/list": &entries, "config/label_registry/list": &r.tags, "auth/current_user": &r.user, "get_config": &config,
	} {
		// Older releases have no floors or labels, and the config integration is optional.
		if err := n.do(n.ctx, object{"type": command}, out); err != nil && !errors.Is(err, ErrRejected) {
			return err
		}
	}
	c.setZone(config)
	r.known = entries != nil

	ownArea, deviceArea, parent := map[string]string{}, map[string]string{}, map[string]string{}
	areaLabels, deviceLabels := map[string][]string{}, map[string][]string{}
	for _, a := range areas {
		r.Areas, areaLabels[a.ID] = append(r.Areas, a.Area), a.Labels
	}
	for _, d := range devices {
		ownArea[d.ID], deviceLabels[d.ID], parent[d.ID] = d.AreaID, d.Labels, d.ParentID
	}
	for _, d := range devices {
		d.Name, d.AreaID = cmp.Or(d.UserName, d.Name), cmp.Or(d.AreaID, ownArea[d.ParentID])
		r.Devices, deviceArea[d.ID] = append(r.Devices, d.Device), d.AreaID
	}
	var ids []string
	for _, e := range entries {
		wraps := e.Options.SwitchAsX.Switch
		if wraps != "" { // disabling a lock does not disconnect its switch
			r.shownAs[wraps] = append(r.shownAs[wraps], e.ID)
		}
		var script string
		if e.Platform == "script" {
			script, _ = e.UniqueID.(string)
			r.scripts["script."+script] = e.ID
		}
		if e.DisabledBy == "" {
			ids = append(ids, e.ID)
			r.entries[e.ID] = &entry{
				id: e.ID, areaID: cmp.Or(e.AreaID, deviceArea[e.DeviceID]), deviceID: e.DeviceID,
				secondary: e.Category != "" || e.HiddenBy != "", exposed: e.Options.Conversation.Exposed, script: script, wraps: wraps,
			}
			// As in Home Assistant, a label reaches no hidden entity, and a setting only if it is its own.
			labels := e.Labels
			if e.Category == "" {
				labels = slices.Concat(labels, deviceLabels[e.DeviceID], deviceLabels[parent[e.DeviceID]], areaLabels[r.entries[e.ID].areaID])
			}
			for _, t := range r.tags {
				if e.HiddenBy == "" && slices.Contains(labels, t.ID) {
					r.entries[e.ID].tags = append(r.entries[e.ID].tags, t)
				}
			}
		}
	}
	for chunk := range slices.Chunk(ids, entriesPerRequest) { // only these have aliases
		var extended map[string]wireEntry
		if err := n.do(n.ctx, object{"type": "config/entity_registry/get_entries", "entity_ids": chunk}, &extended); err != nil && !errors.Is(err, ErrRejected) {
			return err
		}
		for _, id := range chunk {
			r.entries[id].aliases = slices.DeleteFunc(extended[id].Aliases, func(alias string) bool { return alias == "" })
		}
	}

	slices.SortFunc(r.Floors, func(a, b Floor) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(r.Areas, func(a, b Area) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(r.Devices, func(a, b Device) int { return cmp.Compare(a.ID, b.ID) })
	for _, a := range r.Areas {
		p := &place{Area: a}
		if i := slices.IndexFunc(r.Floors, func(f Floor) bool { return f.ID == a.FloorID }); i >= 0 {
			p.floor = r.Floors[i]
		}
		names, floorNames := append([]string{a.Name}, a.Aliases...), append([]string{p.floor.Name}, p.floor.Aliases...)
		p.keys, p.floorKeys = keys(names), keys(floorNames)
		p.terms = appendTerms(appendTerms(nil, weightPlace, names...), weightHint, floorNames...)
		r.areas[a.ID] = p
	}
	c.cache.setRegistry(r)
	return nil
}
