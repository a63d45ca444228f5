package main

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A wall panel follows the assistant through the hub's events.
func TestTheSirenIsStoppedWhenThePowerIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ha := hatest.NewServer(&hatest.Options{InMemory: true, Home: hatest.WholeHome()})
		defer ha.Close()
		ha.SetState("siren.hall", "on")
		home, err := homeassistant.Open(homeassistant.Config{URL: ha.URL, Token: ha.Token, Options: homeassistant.Options{HTTPClient: ha.Client()}})
		must(t, err)
		defer home.Close()
		hub := mcpkit.NewHub(nil)
		defer hub.Close()
		must(t, hub.Mount("home", home))
		var restored atomic.Bool
		hub.Monitor("home", func() (string, error) {
			if !restored.Load() {
				return "", errors.New("the power is out")
			}
			return "on mains", nil
		})

		model := mcpkittest.NewModel(t, mcpkittest.Calls("ha_control", `{"targets":["siren.hall"],"action":"turn_off"}`), mcpkittest.Says("All quiet."))
		a, err := assistant.New(hub, model, &assistant.Options{Allow: []string{"ha_control"}, On: []assistant.Trigger{{Event: mcpkit.EventRecovered, Prompt: "Stop the siren."}}})
		must(t, err)
		defer a.Close()
		go a.Run(t.Context()) //nolint:errcheck // it names no server that could be missing

		time.AfterFunc(time.Hour, func() { restored.Store(true) })
		var panel []string
		for e := range hub.Events(t.Context()) {
			if e.Type == assistant.EventState {
				panel = append(panel, "redraw")
			} else if e.Type == assistant.EventMessage {
				panel = append(panel, e.Data.(assistant.Message).Text)
				break
			}
		}
		if call := a.State().Turns[0].Calls[0]; call.Outcome != mcpkit.OutcomeOK || ha.State("siren.hall") != "off" {
			t.Errorf("the siren is %s after %+v", ha.State("siren.hall"), call)
		}
		if want := []string{"redraw", "All quiet."}; !slices.Equal(slices.Compact(panel), want) {
			t.Errorf("the panel got %q", panel)
		}
	})
}
