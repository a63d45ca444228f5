package assistant_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// The manual shows this test, which uses nothing of this package's rig.
func TestAWeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := mcpkit.NewHub(nil)
		defer hub.Close()
		kettle := mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "boil", Reply: "It boils."})
		model := mcpkittest.NewRuleModel(t,
			mcpkittest.Calls("schedule", `{"cron":"0 7 * * 1-5","note":"Make tea."}`).After("every weekday"),
			mcpkittest.Says("Tea is ready.").After("It boils."),
			mcpkittest.Calls("kettle__boil", `{}`).After("says: Make tea."),
			mcpkittest.Says("I will."),
		)
		a, err := assistant.New(hub, model, &assistant.Options{Allow: []string{"kettle__boil"}})
		if err != nil || hub.Add(kettle.Config("kettle")) != nil || a.Tell("Tea at seven, every weekday.") != nil {
			t.Fatal("the set-up failed:", err)
		}
		defer a.Close()
		go a.Run(t.Context()) //nolint:errcheck // it names no server that could be missing

		time.Sleep(7 * 24 * time.Hour)
		if boiled := kettle.Calls(); len(boiled) != 5 {
			t.Errorf("the kettle boiled %d times", len(boiled))
		}
	})
}
