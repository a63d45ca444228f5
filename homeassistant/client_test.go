package homeassistant

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

func (r *rig) entity(id string) Entity {
	r.Helper()
	e, err := r.client.Entity(r.Context(), id)
	if err != nil {
		r.Fatal(err)
	}
	return e
}

// Whatever happens to the home and to the socket, the cache comes to agree with REST.
func TestCacheFollowsRandomChanges(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		rest, err := NewClient(r.ha.URL, r.ha.Token, &Options{RESTOnly: true, HTTPClient: r.ha.Client()})
		if err != nil {
			r.Fatal(err)
		}
		defer rest.Close()
		random := rand.New(rand.NewPCG(1, 2))
		for range 12 {
			for range 40 {
				id, attribute := fmt.Sprint("sensor.s", random.IntN(6)), fmt.Sprint("a", random.IntN(3))
				switch n := random.IntN(40); {
				case r.ha.State(id) == "":
					r.ha.Add(hatest.Entity{ID: id, State: "new"})
				case n == 0:
					r.ha.DropSockets()
				case n < 3:
					r.ha.Remove(id)
				case n < 12:
					r.ha.SetState(id, fmt.Sprint(n))
				case n < 20:
					r.ha.Update(id, func(e *hatest.Entity) { delete(e.Attributes, attribute) })
				default:
					r.ha.Update(id, func(e *hatest.Entity) { e.Attributes[attribute] = []any{nil, n, object{"x": n}}[n%3] })
				}
				time.Sleep(time.Duration(random.IntN(2)) * time.Millisecond)
			}
			r.pass(maxBackoff + time.Second)
			requests := r.ha.Requests()
			got, err := r.client.Entities(r.Context())
			if err != nil || r.ha.Requests() != requests {
				r.Fatalf("%v after %d requests", err, r.ha.Requests()-requests)
			}
			for i := range got {
				got[i].AreaID, got[i].DeviceID, got[i].Aliases = "", "", nil
			}
			want, _ := rest.Entities(r.Context())
			if diff := cmp.Diff(want, got); diff != "" {
				r.Fatal(diff)
			}
		}
	})
}

func TestRegistries(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		coffee := r.entity("switch.coffee_maker")
		if coffee.AreaID != "kitchen" || !cmp.Equal(coffee.Aliases, []string{"咖啡机"}) { // from its device's parent
			r.Errorf("%+v", coffee)
		}
		coffee.Attributes["device_class"], coffee.Aliases[0] = "changed", "changed"
		if again := r.entity("switch.coffee_maker"); strings.Contains(fmt.Sprint(again), "changed") {
			r.Errorf("a caller changed the cache: %+v", again)
		}
		if l, err := r.client.Layout(r.Context()); err != nil || len(l.Floors) != 2 || l.Areas[0].FloorID != "first" || l.Devices[0].AreaID != "kitchen" {
			r.Errorf("%+v, %v", l, err)
		}
		r.ha.Update("switch.coffee_maker", func(e *hatest.Entity) { e.AreaID, e.Aliases = "hall", []string{"brewer"} })
		r.pass(time.Second)
		r.call("ha_find", `{"query":"brewer"}`).ok("switch.coffee_maker", "Hall")
	})
}

func TestOutage(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		r.entity("light.hall")
		r.ha.Stop()
		r.ha.SetState("light.hall", "on")
		r.ha.Remove("light.kitchen")
		r.pass(10 * time.Minute)
		if s, e := r.client.Status(), r.entity("light.hall"); s.Live || !s.Stale || !errors.Is(s.Err, ErrUnreachable) || !e.Stale || e.State != "off" {
			r.Errorf("%+v, %+v", s, e)
		}
		r.call("ha_find", `{"query":"hall light"}`).ok("stale", "10m ago", "| off")
		r.call("ha_get", `{"targets":["light.hall"],"history_hours":1}`).ok("stale")
		r.call("ha_control", `{"targets":["light.hall"],"action":"turn_off"}`).fails("Nothing was done", "503")
		if n := r.ha.Requests(); n > 100 {
			r.Errorf("%d requests", n)
		}

		r.ha.Start()
		r.pass(maxBackoff)
		if s := r.client.Status(); !s.Live || s.Stale || s.Err != nil {
			r.Errorf("%+v", s)
		}
		r.call("ha_find", `{"domain":"light"}`).ok("Hall Light | on").lacks("stale", "light.kitchen")
	})
}

