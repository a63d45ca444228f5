package testenv

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
)

// A Message is one of those that a [Model] is sent.
type Message struct{ Role, Content string }

// A Reply of a [Model] is a text, or a call if it names a tool.
type Reply struct{ Text, Tool, Args string }

// Model serves OpenAI's chat API, and returns the variables that point an example
// at it.
func Model(t testing.TB, answer func([]Message) Reply) (env []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct{ Messages []Message }
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil { // its sender may have been killed
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		reply := answer(req.Messages)
		message := object{"role": "assistant", "content": reply.Text}
		if reply.Tool != "" {
			message["tool_calls"] = []object{{"id": "call", "type": "function", "function": object{"name": reply.Tool, "arguments": reply.Args}}}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"choices": []object{{"message": message, "finish_reason": "stop"}}}) // likewise
	}))
	t.Cleanup(server.Close)
	return []string{"MCPKIT_MODEL=openai/scripted", "OPENAI_API=chat", "OPENAI_API_KEY=scripted", "OPENAI_BASE_URL=" + server.URL}
}

// Calling answers a request with one call, and its result with "Done.".
func Calling(tool, args string) func([]Message) Reply {
	return func(messages []Message) Reply {
		if messages[len(messages)-1].Role == "tool" {
			return Reply{Text: "Done."}
		}
		return Reply{Tool: tool, Args: args}
	}
}

// Assistant returns the state of the server's assistant.
func (s *Server) Assistant(t testing.TB) (state assistant.State) {
	t.Helper()
	s.GetJSON(t, "/assistant/conversation", &state)
	return state
}

// AwaitTurns returns the assistant's turns once at least n have ended and nothing waits.
func (s *Server) AwaitTurns(t testing.TB, n int) (turns []assistant.Turn) {
	t.Helper()
	Eventually(t, "the assistant's turns", func() bool {
		state := s.Assistant(t)
		turns = state.Turns
		return len(turns) >= n && len(state.Inbox) == 0 && turns[len(turns)-1].Status == "done"
	})
	return turns
}
