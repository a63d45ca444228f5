package mcpkit

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// A State is where a server stands.
type State string

// The states of a server.
const (
	StateConnecting  State = "connecting"
	StateReady       State = "ready"
	StateFailed      State = "failed"        // and retried, unless its config is at fault
	StateNeedsSignIn State = "needs_sign_in" // its LastError has the remedy; it is left alone until then
	StateDisabled    State = "disabled"
	StateRemoved     State = "removed" // in events only
)

// ServerStatus describes a server. It holds no secrets from the server's config.
type ServerStatus struct {
	Name         string   `json:"name"`
	State        State    `json:"state"`
	Transport    string   `json:"transport,omitempty"` // stdio, http, sse or in-process
	URL          string   `json:"url,omitempty"`
	PostEndpoint string   `json:"post_endpoint,omitempty"` // of an SSE server
	Protocol     string   `json:"protocol,omitempty"`
	ToolCount    int      `json:"tool_count"`
	Restarts     int      `json:"restarts"`
	LastError    string   `json:"last_error,omitempty"`  // kept after a recovery
	HTTPStatus   int      `json:"http_status,omitempty"` // of LastError
	Warnings     []string `json:"warnings,omitempty"`
	Stderr       string   `json:"stderr,omitempty"` // its last 4 KiB, with any junk on stdout
	// Health and Fault are the latest answer to [Hub.Monitor].
	Health string `json:"health,omitempty"`
	Fault  string `json:"fault,omitempty"`
}

// Status describes the view's servers, in the order of their declaration. It
// leaves out the tools and servers that the view does not have.
func (v *View) Status() []ServerStatus {
	all := []ServerStatus{}
	for s := range v.eachServer {
		if o := s.offer.Load(); v.owns(s.cfg.Name, o) {
			all = append(all, v.narrowStatus(v.hub.withHealth(s.status()), o))
		}
	}
	return all
}

func (s *server) status() ServerStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.statusLocked()
}

func (s *server) statusLocked() ServerStatus {
	if s.cfg.Disabled {
		return ServerStatus{Name: s.cfg.Name, State: StateDisabled}
	}
	if s.up == nil {
		return ServerStatus{Name: s.cfg.Name, State: StateFailed, LastError: s.cfg.check().Error(), Warnings: s.configWarnings()}
	}
	up := s.up.Status()
	count, warnings := s.source.Status()
	for i, w := range warnings {
		warnings[i] = s.up.Redact(w)
	}
	st := ServerStatus{
		Name: s.cfg.Name, State: StateConnecting, Transport: up.Transport, URL: up.URL, PostEndpoint: up.PostEndpoint,
		Protocol: up.Protocol, ToolCount: count, Restarts: up.Restarts, LastError: up.LastError, HTTPStatus: up.HTTPStatus,
		Warnings: slices.Concat(s.configWarnings(), up.Warnings, warnings), Stderr: up.Output,
	}
	switch {
	case up.NeedsSignIn:
		st.State = StateNeedsSignIn
	case up.Ready:
		st.State = StateReady
	case s.failed:
		st.State = StateFailed
	}
	return st
}

// publishState is called with s.mu held.
func (s *server) publishState() {
	s.hub.events.add(s.event(s.statusLocked()))
}

func (s *server) publishRemoval() {
	e := s.event(ServerStatus{Name: s.cfg.Name, State: StateRemoved})
	e.offer = s.offer.Load()
	s.hub.events.add(e)
}

func (s *server) event(st ServerStatus) Event {
	return Event{Type: EventServer, Data: st, server: s.cfg.Name, private: true} // a bad entry may have no name
}

// WriteStatus writes statuses as a table for people.
func WriteStatus(w io.Writer, servers []ServerStatus) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SERVER\tSTATE\tTRANSPORT\tTOOLS\tNOTES")
	for _, s := range servers {
		notes := s.Warnings
		if s.State != StateReady {
			notes = slices.Concat([]string{s.LastError}, notes, strings.Split(s.Stderr, "\n"))
		}
		notes = slices.DeleteFunc(slices.Clone(notes), func(note string) bool { return note == "" })
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", s.Name, s.State, s.Transport, s.ToolCount, strings.Join(notes, "\n\t\t\t\t"))
	}
	return table.Flush()
}
