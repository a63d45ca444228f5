package mcpkittest_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestDimTheLamp(t *testing.T) {
	lamp := mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "turn_on", Reply: "The lamp is on."})
	model := mcpkittest.NewModel(t,
		mcpkittest.Calls("turn_on", `{"brightness":180}`),
		mcpkittest.Says("Done.").After("The lamp is on."))
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Add(lamp.Config("home")); err != nil {
		t.Fatal(err)
	}
	answer, err := (&agent.Agent{Model: model, Tools: hub}).Run(t.Context(), "Dim the lamp")
	if answer.Text() != "Done." || !slices.Equal(lamp.Calls(), []string{`turn_on{"brightness":180}`}) {
		t.Errorf("answer %q, error %v, calls %q", answer, err, lamp.Calls())
	}
}

// A recorder stands in for a *testing.T.
type recorder struct {
	cleanups []func()
	failures string
}

func (*recorder) Helper()                             {}
func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }
func (r *recorder) Cleanup(f func())                  { r.cleanups = append(r.cleanups, f) }

func (r *recorder) end() string {
	for _, f := range slices.Backward(r.cleanups) {
		f()
	}
	return strings.Join(strings.Fields(r.failures), " ")
}

func TestAModelOffItsScriptFailsTheTest(t *testing.T) {
	for want, script := range map[string][]mcpkittest.Turn{
		"- `says \"Bye\"`":                    {mcpkittest.Says("Hi"), mcpkittest.Says("Bye")},
		"unexpected turn after \"Hello\"":     {},
		"`after \"Goodbye\", says \"Hi\"`, +": {mcpkittest.Says("Hi").After("Goodbye")},
	} {
		r := new(recorder)
		_, _ = (&agent.Agent{Model: mcpkittest.NewModel(r, script...)}).Run(t.Context(), "Hello")
		if got := r.end(); !strings.Contains(got, want) {
			t.Errorf("got %s\nwant it to contain %s", got, want)
		}
	}
}

func ExampleServer_Crash() {
	t := new(recorder) // in a test, its *testing.T
	defer t.end()
	var server *mcpkittest.Server
	server = mcpkittest.NewServer(t, nil, mcpkittest.Tool{Name: "pay", Handle: func(context.Context, *mcpkittest.Call) (string, error) {
		server.Crash()
		return "", nil
	}})
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Add(server.Config("bank")); err != nil {
		panic(err)
	}
	results, _ := (&agent.Agent{Tools: hub}).Dispatch(context.Background(), agent.Call{Name: "pay"})
	fmt.Println(results[0].Text)
	fmt.Println(server.Calls())
	// Output:
	// mcpkit.CallTool: server "bank": outcome unknown, the request may have run: the server closed the connection
	// [pay{}]
}
