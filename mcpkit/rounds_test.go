package mcpkit_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// The first round has run, so nothing that befalls a later one means that the call did not.
func TestALaterRoundsFailureIsAnUnknownOutcome(t *testing.T) {
	for _, c := range []struct {
		name    string
		between func(*mcpkittest.Server) error // while the client is asked
		rounds  int
	}{
		{"the server restarts", func(s *mcpkittest.Server) error { s.Crash(); return nil }, 1},
		{"the server stops", func(s *mcpkittest.Server) error { s.Stop(); return nil }, 1},
		{"the client fails", func(*mcpkittest.Server) error { return errors.New("no") }, 1},
		{"another hub refuses", func(*mcpkittest.Server) error { return nil }, 2},
	} {
		bubble(t, c.name, func(t *testing.T) {
			first := asking("pay", true, "elicitation/create", elicit)
			server := mcpkittest.NewServer(t, &quirks{NewEra: true}, tool{Name: "pay", Handle: func(ctx context.Context, c *handled) (string, error) {
				if strings.Contains(string(c.Params), "inputResponses") {
					return "", &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "no", Data: []byte(`{"go-mcpkit/outcome":"refused"}`)}
				}
				return first.Handle(ctx, c)
			}})
			client := connect(t, newHub(t, nil, server.Config("s")).Transport(), oldEra, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					defer synctest.Wait() // for the hub to notice
					return &mcp.ElicitResult{Action: "decline"}, c.between(server)
				},
			})
			equal(t, "outcome", mcpkit.OutcomeOf(client.CallTool(t.Context(), &mcp.CallToolParams{Name: "s__pay"})), mcpkit.OutcomeUnknown)
			equal(t, "rounds that ran", len(server.Calls()), c.rounds)
		})
	}
}

// A newer client makes the later round itself, within the same CallTool.
func TestAContinuationThatFailsIsAnUnknownOutcome(t *testing.T) {
	for _, c := range []struct {
		name      string
		newServer bool // an older one's call is parked
		between   func(*mcpkit.Hub, *mcpkittest.Server) error
	}{
		{"the server stops", true, func(_ *mcpkit.Hub, s *mcpkittest.Server) error { s.Stop(); return nil }},
		{"parked, the server stops", false, func(_ *mcpkit.Hub, s *mcpkittest.Server) error { s.Stop(); return nil }},
		{"parked, it expires", false, func(*mcpkit.Hub, *mcpkittest.Server) error { time.Sleep(time.Hour); return nil }},
		{"parked, the server is replaced", false, func(hub *mcpkit.Hub, s *mcpkittest.Server) error {
			return errors.Join(hub.Remove("s"), hub.Add(s.Config("s")))
		}},
		{"parked, an observer refuses", false, func(hub *mcpkit.Hub, _ *mcpkittest.Server) error {
			hub.Observe(mcpkit.Observer{Before: func(context.Context, *mcpkit.Request) error { return errors.New("no") }})
			return nil
		}},
	} {
		bubble(t, c.name, func(t *testing.T) {
			server := mcpkittest.NewServer(t, &quirks{NewEra: c.newServer}, asking("pay", c.newServer, "elicitation/create", elicit))
			hub, asked := newHub(t, nil, server.Config("s")), 0
			client := connect(t, hub.Transport(), newEra, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (_ *mcp.ElicitResult, err error) {
					if asked++; asked == 1 {
						err = c.between(hub, server)
						synctest.Wait()
					}
					return &mcp.ElicitResult{Action: "decline"}, err
				},
			})
			equal(t, "outcome", mcpkit.OutcomeOf(client.CallTool(t.Context(), &mcp.CallToolParams{Name: "s__pay"})), mcpkit.OutcomeUnknown)
			equal(t, "runs", len(server.Calls()), 1)
		})
	}
}

func TestAParkedCallIsContinuedOnlyAsItWasMade(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := mcpkittest.NewServer(t, nil, asking("pay", false, "elicitation/create", elicit), ping)
		h := behindUserTokens(newHub(t, nil, server.Config("s")).Handler())
		send := func(token, name, args, more string) string {
			r := httptest.NewRequestWithContext(t.Context(), post, "http://localhost/mcp", strings.NewReader(fmt.Sprintf(
				`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,%s"_meta":{%q:%q,%q:{"elicitation":{}}}}}`,
				name, args, more, mcp.MetaKeyProtocolVersion, newEra, mcp.MetaKeyClientCapabilities)))
			r.RemoteAddr = "127.0.0.1:1"
			for key, value := range map[string]string{
				"Authorization": "Bearer " + token, "Content-Type": "application/json", "Accept": "application/json, text/event-stream",
				"Mcp-Protocol-Version": newEra, "Mcp-Method": "tools/call", "Mcp-Name": name,
			} {
				r.Header.Set(key, value)
			}
			w := httptest.NewRecorder()
			h.ServeHTTP(w, r)
			return w.Body.String()
		}
		const args = `{"to":"cy","sum":1}`
		parked := send("ann.1", "s__pay", args, "")
		state := regexp.MustCompile(`"requestState":"\w+",`).FindString(parked)
		if state == "" {
			t.Fatalf("the call was not parked: %s", parked)
		}
		answer := func(name string) string {
			return fmt.Sprintf(`%s"inputResponses":{"input":{"action":"accept","content":{"name":%q}}},`, state, name)
		}
		const refusal = "not that of a waiting call"
		contains(t, send("bob.1", "s__pay", args, answer("another caller")), refusal)
		contains(t, send("ann.1", "s__pay", `{"to":"cy","sum":1000}`, answer("other arguments")), refusal)
		contains(t, send("ann.1", "s__ping", args, answer("another tool")), refusal)
		contains(t, send("ann.renewed", "s__pay", `{"sum":1, "to":"cy"}`, answer("the real one")), "the real one")
		contains(t, send("ann.1", "s__pay", args, answer("a second time")), refusal)
		equal(t, "calls that arrived", fmt.Sprint(server.Calls()), "[pay"+args+"]")
	})
}
