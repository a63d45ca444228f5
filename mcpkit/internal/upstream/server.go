package upstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// Transports.
const (
	Stdio     = "stdio"
	HTTP      = "http"
	SSE       = "sse"
	InProcess = "in-process"
)

const (
	minBackoff = 100 * time.Millisecond
	maxBackoff = 30 * time.Second
	// hurriedBackoff is the pause between attempts while calls are waiting.
	hurriedBackoff = 250 * time.Millisecond
	// stableTime is how long a connection has to last to count as a success.
	stableTime = 10 * time.Second
	// reconnectWait is how long a call waits for a connection.
	reconnectWait = 10 * time.Second
)

// Config says how to reach a server, and whom to tell about it. The callbacks
// must be set, and must not block.
type Config struct {
	Name      string
	Transport string
	TrySSE    bool // if the URL does not speak streamable HTTP

	Command string
	Args    []string
	Env     map[string]string
	Dir     string
	Dial    func(context.Context) (io.ReadWriteCloser, error)

	URL        string
	Headers    map[string]string
	OAuth      auth.OAuthHandler
	HTTPClient *http.Client

	Roots   json.RawMessage // the answer to roots/list, if any
	Timeout time.Duration
	Secrets []string        // kept out of errors, as are Env, Headers and the URL's credentials
	Info    json.RawMessage // the hub's name and version

	// OnList is called with each reading of a list; items is nil if it failed.
	// settled says that the server has debounced the change already.
	OnList func(l List, items []json.RawMessage, settled bool)
	// OnReady is called when a connection has been made and its tools read.
	OnReady func()
	// OnDown is called when a connection fails or ends, with the count of failures in a row.
	OnDown            func(err error, failures int)
	OnResourceUpdated func(uri string)
}

// A Server is one supervised upstream. It is safe for concurrent use.
type Server struct {
	cfg        Config
	ctx        context.Context
	stop       context.CancelCauseFunc
	tasks      task.Group
	client     *http.Client
	redactor   *strings.Replacer
	errTimeout error
	output     tail // stderr, and what on stdout is not the protocol
	parked     parking
	hurry      chan struct{}
	settled    atomic.Bool

	skipDiscover bool // the supervisor's own

	reporting sync.Mutex // orders OnList, OnReady and OnDown

	mu            sync.Mutex
	current       *session      // nil between connections
	attempted     chan struct{} // closed when the current or next attempt to connect ends
	ready         bool
	connections   int
	lastErr       error
	warnings      [numLists]error
	subscriptions map[string]*subscription
}

// New returns a Server that does nothing until [Server.Start].
func New(cfg Config) *Server {
	s := &Server{
		cfg:           cfg,
		redactor:      newRedactor(&cfg),
		errTimeout:    redacted{fmt.Sprintf("no answer in %v", cfg.Timeout), context.DeadlineExceeded},
		parked:        parking{prefix: rand.Text(), flights: map[string]*flight{}},
		hurry:         make(chan struct{}, 1),
		attempted:     make(chan struct{}),
		subscriptions: map[string]*subscription{},
	}
	if cfg.URL != "" {
		s.client = newHTTPClient(cfg.HTTPClient)
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	return s
}

// Start connects in the background, and again whenever the connection ends.
func (s *Server) Start() { s.tasks.Go(s.supervise) }

// Close ends the connection, the calls in flight and the child process.
func (s *Server) Close() {
	s.stop(errClosed)
	s.tasks.Wait()
	if s.client != nil && s.cfg.HTTPClient == nil {
		s.client.CloseIdleConnections()
	}
}

// Redact removes the server's secrets from text.
func (s *Server) Redact(text string) string { return s.redactor.Replace(text) }

func (s *Server) supervise() {
	for failures := 1; ; failures++ {
		sess, err := s.connect()
		s.endAttempt(sess, err)
		if err == nil {
			opened := time.Now()
			err = s.run(sess)
			if time.Since(opened) >= stableTime {
				failures = 1
			}
		}
		s.down(err, failures)
		if sess != nil {
			sess.close(err)
		}
		backoff := min(minBackoff<<min(failures-1, 10), maxBackoff)
		pause := min(backoff, hurriedBackoff)
		if !sleep(s.ctx, pause) {
			return
		}
		select {
		case <-time.After(backoff - pause):
		case <-s.hurry:
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *Server) endAttempt(sess *session, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current = sess; err != nil {
		s.lastErr = err
	} else {
		s.connections++
		for uri, sub := range s.subscriptions {
			sess.tasks.Go(func() { _ = sess.subscribe(sub.ctx, uri) }) // the resource may be gone
		}
	}
	select {
	case <-s.hurry: // whoever asked has had their attempt
	default:
	}
	close(s.attempted)
	s.attempted = make(chan struct{})
}

// run keeps a session's lists current until it ends, and returns why it did.
func (s *Server) run(sess *session) error {
	sess.tasks.Go(sess.watch)
	sess.tasks.Go(sess.poll)
	for l := range numLists {
		sess.tasks.Go(func() { sess.keepListed(l) })
	}
	<-sess.ctx.Done()
	return context.Cause(sess.ctx)
}

func (s *Server) listed(sess *session, l List, items []json.RawMessage, err error) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	if sess.ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	s.warnings[l] = err
	first := l == Tools && !s.ready
	s.ready = s.ready || first
	s.mu.Unlock()
	s.cfg.OnList(l, items, l == Tools && s.settled.Swap(false))
	if first {
		s.cfg.OnReady()
	}
}

func (s *Server) down(err error, failures int) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	s.mu.Lock()
	s.ready, s.lastErr = false, err
	s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.cfg.OnDown(errors.New(s.Redact(err.Error())), failures)
	}
}

// session returns the live session. If there is none, it cuts the backoff short
// and waits for one attempt to connect.
func (s *Server) session(ctx context.Context) (*session, error) {
	for waited := false; ; waited = true {
		s.mu.Lock()
		sess, attempted, lastErr := s.current, s.attempted, s.lastErr
		s.mu.Unlock()
		if sess != nil && sess.ctx.Err() == nil {
			return sess, nil
		}
		if waited {
			if sess != nil {
				lastErr = context.Cause(sess.ctx)
			}
			return nil, failure{ErrNotSent, fmt.Errorf("not connected: %v", lastErr)} //nolint:errorlint // the attempt's category is not the call's
		}
		signal(s.hurry)
		select {
		case <-attempted:
		case <-time.After(reconnectWait):
			return nil, failure{ErrNotSent, errors.New("still connecting")}
		case <-ctx.Done():
			return nil, failure{ErrNotSent, context.Cause(ctx)}
		case <-s.ctx.Done():
			return nil, failure{ErrNotSent, errClosed}
		}
	}
}