func TestStartsWhileDown(t *testing.T) {
	setup{prepare: (*hatest.Server).Stop}.run(t, func(r *rig) {
		r.call("ha_find", `{}`).fails("503")
		r.pass(time.Minute)
		r.ha.Start()
		r.call("turn_on_lamp1", `{}`).ok("confirmed")
		r.pass(time.Millisecond)
		if !r.client.Status().Live {
			r.Error("an answer over REST did not cut the back-off short")
		}
	})
}

func TestSilentSocket(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		r.entity("light.hall")
		r.ha.FreezeSockets()
		r.ha.SetState("light.hall", "on")
		r.pass(pingInterval + DefaultTimeout + time.Second)
		if e := r.entity("light.hall"); e.State != "on" {
			r.Errorf("%+v", e)
		}

		// The cache says "on" and is wrong, so "already" would be a lie.
		r.ha.FreezeSockets()
		r.ha.SetState("light.hall", "off")
		r.do("light.hall", "turn_on", ``).ok("confirmed")
		if state := r.ha.State("light.hall"); state != "on" {
			r.Errorf("the light is %s", state)
		}
	})
}

func TestWithoutWebSocket(t *testing.T) {
	setup{noWebSocket: true}.run(t, func(r *rig) {
		r.entity("light.hall")
		r.ha.SetState("light.hall", "on")
		r.call("ha_find", `{"query":"hall light"}`).ok("| on").lacks("stale")
		r.call("ha_find", `{"area":"hall"}`).fails("WebSocket")
		_, layoutErr := r.client.Layout(r.Context())
		_, subscribeErr := r.client.Subscribe(r.Context(), "")
		if s := r.client.Status(); s.Live || s.Stale || !errors.Is(layoutErr, ErrNoWebSocket) || !errors.Is(subscribeErr, ErrNoWebSocket) {
			r.Errorf("%+v, %v, %v", s, layoutErr, subscribeErr)
		}
	})
}

func TestSubscribe(t *testing.T) {
	setup{prepare: (*hatest.Server).Stop}.run(t, func(r *rig) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		events, err := r.client.Subscribe(ctx, "bell")
		if err != nil {
			r.Fatal(err)
		}
		ring := func(missed bool) {
			r.Helper()
			r.pass(maxBackoff)
			r.ha.Fire("other", nil)
			r.ha.Fire("bell", object{"n": 1})
			if e := <-events; e.Type != "bell" || string(e.Data) != `{"n":1}` || e.Missed != missed || e.Time.IsZero() {
				r.Errorf("%+v, want Missed %v", e, missed)
			}
		}
		r.ha.Start()
		ring(true)
		ring(false)
		r.ha.DropSockets()
		ring(true)

		for range eventBacklog + 1 { // a receiver that lags holds nothing else up
			r.ha.Fire("bell", nil)
		}
		r.call("turn_on_lamp1", `{}`).ok("confirmed")
		for range eventBacklog {
			<-events
		}
		ring(true)

		cancel()
		if e, open := <-events; open {
			r.Errorf("%+v after the end", e)
		}
	})
}

func TestWaitFor(t *testing.T) {
	const door = "binary_sensor.front_door"
	isOn := func(e Entity) bool { return e.State == "on" }
	setup{}.both(t, func(r *rig) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
		defer cancel()
		if _, err := r.client.WaitFor(ctx, door, isOn); !errors.Is(err, context.DeadlineExceeded) {
			r.Errorf("got %v", err)
		}
		time.AfterFunc(time.Second, r.ha.Stop)
		time.AfterFunc(time.Minute, func() { r.ha.SetState(door, "on"); r.ha.Start() })
		if e, err := r.client.WaitFor(r.Context(), door, isOn); err != nil || e.State != "on" {
			r.Errorf("across a restart: %+v, %v", e, err)
		}
		time.AfterFunc(time.Second, func() { r.client.Close() })
		if _, err := r.client.WaitFor(r.Context(), "light.later", isOn); !errors.Is(err, ErrClosed) {
			r.Errorf("at Close: %v", err)
		}
	})
	setup{}.run(t, func(r *rig) {
		time.AfterFunc(time.Second, func() { r.ha.SetState(door, "on"); r.ha.SetState(door, "off") })
		ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
		defer cancel()
		if _, err := r.client.WaitFor(ctx, door, isOn); err != nil {
			r.Errorf("a brief state: %v", err)
		}
	})
}

