package mcpkit_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestInstructionsReachTheViewsThatHaveTheirServer(t *testing.T) {
	for _, era := range eras {
		bubble(t, era, func(t *testing.T) {
			slow := &scripted{era: era, answer: func(method string, _ rawjson.Object) string {
				time.Sleep(time.Second)
				return map[string]string{
					"server/discover": map[string]string{newEra: `{"supportedVersions":["2026-07-28"],"instructions":"Work first."}`}[era],
					"initialize":      `{"protocolVersion":"2025-11-25","instructions":"Work first."}`,
				}[method]
			}}
			hub := newHub(t, nil, slow.overPipe(), mcpkit.ServerConfig{Name: "long", Server: sdkServer(&mcp.ServerOptions{Instructions: strings.Repeat("é", 1<<20)})})
			const want = "# s\n\nThe names of this server's tools start with s__.\n\nWork first."
			for _, client := range eras {
				equal(t, "instructions", connect(t, hub.Select("s").Transport(), client, nil).InitializeResult().Instructions, want)
			}
			narrow, err := hub.Match("long__*").Instructions(t.Context())
			must(t, err)
			omits(t, narrow, "Work first.")
			equal(t, "a long one is cut, and whole", len(narrow) < 33<<10 && utf8.ValidString(narrow), true)
			contains(t, hub.Status()[1].Warnings, "cut at 32 KiB")

			direct := connect(t, hub.Select("s").Transport(), era, nil).ClientSession
			for _, tools := range []agent.Tools{hub.Select("s"), hub.Select("s").Search(), direct} {
				model := mcpkittest.NewModel(t, mcpkittest.Says("Yes."))
				_, err := (&agent.Agent{Model: model, Tools: tools, System: "Be brief."}).Run(t.Context(), "Ready?")
				must(t, err)
				contains(t, model.Requests()[0].Messages[0].Text, "Be brief.\n\n", want)
			}
		})
	}
}

func TestTheListeningStreamIsKeptAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHub(t, nil).Handler()
		session := direct(t.Context(), h, post, initialize, "").Header().Get("Mcp-Session-Id")
		ctx, cancel := context.WithTimeout(t.Context(), 305*time.Second)
		defer cancel()
		equal(t, "comments in five minutes", strings.Count(direct(ctx, h, get, "", session).Body.String(), "\n:\n"), 10)
	})
}

func TestPostsOfOneSessionMayShareAnID(t *testing.T) {
	for _, fast := range []bool{true, false} {
		bubble(t, fmt.Sprint("fast ", fast), func(t *testing.T) {
			server := mcpkittest.NewServer(t, nil, tool{Name: "echo", Handle: func(ctx context.Context, c *handled) (string, error) {
				time.Sleep(time.Minute)
				return mcpkittest.Text(string(c.Args)), ctx.Err()
			}})
			hub := newHub(t, nil, server.Config("s"))
			if !fast {
				hub.WithoutFastPath()
			}
			h := hub.Handler()
			session := direct(t.Context(), h, post, initialize, "").Header().Get("Mcp-Session-Id")
			var posts sync.WaitGroup
			for _, text := range []string{"first", "second", strings.Repeat("large", 10_000)} {
				posts.Go(func() {
					answer := direct(t.Context(), h, post, request(oldEra, 7, "tools/call", `"name":"s__echo","arguments":{"t":"`+text+`"}`), session)
					contains(t, answer.Body, `"id":7,`, text)
				})
			}
			time.Sleep(time.Second)
			direct(t.Context(), h, post, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`, session)
			posts.Wait()
			equal(t, "calls cancelled by an id that several have", server.Count("notifications/cancelled"), 0)
		})
	}
}

func TestAServerThatRefusesTheGreetingIsGreetedMorePlainly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &scripted{answer: func(method string, params rawjson.Object) string {
			if method == "initialize" && bytes.Contains(params.Get("capabilities"), []byte("form")) {
				return `{"code":-32603,"message":"Unrecognized field \"form\""}`
			}
			return ""
		}}
		equal(t, "tools", listed(t, newHub(t, nil, server.overPipe())), "s__work")
		contains(t, server.requests("initialize")[1], `"capabilities":{"sampling":{},"elicitation":{}}`)
	})
}

func TestAnEntryCanClaimLess(t *testing.T) {
	for _, era := range eras {
		bubble(t, era, func(t *testing.T) {
			server := &scripted{era: era, answer: answers(map[string]string{"tools/call": mcpkittest.Text("done")})}
			cfg := server.overPipe()
			cfg.Capabilities = []string{"sampling"}
			c := connectRaw(t, newHub(t, nil, cfg).View, newEra)
			c.write(declaring(`{"sampling":{},"elicitation":{},"roots":{},"extensions":{"io.modelcontextprotocol/ui":{}}}`, "tools/call", `"name":"s__work"`))
			contains(t, c.read(), "done")
			contains(t, server.requests(""), `apabilities":{"sampling":{}}`)
			omits(t, server.requests(""), "elicitation", "roots", "/ui")
		})
	}
}

func TestAClientIsAskedOnlyInTheModesThatItDeclares(t *testing.T) {
	const byURL, byForm = `{"mode":"url","url":"https://example.com","message":"go","elicitationId":"1"}`, `{"message":"who"}`
	for _, c := range []struct {
		declared, question string
		asked              bool
	}{
		{`{}`, byForm, true}, {`{}`, byURL, false}, {`{"form":{}}`, byURL, false}, {`{"url":{}}`, byForm, false}, {`{"form":{},"url":{}}`, byURL, true},
	} {
		for _, era := range eras {
			bubble(t, c.declared+c.question+era, func(t *testing.T) {
				server := mcpkittest.NewServer(t, &quirks{NewEra: era == newEra}, tool{Name: "work", Handle: func(ctx context.Context, call *handled) (string, error) {
					if era == newEra {
						return `{"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":` + c.question + `}}}`, nil
					}
					return call.Ask(ctx, "elicitation/create", c.question)
				}})
				client := connectRaw(t, newHub(t, nil, server.Config("s")).View, newEra)
				client.write(declaring(`{"elicitation":`+c.declared+`}`, "tools/call", `"name":"s__work"`))
				if answer := client.read(); c.asked {
					contains(t, answer, c.question)
				} else {
					contains(t, answer, "does not support elicitation in")
				}
			})
		}
	}
}

func TestABrokenStreamIsResumedAsOftenAsTheServerSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var id atomic.Value
		var polls []time.Duration
		start := time.Now()
		hub := newHub(t, nil, (&scripted{answer: answers(nil)}).overHTTP(func(w http.ResponseWriter, r *http.Request) bool {
			resumes := r.Header.Get("Last-Event-ID") == "e1"
			if !resumes && !peek(r, "tools/call") {
				return false
			}
			w.Header().Set("Content-Type", "text/event-stream")
			if !resumes {
				body, _ := io.ReadAll(r.Body)
				id.Store(string(rawjson.Split(body).Get("id")))
				fmt.Fprint(w, "id: e1\nretry: 5000\ndata:\n\n")
			} else if polls = append(polls, time.Since(start)); len(polls) == 8 {
				fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}\n\n", id.Load(), mcpkittest.Text("late"))
			}
			return true
		}))
		equal(t, "call", call(t, hub, "s__work"), "late")
		equal(t, "polls", fmt.Sprint(polls), "[5s 10s 15s 20s 25s 30s 35s 40s]")
	})
}

