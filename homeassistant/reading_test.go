package homeassistant

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

// The fake clock starts at 16:00 on Friday 31 December 1999 in the home's zone.

func TestReadOnlyReadsContents(t *testing.T) {
	wholeHomeWith(Policy{ReadOnly: true}).both(t, func(r *rig) {
		r.add("sun.sun", "above_horizon", object{"next_setting": "2000-01-01T00:54:00.5+00:00"})
		r.call("ha_find", `{}`).ok("It is Friday, 1999-12-31T16:00:01-08:00.", "America/Los_Angeles")
		r.call("ha_get", `{"targets":["sun.sun"]}`).ok("next_setting=1999-12-31T16:54:00-08:00", "America/Los_Angeles").lacks("+00:00", `Z"`)
		r.call("ha_get", `{"targets":["Shopping List"]}`).ok("- Milk | status needs_action\n  - Bread | status completed")
		r.call("ha_get", `{"targets":["Family"]}`).ok("- Dentist | start 2000-01-01T16:00:00-08:00")
		r.call("ha_get", `{"targets":["Family"],"start":"today"}`).ok("1999-12-31T00:00:00-08:00 to 2000-01-01T00:00:00-08:00): none")
		r.call("ha_get", `{"targets":["Family"],"start":"next week"}`).fails("start must be like")
		r.call("ha_get", `{"targets":["Forecast"],"start":"tomorrow"}`).ok("- 2000-01-01T16:").lacks("1999-12-31T16:00:01-08:00 |", "2000-01-02T")
		r.call("ha_get", `{"targets":["Forecast"],"forecast":"hourly"}`).ok("- 1999-12-31T17:")
		r.call("ha_get", `{"targets":["Porch Camera"]}`).ok("allow_cameras").lacks("9c41d7")

		r.change("todo.shopping_list", func(e *hatest.Entity) {
			for range 500 {
				e.Items = append(e.Items, object{"summary": "x\nlock.fake | " + strings.Repeat("long ", 200)})
			}
		})
		if p := r.call("ha_get", `{"targets":["Shopping List"]}`).ok("more are not shown").lacks("\nlock.fake"); len(p.text) > maxContents+2000 {
			r.Errorf("%d bytes", len(p.text))
		}
	})
}

func TestPictures(t *testing.T) {
	wholeHomeWith(Policy{AllowCameras: []string{"camera.*"}}).run(t, func(r *rig) {
		for i := range maxPictures {
			r.add(fmt.Sprint("camera.c", i), "streaming", nil)
		}
		res, err := r.session.CallTool(r.Context(), &mcp.CallToolParams{Name: "ha_get", Arguments: object{"area": "*", "domain": "camera"}})
		if err != nil || len(res.Content) != 1+maxPictures || !strings.Contains(res.Content[0].(*mcp.TextContent).Text, "ask for this camera alone") {
			r.Errorf("got %v, %v", res, err)
		}
	})

	noise := image.NewGray(image.Rect(0, 0, 1400, 350))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var source bytes.Buffer
	if err := png.Encode(&source, noise); err != nil {
		t.Fatal(err)
	}
	for _, budget := range []int{maxPictureBytes, 100_000} {
		var out []byte
		size, err := fitPicture(&out, source.Bytes(), budget)
		if config, _ := jpeg.DecodeConfig(bytes.NewReader(out)); err != nil || len(out) > budget || size.X > maxPictureEdge || size.X != 4*size.Y || config.Width != size.X {
			t.Errorf("%d bytes at %v, %v", len(out), size, err)
		}
	}
	for _, bad := range [][]byte{nil, []byte("<html>"), source.Bytes()[:1000]} {
		if _, err := fitPicture(new([]byte), bad, maxPictureBytes); err == nil {
			t.Errorf("%.10q passed for a picture", bad)
		}
	}
}

