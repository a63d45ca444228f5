package mcpkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/instance"
)

// A Host runs a hub as a program: it listens, lets Setup fill the hub and add
// routes, serves, and closes everything in the right order.
type Host struct {
	// Addr is where to serve HTTP; if it is empty, only stdio is served. An
	// address other than loopback needs a token.
	Addr  string
	Guard GuardOptions
	// Stdio serves standard input and output too, and ends Run when the input ends.
	Stdio bool
	// StateDir lets desktop clients share one program. With Stdio, a host that
	// finds its Addr served by one with the same StateDir relays to that one and
	// skips Setup, until the other exits and it takes over. It relays only to a
	// host with the same token, ConfigFile, Sections and Settings: Run fails if it
	// finds another, and calls fail while another has taken over.
	StateDir string
	// ConfigFile is the path of a config file, and may be empty. The file is read into
	// [Site.Config] just before Setup, which after a takeover is long after Run
	// began. To run its servers, pass it to [Hub.Load] and [Hub.Watch].
	ConfigFile string
	// Sections name the top-level members of that file that Setup reads, and a
	// reload does not. Like Settings, they matter only to hosts that share a StateDir.
	Sections []string
	// Settings are whatever else decides what Setup builds, such as flags and
	// variables, under names that a user knows. Their values may be secret. One
	// that only one of two hosts has is not compared.
	Settings map[string]string
	// Options configure the hub, and may be nil.
	Options *Options
	// Setup is called once, before anything is served.
	Setup func(*Site) error
}

// A Site is what a [Host] serves.
type Site struct {
	Hub *Hub
	// Mux has the hub's routes, and takes more. All are behind the host's guard.
	Mux *http.ServeMux
	// URL reaches the site from this machine. It is empty without HTTP.
	URL string
	// Config is what the file of [Host.ConfigFile] holds, or is empty.
	Config *Config
	// Guard starts as [Host.Guard], and is in force as Setup leaves it.
	Guard GuardOptions

	closers []io.Closer
	loops   []func(context.Context) error
}

// Go has loop run in the background once Setup has succeeded, so call it in Setup.
// When the host stops, it ends loop's context and waits for loop before it closes
// anything. An error that loop returns earlier stops the host, and is [Host.Run]'s.
func (s *Site) Go(loop func(context.Context) error) { s.loops = append(s.loops, loop) }

// Own has c closed when the host stops, after the hub.
func (s *Site) Own(c io.Closer) { s.closers = append(s.closers, c) }

// Run serves until ctx ends, or standard input does, and then returns nil.
func (h *Host) Run(ctx context.Context) error {
	if h.Addr == "" && !h.Stdio {
		return errors.New("mcpkit.Run: there is nothing to serve: set an address or stdio")
	}
	if n := cmp.Or(h.Options, &Options{}).MaxNameLength; n != 0 && (n < toolname.MinLength || n > toolname.MaxLength) {
		return fmt.Errorf("mcpkit.Run: the longest name can have from %d to %d characters, not %d", toolname.MinLength, toolname.MaxLength, n)
	}
	if err := h.run(ctx); err != nil {
		return fmt.Errorf("mcpkit.Run: %w", err)
	}
	return nil
}

func (h *Host) run(ctx context.Context) (err error) {
	if h.Addr == "" {
		return h.serve(ctx, nil, nil, true)
	}
	var self *instance.Instance // nil if the host is not shared
	if h.StateDir != "" {
		if self, err = instance.New(h.StateDir, h.settings); err != nil {
			return err
		}
	}
	l, relay, err := h.listen(ctx, self)
	switch {
	case err != nil:
		return err
	case relay:
		return h.relay(ctx, self)
	}
	return h.serve(ctx, self, l, h.Stdio)
}

// listen returns a listener, or reports that another instance has the address.
func (h *Host) listen(ctx context.Context, self *instance.Instance) (_ net.Listener, relay bool, _ error) {
	host, _, err := net.SplitHostPort(h.Addr)
	if err != nil {
		return nil, false, fmt.Errorf("%w: write it as HOST:PORT", err)
	}
	if !httpguard.IsLoopback(host) && strings.TrimSpace(h.Guard.Token) == "" {
		return nil, false, fmt.Errorf("other machines could reach %s: set a token, or use 127.0.0.1", h.Addr)
	}
	l, err := net.Listen("tcp", h.Addr)
	if err == nil {
		return l, false, nil
	}
	if h.Stdio && self != nil {
		if err := self.Check(ctx, h.Addr); !errors.Is(err, instance.ErrUnproven) {
			return nil, err == nil, err
		}
	}
	if l, again := net.Listen("tcp", h.Addr); again == nil { // that instance may have just exited
		return l, false, nil
	}
	return nil, false, fmt.Errorf("%w: stop what uses that address, or choose another", err)
}

func (h *Host) serve(ctx context.Context, self *instance.Instance, l net.Listener, stdio bool) (err error) {
	site := &Site{Hub: NewHub(h.Options), Mux: http.NewServeMux(), Guard: h.Guard}
	web := &http.Server{
		// The timeout ends with the request's body, so streams and WebSockets outlast it.
		ReadTimeout: downstream.IOTimeout, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(site.Hub.log.Handler(), slog.LevelWarn),
	}
	defer func() {
		// The hub first, so that calls in flight are told why they end.
		err = errors.Join(err, site.Hub.Close())
		for _, c := range slices.Backward(site.closers) {
			err = errors.Join(err, c.Close())
		}
		grace, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		if web.Shutdown(grace) != nil {
			err = errors.Join(err, web.Close())
		}
		if l != nil {
			_ = l.Close() // closed already, unless Setup failed
		}
	}()
	site.Mux.Handle("/", site.Hub.Handler())
	if l != nil {
		site.URL = instance.URL(l.Addr().String())
	}
	if site.Config, err = ReadConfig(h.ConfigFile); err != nil {
		return err
	}
	var routes http.Handler = site.Mux
	if self != nil {
		routes = self.Prove(routes, h.settingsInForce(site.Config))
	}
	if h.Setup != nil {
		if err := h.Setup(site); err != nil {
			return err
		}
	}
	if _, err := site.Config.unread(); err != nil { // it may be meant for a toolset
		return fmt.Errorf("%s%w", site.Config.where(), err)
	}
	ended := make(chan error, 2+len(site.loops))
	var loops sync.WaitGroup
	defer loops.Wait()
	looping, stopLoops := context.WithCancel(ctx)
	defer stopLoops()
	for _, loop := range site.loops {
		loops.Go(func() {
			if err := loop(looping); err != nil && looping.Err() == nil {
				ended <- err
			}
		})
	}
	if l != nil {
		web.Handler = Guard(routes, &site.Guard)
		go func() { ended <- web.Serve(l) }()
	}
	if stdio {
		go func() { ended <- site.Hub.ServeStream(ctx, os.Stdin, os.Stdout) }()
	}
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	return err
}
