package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// A chatRequest starts a run. The page holds the conversation, so nothing of it
// outlives the request here.
type chatRequest struct {
	Prompt     string            `json:"prompt"`
	Transcript *agent.Transcript `json:"transcript"`
	leave
}

// A leave is what the user lets a run do. The page sends it again whenever it changes.
type leave struct {
	Servers []string `json:"servers"`
	// TrustReadOnly runs tools that call themselves read-only without asking.
	TrustReadOnly bool `json:"trust_read_only"`
}

// An update is one line of a run's answer. The first has Run, and the last End.
type update struct {
	agent.Event
	Run string    `json:"run,omitempty"`
	Ask *question `json:"ask,omitempty"`
	End *ending   `json:"end,omitempty"`
}

type ending struct {
	Transcript *agent.Transcript `json:"transcript"`
	Stopped    bool              `json:"stopped,omitempty"`
	Error      string            `json:"error,omitempty"`
}

func (c *console) serveChat(w http.ResponseWriter, r *http.Request) {
	if c.opts.Agent.Model == nil {
		httpguard.Error(w, http.StatusConflict, "the console has no model: set Options.Agent.Model")
		return
	}
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	run := c.runs.add(cancel) // before the body is read, which bounds their memory too
	if run == nil {
		httpguard.Error(w, http.StatusTooManyRequests, fmt.Sprintf("%d chats are running: stop one, or wait", maxRuns))
		return
	}
	defer c.runs.remove(run)
	var req chatRequest
	if !readJSON(w, r, &req) {
		return
	}
	if err := c.checkServers(req.Servers); err != nil {
		httpguard.Error(w, http.StatusBadRequest, err.Error())
		return
	}

	out := newStream(w, cancel)
	defer out.close()
	a := c.agentFor(req.leave, run, out)
	out.send(update{Run: run.id})
	transcript, err := a.Continue(ctx, req.Transcript, req.Prompt)
	end := &ending{Transcript: transcript, Stopped: errors.Is(err, errStopped)}
	if end.Stopped {
		run.keepUnfinished(transcript)
	} else if err != nil {
		end.Error = inPlainWords(err)
	}
	out.send(update{End: end})
}

func (c *console) checkServers(names []string) error {
	known := c.view.Status()
	for _, name := range names {
		if !slices.ContainsFunc(known, func(s mcpkit.ServerStatus) bool { return s.Name == name }) {
			return fmt.Errorf("%w %.128q", mcpkit.ErrUnknownServer, name)
		}
	}
	return nil
}

// pickedTools lists nothing while no server is picked, where a search view would still list its own two.
type pickedTools struct {
	*mcpkit.View
	none atomic.Bool
}

func (p *pickedTools) ListTools(ctx context.Context, params *mcp.ListToolsParams) (*mcp.ListToolsResult, error) {
	if p.none.Load() {
		return &mcp.ListToolsResult{}, nil
	}
	return p.View.ListTools(ctx, params)
}

// agentFor returns the owner's agent, joined to one run's page.
func (c *console) agentFor(first leave, run *run, out *stream) *agent.Agent {
	owner, a := &c.opts.Agent, c.opts.Agent
	view, adjust := c.view.Adjustable()
	tools := &pickedTools{View: view}
	run.allow = func(l leave) {
		run.trusts.Store(l.TrustReadOnly)
		tools.none.Store(len(l.Servers) == 0)
		adjust(c.view.Select(l.Servers...))
	}
	run.allow(first)
	a.Tools = tools
	a.OnEvent = func(e agent.Event) {
		if owner.OnEvent != nil {
			owner.OnEvent(e)
		}
		run.hear(e)
		out.send(update{Event: e})
	}
	a.Approve = func(ctx context.Context, call agent.Call, tool *mcp.Tool) error {
		if owner.Approve != nil {
			if err := owner.Approve(ctx, call, tool); err != nil {
				return err
			}
		}
		if run.trusts.Load() && tool.Annotations != nil && tool.Annotations.ReadOnlyHint {
			return nil
		}
		q := run.ask(call)
		out.send(update{Ask: q})
		return run.await(ctx, q, c.opts.ApprovalTimeout)
	}
	return &a
}

func (c *console) serveAnswer(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Question int  `json:"question"`
		Approved bool `json:"approved"`
	}
	if !readJSON(w, r, &req) {
		return
	}
	if run := c.runs.find(r.PathValue("run")); run == nil || !run.answer(req.Question, req.Approved) {
		httpguard.Error(w, http.StatusNotFound, "that call is no longer waiting for an answer")
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (c *console) serveLeave(w http.ResponseWriter, r *http.Request) {
	var req leave
	if !readJSON(w, r, &req) {
		return
	}
	if run := c.runs.find(r.PathValue("run")); run != nil {
		run.allow(req)
	}
	w.WriteHeader(http.StatusNoContent)
}

// serveStop leaves the run's stream open, so that the page still learns what ran.
func (c *console) serveStop(w http.ResponseWriter, r *http.Request) {
	run := c.runs.find(r.PathValue("run"))
	if run == nil {
		httpguard.Error(w, http.StatusNotFound, "that run has ended")
		return
	}
	run.cancel(errStopped)
	w.WriteHeader(http.StatusNoContent)
}
