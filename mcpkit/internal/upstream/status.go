package upstream

// Status describes a server. It holds no secrets.
type Status struct {
	Ready        bool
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
	st := Status{
		Ready:      s.ready,
		Transport:  s.cfg.Transport,
		URL:        publicURL(s.Redact, s.cfg.URL),
		Restarts:   max(s.connections-1, 0),
		HTTPStatus: httpStatus(s.lastErr),
		Warnings:   s.notes.all(),
		Output:     s.Redact(s.output.String()),
	}
	if s.lastErr != nil {
		st.LastError = s.Redact(s.lastErr.Error())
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
