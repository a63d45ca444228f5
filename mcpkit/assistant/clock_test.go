package assistant_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestTheClockFollowsDaylightSaving(t *testing.T) {
	for _, c := range []struct {
		zone, cron, from string
		hours            int
		want             string // in UTC
	}{
		{"Europe/Berlin", "0 7 * * *", "2000-03-25", 48, "25 06:00, 26 05:00"},
		{"Europe/Berlin", "30 2 * * *", "2000-03-25", 72, "25 01:30, 26 01:30, 27 00:30"}, // skipped on the 26th
		{"Europe/Berlin", "30 2 * * *", "2000-10-28", 72, "28 00:30, 29 00:30, 30 01:30"}, // repeated on the 29th
		{"Europe/Berlin", "30 * * * *", "2000-10-29", 3, "29 00:30, 29 01:30, 29 02:30"},
		{"America/New_York", "30 2 * * *", "2000-04-01", 72, "01 07:30, 02 07:30, 03 06:30"},
		{"America/New_York", "30 1 * * *", "2000-10-28", 72, "28 05:30, 29 05:30, 30 06:30"},
		{"America/Sao_Paulo", "0 0 * * *", "2000-10-07", 72, "07 03:00, 08 03:00, 09 02:00"}, // midnight is skipped
		{"Asia/Kolkata", "0 7 * * 6-7", "2000-01-07", 96, "08 01:30, 09 01:30"},
		{"UTC", "0 7 * * SAT-SUN", "2000-01-07", 96, "08 07:00, 09 07:00"},
		{"UTC", "0 7 * * 7-7", "2000-01-07", 96, "09 07:00"},
		{"UTC", "0 7 * * 1-7/2", "2000-01-07", 96, "07 07:00, 09 07:00, 10 07:00"},
		{"UTC", "@weekly", "2000-01-07", 96, "09 00:00"},
	} {
		synctest.Test(t, func(t *testing.T) {
			from, err := time.Parse(time.DateOnly, c.from)
			check(t, err)
			time.Sleep(time.Until(from))
			r := newRig(t, mcpkittest.NewRuleModel(t, says("Now.")), assistant.Options{TimeZone: c.zone, On: triggers{{Cron: c.cron, Prompt: "Wake."}}})
			for range c.hours { // a restart changes nothing, also within the hour that is repeated
				if pass(time.Hour - 2*time.Second); time.Now().UTC().Hour() < 8 {
					r.crash(0)
				} else {
					pass(time.Second)
				}
			}
			var got []string
			for _, turn := range r.State().Turns {
				got = append(got, turn.Start.UTC().Format("02 15:04"))
			}
			same(t, c.zone+" "+c.cron, []string{strings.Join(got, ", ")}, c.want)
		})
	}
}

func TestTheModelSetsTriggers(t *testing.T) {
	for args, want := range map[string]string{
		`{"after":"10m","note":"n"}`:                   "01-01 00:10",
		`{"after":"1h 30m","at":"","note":"n"}`:        "01-01 01:30",
		`{"at":"07:00","cron":null,"note":"n"}`:        "01-01 06:00",
		`{"at":"00:30","note":"n"}`:                    "01-01 23:30",
		`{"at":"2000-01-03 9:15:00","note":"n"}`:       "01-03 08:15",
		`{"at":"2000-01-03T09:00+09:00","note":"n"}`:   "01-03 00:00",
		`{"at":"2000-01-03T09:00:00.000Z","note":"n"}`: "01-03 09:00",
		`{"cron":"0 7 * * mon","note":"n"}`:            "01-03 06:00",
	} {
		synctest.Test(t, func(t *testing.T) {
			model := mcpkittest.NewModel(t, calls("schedule", args), says("I will.").After("Set: "), says("Now.").After("says: n"))
			r := newRig(t, model, assistant.Options{TimeZone: "Europe/Berlin"})
			r.tell("Remind me.")
			r.crash(time.Second)
			pass(4 * 24 * time.Hour)
			turns := r.State().Turns
			same(t, args, []string{turns[len(turns)-1].Start.UTC().Format("01-02 15:04")}, want)
			has(t, prompts(model)[2], "!late")
		})
	}
}

func TestABadTriggerIsExplainedToTheModel(t *testing.T) {
	for _, c := range [][3]string{
		{"schedule", `{"note":"n"}`, "exactly one"},
		{"schedule", `{"after":"1m","cron":"* * * * *","note":"n"}`, "exactly one"},
		{"schedule", `{"after":"2 days","note":"n"}`, `"48h"`},
		{"schedule", `{"after":"-1m","note":"n"}`, "not a duration"},
		{"schedule", `{"after":600,"note":"n"}`, "after: got number"},
		{"schedule", `{"after":"1m"}`, "note:"},
		{"schedule", `{"after":"1m","note":"` + strings.Repeat("n", 3000) + `"}`, "shorten the note"},
		{"schedule", `{"at":"1999-01-01T00:00","note":"n"}`, "has passed: it is Sat"},
		{"schedule", `{"at":"noon","note":"n"}`, "not a time"},
		{"schedule", `{"cron":"0 0 30 2 *","note":"n"}`, "never comes"},
		{"schedule", `{"at":"9999-12-31T23:59-12:00","note":"n"}`, "a century"},
		{"schedule", `{"cron":"@every 1s","note":"n"}`, "interval"},
		{"schedule", `{"cron":"TZ=UTC","note":"n"}`, "time zone"},
		{"schedule", `{"cron":" ","note":"n"}`, "cron"},
		{"schedule", `{"cron":"* * * * * *","note":"n"}`, "minute hour day"},
		{"watch", `{"note":"n"}`, "home_changed{"},
		{"watch", `{"event":"home_change","note":"n"}`, "called home_changed"},
		{"watch", `{"event":"home_changed","match":{"state":"on"},"note":"n"}`, `no field "state"`},
		{"watch", `{"event":"home_changed","match":{"to":["on"]},"note":"n"}`, "one glob"},
		{"watch", `{"event":"assistant_message","note":"n"}`, "cannot wake it"},
		{"cancel_trigger", `{"id":"t9"}`, "no trigger has that id"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, mcpkittest.NewModel(t, calls(c[0], c[1]), says("No.").After(c[2])), assistant.Options{})
			r.tell("Remind me.")
			same(t, c[1], []int{len(r.State().Triggers)}, 0)
		})
	}
}

func TestAWatchFiresOnceUnlessItRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewRuleModel(t,
			calls("watch", `{"event":"home_changed","match":{"entity_id":"*washer","to":"off"},"note":"Washer."}`).
				And("watch", `{"event":"game_exited","match":{"code":1},"repeat":true,"note":"Game."}`).After("Tell me"),
			says("washer").After("says: Washer."), says("game").After("says: Game."), says("[silent]"))
		r := newRig(t, model, assistant.Options{})
		r.tell("Tell me when.")
		r.crash(0)
		for range 2 {
			r.notify("home_changed", fields{"entity_id": "sensor.washer", "to": "on"})
			r.notify("home_changed", fields{"entity_id": "sensor.washer", "to": "off"})
			r.notify("game_exited", map[string]int{"code": 1})
			r.crash(0)
		}
		r.wantSaid("washer", "game", "game")
	})
}

func TestTriggersAreListedCancelledAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fill := func(from int) mcpkittest.Turn {
			turn := calls("schedule", fmt.Sprintf(`{"after":"1h","note":"%d"}`, from))
			for n := 1; n < 32; n++ {
				turn = turn.And("schedule", fmt.Sprintf(`{"after":"1h","note":"%d"}`, from+n))
			}
			return turn
		}
		model := mcpkittest.NewModel(t, fill(0), fill(32),
			calls("schedule", `{"note":"0", "after":"1h"}`), calls("schedule", `{"after":"1h","note":"64"}`).After("set already"),
			calls("cancel_trigger", `{"id":"t3"}`).After("cancel one first"), calls("list_triggers", `{}`).After("cancelled"), says("Done.").After(`"prompt":"63"`))
		r := newRig(t, model, assistant.Options{ContextTokens: 1 << 20, On: triggers{{Event: "e", Prompt: "Look."}}})
		r.tell("Go.")
		has(t, prompts(model)[6], "Look.", `!"t3"`)
		all := r.State().Triggers
		has(t, r.CancelTrigger(all[0].ID).Error(), "standing")
		for _, trigger := range all[1:] {
			check(t, r.CancelTrigger(trigger.ID))
		}
		r.crash(2 * time.Hour)
		same(t, "triggers", []int{len(all), len(r.State().Triggers)}, 64, 1)
	})
}

func TestWhatCameDueWhileItWasDownFiresOnceAndLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewModel(t, calls("schedule", `{"after":"5s","note":"Tea."}`), says("I will."), says("1"), says("2"), says("3"))
		r := newRig(t, model, assistant.Options{On: triggers{{Cron: "0 7 * * *", Prompt: "Morning."}}})
		r.tell("Remind me.")
		r.crash(6 * time.Second)
		r.crash(5 * 24 * time.Hour)
		r.crash(0)
		pass(8 * time.Hour)
		has(t, prompts(model)[2], "Tea.", "due Sat 2000-01-01 00:00:06 UTC, and reaches you late")
		has(t, prompts(model)[3], "Morning.", "late")
		has(t, prompts(model)[4], "Morning.", "!late")
		if turns := r.State().Turns; !turns[1].Causes[0].Late || len(turns[2].Causes) != 1 {
			t.Errorf("%+v", turns)
		}
	})
}

func TestAStandingTriggerGoesWithItsConfiguration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, mcpkittest.NewModel(t), assistant.Options{On: triggers{{Cron: "0 7 * * *", Prompt: "Morning."}}})
		r.opts.On = nil
		r.crash(48 * time.Hour)
		pass(365 * 24 * time.Hour) // and an idle one asks the model nothing
		same(t, "triggers", []int{len(r.State().Triggers)}, 0)
	})
}

func TestTheModelCanScheduleWithoutASearch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var many []mcpkittest.Tool
		for i := range 300 {
			many = append(many, mcpkittest.Tool{Name: fmt.Sprint("tool", i)})
		}
		model := mcpkittest.NewModel(t, says("Hello."))
		newRig(t, model, assistant.Options{}, many...).tell("Hello.")
		var offered []string
		for _, tool := range model.Requests()[0].Tools {
			offered = append(offered, tool.Name)
		}
		same(t, "tools", offered, "cancel_trigger", "list_triggers", "schedule", "search_tools", "watch")
	})
}

func TestWhatAnEarlierTurnFoundDoesNotCrowdOutItsOwnTools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var large []mcpkittest.Tool
		for i := range 20 {
			large = append(large, mcpkittest.Tool{Name: fmt.Sprint("page", i), Description: strings.Repeat("Edits a wiki. ", 300)})
		}
		model := mcpkittest.NewModel(t, calls("search_tools", `{"query":"wiki"}`), says("I can."), says("Hello."))
		r := newRig(t, model, assistant.Options{}, large...)
		r.tell("Can you edit the wiki?")
		r.tell("Hello.")
		offered := func(request int) (names string) {
			for _, tool := range model.Requests()[request].Tools {
				names += tool.Name + " "
			}
			return names
		}
		has(t, offered(1), "s__page")
		has(t, offered(2), "schedule", "watch", "s__page")
	})
}
