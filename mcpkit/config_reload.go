package mcpkit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/config"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const watchInterval = 500 * time.Millisecond

// loads is what the hub remembers from one load to the next.
type loads struct {
	edits map[string]edits // by file, as of its latest Load or Watch
	swap  *swap            // the latest, which may still be waiting
	// notes are the latest load's warnings, by server. They are kept apart from
	// the configs, since a change in them is no reason to connect again.
	notes atomic.Pointer[notes]
}

func (l *loads) remember(e edits) {
	if l.edits == nil {
		l.edits = map[string]edits{}
	}
	l.edits[e.path] = e
}

// Load makes the hub's configured servers those of cfg, and connects to them in
// the background. Servers of an earlier Load keep their connection if they are
// unchanged; those from [Hub.Mount] and [Hub.Add] are left alone. If servers
// both go and come, clients hear of it as one change, when the new ones have
// been listed or after two seconds.
//
// The error lists the bad entries. The rest are loaded all the same, and a
// running server whose entry has gone bad keeps its old config, unless the
// fault is a restriction that the hub cannot enforce.
func (h *Hub) Load(cfg *Config) error {
	var errs []error
	for _, f := range h.load(cfg, false) {
		errs = append(errs, f.err)
	}
	return errors.Join(errs...)
}

// A loadFault is that of one server's entry, or of the whole config if server is empty.
type loadFault struct {
	server string
	err    error
}

// load is reloading if cfg is a watched file's new content, which no program has seen.
func (h *Hub) load(cfg *Config, reloading bool) (faults []loadFault) {
	h.changing.Lock()
	defer h.changing.Unlock()
	if h.ctx.Err() != nil {
		return []loadFault{{err: fmt.Errorf("mcpkit.Load: %w", rpc.ErrClosed)}}
	}
	var configs []ServerConfig
	if reloading {
		e := h.loads.edits[cfg.path]
		configs, cfg.sections = e.apply(cfg.Servers), e.sections
	} else {
		e := cfg.edits()
		h.loads.remember(e)
		configs = e.edited
	}
	warnings, unenforced := cfg.unread()
	if unenforced != nil {
		faults = append(faults, loadFault{err: fmt.Errorf("mcpkit.Load: %s%w", cfg.where(), unenforced)})
	}
	notes := notes{}
	old := h.servers.Load()
	next := slices.Clone(old.ordered)
	var started, stopped, removed []*server
	declared := map[string]bool{}
	for _, c := range configs {
		stoppedByFile := unenforced != nil && c.origin.path == cfg.path
		if stoppedByFile {
			c.setFault(unenforced)
		}
		was, err := old.byName[c.Name], c.check()
		taken := declared[c.Name] || was != nil && !was.fromFile
		if taken {
			err = errors.New("there is already a server of that name")
		}
		if err != nil && !stoppedByFile {
			faults = append(faults, loadFault{c.Name, fmt.Errorf("mcpkit.Load: %sserver %q: %w", cfg.where(), c.Name, err)})
		}
		declared[c.Name] = true
		_, unenforceable := errors.AsType[config.Unenforced](err)
		keepsOld := err != nil && !c.unenforced && !unenforceable && was != nil && was.up != nil
		notes.aboutEntry(&c, err, taken, keepsOld)
		if taken || keepsOld || was != nil && sameServer(was.cfg, c, reloading) {
			continue
		}
		if was != nil {
			stopped = append(stopped, was)
		}
		s := newServer(h, c, was)
		s.fromFile, started = true, append(started, s)
		if was != nil {
			next[slices.Index(next, was)] = s
		} else {
			next = append(next, s)
		}
	}
	next = slices.DeleteFunc(next, func(s *server) bool {
		gone := s.fromFile && !declared[s.cfg.Name]
		if gone {
			s.retire()
			s.publishRemoval()
			removed = append(removed, s)
		}
		return gone
	})
	notes.aboutFile(warnings, next)
	h.setNotes(notes)
	h.setServers(next)
	if started != nil || removed != nil {
		h.loads.swap.finish()
		h.loads.swap = &swap{hub: h, removed: removed, started: started}
		h.loads.swap.begin()
	}
	closeAll(append(stopped, removed...)) // first: a replacement may need the same port or file
	for _, s := range started {
		s.start(!reloading)
	}
	return faults
}

func (c *Config) where() string {
	if c.path == "" {
		return ""
	}
	return c.path + ": "
}

// Watch loads cfg's file again whenever its content changes, until the hub
// closes. A file that cannot be read raises an alert, and changes nothing. An
// alert also tells of a change to a section that [Config.Section] has read once.
//
// What the program had changed in cfg.Servers at the latest Load or Watch is
// kept: fields, entries of Env and Headers, and servers that it appended or
// removed. Where both change one value the program's holds, except that a tool
// has to pass the IncludeTools and ExcludeTools of both, and either can disable
// a server.
func (h *Hub) Watch(cfg *Config) {
	if cfg.path == "" {
		return
	}
	h.changing.Lock()
	h.loads.remember(cfg.edits())
	h.changing.Unlock()
	followers := slices.Clone(cfg.followers)
	h.tasks.Go(func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		var faults []loadFault
		for loaded, previous := cfg.data, cfg.data; ; {
			select {
			case <-ticker.C:
			case <-h.ctx.Done():
				return
			}
			data, err := os.ReadFile(cfg.path)
			steady := bytes.Equal(data, previous) // or an editor may be half way through saving it
			if previous = data; !steady || bytes.Equal(data, loaded) {
				continue
			}
			loaded = data
			var next *Config
			if err == nil {
				next, err = ParseConfig(cfg.path, data)
			}
			for _, f := range followers {
				if err == nil {
					err = f.read(next)
				}
			}
			wasFaulty := faults != nil
			if err != nil {
				faults = []loadFault{{err: fmt.Errorf("the old config stays in force: %w", err)}}
			} else {
				h.log.Info("config reloaded", "path", cfg.path)
				faults = append(h.load(next, true), cfg.notFollowed(next, followers)...)
			}
			if wasFaulty && faults == nil {
				h.recovered(Event{private: true}, "config", "the file has no fault now, and is in force")
			}
			for _, f := range faults {
				if h.ctx.Err() == nil { // a fault of the file may quote any server's entry
					h.alert(Event{server: f.server, private: true}, "config", f.err)
				}
			}
		}
	})
}

// notFollowed is the fault of a file in which sections have changed that the program
// has read only from c. A new restriction there would otherwise seem to hold.
func (c *Config) notFollowed(next *Config, followers []follower) []loadFault {
	var changed []string
	for key := range c.sections.Range {
		name := key.(string)
		followed := slices.ContainsFunc(followers, func(f follower) bool { return f.section == name })
		if !followed && !schema.Equal(c.file.Member(name), next.file.Member(name)) {
			changed = append(changed, strconv.Quote(name))
		}
	}
	if changed == nil {
		return nil
	}
	slices.Sort(changed)
	return []loadFault{{err: fmt.Errorf("%sthe changes to %s are not in force until you restart the program", c.where(), strings.Join(changed, " and "))}}
}
