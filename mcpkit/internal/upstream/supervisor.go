package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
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

// A Supervisor keeps one server connected. It is safe for concurrent use.
type Supervisor struct {
	cfg         Config
	ctx         context.Context
	stop        context.CancelCauseFunc
	tasks       task.Group
	client      *http.Client
	cookies     atomic.Pointer[cookiejar.Jar] // unless the client has a jar
	redactors   atomic.Pointer[redactors]
	credentials renewal
	errTimeout  error
	output      tail // stderr, and what on stdout is not the protocol
	parked      parking
	notes       notes
	hurry       chan struct{}
	settled     atomic.Bool

	subscriptions *Subscriptions // shared with the supervisors before and after it

	skipDiscover bool // the supervisor's own

	reporting    sync.Mutex // orders OnList, OnReady and OnDown
	listFailures int        // in a row, while not ready; guarded by reporting

	mu           sync.Mutex
	current      *session      // nil between connections
	attempted    chan struct{} // closed when the current or next attempt to connect ends
	ready        bool
	connections  int
	instructions string // of the last connection
	signInNeed   error  // nil unless the server has refused the credentials
	lastErr      error
	warnings     [numLists]error
}

// New returns a Supervisor that does nothing until [Supervisor.Start].
func New(cfg Config, subscriptions *Subscriptions) *Supervisor {
	s := &Supervisor{
		cfg:           cfg,
		credentials:   renewal{changed: make(chan struct{}, 1)},
		errTimeout:    redacted{fmt.Sprintf("no answer in %v", cfg.Timeout), context.DeadlineExceeded},
		parked:        parking{prefix: cfg.Hub, flights: map[string]*flight{}},
		hurry:         make(chan struct{}, 1),
		attempted:     make(chan struct{}),
		subscriptions: subscriptions,
	}
	s.redactors.Store(newRedactors(&cfg, nil))
	s.output.redactor = s.redactors.Load().all
	if cfg.URL != "" {
		s.client = newHTTPClient(cfg.HTTPClient)
		s.resetCookies()
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	return s
}

// Start connects in the background, and again whenever the connection ends.
func (s *Supervisor) Start() { s.tasks.Go(s.supervise) }

// Close ends the connection, the calls in flight and the child process.
func (s *Supervisor) Close() {
	s.stop(errClosed)
	s.tasks.Wait()
	if s.client != nil && s.cfg.HTTPClient == nil {
		s.client.CloseIdleConnections()
	}
}

func (s *Supervisor) supervise() {
	for failures := 1; ; failures++ {
		select {
		case <-s.credentials.changed: // this attempt has them
		default:
		}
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
		if s.isOutdated(err) {
			failures = 0
			continue
		}
		if need, ok := errors.AsType[*signInError](err); ok {
			if failures = 0; !s.awaitSignIn(need) {
				return
			}
			continue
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

func (s *Supervisor) endAttempt(sess *session, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current = sess; err != nil {
		s.lastErr = err
	} else {
		s.connections++
		s.instructions = sess.instructions
		s.subscriptions.renew(sess)
	}
	select {
	case <-s.hurry: // whoever asked has had their attempt
	default:
	}
	close(s.attempted)
	s.attempted = make(chan struct{})
}

// run keeps a session's lists current until it ends, and returns why it did.
func (s *Supervisor) run(sess *session) error {
	sess.tasks.Go(sess.watch)
	sess.tasks.Go(sess.poll)
	for l := range numLists {
		sess.tasks.Go(func() { sess.keepListed(l) })
	}
	select {
	case <-sess.ctx.Done():
	case <-s.credentials.changed: // also during the handshake
		sess.end(errOtherSignIn)
	}
	return context.Cause(sess.ctx)
}

// listed reports a reading of a list. A connection is not ready until its tools
// have been read. After that a failure is a warning, since they can still be called.
func (s *Supervisor) listed(sess *session, l List, items []json.RawMessage, err error) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	if sess.ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	first := l == Tools && !s.ready
	if first && items == nil {
		s.mu.Unlock()
		s.listFailures++
		s.fail(fmt.Errorf("%s: %w", lists[l].method, err), s.listFailures)
		return
	}
	s.warnings[l], s.ready = err, s.ready || first
	if first {
		if s.signInNeed = nil; errors.Is(s.lastErr, rpc.ErrNeedsSignIn) { // its remedy has been applied
			s.lastErr = nil
		}
	}
	s.mu.Unlock()
	s.cfg.OnList(l, items, l == Tools && s.settled.Swap(false))
	if first {
		s.listFailures = 0
		s.cfg.OnReady()
	}
}

func (s *Supervisor) down(err error, failures int) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	if !s.isOutdated(err) {
		s.fail(err, failures)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready = false // it is no failure, and lists wait for the next session
}

// fail is called with s.reporting held.
func (s *Supervisor) fail(err error, failures int) {
	s.mu.Lock()
	s.ready, s.lastErr = false, err
	s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.cfg.OnDown(redacted{s.Redact(err.Error()), err}, failures)
	}
}

// session returns the live session. If there is none, it cuts the backoff short
// and waits for one attempt to connect.
func (s *Supervisor) session(ctx context.Context) (*session, error) {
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
			if need, ok := errors.AsType[*signInError](lastErr); ok {
				return nil, failure{rpc.NotSent, need}
			}
			return nil, failure{rpc.NotSent, fmt.Errorf("not connected: %v", lastErr)} //nolint:errorlint // the attempt's category is not the call's
		}
		signal(s.hurry)
		select {
		case <-attempted:
		case <-time.After(reconnectWait):
			return nil, failure{rpc.NotSent, errors.New("still connecting")}
		case <-ctx.Done():
			return nil, failure{rpc.NotSent, context.Cause(ctx)}
		case <-s.ctx.Done():
			return nil, failure{rpc.NotSent, errClosed}
		}
	}
}
