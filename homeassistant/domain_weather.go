package homeassistant

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const usualForecasts = 24 // entries, without a window

func init() {
	define("weather", domain{kinds: "forecast 天气 预报", queries: []string{"get_forecasts"}, read: readForecast})
}

// forecastKinds are in the order of preference.
var forecastKinds = []struct {
	name    string
	feature int
	covers  time.Duration
}{{"daily", 1, day}, {"twice_daily", 4, day / 2}, {"hourly", 2, time.Hour}}

func readForecast(ctx context.Context, r *reading) error {
	var offered []string
	kind, covers := "", day
	for _, k := range forecastKinds {
		if hasFeature(k.feature)(r.record) {
			if offered = append(offered, k.name); kind == "" && cmp.Or(r.forecast, k.name) == k.name {
				kind, covers = k.name, k.covers
			}
		}
	}
	switch {
	case offered == nil && r.forecast == "":
		return nil
	case kind == "":
		return fmt.Errorf("it has no %s forecast; it has: %s", show(r.forecast), cmp.Or(strings.Join(offered, ", "), "none"))
	}
	w, err := r.window(30 * day)
	if err != nil {
		return err
	}
	var answer struct{ Forecast []object }
	if err := r.client.ask(ctx, r.record, "get_forecasts", object{"type": kind}, &answer); err != nil {
		return err
	}
	r.begin("forecast", kind)
	windowed := r.start+r.end != ""
	for i, entry := range answer.Forecast {
		from, _ := parseMoment(show(entry["datetime"]), r.view.zone)
		to := from.Add(covers)
		if covers == day { // it is dated at any hour of its day
			from = midnight(from.In(r.view.zone), 0)
			to = midnight(from, 1)
		}
		if windowed && from.Before(w.end) && to.After(w.start) || !windowed && i < usualForecasts {
			order := slices.DeleteFunc(slices.Sorted(maps.Keys(entry)), func(name string) bool { return name == "datetime" })
			r.add(entry, append([]string{"datetime"}, order...)...)
		}
	}
	return nil
}