func TestAListIsReadAgainWhenItsTimeIsUp(t *testing.T) {
	for _, c := range []struct {
		ttl, capabilities string
		readings          int
	}{
		{`,"ttlMs":10000`, "", 7}, {`,"ttlMs":0`, "", 3}, {`,"ttlMs":1`, "", 66}, {``, "", 1}, {`,"ttlMs":10000`, `{"tools":{"listChanged":true}}`, 1},
	} {
		bubble(t, c.ttl+c.capabilities, func(t *testing.T) {
			var n atomic.Int32
			server := &scripted{era: newEra, capabilities: c.capabilities, answer: func(method string, _ rawjson.Object) string {
				if method != "tools/list" {
					return ""
				}
				return fmt.Sprintf(`{"tools":[{"name":"v%d"}]%s}`, n.Add(1), c.ttl)
			}}
			hub := newHub(t, nil, server.overPipe())
			time.Sleep(65*time.Second + 500*time.Millisecond)
			equal(t, "tools", listed(t, hub), fmt.Sprint("s__v", c.readings))
		})
	}
}

func TestCookiesAreKeptForTheirServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var handedOut atomic.Int32
		sticky := func(w http.ResponseWriter, r *http.Request) bool {
			if _, err := r.Cookie("node"); err == nil {
				return false
			}
			http.SetCookie(w, &http.Cookie{Name: "node", Value: fmt.Sprint(handedOut.Add(1))})
			if !peek(r, "server/discover") && !peek(r, "initialize") {
				http.Error(w, "no such session here", http.StatusNotFound)
				return true
			}
			return false
		}
		one := (&scripted{answer: answers(nil)}).overHTTP(sticky)
		other := one
		other.Name = "t"
		equal(t, "tools", listed(t, newHub(t, nil, one, other)), "s__work t__work")
		equal(t, "cookies handed out", handedOut.Load(), 2)
	})
}

func TestANewerServerOverHTTP(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var greetings atomic.Int32
		server := &scripted{era: newEra, answer: func(method string, _ rawjson.Object) string {
			if method == "server/discover" && greetings.Add(1) == 1 {
				return `{"code":-32022,"message":"unsupported","data":{"supported":["2026-07-28"]}}`
			}
			return map[string]string{"tools/list": `{"tools":[{"name":"good"},{"name":"bad","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"a b"}}}}]}`}[method]
		}}
		hub := newHub(t, nil, server.overHTTP(nil))
		equal(t, "tools", listed(t, hub), "s__good")
		contains(t, hub.Status()[0], newEra, `left out "bad": x-mcp-header`)
	})
}

func TestNamesCanBeShorter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long := strings.Repeat("long_", 8)
		server := mcpkittest.NewServer(t, nil, tool{Name: long + "a", Reply: "a"}, tool{Name: long + "b", Reply: "b"}, ping)
		hub := newHub(t, &mcpkit.Options{MaxNameLength: 30}, server.Config("a-rather-long-server"))
		var replies []string
		for name := range strings.FieldsSeq(listed(t, hub)) {
			equal(t, name+" fits", len(name) <= 30, true)
			equal(t, "servers of its view", serverNames(hub.Match(name)), "a-rather-long-server")
			replies = append(replies, call(t, hub, name))
		}
		equal(t, "replies", strings.Join(slices.Sorted(slices.Values(replies)), " "), "a b pong")
	})
}
