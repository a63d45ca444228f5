package assistant_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestRoutesAndTheToolForClients(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, mcpkittest.NewModel(t, calls("schedule", `{"after":"1h","note":"Tea."}`), says("I will."), says("Hello.")), assistant.Options{})
		request := func(line, body, origin string) string {
			method, path, _ := strings.Cut(line, " ")
			req, w := httptest.NewRequest(method, "http://localhost/assistant/"+path, strings.NewReader(body)), httptest.NewRecorder()
			if req.RemoteAddr = "127.0.0.1:1"; origin != "" {
				req.Header.Set("Origin", origin)
			}
			r.Handler().ServeHTTP(w, req)
			synctest.Wait()
			return fmt.Sprint(w.Code, " ", w.Body)
		}
		has(t, request("POST messages", `{"text":"Tea."}`, "https://elsewhere.example"), "403 ")
		has(t, request("POST messages", `{"message":"Tea."}`, ""), "400 ", "unknown field")
		has(t, request("POST messages", `{}`, ""), "400 ")
		has(t, request("POST messages", strings.Repeat("x", 1<<20), ""), "413 ")
		has(t, request("POST messages", `{"text":"Remind me."}`, ""), "202 ")
		has(t, request("GET conversation", "", ""), `"text":"Remind me."`, `"text":"I will."`, `"name":"schedule"`, `"due":"2000-01-01T01:00:01Z"`)
		has(t, request("DELETE triggers/t3", "", ""), "200 ")
		has(t, request("DELETE triggers/t3", "", ""), "404 ")
		r.tell("Hello?")
		has(t, request("GET conversation?limit=1", "", ""), "Hello.", "!I will.", `"triggers":[]`)

		res, err := r.hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "assistant_messages"})
		check(t, err)
		has(t, res.Content[0].(*mcp.TextContent).Text, "(message): I will.\n", "Hello.")
		_, err = r.hub.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_triggers"})
		has(t, fmt.Sprint(err), "unknown tool")
	})
}

func TestABadSectionNamesItsCause(t *testing.T) {
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	for section, want := range map[string]string{
		`{"alow":["x"]}`:            "alow: unknown field",
		`{"allow":["a, b"]}`:        `allow: "a, b"`,
		`{"allow":["*","!lock"]}`:   `allow: "!lock"`,
		`{"allow":["a["]}`:          `allow: "a["`,
		`{"time_zone":"Berlin"}`:    `time_zone: "Berlin"`,
		`{"version":2}`:             "version 2",
		`{"max_tokens_per_day":-1}`: "negative",
		`{"on":[{"prompt":"p"}]}`:   "on[0]: give it either",
		`{"on":[{"event":"e"}]}`:    "prompt is empty",
		`{"on":[{"event":"e","cron":"@daily","prompt":"p"}]}`:       "either",
		`{"on":[{"event":"home_*","prompt":"p"}]}`:                  "not one type",
		`{"on":[{"event":"tool_call","prompt":"p"}]}`:               "cannot wake it",
		`{"on":[{"event":"e","cooldown":30,"prompt":"p"}]}`:         "on[0]: cooldown",
		`{"on":[{"event":"e","once":true,"prompt":"p"}]}`:           "assistant's to set",
		`{"on":[{"cron":"7 am","prompt":"p"}]}`:                     "minute hour day",
		`{"on":[{"cron":"@daily","match":{"a":"b"},"prompt":"p"}]}`: "match needs an event",
	} {
		var opts assistant.Options
		err := json.Unmarshal([]byte(section), &opts)
		if err == nil {
			_, err = assistant.New(hub, agent.ModelFunc(stubborn), &opts)
		}
		has(t, fmt.Sprint(err), want)
	}
}
