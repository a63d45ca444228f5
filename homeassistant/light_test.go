package homeassistant

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

func TestLightTools(t *testing.T) {
	setup{}.both(t, func(r *rig) {
		r.call("turn_on_lamp1", `{"brightness":180}`).ok("confirmed: light.living_room (Living Room Lamp) is on, brightness 180")
		want := []hatest.Call{{Service: "light.turn_on", EntityIDs: []string{"light.living_room"}, Data: object{"brightness": 180.0}}}
		if diff := cmp.Diff(want, r.ha.Calls()); diff != "" {
			r.Error(diff)
		}
		r.call("turn_on_lamp1", `{"brightness":""}`).ok("already")
		r.call("turn_on_lamp1", `{"brightness":"90"}`).ok("confirmed", "brightness 90")
		r.call("turn_on_lamp1", `{"brightness":0}`).ok("confirmed", "is off")
		r.call("turn_off_lamp1", `null`).ok("already", "is off")
		r.wantCalls(5)

		for _, bad := range []string{"256", "-1", "1.5", `"bright"`, "true", `"NaN"`} {
			r.call("turn_on_lamp1", `{"brightness":`+bad+`}`).fails("brightness must be a number 0-255")
		}
		r.call("turn_on_lamp1", `{"entity_id":"lock.front_door"}`).fails(`unknown argument "entity_id"`)
		r.wantCalls(5)
		if n := r.failures.Load(); n != 0 {
			r.Errorf("%d failures reported", n)
		}
	})
}

func TestLightThatCannotObey(t *testing.T) {
	lights := map[string]string{"gone": "light.gone", "garage": "light.garage", "hall": "light.hall"}
	setup{Config: Config{Lights: lights}}.both(t, func(r *rig) {
		r.call("turn_on_gone", `{}`).fails("light.gone not found")
		r.call("turn_off_garage", `{}`).fails("unavailable: light.garage")
		r.call("turn_on_hall", `{"brightness":10}`).fails("does not support brightness")
		for id, want := range map[string]error{"light.gone": ErrNotFound, "light.garage": ErrUnavailable, "../config": ErrNotFound} {
			if _, err := r.client.Light(id).TurnOn(r.Context()); !errors.Is(err, want) {
				r.Errorf("%s: got %v, want %v", id, err, want)
			}
		}
		r.wantCalls(0)

		r.ha.Update("light.hall", func(e *hatest.Entity) { e.Stuck = true })
		r.call("turn_on_hall", `{}`).fails("pending", "is off", "no change has been seen")
	})
}

func TestOnlySafeCallsAreRepeated(t *testing.T) {
	for _, tt := range []struct {
		service        string
		data           object
		retries, calls int
	}{
		{"light.turn_on", object{"brightness": 5}, 0, 3},
		{"light.turn_off", object{}, 4, 5},
		{"light.turn_off", object{}, -1, 1},
		{"light.turn_on", object{"brightness_step": 5}, 0, 1},
		{"light.turn_on", object{"flash": "short"}, 0, 1},
		{"light.toggle", object{}, 0, 1},
		{"script.turn_on", object{}, 0, 1},
		{"cover.open_cover", object{}, 0, 1},
		{"notify.phone", object{}, 0, 1},
	} {
		setup{Config: Config{Options: Options{Retries: tt.retries}}}.both(t, func(r *rig) {
			r.ha.SetDelay(time.Hour)
			tt.data["entity_id"] = "light.kitchen"
			err := r.client.Call(r.Context(), tt.service, tt.data)
			if !errors.Is(err, ErrOutcomeUnknown) || !errors.Is(err, context.DeadlineExceeded) {
				r.Errorf("%s: got %v", tt.service, err)
			}
			r.wantCalls(tt.calls)
			if n := int(r.failures.Load()); n != tt.calls {
				r.Errorf("%s: %d failures reported, want %d", tt.service, n, tt.calls)
			}
		})
	}
}

func TestRetrySucceeds(t *testing.T) {
	setup{}.both(t, func(r *rig) {
		r.ha.SetDelay(time.Hour)
		time.AfterFunc(time.Second, func() { r.ha.SetDelay(0) })
		r.call("turn_on_lamp1", `{}`).ok("confirmed")
		r.wantCalls(2)
	})
}

func TestAuthenticationFailure(t *testing.T) {
	for name, tt := range map[string]struct {
		setup
		logins int
	}{
		"wrong token": {setup{Config: Config{Token: "wrong"}}, 1},
		"banned":      {setup{prepare: func(ha *hatest.Server) { ha.SetBanned(true) }}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			tt.both(t, func(r *rig) {
				r.call("turn_on_lamp1", `{}`).fails("authentication failed")
				synctest.Wait() // a request that had started may still arrive
				requests := r.ha.Requests()
				r.pass(time.Hour)
				r.call("turn_off_lamp1", `{}`).fails("authentication failed")
				r.call("ha_find", `{}`).fails("authentication failed")
				if r.alerts.Load() != 1 || r.failures.Load() != 1 || r.ha.FailedLogins() != tt.logins || r.ha.Requests() != requests {
					r.Errorf("%d alerts, %d failures, %d failed logins, %d further requests", r.alerts.Load(), r.failures.Load(), r.ha.FailedLogins(), r.ha.Requests()-requests)
				}

				r.client.Retry()
				_, err := r.client.Entities(r.Context())
				if r.pass(time.Second); !errors.Is(err, ErrAuth) || r.alerts.Load() != 2 {
					r.Errorf("after Retry: %v, %d alerts", err, r.alerts.Load())
				}
				r.ha.SetBanned(false)
				if err := r.client.SetToken(r.ha.Token + "\n"); err != nil {
					r.Fatal(err)
				}
				r.call("turn_on_lamp1", `{}`).ok("confirmed")
			})
		})
	}
}
