package homeassistant

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

const recentChanges = 5

// A summary is an entity's history in a few figures.
type summary struct {
	Error   string         `json:"error,omitempty"`
	Seconds float64        `json:"seconds"` // that the record covers
	Changes int            `json:"changes"`
	Min     *float64       `json:"min,omitempty"`
	Max     *float64       `json:"max,omitempty"`
	Mean    *float64       `json:"mean,omitempty"`   // weighted by time
	Change  *float64       `json:"change,omitempty"` // of a meter
	InState map[string]int `json:"seconds_in_state,omitempty"`
	Recent  []Sample       `json:"recent,omitempty"` // newest first
}

func (h *Home) recent(ctx context.Context, v *view, r *record, span time.Duration) *summary {
	if v.stale != nil {
		return &summary{Error: plain(v.stale)}
	}
	now := time.Now()
	samples, err := h.client.History(ctx, r.id, now.Add(-span), now)
	if err != nil {
		return &summary{Error: plain(err)}
	}
	return v.summarise(r, samples, now)
}

func (v *view) summarise(r *record, samples []Sample, end time.Time) *summary {
	if len(samples) == 0 {
		return &summary{Error: "nothing is recorded for this period"}
	}
	s := &summary{Seconds: math.Round(end.Sub(samples[0].Time).Seconds()), Changes: len(samples) - 1, InState: map[string]int{}}
	var values []float64
	var sum, weight float64
	held := map[string]float64{}
	for i, sample := range slices.Backward(samples) {
		seconds := max(end.Sub(sample.Time).Seconds(), 1e-6)
		end = sample.Time
		if n, ok := toNumber(sample.State); ok {
			values, sum, weight = append(values, n), sum+n*seconds, weight+seconds
		} else {
			held[v.stateText(sample.State)] += seconds
		}
		if i > 0 && len(s.Recent) < recentChanges {
			s.Recent = append(s.Recent, Sample{v.stateText(sample.State), sample.Time.In(v.zone)})
		}
	}
	if values != nil {
		s.Min, s.Max, s.Mean = new(slices.Min(values)), new(slices.Max(values)), new(rounded(sum/weight))
		s.Change = meterChange(r, values)
	}
	longest := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
	for _, name := range longest[:min(len(longest), maxCandidates)] {
		s.InState[name] = int(math.Round(held[name]))
	}
	return s
}

// meterChange is what a meter has counted, given its readings from the newest
// back. It returns nil for any other sensor.
func meterChange(r *record, values []float64) *float64 {
	class := r.text("state_class")
	if !strings.HasPrefix(class, "total") {
		return nil
	}
	var total float64
	for i, earlier := range values[1:] {
		// Home Assistant takes a fall of over 10% for a reset, if the meter has those.
		if values[i] < 0.9*earlier && (class == "total_increasing" || r.attrs["last_reset"] != nil) {
			earlier = 0
		}
		total += values[i] - earlier
	}
	return new(rounded(total))
}

func (s *summary) String() string {
	if s.Error != "" {
		return s.Error
	}
	parts := []string{fmt.Sprintf("%d changes in the %s recorded", s.Changes, brief(time.Duration(s.Seconds)*time.Second))}
	if s.Change != nil {
		parts = append(parts, "change "+show(*s.Change))
	}
	if s.Mean != nil {
		parts = append(parts, fmt.Sprintf("min %s, max %s, mean %s", show(*s.Min), show(*s.Max), show(*s.Mean)))
	}
	for _, name := range slices.Sorted(maps.Keys(s.InState)) {
		parts = append(parts, name+" for "+brief(time.Duration(s.InState[name])*time.Second))
	}
	var recent []string
	for _, sample := range s.Recent {
		recent = append(recent, sample.State+" "+brief(time.Since(sample.Time))+" ago")
	}
	if recent != nil {
		parts = append(parts, "latest: "+strings.Join(recent, ", "))
	}
	return strings.Join(parts, "; ")
}
