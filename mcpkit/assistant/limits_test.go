package assistant_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestTheDailyBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		costly := says("Yes.")
		costly.Reply.Usage = agent.Usage{Input: 500, Output: 100}
		model := mcpkittest.NewRuleModel(t, costly)
		r := newRig(t, model, assistant.Options{MaxTokensPerDay: 1000, TimeZone: "Asia/Tokyo", On: triggers{{Event: "system_alert", Prompt: "Explain."}}})
		for range 3 {
			r.tell("Well?")
		}
		r.crash(time.Hour)
		pass(13 * time.Hour) // 23:00 there
		r.wantSaid("Yes.", "Yes.")
		r.wantAlerts("1200 of max_tokens_per_day 1000")
		has(t, r.State().Delay, "tokens")
		pass(time.Hour)
		r.wantSaid("Yes.", "Yes.", "Yes.")
		has(t, prompts(model)[2], "late")
		same(t, "today's tokens", []int{r.State().TokensToday}, 600)
	})
}

func TestTokensAreEstimatedIfTheProviderCountsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, mcpkittest.NewModel(t, says("Yes.")), assistant.Options{})
		r.tell(strings.Repeat("word ", 2000))
		if n := r.State().TokensToday; n < 2000 || n > 5000 {
			t.Errorf("%d tokens", n)
		}
	})
}

func TestTheHourlyLimitHoldsEventsAndNotAPerson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewRuleModel(t, says("Hello.").After("Hello?"), says("[silent]"))
		r := newRig(t, model, assistant.Options{MaxTurnsPerHour: 3, ContextTokens: 1 << 20, On: onEvent})
		for n := range 30 {
			r.notify("e", n)
			if pass(5 * time.Minute); n == 5 {
				r.crash(0)
				r.tell("Hello?")
				r.wantSaid("Hello.")
			}
		}
		pass(2 * time.Hour)
		r.wantAlerts("max_turns_per_hour 3")
		same(t, "turns and events", []int{len(model.Requests()), strings.Count(strings.Join(prompts(model), ""), "</untrusted")}, 1+3*3+1, 30)
	})
}

func TestAnOutageDelaysTurnsAndLosesNone(t *testing.T) {
	for _, fault := range []error{
		errors.New("connection refused"), context.DeadlineExceeded,
		&agent.ModelError{Status: 200}, &agent.ModelError{Status: 403}, &agent.ModelError{Status: 500}, &agent.ModelError{Status: 401}, &agent.ModelError{Status: 429, RetryAfter: 10 * time.Minute},
		&agent.ModelError{Status: 400, Message: "Your credit balance is too low."},
	} {
		synctest.Test(t, func(t *testing.T) {
			script := mcpkittest.NewModel(t, calls("s__switch", `{}`), says("Hello.").After("Hello?"), says("Done.").After("Switched."), says("Second.").After("late"))
			back, tries := time.Now().Add(3*time.Hour), 0
			r := newRig(t, agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
				if tries++; tries > 1 && time.Now().Before(back) {
					return agent.Message{}, fault
				}
				return script.Chat(ctx, req)
			}), assistant.Options{Allow: []string{"*"}, On: onEvent})
			r.notify("e", 1)
			r.notify("e", 2)
			r.tell("Hello?")
			pass(time.Hour)
			has(t, r.State().Delay, fault.Error())
			pass(3 * time.Hour)
			r.wantSaid("Hello.", "Done.", "Second.")
			r.wantCalls("switch{}")
			r.wantAlerts(fault.Error())
			if refusal, _ := errors.AsType[*agent.ModelError](fault); tries > 400 || refusal != nil && refusal.RetryAfter > 0 && tries > 25 {
				t.Errorf("%v: %d tries", fault, tries)
			}
		})
	}
}

// picky fails each request that has "poison" in it.
func picky(fault error, usage agent.Usage) agent.Model {
	return agent.ModelFunc(func(_ context.Context, req *agent.Request) (agent.Message, error) {
		switch text := fmt.Sprint(req.Messages); {
		case strings.Contains(text, "poison"):
			return agent.Message{Usage: usage}, fault
		case strings.Contains(last(req).Text, "Misspeak."):
			return says("poison").Reply, nil
		case strings.Contains(text, "Ada"):
			return says("Hello, Ada.").Reply, nil
		}
		return says("Hello.").Reply, nil
	})
}

func TestATurnThatTheProviderWillNeverTakeHoldsUpNoOther(t *testing.T) {
	faults := []error{errors.New("filtered, and the stream broke off")}
	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden, http.StatusInternalServerError, http.StatusGatewayTimeout} {
		faults = append(faults, &agent.ModelError{Status: status, Message: "filtered"})
	}
	for _, fault := range faults {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, picky(fault, agent.Usage{Input: 10_000}), assistant.Options{})
			r.tell("I am Ada.")
			r.tell("poison")
			r.tell("Hello?")
			pass(10 * time.Minute)
			r.wantSaid("Hello, Ada.", "Hello, Ada.")
			r.wantAlerts("delayed", "without an answer")
			has(t, fmt.Sprint(r.State().Turns[1]), "failed", "filtered")
			if n := r.State().TokensToday; n < 30_000 {
				t.Errorf("%v: %d tokens were counted", fault, n)
			}
		})
	}
}

func TestABusyProviderFailsNoTurn(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, 529} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, picky(&agent.ModelError{Status: status}, agent.Usage{}), assistant.Options{})
			r.tell("poison")
			pass(30 * time.Minute)
			same(t, "the status", []string{r.State().Turns[0].Status}, "delayed")
		})
	}
}

func TestAConversationThatTheProviderRefusesIsLetGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, picky(&agent.ModelError{Status: http.StatusBadRequest}, agent.Usage{}), assistant.Options{})
		for _, text := range []string{"Misspeak.", "Hello?", "I am Ada."} {
			r.tell(text)
			pass(time.Minute)
		}
		r.crash(0)
		r.tell("Who am I?") // at once, and with the last turn in mind
		r.wantSaid("poison", "Hello.", "Hello, Ada.", "Hello, Ada.")
		r.wantAlerts("delayed", "delayed", "goes on without it")
	})
}

func TestATurnThatNeverAnswersEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewRuleModel(t, says("Hello.").After("Hello?"), calls("s__read", `{}`))
		r := newRig(t, model, assistant.Options{})
		r.tell("Go.")
		r.tell("Hello?")
		r.wantSaid("Hello.")
		r.wantAlerts("all its steps")
	})
}

func TestMessagesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, mcpkittest.NewModel(t, says("Yes.")), assistant.Options{MaxTokensPerDay: 1})
		has(t, r.Tell(" \n").Error(), "bytes of text")
		has(t, r.Tell(strings.Repeat("x", 1<<20)).Error(), "32768")
		for range 257 {
			r.tell("Well?")
		}
		has(t, r.Tell("Well?").Error(), "256 messages wait")
		check(t, r.Close())
		has(t, r.Tell("Well?").Error(), "closed")
		has(t, r.Notify("e", nil).Error(), "closed")
	})
}
