package upstream

import (
	"cmp"
)

// Status describes a server. It holds no secrets.
type Status struct {
	Ready        bool
	NeedsSignIn  bool
	Transport    string
	URL          string
	PostEndpoint string
	Protocol     string
	Restarts     int
	LastError    string
	HTTPStatus   int
	Warnings     []string
	Output       string
}

// Status returns the server's present state.
func (s *Supervisor) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	lastErr := cmp.Or(s.signInNeed, s.lastErr)
	st := Status{
		Ready:       s.ready,
		NeedsSignIn: s.signInNeed != nil,
		Transport:   s.cfg.Transport,
		URL:         publicURL(s.Redact, s.cfg.URL),
		Restarts:    max(s.connections-1, 0),
		HTTPStatus:  httpStatus(lastErr),
		Warnings:    s.notes.all(),
		Output:      s.Redact(s.output.String()),
	}
	if lastErr != nil {
		st.LastError = s.Redact(lastErr.Error())
	}
	for l, err := range s.warnings {
		if err != nil {
			st.Warnings = append(st.Warnings, s.Redact(lists[l].method+": "+err.Error()))
		}
	}
	if sess := s.current; sess != nil {
		st.Transport, st.Protocol = sess.kind, sess.version
		if t, ok := sess.transport.(*sse); ok {
			st.PostEndpoint = publicURL(s.Redact, t.endpoint)
		}
	}
	return st
}

// Instructions returns what the server said of its use when it was last connected.
func (s *Supervisor) Instructions() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.instructions
}

// Connected reports whether there is a live connection, ready or not.
func (s *Supervisor) Connected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current != nil && s.current.ctx.Err() == nil
}

// Offers reports whether the server's last connection declared a capability.
func (s *Supervisor) Offers(capability string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current != nil && s.current.capabilities.Get(capability) != nil
}