func TestCalls(t *testing.T) {
	setup{}.both(t, func(r *rig) {
		response, err := r.client.CallForResponse(r.Context(), "weather.get_forecasts", object{"entity_id": "weather.home", "type": "daily"})
		if err != nil || !strings.HasPrefix(string(response), `{"weather.home":`) {
			r.Errorf("%s, %v", response, err)
		}
		err = r.client.Call(r.Context(), "climate.set_temperature", object{"entity_id": "climate.thermostat", "temperature": 99})
		e, _ := errors.AsType[*Error](err)
		if !errors.Is(err, ErrRejected) || e.Op != "Call" || e.Status != 400 && e.Code != "service_validation_error" || !strings.Contains(e.Message, "7 to 35") {
			r.Errorf("%#v", err)
		}
		var wg sync.WaitGroup
		for range 50 { // the server refuses ids that arrive out of order
			wg.Go(func() {
				if err := r.client.Call(r.Context(), "input_button.press", object{"entity_id": "input_button.doorbell"}); err != nil {
					r.Error(err)
				}
			})
		}
		wg.Wait()
		r.wantCalls(52)
	})
}

func TestRevokedToken(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		r.entity("light.hall")
		r.ha.RevokeToken()
		r.pass(time.Millisecond)
		var wg sync.WaitGroup
		for range 10 {
			wg.Go(func() { r.call("turn_on_lamp1", `{}`).fails("authentication failed") })
		}
		wg.Wait()
		r.pass(time.Hour)
		if r.alerts.Load() != 1 || r.ha.FailedLogins() != 1 {
			r.Errorf("%d alerts, %d failed logins", r.alerts.Load(), r.ha.FailedLogins())
		}
	})
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestBehindAProxy(t *testing.T) {
	for _, tt := range []struct {
		path   string
		status int
		want   error
		text   string
	}{
		{"/api/websocket", 403, nil, ""}, // not a ban
		{"/api/", 302, ErrUnreachable, "redirects to https://login.example/"},
		{"/api/", 200, ErrUnreachable, "login page"},
		{"/api/", 404, ErrRejected, "check the URL"},
		{"/api/", 502, ErrUnreachable, "502"},
		{"/api/services", 504, ErrOutcomeUnknown, "outcome unknown"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ha := hatest.NewServer(&hatest.Options{InMemory: true, NoWebSocket: true})
			defer ha.Close()
			proxy := transportFunc(func(r *http.Request) (*http.Response, error) {
				if !strings.HasPrefix(r.URL.Path, tt.path) {
					return ha.Client().Transport.RoundTrip(r)
				}
				header := http.Header{"Location": {"https://login.example/?state=secret"}}
				return &http.Response{StatusCode: tt.status, Header: header, Body: io.NopCloser(strings.NewReader("<html>")), Request: r}, nil
			})
			client, _ := NewClient(ha.URL, ha.Token, &Options{HTTPClient: &http.Client{Transport: proxy}})
			defer client.Close()
			_, err := client.Light("light.hall").TurnOn(t.Context())
			if text := fmt.Sprint(err); !errors.Is(err, tt.want) || !strings.Contains(text, tt.text) || strings.Contains(text, "secret") {
				t.Errorf("%d for %s: %v", tt.status, tt.path, err)
			}
		})
	}
}

func TestRefusedConnectionIsNotAnUnknownOutcome(t *testing.T) {
	ha := hatest.NewServer(&hatest.Options{InMemory: true})
	ha.Close()
	client, _ := NewClient(ha.URL, ha.Token, &Options{HTTPClient: ha.Client()})
	defer client.Close()
	if err := client.Call(t.Context(), "light.toggle", nil); !errors.Is(err, ErrUnreachable) || errors.Is(err, ErrOutcomeUnknown) {
		t.Error(err)
	}
}
