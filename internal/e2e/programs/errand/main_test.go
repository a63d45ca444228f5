package main

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestEachYesRunsOneCall(t *testing.T) {
	garden := mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "water", Reply: "Still dry."})
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Add(garden.Config("garden")); err != nil {
		t.Fatal(err)
	}
	water := mcpkittest.Calls("garden__water", `{}`)
	a := agent.Agent{Tools: hub, Model: mcpkittest.NewRuleModel(t, water.After("dry"), water.After("plants"))}
	file := filepath.Join(t.TempDir(), "errand.json")
	for calls, said := range []string{"Water the plants", "yes", "yes"} {
		if report, err := advance(t.Context(), a, file, said); report != "May I run garden__water {}?" || len(garden.Calls()) != calls {
			t.Fatalf("after %q: %q, %v, with the calls %q", said, report, err, garden.Calls())
		}
	}
}

func TestItGivesUp(t *testing.T) {
	mute := agent.ModelFunc(func(context.Context, *agent.Request) (agent.Message, error) {
		return agent.Message{Usage: agent.Usage{Input: 11_000, Output: 500}}, nil
	})
	report, err := advance(t.Context(), agent.Agent{Model: mute}, filepath.Join(t.TempDir(), "errand.json"), "Think")
	if report != "I gave up after 23000 tokens." {
		t.Errorf("got %q, %v", report, err)
	}
}
