package mcpkit_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestProgressGoesToItsCallerBeforeTheResult(t *testing.T) {
	for _, fast := range []bool{true, false} {
		forEras(t, func(t *testing.T, era string, opts *quirks) {
			hub := newHub(t, nil, mcpkittest.NewServer(t, opts, tool{Name: "count", Handle: func(_ context.Context, c *handled) (string, error) {
				time.Sleep(time.Second) // so that both calls are in flight
				for i := range 100 {
					c.Progress(i + 100*len(c.Args))
				}
				return mcpkittest.Text("done"), nil
			}}).Config("s"))
			if !fast {
				hub.WithoutFastPath()
			}
			clients := map[string]*rawClient{`{}`: connectRaw(t, hub.View, era), `{"a":1}`: connectRaw(t, hub.View, era)}
			for args, c := range clients {
				c.write(request(era, 1, "tools/call", `"name":"s__count","arguments":`+args, `"progressToken":9007199254740993`))
			}
			for args, c := range clients { // the second reads nothing until the first is done
				for i := range 100 {
					contains(t, c.read(), fmt.Sprintf(`{"progressToken":9007199254740993,"progress":%d}`, i+100*len(args)))
				}
				contains(t, c.read(), "done")
			}
		})
	}
}

const (
	elicit = `{"mode":"form","message":"Name?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`
	sample = `{"messages":[{"role":"user","content":{"type":"text","text":"Hi"}}],"maxTokens":5}`
)

// asking is a tool that asks for input in its server's era, and returns the answer.
func asking(name string, isNew bool, method, params string) tool {
	return tool{Name: name, Handle: func(ctx context.Context, c *handled) (string, error) {
		if _, answer, retried := strings.Cut(string(c.Params), `"inputResponses"`); retried && strings.Contains(string(c.Params), `"requestState":"step 1"`) {
			return mcpkittest.Text(answer), nil
		}
		if isNew {
			return fmt.Sprintf(`{"resultType":"input_required","requestState":"step 1","inputRequests":{"q":{"method":%q,"params":%s}}}`, method, params), nil
		}
		answer, err := c.Ask(ctx, method, params)
		return mcpkittest.Text(fmt.Sprint(answer, err)), nil
	}}
}

func answering(name string) *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": name}}, nil
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: "sampled by " + name}}, nil
		},
	}
}

func TestInputIsRelayedAcrossEras(t *testing.T) {
	for _, roots := range [][]string{nil, {"file:///notes"}} {
		forEras(t, func(t *testing.T, era string, opts *quirks) {
			server := mcpkittest.NewServer(t, opts,
				asking("elicit", opts.NewEra, "elicitation/create", elicit),
				asking("sample", opts.NewEra, "sampling/createMessage", sample),
				asking("roots", opts.NewEra, "roots/list", "{}"))
			cfg := server.Config("s")
			cfg.Roots = roots
			hub := newHub(t, nil, cfg)
			client := connect(t, hub.Transport(), era, answering("one"))
			contains(t, call(t, client, "s__elicit"), `"action":"accept","content":{"name":"one"}`)
			contains(t, call(t, client, "s__sample"), `"content":{"type":"text","text":"sampled by one"}`)
			if !opts.NewEra {
				equal(t, "calls that arrived", fmt.Sprint(server.Calls()), "[elicit{} sample{}]")
			}
			if roots != nil {
				contains(t, call(t, client, "s__roots"), `{"roots":[{"uri":"file:///notes"}]}`)
			}
			contains(t, call(t, hub, "elicit"), "does not support elicitation")
		})
	}
}

func TestUntiedRequestsAreNeverGuessedAt(t *testing.T) {
	for _, era := range eras {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			hub := newHub(t, nil, mcpkittest.NewServer(t, nil, asking("elicit", false, "elicitation/create", elicit), blocking("work", release)).Config("s"))
			one, two := connect(t, hub.Transport(), era, answering("one")), connect(t, hub.Transport(), era, answering("two"))
			var wg sync.WaitGroup
			wg.Go(func() { call(t, one, "s__work") })
			synctest.Wait()
			contains(t, call(t, two, "s__elicit"), "cannot tell which client")
			contains(t, call(t, one, "s__elicit"), `"name":"one"`)

			// A cancelled call's handler may still be running.
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := one.CallTool(ctx, &mcp.CallToolParams{Name: "s__work"})
			contains(t, err, "deadline")
			synctest.Wait()
			close(release)
			wg.Wait()
			contains(t, call(t, two, "s__elicit"), "cannot tell which client")
			time.Sleep(time.Minute)
			contains(t, call(t, two, "s__elicit"), `"name":"two"`)
		})
	}
}

func TestRequestsOnAnHTTPStreamReachItsCaller(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	server := sdkServer(nil)
	addTool(server, "ask", func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		both.Done()
		both.Wait()
		res, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Name?", RequestedSchema: map[string]any{"type": "object"}})
		return text(fmt.Sprint(res, err)), nil
	})
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", URL: serve(t, sdkHandler(server, oldEra))})
	must(t, hub.Wait(t.Context()))
	url := serve(t, hub.Handler()) + "/mcp"
	var wg sync.WaitGroup
	for _, era := range eras {
		client := connect(t, &mcp.StreamableClientTransport{Endpoint: url}, era, answering(era))
		wg.Go(func() { contains(t, call(t, client, "s__ask"), "name:"+era) })
	}
	wg.Wait()
}

