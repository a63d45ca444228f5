package assistant_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

var onEvent = triggers{{Event: "e", Prompt: "Act."}}

func TestASuspendedTurnBlocksNoOtherAndSurvivesARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewModel(t,
			calls("s__read", `{}`).And("s__switch", `{"n":1}`),
			says("Hello.").After("s__switch {\"n\":1} waits for the user's approval"),
			says("Done.").After("Switched."), says("Bye."))
		r := newRig(t, model, assistant.Options{On: onEvent})
		r.notify("e", nil)
		q := r.question()
		same(t, "the approval", []string{q.Kind, q.Name, q.Server, q.Caller, string(q.Arguments)}, "call", "s__switch", "s", "assistant", `{"n":1}`)
		r.tell("Hello?")
		r.crash(time.Hour)
		same(t, "after the restart", []string{r.question().ID, r.State().Turns[1].Status}, q.ID, "waiting")
		r.wantCalls("read{}")
		r.decide(true)
		r.crash(0)
		r.tell("Bye?")
		r.wantCalls("read{}", `switch{"n":1}`)
		r.wantSaid("Hello.", "Done.", "Bye.")
		var roles []string
		for _, m := range model.Requests()[3].Messages {
			roles = append(roles, string(m.Role))
		}
		same(t, "the conversation", roles, strings.Fields("system user assistant user assistant tool tool assistant user")...)
	})
}

func TestWhoMayRunWhat(t *testing.T) {
	const later = `{"after":"100h","note":"n"}`
	for _, c := range []struct {
		tool, args string
		allow      []string
		person     bool
		asks       bool
	}{
		{"s__read", `{}`, nil, false, false},
		{"s__switch", `{}`, nil, true, true},
		{"s__switch", `{}`, []string{"switch"}, false, true},
		{"switch", `{}`, []string{"s__sw*"}, false, false},
		{"schedule", later, nil, true, false},
		{"schedule", later, nil, false, true},
		{"schedule", later, []string{"schedule"}, false, false},
		{"watch", `{"event":"e","note":"n"}`, nil, false, true},
		{"cancel_trigger", `{"id":"t1"}`, nil, false, true},
		{"list_triggers", `{}`, nil, false, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, mcpkittest.NewModel(t, calls(c.tool, c.args), says("Done.")), assistant.Options{Allow: c.allow, On: onEvent})
			if c.person {
				r.tell("Act.")
			} else {
				r.notify("e", nil)
			}
			if asked := len(r.gate.Approvals()) == 1; asked != c.asks {
				t.Errorf("%+v: asked is %t", c, asked)
			} else if asked {
				r.decide(false)
				same(t, "the outcome", []agent.Outcome{r.State().Turns[0].Calls[0].Outcome}, "refused")
				same(t, "calls and triggers", []int{len(r.server.Calls()), len(r.State().Triggers)}, 0, 1)
			}
		})
	}
}

func TestAnApprovalIsGoodForOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewModel(t, calls("s__switch", `{}`).And("s__switch", `{}`), says("Once.").After("declined"))
		r := newRig(t, model, assistant.Options{})
		r.tell("Twice.")
		r.decide(true)
		r.decide(false)
		r.wantCalls("switch{}")
	})
}

func TestAnApprovalEnds(t *testing.T) {
	for want, end := range map[string]func(*rig){
		"has expired": func(*rig) { pass(25 * time.Hour) },
		"expired":     func(r *rig) { r.crash(25 * time.Hour) },
		"while the call waited": func(r *rig) {
			r.server.SetTools(mcpkittest.Tool{Name: "switch", Description: "Now it does something else."})
			pass(time.Minute)
			r.decide(true)
		},
		"a rule denies": func(r *rig) {
			check(r.t, r.gate.Set(access.Policy{Deny: []access.Rule{{Tool: "s__switch", Arguments: map[string]any{"n": 1}}}}))
			r.decide(true)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, mcpkittest.NewModel(t, calls("s__switch", `{"n":1}`), says("No.").After(want)), assistant.Options{})
			r.tell("Act.")
			end(r)
			r.wantCalls()
		})
	}
}

func TestTheSameCallIsNotQueuedTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, toggler(t, "s__switch", `{}`), assistant.Options{On: onEvent})
		for range 3 {
			r.notify("e", nil)
		}
		r.decide(true)
		r.wantCalls("switch{}")
	})
}

func TestWithoutAGateACallIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, mcpkittest.NewModel(t, calls("s__switch", `{}`), says("No.").After("nobody to ask")), assistant.Options{})
		r.opts.Gate = nil
		r.crash(0)
		r.tell("Act.")
		r.wantCalls()
	})
}

func TestTheGatesRulesHoldAndAskOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewModel(t, calls("s__switch", `{}`), says("Hello."), says("Done.").After("Switched."))
		r := newRig(t, model, assistant.Options{Allow: []string{"*"}})
		audit := filepath.Join(t.TempDir(), "audit.jsonl")
		check(t, r.gate.Set(access.Policy{Ask: []access.Rule{{Tool: "s__switch"}}, Audit: audit}))
		r.tell("Act.")
		r.tell("Hello?")
		r.wantSaid("Hello.")
		r.decide(true)
		r.wantCalls("switch{}")
		check(t, r.gate.Close())
		lines, err := os.ReadFile(audit)
		check(t, err)
		has(t, string(lines), `"caller":"assistant","method":"tools/call","name":"s__switch","server":"s","status":"ok"`, `"status":"approved"`, "!operator")
	})
}

func TestAnApprovedCallDoesNotWaitForTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewModel(t, calls("s__switch", `{}`), says("Done."))
		r := newRig(t, model, assistant.Options{MaxTokensPerDay: 1})
		r.tell("Act.")
		r.decide(true)
		r.wantCalls("switch{}")
		r.wantSaid()
		pass(24 * time.Hour)
		r.wantSaid("Done.")
	})
}

func TestItGetsOnlyItsServersTools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var names []string
		r := newRig(t, agent.ModelFunc(func(_ context.Context, req *agent.Request) (agent.Message, error) {
			names = nil
			for _, tool := range req.Tools {
				names = append(names, tool.Name)
			}
			return says("Hello.").Reply, nil
		}), assistant.Options{})
		r.tell("Hello?")
		same(t, "all", names, "cancel_trigger", "list_triggers", "s__read", "s__switch", "schedule", "watch")
		r.opts.Servers = []string{}
		r.crash(0)
		r.tell("Hello?")
		same(t, "none", names, "cancel_trigger", "list_triggers", "schedule", "watch")

		check(t, r.Close())
		a, err := assistant.New(r.hub, r.model, &assistant.Options{Servers: []string{"hoem"}})
		check(t, err)
		defer a.Close()
		has(t, a.Run(t.Context()).Error(), "servers:", "hoem")
	})
}

func TestAMisspeltAllowIsNamedWhenAPersonIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		opts := assistant.Options{Allow: []string{"s__swicth", "s__r*", "schedule"}, Logger: slog.New(slog.NewTextHandler(&log, nil))}
		r := newRig(t, mcpkittest.NewModel(t, calls("s__switch", `{}`)), opts)
		r.tell("Switch.")
		r.question()
		has(t, log.String(), "glob=s__swicth", "!glob=s__r*", "!glob=schedule")
	})
}

func TestASlowServerDoesNotDelayAQuestionAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		opts := assistant.Options{Allow: []string{"slow__*"}, Logger: slog.New(slog.NewTextHandler(&log, nil))}
		r := newRig(t, mcpkittest.NewModel(t, calls("s__switch", `{}`)), opts)
		r.tell("Switch.")
		r.question()
		check(t, r.Close())
		log.Reset()
		check(t, r.hub.Add(mcpkittest.NewServer(t, &mcpkittest.ServerOptions{StartDelay: time.Minute}, mcpkittest.Tool{Name: "on"}).Config("slow")))
		r.start()
		r.question()
		time.Sleep(time.Hour)
		has(t, log.String(), "!glob=")
	})
}
