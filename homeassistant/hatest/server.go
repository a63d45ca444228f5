package hatest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Options configure a [Server].
type Options struct {
	// Home is what the server holds. Nil means [DefaultHome].
	Home *Home
	// NoWebSocket refuses upgrades, as a badly configured proxy does.
	NoWebSocket bool
	// InMemory opens no port, so that the server works under testing/synctest.
	// It is then reached through [Server.Client] alone.
	InMemory bool
}

// A Server is a running fake. It is safe for concurrent use.
type Server struct {
	URL   string // without a path
	Token string // an administrator's; valid until RevokeToken
	// UserToken is that of an ordinary user, who may not install updates, read
	// traces or subscribe to most events.
	UserToken string

	noWebSocket bool
	zone        *time.Location
	http        *http.Server
	transport   *http.Transport
	ctx         context.Context // ends at Close
	cancel      context.CancelFunc
	wg          sync.WaitGroup

	mu           sync.Mutex
	home         Home // without its entities
	entities     map[string]*entity
	followers    map[string]bool // the entities that have depended on others
	traces       map[string]*trace
	lagging      map[string]lagged // the last, by entity
	events       []logged
	cause        cause // of the change being stored
	sockets      map[*socket]bool
	handlers     map[string]func(Call) (any, error)
	calls        []Call
	token        string
	delay        time.Duration
	stopped      bool
	banned       bool
	requests     int
	failedLogins int
}

// NewServer starts a server, which the caller must close. Like
// httptest.NewServer, it panics if it cannot listen, or if the zone is unknown.
func NewServer(opts *Options) *Server {
	if opts == nil {
		opts = new(Options)
	}
	home := opts.Home
	if home == nil {
		home = DefaultHome()
	}
	zone, err := time.LoadLocation(home.TimeZone)
	if err != nil {
		panic(fmt.Sprintf("hatest.NewServer: %v", err))
	}
	s := &Server{
		UserToken:   rand.Text(),
		zone:        zone,
		Token:       rand.Text(),
		noWebSocket: opts.NoWebSocket,
		transport:   new(http.Transport),
		home:        Home{Floors: slices.Clone(home.Floors), Areas: slices.Clone(home.Areas), Devices: slices.Clone(home.Devices)},
		entities:    map[string]*entity{},
		followers:   map[string]bool{},
		lagging:     map[string]lagged{},
		traces:      map[string]*trace{},
		sockets:     map[*socket]bool{},
		handlers:    map[string]func(Call) (any, error){},
	}
	s.token, s.home.Labels, s.home.Energy = s.Token, slices.Clone(home.Labels), cloneOrNil(home.Energy)
	s.ctx, s.cancel = context.WithCancel(context.Background())
	for _, e := range home.Entities {
		s.Add(e)
	}

	var listener net.Listener
	if opts.InMemory {
		pipes := &pipeListener{conns: make(chan net.Conn), done: s.ctx.Done()}
		listener, s.transport.DialContext = pipes, pipes.dial
	} else {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			panic(fmt.Sprintf("hatest.NewServer: %v", err))
		}
	}
	s.URL = "http://" + listener.Addr().String()
	s.http = &http.Server{Handler: s.routes()}
	s.wg.Go(func() { _ = s.http.Serve(listener) }) // it ends at Close
	return s
}

// Close ends the server and its connections. It may be called twice.
func (s *Server) Close() error {
	s.mu.Lock()
	s.cancel()
	s.stopped = true
	s.mu.Unlock()
	err := s.http.Close()
	s.transport.CloseIdleConnections()
	s.wg.Wait()
	return err
}

// Client returns an HTTP client that reaches the server.
func (s *Server) Client() *http.Client { return &http.Client{Transport: s.transport} }

// Calls returns the last 10,000 service calls, oldest first, with those that
// were refused as invalid.
func (s *Server) Calls() []Call {
	defer s.lock()()
	return slices.Clone(s.calls)
}

// Requests counts HTTP requests and WebSocket commands, except pings.
func (s *Server) Requests() int {
	defer s.lock()()
	return s.requests
}

// FailedLogins counts the uses of a wrong token, and REST calls that lacked a
// privilege. Enough of them make a real server ban the address.
func (s *Server) FailedLogins() int {
	defer s.lock()()
	return s.failedLogins
}

// SetDelay makes service calls wait for d before they act and answer.
func (s *Server) SetDelay(d time.Duration) {
	defer s.lock()()
	s.delay = d
}

// RevokeToken invalidates the token, closes the sockets that used it, and
// returns the one that is valid from now on.
func (s *Server) RevokeToken() string {
	defer s.lock()()
	s.token = rand.Text()
	s.dropSockets()
	return s.token
}

// SetBanned makes every new request get 403, or lifts the ban.
func (s *Server) SetBanned(banned bool) {
	defer s.lock()()
	s.banned = banned
}

// Stop closes all sockets and answers 503 until [Server.Start]. The port stays
// bound, so that no other process can take it. Entities can still be changed.
func (s *Server) Stop() {
	defer s.lock()()
	s.stopped = true
	s.dropSockets()
}

// Start ends a [Server.Stop].
func (s *Server) Start() {
	defer s.lock()()
	s.stopped = s.ctx.Err() != nil
}

// DropSockets cuts every WebSocket without a closing handshake.
func (s *Server) DropSockets() {
	defer s.lock()()
	s.dropSockets()
}

// FreezeSockets leaves the present WebSockets open but deaf and mute, as a lost
// network link does. New ones work.
func (s *Server) FreezeSockets() {
	defer s.lock()()
	for c := range s.sockets {
		c.frozen = true
	}
}

func (s *Server) dropSockets() {
	for c := range s.sockets {
		c.drop()
	}
	clear(s.sockets)
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// sleep reports whether d passed before Close.
func (s *Server) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.ctx.Done():
		return false
	}
}

// A pipeListener accepts the connections that its own dial makes.
type pipeListener struct {
	conns chan net.Conn
	done  <-chan struct{}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.done:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.done:
		return nil, net.ErrClosed
	}
}

func (*pipeListener) Close() error { return nil }

// Addr has port 0, where a client that forgot [Server.Client] reaches nothing.
func (*pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
