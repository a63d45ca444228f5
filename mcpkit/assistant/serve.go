package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// Install is [New] for a host's Setup: the assistant's routes are served, it
// runs while the host does, and it is closed with the site.
func Install(site *mcpkit.Site, model agent.Model, opts *Options) (*Assistant, error) {
	a, err := New(site.Hub, model, opts)
	if err != nil {
		return nil, err
	}
	site.Own(a)
	site.Go(a.Run)
	site.Mux.Handle("/assistant/", a.Handler())
	return a, nil
}

// Handler serves POST /assistant/messages with {"text":…}, GET /assistant/conversation
// with the [State], and DELETE /assistant/triggers/ID. Whoever reaches it acts as the person.
func (a *Assistant) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /assistant/messages", a.serveMessage)
	mux.HandleFunc("GET /assistant/conversation", a.serveState)
	mux.HandleFunc("DELETE /assistant/triggers/{id}", a.serveCancel)
	return httpguard.Default(mux)
}

func (a *Assistant) serveMessage(w http.ResponseWriter, r *http.Request) {
	var message struct {
		Text string `json:"text"`
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 8*maxMessageBytes)) // a byte may be escaped as six
	if err != nil {
		httpguard.Error(w, http.StatusRequestEntityTooLarge, errBadMessage.Error())
		return
	}
	if err := jsonopt.Unmarshal(body, &message); err != nil {
		httpguard.Error(w, http.StatusBadRequest, fmt.Sprintf(`send {"text":"…"}: %v`, err))
		return
	}
	switch err := a.tell(message.Text); {
	case errors.Is(err, errBadMessage):
		httpguard.Error(w, http.StatusBadRequest, err.Error())
	case errors.Is(err, errInboxFull):
		httpguard.Error(w, http.StatusTooManyRequests, err.Error())
	case err != nil:
		httpguard.Error(w, http.StatusServiceUnavailable, err.Error())
	default:
		a.mu.Lock()
		delay := a.delay
		a.mu.Unlock()
		httpguard.JSON(w, http.StatusAccepted, struct {
			Status string `json:"status"`
			Delay  string `json:"delay,omitempty"`
		}{"accepted", delay})
	}
}

func (a *Assistant) serveState(w http.ResponseWriter, r *http.Request) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), strconv.Itoa(2*maxPast)))
	if err != nil || limit < 0 {
		httpguard.Error(w, http.StatusBadRequest, "limit is the number of turns")
		return
	}
	s := a.State()
	s.Turns = s.Turns[max(len(s.Turns)-limit, 0):]
	httpguard.JSON(w, http.StatusOK, s)
}

func (a *Assistant) serveCancel(w http.ResponseWriter, r *http.Request) {
	switch err := a.CancelTrigger(r.PathValue("id")); {
	case errors.Is(err, errNoTrigger):
		httpguard.Error(w, http.StatusNotFound, errNoTrigger.Error())
	case errors.Is(err, errStore):
		httpguard.Error(w, http.StatusServiceUnavailable, errors.Unwrap(err).Error())
	case err != nil:
		httpguard.Error(w, http.StatusConflict, errors.Unwrap(err).Error())
	default:
		httpguard.JSON(w, http.StatusOK, map[string]string{"status": "ok"})
	}
}

const messagesTool = "assistant_messages"

// A reader is the assistant as the hub's clients see it.
type reader struct{ *Assistant }

func (r reader) AddTools(server *mcp.Server) {
	type arguments struct {
		Limit uint `json:"limit,omitempty" jsonschema:"How many; 10 by default."`
	}
	mcp.AddTool(server, &mcp.Tool{
		Name: messagesTool, Description: "Read the latest things that the user's background assistant has said, oldest first.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
	}, func(_ context.Context, _ *mcp.CallToolRequest, args arguments) (*mcp.CallToolResult, any, error) {
		said := slices.DeleteFunc(r.State().Turns, func(t Turn) bool { return t.Text == "" })
		var lines []string
		for _, t := range said[len(said)-int(min(cmp.Or(args.Limit, 10), uint(len(said)))):] {
			lines = append(lines, fmt.Sprintf("%s (%s): %s", r.stamp(t.Start), t.Causes[0].Kind, t.Text))
		}
		return resultOf(cmp.Or(strings.Join(lines, "\n"), "The assistant has said nothing yet."), nil), nil, nil
	})
}
