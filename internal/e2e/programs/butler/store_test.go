package main

import (
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// A table stands for a user's own database.
type table map[string][]byte

func (t table) Load() (map[string][]byte, error) { return maps.Clone(t), nil }

func (t table) Save(changes map[string][]byte) error {
	maps.Copy(t, changes)
	maps.DeleteFunc(t, func(_ string, value []byte) bool { return value == nil })
	return nil
}

func TestAReminderOutlastsARestartUntilItIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := mcpkit.NewHub(nil)
		defer hub.Close()
		model := mcpkittest.NewModel(t, mcpkittest.Calls("schedule", `{"after":"1h","note":"Stretch."}`), mcpkittest.Says("I will."))
		var store assistant.Store = table{}
		live := func(act func(*assistant.Assistant) error, d time.Duration) assistant.State {
			a, err := assistant.New(hub, model, &assistant.Options{Store: store})
			if err == nil {
				err = act(a)
			}
			if err != nil {
				t.Fatal(err)
			}
			time.AfterFunc(d, func() { a.Close() })
			if err := a.Run(t.Context()); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			return a.State()
		}
		before := live(func(a *assistant.Assistant) error { return a.Tell("Remind me in an hour.") }, time.Minute)
		after := live(func(a *assistant.Assistant) error { return a.CancelTrigger(before.Triggers[0].ID) }, 2*time.Hour)
		if len(after.Turns) != 1 || after.Turns[0].Text != "I will." || len(after.Triggers) != 0 {
			t.Errorf("%+v", after)
		}
	})
}
