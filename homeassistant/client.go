package homeassistant

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
	"github.com/gomcpkit/go-mcpkit/internal/sendonce"
)

// Defaults for the zero fields of [Options].
const (
	DefaultTimeout        = 10 * time.Second
	DefaultRetries        = 2
	DefaultConfirmTimeout = 5 * time.Second
)

const (
	maxMessage = 64 << 20 // registry lists of large homes pass 20 MB
	retryPause = 200 * time.Millisecond
)

// Options configure a [Client].
type Options struct {
	// Timeout bounds each attempt at a request.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Retries is how often a request that is safe to repeat is sent again after
	// a timeout or a broken connection. Negative means never.
	Retries int `json:"retries,omitempty"`
	// ConfirmTimeout is how long an action's effect is waited for.
	ConfirmTimeout time.Duration `json:"confirm_timeout,omitempty"`
	// RESTOnly keeps the client from opening a WebSocket.
	RESTOnly bool `json:"rest_only,omitempty"`
	// HTTPClient supplies the transport, for a private certificate authority,
	// say. Its timeout is not used, and redirects are never followed.
	HTTPClient *http.Client `json:"-"`

	// OnAlert is told of a failure that needs a person: [ErrAuth], once until
	// the next SetToken or Retry. Like OnFailure it may be called before
	// NewClient returns, from any goroutine, and must not block or call Close.
	OnAlert func(error) `json:"-"`
	// OnFailure is told of each request and each connection attempt that fails.
	OnFailure func(error)  `json:"-"`
	Logger    *slog.Logger `json:"-"`
}

// A Client talks to one Home Assistant. It keeps a WebSocket open, and a copy
// of every state; while it has no socket it uses REST. It is safe for
// concurrent use.
type Client struct {
	base  *url.URL
	opts  Options
	http  *http.Client
	cache *cache
	zone  atomic.Pointer[zoneReading]

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	wg     sync.WaitGroup
	wake   chan struct{} // asks for a connection attempt now

	mu        sync.Mutex
	token     string
	epoch     int                    // counts SetToken and Retry, so that a late refusal of an old token is ignored
	refused   error                  // ErrAuth, while nothing may be sent
	forbidden map[string]error       // the services that REST has refused to this token
	readToken func() (string, error) // finds a new token after a refusal; may be nil
	settled   chan struct{}          // closed when the first attempt since the last socket or token has ended
	conn      *conn                  // nil unless live
	linkErr   error                  // why conn is nil
	restErr   error                  // why the last REST request got no answer
	subs      map[*subscription]bool
}

// NewClient returns a client and connects it in the background, so it succeeds
// while Home Assistant is down. The address may be pasted from a browser: the
// scheme is optional, and a dashboard's path is ignored.
func NewClient(address, token string, opts *Options) (*Client, error) {
	base, err := baseURL(address)
	if err == nil {
		token, err = cleanToken(token)
	}
	if err != nil {
		return nil, named("NewClient", err)
	}
	c := &Client{
		base: base, token: token, cache: newCache(), subs: map[*subscription]bool{}, forbidden: map[string]error{},
		wake: make(chan struct{}, 1), settled: make(chan struct{}),
	}
	if opts != nil {
		c.opts = *opts
	}
	if c.opts.Timeout < 0 || c.opts.ConfirmTimeout < 0 {
		return nil, named("NewClient", errors.New("a timeout is negative"))
	}
	c.opts.Timeout = cmp.Or(c.opts.Timeout, DefaultTimeout)
	c.opts.Retries = cmp.Or(c.opts.Retries, DefaultRetries)
	c.opts.ConfirmTimeout = cmp.Or(c.opts.ConfirmTimeout, DefaultConfirmTimeout)
	c.opts.Logger = cmp.Or(c.opts.Logger, slog.New(slog.DiscardHandler))
	c.http = &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxParallel, IdleConnTimeout: time.Minute},
		// Following one would turn a POST into a GET that does nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if own := c.opts.HTTPClient; own != nil {
		c.http.Transport, c.http.Jar = own.Transport, own.Jar
	}
	c.http.Transport = sendonce.Wrap(c.http.Transport)
	c.ctx, c.cancel = context.WithCancel(context.Background())
	if c.opts.RESTOnly {
		c.linkErr = errorf(ErrNoWebSocket, "the client is set to use REST only")
	} else {
		c.wg.Go(c.supervise)
	}
	return c, nil
}

// Close ends the connection, the subscriptions and all requests in progress.
func (c *Client) Close() error {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.wg.Wait()
	if c.opts.HTTPClient == nil {
		c.http.CloseIdleConnections()
	}
	return nil
}

