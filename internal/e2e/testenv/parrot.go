package testenv

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

type object = map[string]any

// A Parrot is a chat endpoint that makes the call in the prompt, written as
// NAME{ARGUMENTS} or given in phrases, and then repeats the result. Told to
// "wait", it never ends its answer.
type Parrot struct {
	Env     []string     // that points an example at it
	Offered atomic.Value // the names of the last request's tools, joined by spaces
}

var callPattern = regexp.MustCompile(`(\w+)(\{.*\})`)

// NewParrot takes pairs of a prompt's start and what it stands for.
func NewParrot(t *testing.T, phrases ...string) *Parrot {
	p := new(Parrot)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Stream   bool
			Tools    []struct{ Function struct{ Name string } }
			Messages []struct {
				Role    string
				Content json.RawMessage
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			t.Error(err)
			return
		}
		var names []string
		for _, tool := range req.Tools {
			names = append(names, tool.Function.Name)
		}
		p.Offered.Store(strings.Join(names, " "))
		last := req.Messages[len(req.Messages)-1]
		text := string(last.Content)
		_ = json.Unmarshal(last.Content, &text) // a list of parts stays JSON
		message := object{"role": "assistant", "content": fmt.Sprintf("Message %d says: %s", len(req.Messages), text)}
		for i := 0; i < len(phrases); i += 2 {
			if strings.HasPrefix(text, phrases[i]) {
				text = phrases[i+1]
				message["content"] = text
			}
		}
		if m := callPattern.FindStringSubmatch(text); m != nil && last.Role == "user" {
			message = object{"role": "assistant", "tool_calls": []object{{"index": 0, "id": "call1", "type": "function", "function": object{"name": m[1], "arguments": m[2]}}}}
		}
		choice, _ := json.Marshal(message)
		if !req.Stream {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"choices":[{"message":%s,"finish_reason":"stop"}]}`, choice)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", choice)
		if w.(http.Flusher).Flush(); text == "wait" {
			<-r.Context().Done()
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(web.Close)
	p.Env = []string{"OPENAI_MODEL=parrot", "OPENAI_BASE_URL=" + web.URL + "/v1"}
	return p
}