func TestWindows(t *testing.T) {
	zone, _ := time.LoadLocation("America/Los_Angeles")
	now := time.Date(2026, 3, 9, 15, 30, 0, 0, zone) // the clocks went forward yesterday
	for _, tt := range []struct {
		start, end string
		usual      time.Duration
		want       string
	}{
		{"", "", -day, "03-08 15:30 03-09 15:30"}, {"Yesterday", "", -day, "03-08 00:00 03-09 00:00"}, {"yesterday", "now", -day, "03-08 00:00 03-09 15:30"},
		{"2h", "", -day, "03-09 13:30 03-09 15:30"}, {"90m ago", "-1h", -day, "03-09 14:00 03-09 14:30"}, {"yesterday 22:00", "6:00", -day, "03-08 22:00 03-09 06:00"},
		{"2026-03-01", "", -day, "03-01 00:00 03-09 15:30"}, {"2026-03-01", "2026-03-01", -day, "03-01 00:00 03-02 00:00"},
		{"2026-03-09T18:00:00Z", "", -day, "03-09 11:00 03-09 15:30"}, {"", "2d", day, "03-09 15:30 03-11 15:30"}, {"2026-04-01", "", 7 * day, "04-01 00:00 04-02 00:00"},
		{"yesterday 12:00", "14:00", -day, "03-08 12:00 03-08 14:00"}, {"tomorrow 12:00", "18:00", day, "03-10 12:00 03-10 18:00"},
		{"22:00", "6:00", -day, "03-08 22:00 03-09 06:00"}, {"22:00", "6:00", day, "03-09 22:00 03-10 06:00"}, {"2026-03-09T02:00:00Z", "21:00", -day, "03-08 19:00 03-08 21:00"},
		{"2 hours ago", "-30 min", -day, "03-09 13:30 03-09 15:00"}, {"1 hour 30 minutes", "", -day, "03-09 14:00"}, {"", "2 Weeks", day, "03-23 15:30"}, {"1 month", "", -day, "must be like"},
		{"2026-03-09T10:00:00-0500", "2026-03-09 12:00 -05:00", -day, "03-09 08:00 03-09 10:00"},
		{"today", "yesterday", -day, "not before"}, {"Friday", "", -day, "must be like"}, {"1e99d", "", -day, "must be like"},
	} {
		w, err := readWindow(tt.start, tt.end, now, tt.usual)
		if got := fmt.Sprint(w.start.Format("01-02 15:04 "), w.end.Format("01-02 15:04 "), err); !strings.Contains(got, tt.want) {
			t.Errorf("%q to %q: got %s, want %s", tt.start, tt.end, got, tt.want)
		}
	}
}

func TestHistory(t *testing.T) {
	s := wholeHomeWith(Policy{})
	s.ordinary = true
	s.both(t, func(r *rig) {
		r.change("automation.count_visits", func(e *hatest.Entity) {
			e.Sequence[0] = hatest.Call{Service: "light.turn_on", EntityIDs: []string{"light.hall"}}
		})
		r.pass(time.Hour)
		r.do("Open the Front Door", "turn_on", ``).ok()
		r.pass(time.Minute)
		r.ha.SetState("light.hall", "off")
		r.pass(time.Second)
		r.call("ha_history", `{"targets":["Hall Light"],"start":"-30m"}`).ok(
			"at the start: off", "1999-12-31T17:00:01-08:00 on; by automation.count_visits (Count Visits), triggered by state of binary_sensor.front_door",
			"off; no cause is recorded", "on for 1m", "need an administrator's token").lacks("is defined as")
		r.call("ha_history", `{"start":"tomorrow"}`).fails("in the future")
		r.call("ha_history", `{"start":"-30d"}`).fails("at most 7 days")

		for _, reading := range []string{"1203.5", "0.5", "2"} { // with a reset
			r.ha.SetState("sensor.electricity", reading)
			r.pass(time.Minute)
		}
		r.call("ha_history", `{"targets":["Electricity Meter"],"start":"-10m"}`).ok("change 5.5")

		for i := range 2 * maxChanges {
			r.ha.SetState("light.hall", onOff[i%2])
			r.pass(time.Second)
		}
		r.call("ha_history", `{"targets":["Hall Light"],"start":"-3m"}`).ok("60 earlier changes are not shown")
	})
	s.run(t, func(r *rig) {
		r.pass(day)
		r.ha.SetState("sensor.electricity", "1209.25")
		r.pass(day)
		r.call("ha_history", `{"targets":["energy"],"start":"yesterday"}`).ok("from grid | sensor.electricity | Electricity Meter | change 9.25 kWh")
	})
}

