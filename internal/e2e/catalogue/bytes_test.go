package catalogue_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// record runs an agent against a scripted endpoint, which makes the calls in turn, and returns the requests' bodies.
func record(t *testing.T, a agent.Agent, calls ...[2]string) (bodies [][]byte) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message := `{"content":"Done."}`
		if n := len(bodies); n < len(calls) {
			message = fmt.Sprintf(`{"tool_calls":[{"id":"c%d","function":{"name":%q,"arguments":%q}}]}`, n, calls[n][0], calls[n][1])
		}
		bodies = append(bodies, body)
		fmt.Fprintf(w, `{"choices":[{"message":%s}]}`, message)
	}))
	defer web.Close()
	var err error
	if a.Model, err = openai.NewClient("any", &openai.Options{BaseURL: web.URL}); err == nil {
		a.MaxSteps = len(calls) + 1
		_, err = a.Run(t.Context(), "Do the task.")
	}
	if err != nil {
		t.Fatal(err)
	}
	return bodies
}

// measure returns the bytes of all requests, and the share of those after the first that repeats how the
// one before began. As for a provider's cache, the tools come ahead of the messages.
func measure(bodies [][]byte) (total int, repeated float64) {
	var previous []byte
	same, later := 0, 0
	for i, body := range bodies {
		var req struct{ Tools, Messages json.RawMessage }
		_ = json.Unmarshal(body, &req) // the client has encoded it
		prompt, n := slices.Concat(req.Tools, req.Messages), 0
		for n < min(len(prompt), len(previous)) && prompt[n] == previous[n] {
			n++
		}
		if total, previous = total+len(body), prompt; i > 0 {
			same, later = same+n, later+len(prompt)
		}
	}
	return total, float64(same) / float64(later)
}

func TestBytesForATaskWithManyTools(t *testing.T) {
	hub := catalogue(t)
	tools, err := hub.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var worst, sum float64
	const tasks = 8
	for task := range tasks {
		var direct, searching [][2]string
		for step := range 3 { // each step has a search of its own, which is the most that a task needs
			tool := tools[(task*3+step)*len(tools)/(3*tasks)]
			query, _ := json.Marshal(map[string]string{"query": tool.Original})
			direct, searching = append(direct, [2]string{tool.Name, "{}"}), append(searching, [2]string{"search_tools", string(query)}, [2]string{tool.Name, "{}"})
		}
		all, few := record(t, agent.Agent{Tools: hub, MaxTools: len(tools)}, direct...), record(t, agent.Agent{Tools: hub}, searching...)
		allBytes, _ := measure(all)
		fewBytes, repeated := measure(few)
		first, whole := float64(len(few[0]))/float64(len(all[0])), float64(fewBytes)/float64(allBytes)
		t.Logf("the first request: %d of %d bytes, %.4f; the task: %d of %d, %.3f; repeated: %.2f", len(few[0]), len(all[0]), first, fewBytes, allBytes, whole, repeated)
		if worst, sum = max(worst, whole), sum+whole; first > 0.03 || whole > 0.1 {
			t.Error("that is too much")
		}
	}
	t.Logf("a task takes %.3f on average, and %.3f at most", sum/tasks, worst)
}

func TestBytesOverManyLooks(t *testing.T) {
	screen, err := vision.NewScreen(&vision.Options{Capturer: vision.ImageFile(testenv.Shared(t, "data/screens/chat-1080/base.png"))})
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	if err := hub.Mount(vision.Service, screen); err != nil {
		t.Fatal(err)
	}
	bodies := record(t, agent.Agent{Tools: hub}, slices.Repeat([][2]string{{"look_screen", "{}"}}, 200)...)
	largest := func(bodies [][]byte) int {
		return len(slices.MaxFunc(bodies, func(a, b []byte) int { return len(a) - len(b) }))
	}
	total, repeated := measure(bodies)
	early, late := largest(bodies[:50]), largest(bodies[150:])
	if t.Logf("at most %d bytes in the first 50 turns and %d in the last; %d in all; repeated: %.2f", early, late, total, repeated); late > early+early/100 {
		t.Error("the requests grow")
	}
}
