package homeassistant

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

// follow returns a function that checks the changes since it was last called.
func (r *rig) follow() (want func(changes string)) {
	var mu sync.Mutex
	var got []string
	changes := r.home.Changes(context.Background())
	go func() {
		for c := range changes {
			mu.Lock()
			got = append(got, fmt.Sprintf("%s %s>%s", c.EntityID, c.From, c.To))
			mu.Unlock()
		}
	}()
	r.pass(time.Second)
	return func(changes string) {
		r.Helper()
		r.pass(time.Minute)
		mu.Lock()
		defer mu.Unlock()
		if text := strings.Join(got, ", "); text != changes {
			r.Errorf("got the changes %q, want %q", text, changes)
		}
		got = nil
	}
}

func TestChangesLeaveOutFlaps(t *testing.T) {
	const door = "binary_sensor.front_door"
	setup{}.both(t, func(r *rig) {
		want := r.follow()
		for _, step := range [][2]string{
			{"on", door + " off>on"}, {"unavailable", ""}, {"unknown", ""}, {"on", ""}, {"unavailable", ""}, {"off", door + " on>off"},
		} {
			r.ha.SetState(door, step[0])
			want(step[1])
		}
		r.ha.Update(door, func(e *hatest.Entity) { e.Attributes["battery"] = 3 })
		r.ha.Add(hatest.Entity{ID: "sensor.new", State: "unknown"})
		r.ha.Add(hatest.Entity{ID: "event.bell", State: "unknown"})
		want("")
		r.ha.SetState("sensor.new", "1")
		r.ha.SetState("event.bell", "2000-01-01T00:00:00")
		r.ha.Remove(door)
		want("event.bell unknown>2000-01-01T00:00:00")
		r.ha.Add(hatest.Entity{ID: door, State: "on"})
		want(door + " off>on")
	})
}

func TestChangesDuringAnOutageComeOnReconnecting(t *testing.T) {
	setup{}.both(t, func(r *rig) {
		want := r.follow()
		r.ha.Stop()
		r.ha.SetState("binary_sensor.front_door", "on")
		r.ha.SetState("light.hall", "on")
		r.ha.SetState("light.hall", "off")
		want("")
		r.ha.Start()
		want("binary_sensor.front_door off>on")
	})
}

func TestChangesFollowThePolicy(t *testing.T) {
	hidden := false
	prepare := func(ha *hatest.Server) {
		ha.Add(hatest.Entity{ID: "input_text.pin", State: "1", Attributes: object{"mode": "password"}})
		ha.Add(hatest.Entity{ID: "light.last", State: "none"})
		ha.Add(hatest.Entity{ID: "light.private", State: "off", Exposed: &hidden})
	}
	setup{Config: Config{Policy: Policy{Deny: []string{"light.hall", "group.*"}}}, prepare: prepare}.both(t, func(r *rig) {
		want := r.follow()
		r.ha.SetState("light.hall", "on")
		r.ha.SetState("input_text.pin", "2")
		r.ha.SetState("light.last", "light.hall")
		want("light.last none>(hidden)")
	})
	setup{Config: Config{Policy: Policy{ExposedOnly: true}}, prepare: prepare}.run(t, func(r *rig) {
		want := r.follow()
		r.ha.SetState("light.private", "on")
		r.ha.SetState("light.hall", "on")
		want("light.hall off>on")
	})
}

func TestASlowReaderOfChangesEndsUpWithTheLatest(t *testing.T) {
	setup{prepare: func(ha *hatest.Server) { ha.Add(hatest.Entity{ID: "sensor.n", State: "0"}) }}.run(t, func(r *rig) {
		r.pass(time.Second)
		changes := r.home.Changes(r.Context())
		for n := 1; n <= maxBacklog+500; n++ {
			if r.ha.SetState("sensor.n", fmt.Sprint(n)); n%100 == 0 {
				r.pass(time.Millisecond)
			}
		}
		r.pass(time.Second)
		at, count := "0", 0
		for c := range changes {
			if count++; c.From != at {
				r.Fatalf("%+v follows %s", c, at)
			}
			if at = c.To; at == fmt.Sprint(maxBacklog+500) {
				break
			}
		}
		if count != maxBacklog+1 {
			r.Errorf("%d changes", count)
		}
	})
}
