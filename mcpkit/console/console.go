package console

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// Defaults for the zero fields of [Options].
const (
	DefaultTitle           = "go-mcpkit"
	DefaultApprovalTimeout = 5 * time.Minute
)

const (
	maxRequest = 32 << 20         // a chat's request holds the conversation, with its images
	ioTimeout  = 30 * time.Second // to read one request, or write one piece of an answer
)

// Options configure a console.
type Options struct {
	// Title heads the page.
	Title string
	// Agent is copied for each run of the chat. Without a Model, the page says how
	// to set one. Tools is replaced by the servers that the user picked from the
	// view. Approve, if set, can refuse a call before the user is asked.
	Agent agent.Agent
	// ApprovalTimeout is how long a call waits for the user before it is refused.
	ApprovalTimeout time.Duration
	// Welcome is Markdown for an empty chat: what to try first. It may link to a
	// tool's form, as in [Dim the lamp](#tools/turn_on_lamp1).
	Welcome string

	// Each of these adds a part to the page. Whoever can open the console can use it.
	Approvals http.Handler // from the Handler method of an access.Gate
	SignIn    http.Handler // of an oauth.Store
	Assistant http.Handler // of an assistant.Assistant
	Screen    http.Handler // from vision.Handler
}

type console struct {
	view *mcpkit.View
	opts Options
	runs runTable
	// parts are the names of those that the options have.
	parts []string
}

// New returns the console of a view, which shows and calls nothing outside it.
// Mount it at "GET /{$}" and "/console/"; under a prefix, strip that with
// [http.StripPrefix]. opts may be nil.
func New(view *mcpkit.View, opts *Options) http.Handler {
	c := &console{view: view, opts: *cmp.Or(opts, &Options{})}
	c.opts.Title = cmp.Or(c.opts.Title, DefaultTitle)
	c.opts.ApprovalTimeout = cmp.Or(c.opts.ApprovalTimeout, DefaultApprovalTimeout)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", serveAsset)
	mux.HandleFunc("GET /console/assets/{name}", serveAsset)
	mux.HandleFunc("GET /console/api/state", c.serveState)
	mux.HandleFunc("GET /console/api/tools", c.serveTools)
	mux.HandleFunc("POST /console/api/call", c.serveCall)
	c.mount(mux)
	mux.HandleFunc("POST /console/api/runs", c.serveChat)
	mux.HandleFunc("POST /console/api/runs/{run}/answer", c.serveAnswer)
	mux.HandleFunc("POST /console/api/runs/{run}/leave", c.serveLeave)
	mux.HandleFunc("POST /console/api/runs/{run}/stop", c.serveStop)
	return httpguard.Default(withPolicy(mux))
}

// mount serves the routes of the view and of the parts under the console's own, wherever else the host has them.
func (c *console) mount(mux *http.ServeMux) {
	const api = "/console/api"
	hub := http.StripPrefix(api, c.view.Handler())
	mux.Handle("POST "+api+"/mcp", hub)
	mux.HandleFunc("GET "+api+"/events", func(w http.ResponseWriter, r *http.Request) {
		hub.ServeHTTP(w, r.WithContext(rpc.WithDetails(r.Context())))
	})
	for name, part := range map[string]http.Handler{
		"approvals": c.opts.Approvals, "oauth": c.opts.SignIn, "assistant": c.opts.Assistant, "proactive_vision": c.opts.Screen,
	} {
		if part != nil {
			c.parts = append(c.parts, name)
			mux.Handle(api+"/"+name, http.StripPrefix(api, part))
			mux.Handle(api+"/"+name+"/", http.StripPrefix(api, part))
		}
	}
}

// contentPolicy allows the page's own files alone. With no Trusted Types policy,
// the browser also refuses to turn any string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src 'self' data:; media-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

func withPolicy(h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		h.ServeHTTP(w, r)
	})
}

// readJSON decodes a request's body into v, or refuses the request.
func readJSON(w http.ResponseWriter, r *http.Request, v any) bool {
	rc := http.NewResponseController(w)
	_ = rc.SetReadDeadline(time.Now().Add(ioTimeout)) // a request without deadlines is not on a network
	body, err := io.ReadAll(io.LimitReader(r.Body, maxRequest+1))
	if len(body) > maxRequest {
		httpguard.Error(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than the limit of %d MiB", maxRequest>>20))
		return false
	}
	if err == nil {
		_ = rc.SetReadDeadline(time.Time{})
		err = jsonopt.Unmarshal(body, v)
	}
	if err != nil {
		httpguard.Error(w, http.StatusBadRequest, "reading the request: "+err.Error())
	}
	return err == nil
}

// writeJSON answers with v, and gives up on a page that does not read it.
func writeJSON(w http.ResponseWriter, v any) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(ioTimeout)) // as in readJSON
	httpguard.JSON(w, http.StatusOK, v)
}
