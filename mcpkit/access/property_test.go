package access_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
)

var allTools = []string{"door__control", "files__read", "files__write"}

// oracle says what a policy makes of a call with the one argument "action".
func oracle(p access.Policy, caller, tool, action string) (seen, denied, asked bool) {
	glob := func(name string) func(string) bool {
		return func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
	}
	hides := func(r access.Rule) bool { return glob(tool)(r.Tool) && r.Arguments == nil }
	matches := func(r access.Rule) bool {
		return hides(r) || glob(tool)(r.Tool) && glob(action)(r.Arguments["action"].(string))
	}
	c, server := p.Clients[caller], strings.Split(tool, "__")[0]
	seen = (c.Servers == nil || slices.Contains(c.Servers, server)) && (c.Tools == nil || slices.ContainsFunc(c.Tools, glob(tool))) && !slices.ContainsFunc(p.Deny, hides)
	return seen, !seen || slices.ContainsFunc(p.Deny, matches), slices.ContainsFunc(p.Ask, matches)
}

func randomPolicy(random *rand.Rand) access.Policy {
	patterns := append([]string{"*", "files__*", "*r*t*", "door*", "?????__read"}, allTools...)
	some := func(from []string) (picked []string) {
		if random.IntN(2) == 0 {
			picked = []string{}
			for range random.IntN(4) {
				picked = append(picked, from[random.IntN(len(from))])
			}
		}
		return picked
	}
	rules := func() (all []access.Rule) {
		for _, pattern := range some(patterns) {
			all = append(all, access.Rule{Tool: pattern, Arguments: []map[string]any{nil, {"action": "open*"}, {"action": "*e"}}[random.IntN(3)]})
		}
		return all
	}
	p := access.Policy{Deny: rules(), Ask: append(rules(), rules()...), Clients: map[string]access.Client{}}
	for _, name := range []string{"a", "b"} {
		p.Clients[name] = access.Client{Token: name + "-token", Servers: some([]string{"files", "door", "attic"}), Tools: some(patterns)}
	}
	return p
}

// A way is one into the hub. It lists the names that it can see, and makes calls.
type way struct {
	name, caller string
	list         func() string
	call         func(tool, args string) string
}

func (b *bed) ways() []way {
	plain := func(name, caller string, t tools) way {
		return way{name, caller, func() string { return b.list(t) }, func(tool, args string) string { return call(b.Context(), t, tool, args) }}
	}
	searching := func(name, caller string, t tools) way {
		return way{
			name + " in search mode", caller, func() string { return call(b.Context(), t, "search_tools", `{"query":"read\nwrite\ncontrol"}`) },
			func(tool, args string) string {
				return call(b.Context(), t, "call_tool", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, args))
			},
		}
	}
	ways := []way{plain("Go", "operator", b.hub), searching("Go", "operator", b.hub.Search()), plain("a stream", "operator", b.connect("", "", "", nil))}
	for _, caller := range []string{"operator", "a", "b"} {
		token := caller + "-token"
		ways = append(ways, plain("SSE", caller, b.connect(token, "/sse", protocol.Old, nil)), way{"/call", caller, nil, func(tool, args string) string {
			server, bare, _ := strings.Cut(tool, "__")
			return b.fetch(token, "POST /call", fmt.Sprintf(`{"service_name":%q,"tool_name":%q,"params":%s}`, server, bare, args))
		}})
		for _, era := range eras {
			ways = append(ways, plain(era, caller, b.connect(token, "/mcp", era, nil)), searching(era, caller, b.connect(token, "/mcp?mode=search", era, nil)))
		}
	}
	return ways
}

func TestEveryWayInAgreesWithTheOracle(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	b := newBed(t, `{}`, nil).serve()
	b.must(b.Set(randomPolicy(random)))
	ways, ends := b.ways(), map[string]int{} // the sessions stay open as the policies change
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		for e := range b.hub.Events(ctx) {
			for _, waiting := range b.Approvals() {
				var args struct{ Approve bool }
				if _ = json.Unmarshal(waiting.Arguments, &args); e.Type == access.EventApproval {
					_ = b.Decide(waiting.ID, args.Approve)
				}
			}
		}
	}()
	for round := range 40 {
		p := randomPolicy(random)
		b.must(b.Set(p))
		for n, w := range ways {
			tool, action, approve := allTools[random.IntN(len(allTools))], []string{"open", "opened", "close", "stop"}[random.IntN(4)], random.IntN(2) == 0
			seen, denied, asked := oracle(p, w.caller, tool, action)
			if w.list != nil && strings.Contains(w.list(), tool) != seen {
				t.Fatalf("%s as %s lists %s under %+v", w.name, w.caller, w.list(), p)
			}
			args := fmt.Sprintf(`{"action":%q,"approve":%t,"id":"%d.%d"}`, action, approve, round, n)
			answer := w.call(tool, args)
			runs := strings.Count(fmt.Sprint(b.files.Calls(), b.door.Calls()), args)
			end := map[bool]string{true: "ran", false: "stopped"}[!denied && (!asked || approve)]
			if succeeded := strings.HasPrefix(answer, "ok") || strings.HasPrefix(answer, "200"); runs > 1 || (runs == 1) != (end == "ran") || succeeded != (runs == 1) {
				t.Fatalf("%s as %s: %s%s ran %d times and gave %s, under %+v", w.name, w.caller, tool, args, runs, answer, p)
			}
			ends[fmt.Sprint(end, seen, denied, asked)]++
		}
	}
	if len(ends) != 7 {
		t.Errorf("not every case came up: %v", ends)
	}
}
