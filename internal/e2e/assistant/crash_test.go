// Package assistant tests the assistant in the real programs that run it.
package assistant

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

type object = map[string]any

func post(url, body string) (status int) {
	resp, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

// A till is an MCP server that counts what it is paid for.
type till struct {
	mu   sync.Mutex
	paid map[string]int
}

func (till *till) serve(t *testing.T) (url string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "till"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "pay"}, func(_ context.Context, _ *mcp.CallToolRequest, args struct {
		Job string `json:"job"`
	}) (*mcp.CallToolResult, any, error) {
		till.mu.Lock()
		till.paid[args.Job]++
		till.mu.Unlock()
		time.Sleep(5 * time.Millisecond) // for a kill to fall between the effect and its result
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "paid"}}}, nil, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	return web.URL
}

var job = regexp.MustCompile(`job-\d+`)

// clerk pays for a job and sets its alarm, and makes any call again that a kill has cut short.
func clerk(messages []testenv.Message) testenv.Reply {
	start := len(messages) - 1
	for messages[start].Role != "user" {
		start--
	}
	request := messages[start].Content
	request = request[max(strings.LastIndex(request, "[It is "), 0):] // after any summary
	if strings.Contains(request, "has fired") || strings.Contains(request, "Summarise the conversation") {
		return testenv.Reply{Text: "Done."}
	}
	name, results := job.FindString(request), fmt.Sprint(messages[start+1:])
	switch {
	case strings.Contains(results, `"id":"t`):
		return testenv.Reply{Text: "Done."}
	case strings.Contains(results, "paid") || strings.Contains(results, "could take effect twice"):
		return testenv.Reply{Tool: "schedule", Args: fmt.Sprintf(`{"after":"150ms","note":%q}`, strings.Replace(name, "job", "alarm", 1))}
	}
	return testenv.Reply{Tool: "till__pay", Args: fmt.Sprintf(`{"job":%q}`, name)}
}

func TestKilledAtRandomMoments(t *testing.T) {
	const kills = 200
	till := &till{paid: map[string]int{}}
	bin, env, addr := testenv.Build(t, "./examples/fullstack"), testenv.Model(t, clerk), testenv.FreeAddr(t)
	args := []string{"-addr", addr, "-state", t.TempDir(), "-analyzer", "none", "-config", testenv.ConfigFile(t, object{
		"mcpServers": object{"till": object{"url": till.serve(t)}},
		"assistant":  object{"servers": []string{"till"}, "allow": []string{"till__pay"}, "max_turns_per_hour": 10_000, "max_tokens_per_day": 1 << 30},
	})}
	random, sent := rand.New(rand.NewPCG(1, 2)), 0
	var accepted []string
	for kill := range kills {
		cmd := exec.Command(bin, args...)
		cmd.Env = testenv.Environ(env...)
		var log strings.Builder
		cmd.Stderr = &log
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		exited := make(chan struct{})
		go func() { _ = cmd.Wait(); close(exited) }() // its state says how
		// One in ten is killed as it starts, and the rest as they work.
		for kill%10 != 0 && !chans.IsClosed(exited) && post("http://"+addr+"/assistant/messages", `{}`) == 0 {
			time.Sleep(2 * time.Millisecond)
		}
		time.AfterFunc(time.Duration(random.Int64N(int64(80*time.Millisecond))), func() { _ = cmd.Process.Kill() }) // likewise
		time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
		if sent++; post("http://"+addr+"/assistant/messages", fmt.Sprintf(`{"text":"job-%d"}`, sent)) == http.StatusAccepted {
			accepted = append(accepted, fmt.Sprint("job-", sent))
		}
		if <-exited; cmd.ProcessState.ExitCode() != -1 {
			t.Fatalf("start %d ended by itself:\n%s", kill, &log)
		}
	}

	s := testenv.Serve(t, bin, env, args...)
	testenv.Eventually(t, "the alarms", func() bool {
		state := s.Assistant(t)
		return len(state.Triggers)+len(state.Inbox) == 0 && state.Turns[len(state.Turns)-1].Status == "done"
	})
	turns, unknown := map[string]int{}, 0
	for _, turn := range s.Assistant(t).Turns {
		for _, cause := range turn.Causes {
			if turn.Text == "Done." {
				turns[cause.Text]++
			}
		}
		for _, call := range turn.Calls {
			if call.Outcome == "unknown" {
				unknown++
			}
		}
	}
	for _, name := range accepted {
		if alarm := strings.Replace(name, "job", "alarm", 1); turns[name] != 1 || turns[alarm] != 1 {
			t.Errorf("%s had %d turns, and its alarm %d", name, turns[name], turns[alarm])
		}
	}
	till.mu.Lock()
	defer till.mu.Unlock()
	for name, times := range till.paid {
		if times > 1 {
			t.Errorf("%s was paid for %d times", name, times)
		}
	}
	t.Logf("%d of %d messages were accepted, %d paid for, and %d calls cut short", len(accepted), sent, len(till.paid), unknown)
	if len(accepted) < kills/2 || unknown == 0 || len(till.paid) < len(accepted)-unknown {
		t.Error("the kills did not fall where they should, or calls were lost")
	}
}