func TestLogsAreRelayedAtTheClientsLevel(t *testing.T) {
	forEras(t, func(t *testing.T, era string, opts *quirks) {
		hub := newHub(t, nil, mcpkittest.NewServer(t, opts, tool{Name: "talk", Handle: func(_ context.Context, c *handled) (string, error) {
			c.Notify("notifications/message", `{"level":"debug","data":"quiet"}`)
			c.Notify("notifications/message", `{"level":"error","data":"loud"}`)
			return mcpkittest.Text("done"), nil
		}}).Config("s"))
		client := connectRaw(t, hub.View, era)
		if era == oldEra {
			client.do("logging/setLevel", `"level":"warning"`)
		} else {
			contains(t, client.do("tools/call", `"name":"s__talk"`), "done")
		}
		contains(t, client.do("tools/call", `"name":"s__talk"`, `"io.modelcontextprotocol/logLevel":"warning"`), "loud")
		contains(t, client.read(), "done")
	})
}

func library(name string) *mcp.Server {
	s := sdkServer(&mcp.ServerOptions{
		CompletionHandler: func(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{name + " " + req.Params.Ref.Name + req.Params.Ref.URI}}}, nil
		},
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	read := func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "read from " + name}}}, nil
	}
	s.AddResource(&mcp.Resource{Name: "index", URI: name + "://index"}, read)
	s.AddResourceTemplate(&mcp.ResourceTemplate{Name: "page", URITemplate: name + "://pages/{id}"}, read)
	s.AddPrompt(&mcp.Prompt{Name: "greet"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Description: "greeting of " + name}, nil
	})
	return s
}

func TestPromptsResourcesAndCompletion(t *testing.T) {
	for _, era := range eras {
		synctest.Test(t, func(t *testing.T) {
			hub := newHub(t, nil, mcpkit.ServerConfig{Name: "a", Server: library("a")}, mcpkit.ServerConfig{Name: "b", Server: library("b")})
			all := connectRaw(t, hub.View, era)
			contains(t, all.do("prompts/list", ""), `[{"name":"a__greet"},{"name":"b__greet"}]`)
			contains(t, all.do("resources/list", ""), `"a://index"`, `"b://index"`)
			contains(t, all.do("resources/templates/list", ""), `"a://pages/{id}"`, `"b://pages/{id}"`)
			contains(t, all.do("prompts/get", `"name":"b__greet"`), "greeting of b")
			contains(t, all.do("resources/read", `"uri":"b://index"`), "read from b")
			contains(t, all.do("resources/read", `"uri":"b://pages/7"`), "read from b")
			contains(t, all.do("resources/read", `"uri":"c://none"`), `"code":-32602`)
			const argument = `,"argument":{"name":"x","value":""}`
			contains(t, all.do("completion/complete", `"ref":{"type":"ref/prompt","name":"b__greet"}`+argument), `["b greet"]`)
			contains(t, all.do("completion/complete", `"ref":{"type":"ref/resource","uri":"b://pages/{id}"}`+argument), `["b b://pages/{id}"]`)
			for _, v := range []*mcpkit.View{hub.Select("a"), hub.Match("*")} {
				narrow := connectRaw(t, v, era)
				contains(t, narrow.do("prompts/get", `"name":"b__greet"`), "unknown prompt")
				contains(t, narrow.do("resources/read", `"uri":"b://index"`), `"error"`)
			}
		})
	}
}

func TestResourceUpdatesReachSubscribersOnly(t *testing.T) {
	for _, serverEra := range eras {
		for _, era := range eras {
			server := library("a")
			hub := newHub(t, nil, mcpkit.ServerConfig{Name: "a", URL: serve(t, sdkHandler(server, serverEra))})
			must(t, hub.Wait(t.Context()))
			heard := make(chan string, 1000)
			client := connect(t, hub.Transport(), era, &mcp.ClientOptions{
				ResourceUpdatedHandler:   func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) { heard <- req.Params.URI },
				PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) { heard <- "prompts" },
			})
			connect(t, hub.Transport(), era, &mcp.ClientOptions{
				ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { t.Error("a bystander heard") },
			})
			must(t, client.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "a://index"}))
			eventually(t, "an update", func() bool {
				must(t, server.ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: "a://index"}))
				return len(heard) > 0 && <-heard == "a://index"
			})
			n := 0
			eventually(t, "a change of prompts", func() bool {
				if n++; n%20 == 1 {
					server.AddPrompt(&mcp.Prompt{Name: fmt.Sprint("p", n)}, nil)
				}
				return len(heard) > 0 && <-heard == "prompts"
			})
		}
	}
}

func TestALargeAnswerIsRelayed(t *testing.T) {
	forEras(t, func(t *testing.T, era string, opts *quirks) {
		hub := newHub(t, nil, mcpkittest.NewServer(t, opts, asking("sample", opts.NewEra, "sampling/createMessage", sample)).Config("s"))
		long := strings.Repeat("x", 100<<10)
		equal(t, "it arrived whole", strings.Contains(call(t, connect(t, hub.Transport(), era, answering(long)), "s__sample"), long), true)
	})
}
