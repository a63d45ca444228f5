package access_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/exporters/zipkin"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
	"github.com/gomcpkit/go-mcpkit/mcpkit/otel"
)

// tracedHub has one server over HTTP, which makes spans of its own from _meta alone.
func tracedHub(t *testing.T, provider trace.TracerProvider) *mcpkit.Hub {
	server := mcp.NewServer(&mcp.Implementation{Name: "lamp"}, nil)
	work := func(meta mcp.Meta) {
		parent, _ := meta["traceparent"].(string)
		_, span := provider.Tracer("lamp").Start(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": parent}), "at the lamp")
		span.End()
	}
	mcp.AddTool(server, &mcp.Tool{Name: "dim"}, func(_ context.Context, req *mcp.CallToolRequest, args map[string]any) (*mcp.CallToolResult, any, error) {
		work(req.Params.Meta)
		return &mcp.CallToolResult{IsError: args["level"] == nil}, nil, nil
	})
	server.AddPrompt(&mcp.Prompt{Name: "mood"}, func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		work(req.Params.Meta)
		return &mcp.GetPromptResult{}, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	hub := mcpkit.NewHub(nil)
	t.Cleanup(func() { hub.Close(); web.Close() })
	otel.Trace(hub, provider)
	if err := hub.Add(mcpkit.ServerConfig{Name: "home", URL: web.URL}); err != nil {
		t.Fatal(err)
	}
	return hub
}

// jaeger starts one with every listener on loopback.
func jaeger(t *testing.T) (collector, query string) {
	collector, query = testenv.FreeAddr(t), testenv.FreeAddr(t)
	args := []string{"--collector.zipkin.host-port", collector, "--query.http-server.host-port", query}
	for listener := range strings.FieldsSeq(`admin.http.host-port collector.grpc-server.host-port collector.http-server.host-port http-server.host-port query.grpc-server.host-port
		processor.jaeger-binary.server-host-port processor.jaeger-compact.server-host-port processor.zipkin-compact.server-host-port`) {
		args = append(args, "--"+listener, testenv.FreeAddr(t))
	}
	cmd := exec.Command(testenv.Program(t, "jaeger-all-in-one"), args...)
	cmd.Env = testenv.Environ("JAEGER_DISABLED=true") // its traces of itself would go to a fixed port
	testenv.Start(t, cmd)
	testenv.Eventually(t, "Jaeger", func() bool {
		conn, err := net.Dial("tcp", collector)
		return err == nil && conn.Close() == nil
	})
	return collector, query
}

func TestATraceReachesJaeger(t *testing.T) {
	collector, query := jaeger(t)
	exporter, err := zipkin.New("http://" + collector + "/api/v2/spans")
	if err != nil {
		t.Fatal(err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter))
	script := mcpkittest.NewModel(t, mcpkittest.Calls("home__dim", `{"level":"private"}`), mcpkittest.Says("Done."))
	model := agent.ModelFunc(func(ctx context.Context, req *agent.Request) (agent.Message, error) {
		reply, err := script.Chat(ctx, req)
		reply.Model, reply.Usage = "openai/small", agent.Usage{Input: 120, Output: 7}
		return reply, err
	})
	ctx, run := provider.Tracer("app").Start(t.Context(), "errand")
	_, err = (&agent.Agent{Model: otel.Model(model, provider), Tools: tracedHub(t, provider)}).Run(ctx, "Dim the private lamp")
	if run.End(); err != nil || provider.Shutdown(t.Context()) != nil {
		t.Fatal(err)
	}

	var tree []string
	var tags string
	testenv.Eventually(t, "the whole trace", func() bool {
		var found struct {
			Data []struct {
				Spans []struct {
					SpanID, OperationName string
					References            []struct{ SpanID string }
					Tags                  []struct{ Key, Value any }
				}
			}
		}
		resp, err := http.Get("http://" + query + "/api/traces/" + run.SpanContext().TraceID().String())
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		if json.NewDecoder(resp.Body).Decode(&found) != nil || len(found.Data) == 0 {
			return false
		}
		names := map[string]string{}
		for _, s := range found.Data[0].Spans {
			names[s.SpanID], tags = s.OperationName, tags+fmt.Sprint(s.Tags)
		}
		tree = nil
		for _, s := range found.Data[0].Spans {
			for _, parent := range s.References {
				tree = append(tree, names[parent.SpanID]+" > "+s.OperationName)
			}
		}
		slices.Sort(tree)
		return slices.Equal(tree, []string{
			"errand > chat small", "errand > chat small", "errand > tools/call home__dim", "errand > tools/list", "errand > tools/list", "errand > tools/list", // one binds the call
			"tools/call home__dim > at the lamp",
		})
	})
	for _, want := range []string{"{gen_ai.usage.input_tokens 120}", "{gen_ai.provider.name openai}", "{gen_ai.tool.name home__dim}", "{mcp.method.name tools/call}"} {
		if !strings.Contains(tags, want) || strings.Contains(tags, "private") {
			t.Errorf("want %s, and no text of the user's, in %s", want, tags)
		}
	}
}

type traceHeader string

func (h traceHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Traceparent", string(h))
	return http.DefaultTransport.RoundTrip(r)
}

func TestWhereASpanGetsItsParent(t *testing.T) {
	const inHeader, inMeta = "11111111111111111111111111111111", "22222222222222222222222222222222"
	parent := func(id string) string { return "00-" + id + "-3333333333333333-01" }
	for _, era := range []string{"2025-11-25", "2026-07-28"} {
		spans := tracetest.NewSpanRecorder()
		web := httptest.NewServer(tracedHub(t, sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))).Handler())
		session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e"}, nil).Connect(t.Context(),
			&mcp.StreamableClientTransport{Endpoint: web.URL + "/mcp", HTTPClient: &http.Client{Transport: traceHeader(parent(inHeader))}}, &mcp.ClientSessionOptions{ProtocolVersion: era})
		if err != nil {
			t.Fatal(err)
		}
		// The spans say how each ended.
		_, _ = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "home__dim", Meta: mcp.Meta{"traceparent": parent(inMeta)}})
		_, _ = session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "home__mood", Meta: mcp.Meta{"traceparent": "junk"}})
		_, _ = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "nothing"})
		session.Close()
		web.Close()
		var got []string
		for _, s := range spans.Ended() {
			line := fmt.Sprintf("%.1s %s, %d links", s.SpanContext().TraceID(), s.Name(), len(s.Links()))
			for _, a := range s.Attributes() {
				if a.Key == "error.type" {
					line += ", " + a.Value.AsString()
				}
			}
			got = append(got, line)
		}
		if want := []string{
			"2 at the lamp, 0 links", "2 tools/call home__dim, 1 links, tool_error", "1 at the lamp, 0 links", "1 prompts/get home__mood, 0 links", "1 tools/call, 0 links, refused",
		}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", era, got)
		}
	}
}
