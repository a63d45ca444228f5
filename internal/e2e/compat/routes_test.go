package compat_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// An exchange is a request, and what the release answered.
type exchange struct {
	Request string
	Body    json.RawMessage
	Status  int
	Type    string
	JSON    any      // of a stream, one event of each type
	Lines   []string // how some of a text's lines start
}

func TestEveryRouteAnswersInItsShape(t *testing.T) {
	env, screen := []string{pathWith(t, "lamp")}, filepath.Join(t.TempDir(), "screen.png")
	broken := object{"command": "false"} // for an error in the status, and an alert
	config := func(servers object) string { return testenv.ConfigFile(t, object{"mcpServers": servers}) }
	for program, args := range map[string][]string{
		"fullstack": {"-config", config(object{"broken": broken}), "-state", t.TempDir(), "-screen", screen, "-analyzer", "none", "-vision-interval", "1h"},
		"gateway":   {"-config", config(object{"broken": broken, "home": object{"command": "lamp", "prefix": ""}})},
		"screen":    {"-scheduler", "", "-screen", screen},
	} {
		t.Run(program, func(t *testing.T) {
			var exchanges []exchange
			data, err := os.ReadFile(filepath.Join(release, "routes-"+program+".json"))
			check(t, err)
			check(t, json.Unmarshal(data, &exchanges))
			var shade byte
			paint(t, screen, shade)
			s := testenv.Serve(t, testenv.Build(t, "./examples/"+program), env, args...)
			speaksMCP(t, s.URL)
			for _, x := range exchanges {
				if strings.HasSuffix(x.Request, "/check") { // it should find a change
					shade = ^shade
					paint(t, screen, shade)
				}
				x.repeat(t, s.URL)
			}
		})
	}
}

func speaksMCP(t *testing.T, url string) {
	for _, c := range []struct {
		era       string
		transport mcp.Transport
	}{
		{"2026-07-28", &mcp.StreamableClientTransport{Endpoint: url + "/mcp?mode=search"}},
		{"2025-11-25", &mcp.StreamableClientTransport{Endpoint: url + "/mcp?mode=search"}},
		{"2024-11-05", &mcp.SSEClientTransport{Endpoint: url + "/sse?mode=search"}},
	} {
		client, err := mcp.NewClient(&mcp.Implementation{Name: "e2e"}, nil).Connect(t.Context(), c.transport, &mcp.ClientSessionOptions{ProtocolVersion: c.era})
		check(t, err)
		if era, tools := client.InitializeResult().ProtocolVersion, toolNames(t, client); era != c.era || !slices.Contains(tools, "search_tools") {
			t.Errorf("a client of %s got %s and %v", c.era, era, tools)
		}
		client.Close()
	}
}

func (x exchange) repeat(t *testing.T, url string) {
	method, path, _ := strings.Cut(x.Request, " ")
	req, err := http.NewRequestWithContext(t.Context(), method, url+path, bytes.NewReader(x.Body))
	check(t, err)
	req.Header.Set("Last-Event-ID", "0")
	resp, err := (&http.Client{Timeout: time.Minute}).Do(req)
	check(t, err)
	defer resp.Body.Close()
	if kind := resp.Header.Get("Content-Type"); resp.StatusCode != x.Status || !strings.HasPrefix(kind, x.Type) {
		t.Errorf("%s %s: got %d %s, want %d %s", x.Request, x.Body, resp.StatusCode, kind, x.Status, x.Type)
		return
	}
	var got any
	if x.Type == "text/event-stream" {
		got = readEvents(t, resp.Body, x.JSON)
	} else {
		body, err := io.ReadAll(resp.Body)
		check(t, err)
		_ = json.Unmarshal(body, &got) // nil has no other shape
		for _, line := range x.Lines {
			if !strings.Contains("\n"+string(body), "\n"+line) {
				t.Errorf("%s has no line %s", x.Request, line)
			}
		}
	}
	if !fits(x.JSON, got) {
		t.Errorf("%s %s:\n     got %.80v\nreleased %.80v", x.Request, x.Body, got, x.JSON)
	}
}

// readEvents reads until the events fit want, or the stream ends.
func readEvents(t *testing.T, stream io.Reader, want any) (events []any) {
	var name string
	for lines := bufio.NewScanner(stream); !fits(want, events) && lines.Scan(); {
		switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
		case "event":
			name = value
		case "data":
			var event object
			check(t, json.Unmarshal([]byte(value), &event))
			if event["type"] == name { // an EventSource listens by that name
				events = append(events, event)
			}
		}
	}
	return events
}

// The members whose text a caller acts on. Other texts and numbers may change.
var decisive = []string{"name", "outcome", "reason", "rule", "server", "skipped", "state", "status", "suspended", "transport", "type"}

// fits reports whether got has all that old had, with the same types. It may have more.
func fits(old, got any) bool {
	switch old := old.(type) {
	case object:
		members, ok := got.(object)
		for key, was := range old {
			text, isText := was.(string)
			ok = ok && fits(was, members[key]) && (!isText || !slices.Contains(decisive, key) || members[key] == text)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		for _, was := range old {
			ok = ok && slices.ContainsFunc(items, func(item any) bool { return fits(was, item) })
		}
		return ok
	case bool:
		return got == old
	}
	return reflect.TypeOf(old) == reflect.TypeOf(got)
}