// Status describes a client's link to Home Assistant.
type Status struct {
	URL     string    // as the client understood it
	Live    bool      // the WebSocket is up and states arrive as they change
	Stale   bool      // neither API answers, so the states held may be out of date
	Updated time.Time // when the states were last known to be complete; zero if never
	Err     error     // why the client is not live; nil at first
}

// Status reports on the link without making a request.
func (c *Client) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := Status{URL: c.base.String(), Live: c.conn != nil && c.refused == nil, Updated: time.Now()}
	if !s.Live {
		s.Updated, s.Err = c.cache.lastCurrent(), cmp.Or(c.refused, c.restErr, c.linkErr)
		s.Stale = !errors.Is(s.Err, ErrNoWebSocket)
	}
	return s
}

// SetToken replaces the token and, like [Client.Retry], ends a pause after
// [ErrAuth]. An open WebSocket stays open.
func (c *Client) SetToken(token string) error {
	token, err := cleanToken(token)
	if err != nil {
		return named("SetToken", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resume(token)
	return nil
}

// Retry makes the client connect now, even after [ErrAuth]. Do not call it on a
// timer: Home Assistant bans an address after repeated failed logins.
func (c *Client) Retry() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resume(c.token)
}

func (c *Client) resume(token string) {
	c.token, c.refused, c.forbidden = token, nil, map[string]error{}
	c.epoch++
	if c.conn == nil {
		if chans.IsClosed(c.settled) {
			c.settled = make(chan struct{})
		}
		signal(c.wake)
	}
}

// credentials returns the token, or why nothing may be sent.
func (c *Client) credentials() (token string, epoch int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return "", 0, errorf(ErrClosed, "the client is closed")
	}
	return c.token, c.epoch, c.refused
}

// refuse records an authentication failure and raises the alert.
func (c *Client) refuse(epoch int, err error) {
	c.mu.Lock()
	first := c.refused == nil && epoch == c.epoch
	if first {
		c.refused = err
	}
	c.mu.Unlock()
	if !first {
		return
	}
	c.opts.Logger.Error("Home Assistant refused the token", "url", c.base.String(), "error", plain(err))
	if c.opts.OnAlert != nil {
		c.opts.OnAlert(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if epoch == c.epoch { // no attempt is coming for those who wait
		c.settle()
	}
}

// failed reports a failed request, unless its caller or Close ended it.
func (c *Client) failed(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && c.ctx.Err() == nil && c.opts.OnFailure != nil {
		c.opts.OnFailure(err)
	}
}

// link returns the live connection, or nil if REST must do. It first lets an
// opening attempt end, so that a wrong token costs one failed login.
func (c *Client) link(ctx context.Context) (*conn, error) {
	c.mu.Lock()
	if c.refused != nil && c.readToken != nil {
		if token, err := c.readToken(); err == nil && token != c.token {
			c.resume(token)
		}
	}
	c.noteLoss()
	settled, wait := c.settled, !c.opts.RESTOnly && c.refused == nil && !chans.IsClosed(c.settled)
	c.mu.Unlock()
	if wait {
		signal(c.wake)
		select {
		case <-settled:
		case <-time.After(c.opts.Timeout):
		case <-c.ctx.Done():
		case <-ctx.Done():
		}
	}
	if _, _, err := c.credentials(); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	return c.live(), nil
}

// noteLoss forgets a socket that has ended. A revoked token ends it too, so the
// next attempt is an opening one. The caller holds c.mu.
func (c *Client) noteLoss() {
	if c.conn != nil && c.conn.ctx.Err() != nil {
		c.conn, c.settled = nil, make(chan struct{})
	}
}

func (c *Client) live() *conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == nil || c.conn.ctx.Err() != nil {
		return nil
	}
	return c.conn
}

// retry runs a request, again if that is safe and it got no answer. The error
// has errSent if any attempt may have arrived.
func (c *Client) retry(ctx context.Context, safe bool, request func() error) error {
	sent := false
	for attempt := 0; ; attempt++ {
		err := request()
		if err == nil {
			return nil
		}
		unanswered := errors.Is(err, errSent) || errors.Is(err, context.DeadlineExceeded)
		sent = sent || errors.Is(err, errSent)
		if !safe || !unanswered || attempt >= c.opts.Retries || !c.pause(ctx, retryPause) {
			if sent {
				return asError(err).also(errSent)
			}
			return err
		}
		c.opts.Logger.Debug("repeating a request to Home Assistant", "error", plain(err))
	}
}

// pause reports whether d passed before ctx or the client ended.
func (c *Client) pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
	case <-c.ctx.Done():
	}
	return false
}

func signal(ch chan struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