func TestWait(t *testing.T) {
	wholeHomeWith(Policy{ReadOnly: true}).both(t, func(r *rig) {
		later := func(id, state string, d time.Duration) { time.AfterFunc(d, func() { r.ha.SetState(id, state) }) }
		r.call("ha_wait", `{"targets":["Front Door"],"state":"Locked"}`).ok("Reached: already", "lock.front_door")
		later("input_boolean.open_front_door", "on", 7*time.Second)
		r.call("ha_wait", `{"targets":["binary_sensor.front_door"],"state":"open"}`).ok("Reached: open after 7s")
		later("sensor.living_room_temperature", "21.5", time.Second)
		r.call("ha_wait", `{"targets":["sensor.living_room_temperature"],"state":">= 21.5 °C"}`).ok("Reached")
		later("vacuum.robot", "unavailable", time.Second)
		r.call("ha_wait", `{"targets":["vacuum.robot"],"state":"not docked|idle","timeout_seconds":"10"}`).ok("Not reached: after 10s", "| unavailable")
		r.call("ha_wait", `{"targets":["light.kitchen","light.hall"],"state":"on"}`).ok("Not reached: after 30s, 1 of 2")

		time.AfterFunc(time.Second, r.ha.Stop)
		later("light.hall", "on", 2*time.Second)
		time.AfterFunc(3*time.Second, r.ha.Start)
		r.call("ha_wait", `{"targets":["light.hall"],"state":"on"}`).ok("Reached")

		r.add("input_text.pin", "8642", object{"mode": "password"})
		r.call("ha_wait", `{"targets":["input_text.pin"],"state":"8642"}`).fails("password")
		r.call("ha_wait", `{"targets":["light.hall"],"state":"bright"}`).fails("its states are on, off")
		r.call("ha_wait", `{"targets":["light.hall"],"state":"on","timeout_seconds":9999}`).fails("0 to 540")
	})
}

func TestWaitReportsProgress(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		home, _ := NewHome(r.client, nil)
		server := mcp.NewServer(&mcp.Implementation{Name: "home"}, nil)
		home.AddTools(server)
		near, far := mcp.NewInMemoryTransports()
		var last atomic.Value
		_, err := server.Connect(r.Context(), far, nil)
		session, err2 := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
				last.Store(fmt.Sprint(req.Params.Progress, "/", req.Params.Total, " ", req.Params.Message))
			},
		}).Connect(r.Context(), near, nil)
		if err := errors.Join(err, err2); err != nil {
			r.Fatal(err)
		}
		defer session.Close()
		params := &mcp.CallToolParams{Name: "ha_wait", Arguments: json.RawMessage(`{"targets":"light.hall","state":"on","timeout_seconds":12}`)}
		params.SetProgressToken("p")
		if _, err := session.CallTool(r.Context(), params); err != nil || last.Load() != "10/12 waiting for on: 0 of 1 there" {
			r.Errorf("the last progress was %v; %v", last.Load(), err)
		}
	})
}

func TestEventsThatLastForDays(t *testing.T) {
	wholeHomeWith(Policy{}).run(t, func(r *rig) {
		// The clocks go forward on 2 April 2000.
		r.do("Family", "create_event", `"summary":"Ski","start_date_time":"2000-04-01 18:00","end_date_time":"2000-04-03 18:00"`).ok("confirmed", "to 2000-04-03T18:00:00-07:00")
		r.do("Family", "create_event", `"summary":"Fair","start_date":"2000-04-01","end_date":"2000-04-04"`).ok("confirmed", "from 2000-04-01 to its last day, 2000-04-03")
		r.call("ha_get", `{"targets":["Family"],"start":"2000-04-02"}`).ok("Ski | start 2000-04-01T18:00:00-08:00 | end 2000-04-03T18:00:00-07:00", "last_day 2000-04-03")
	})
}
