package mcpkit

import "slices"

// notes are what a load has to say in the status, by server.
type notes map[string][]string

// aboutFile starts a note on the file as a whole, which only the whole hub shows.
const aboutFile = "config file: "

// aboutEntry notes an entry's warnings, or why the server of its name does not follow it.
func (n notes) aboutEntry(c *ServerConfig, fault error, taken, keepsOld bool) {
	switch {
	case taken:
		n[c.Name] = append(n[c.Name], aboutFile+"an entry is left out, since this server has its name: rename the entry")
	case keepsOld:
		n[c.Name] = append(n[c.Name], aboutFile+"the earlier entry stays in force: "+fault.Error())
	default:
		n[c.Name] = append(n[c.Name], c.warnings...)
	}
}

// aboutFile gives the file's own warnings to its first server that is enabled, or else to the hub's first.
func (n notes) aboutFile(warnings []string, servers []*server) {
	first := slices.IndexFunc(servers, func(s *server) bool { return s.fromFile && !s.cfg.Disabled })
	name := "" // only for the log
	if len(servers) > 0 {
		name = servers[max(first, 0)].cfg.Name
	}
	for _, w := range warnings {
		n[name] = append(n[name], aboutFile+w)
	}
}

// setNotes puts notes in force, and logs those that are new.
func (h *Hub) setNotes(n notes) {
	old := h.loads.notes.Swap(&n)
	for name, warnings := range n {
		for _, w := range warnings {
			if old == nil || !slices.Contains((*old)[name], w) {
				h.log.Warn(w, "server", name)
			}
		}
	}
}

// configWarnings says what of the config has no effect. The caller holds s.mu.
func (s *server) configWarnings() []string {
	var loaded []string
	if n := s.hub.loads.notes.Load(); n != nil {
		loaded = (*n)[s.cfg.Name]
	}
	if s.fromFile {
		return slices.Concat(loaded, s.filter.warnings)
	}
	return slices.Concat(s.cfg.warnings, loaded, s.filter.warnings) // a file's entry may have come by Add
}
