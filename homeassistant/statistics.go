package homeassistant

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const maxMeters = 40 // of the energy dashboard

// statistics are the recorder's long-term figures for a window.
type statistics struct {
	Change *float64 `json:"change,omitempty"` // of a meter
	Min    *float64 `json:"min,omitempty"`
	Max    *float64 `json:"max,omitempty"`
	Mean   *float64 `json:"mean,omitempty"`
	Unit   string   `json:"unit,omitempty"`
}

func rounded(n float64) float64 { return math.Round(n*1000) / 1000 }

// statistics returns nil if there are none, or no WebSocket to read them with.
func (c *Client) statistics(ctx context.Context, id, unit string, w window) *statistics {
	n, s := c.live(), statistics{Unit: show(unit)}
	period := object{"start_time": w.start.Format(time.RFC3339), "end_time": w.end.Format(time.RFC3339)}
	if n == nil || n.do(ctx, object{"type": "recorder/statistic_during_period", "statistic_id": id, "fixed_period": period}, &s) != nil {
		return nil
	}
	found := false
	for _, figure := range []*float64{s.Change, s.Min, s.Max, s.Mean} {
		if figure != nil {
			*figure, found = rounded(*figure), true
		}
	}
	if !found {
		return nil
	}
	return &s
}

func (s *statistics) String() string {
	var parts []string
	for i, figure := range []*float64{s.Change, s.Min, s.Max, s.Mean} {
		if figure != nil {
			parts = append(parts, strings.TrimSpace([]string{"change", "min", "max", "mean"}[i]+" "+show(*figure)+" "+s.Unit))
		}
	}
	return strings.Join(parts, ", ")
}

// A meter is one source or consumer of the energy dashboard.
type meter struct {
	Role string `json:"role"`
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	*statistics
}

var meterRoles = map[string]string{"stat_energy_from": "from", "stat_energy_to": "to", "stat_consumption": "used by"}

// findMeters walks the dashboard's settings, whose nesting differs between releases.
func findMeters(settings any, source string) (meters []meter) {
	switch settings := settings.(type) {
	case []any:
		for _, item := range settings {
			meters = append(meters, findMeters(item, source)...)
		}
	case object:
		if kind, ok := settings["type"].(string); ok {
			source = show(kind)
		}
		for _, field := range slices.Sorted(maps.Keys(settings)) {
			if id, ok := settings[field].(string); ok && meterRoles[field] != "" {
				meters = append(meters, meter{Role: meterRoles[field] + " " + source, ID: id})
			}
			meters = append(meters, findMeters(settings[field], source)...)
		}
	}
	return meters
}

// seesStatistic applies the policy to an id that may be an entity's, or an
// integration's own, such as "utility:gas".
func (v *view) seesStatistic(id string) bool {
	if r := v.record(id); r != nil {
		return v.sees(r)
	}
	return v.exposure == nil && v.lists(id)
}

func (h *Home) energyHistory(ctx context.Context, v *view, w window, a *answer) error {
	const advice = `; look for meters with ha_find and the domain "energy", and give those as targets`
	n := h.client.live()
	if n == nil {
		return errors.New(plain(h.client.needsSocket("the energy dashboard's figures")) + advice)
	}
	var settings object
	if err := n.do(ctx, object{"type": "energy/get_prefs"}, &settings); err != nil && !errors.Is(err, ErrRejected) {
		return err
	}
	meters := slices.Concat(findMeters(settings["energy_sources"], ""), findMeters(settings["device_consumption"], "device"))
	if meters = slices.DeleteFunc(meters, func(m meter) bool { return !v.seesStatistic(m.ID) }); len(meters) == 0 {
		return errors.New("the energy dashboard has no meters" + advice)
	}
	total := len(meters)
	meters = meters[:min(total, maxMeters)]
	var ids []string
	for _, m := range meters {
		ids = append(ids, m.ID)
	}
	var described []struct {
		ID   string `json:"statistic_id"`
		Name string
		Unit string `json:"display_unit_of_measurement"`
	}
	if err := n.do(ctx, object{"type": "recorder/get_statistics_metadata", "statistic_ids": ids}, &described); err != nil {
		return err
	}
	var reads errgroup.Group
	reads.SetLimit(maxParallel)
	for i := range meters {
		m, unit := &meters[i], ""
		for _, d := range described {
			if d.ID == m.ID {
				m.Name, unit = show(d.Name), d.Unit
			}
		}
		if r := v.record(m.ID); r != nil {
			m.Name = show(r.name)
		}
		reads.Go(func() error {
			m.statistics = h.client.statistics(ctx, m.ID, unit, w)
			return nil
		})
	}
	_ = reads.Wait() // a meter without figures says so

	for _, m := range meters {
		figures := "no statistics could be read for this window"
		if m.statistics != nil {
			figures = m.String()
		}
		a.lines = append(a.lines, fmt.Sprintf("%s | %s | %s | %s", m.Role, show(m.ID), m.Name, figures))
	}
	a.data["meters"] = meters
	a.noteShown(maxMeters, total)
	return nil
}
