package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
)

const (
	minBackoff    = 250 * time.Millisecond
	maxBackoff    = 15 * time.Second
	upgradeRetry  = 5 * time.Minute // between attempts at a WebSocket that was refused
	pingInterval  = 20 * time.Second
	registryDelay = 100 * time.Millisecond // gathers a burst of registry events
)

// supervise keeps a socket open until Close.
func (c *Client) supervise() {
	backoff := minBackoff
	for c.ctx.Err() == nil {
		var again <-chan time.Time // never, while the token stands refused
		select {
		case <-c.wake: // this attempt answers it
		default:
		}
		if token, epoch, err := c.credentials(); err == nil {
			began := time.Now()
			wasLive, err := c.session(token)
			if wasLive && time.Since(began) > maxBackoff {
				backoff = minBackoff
			}
			c.sessionEnded(epoch, wasLive, err)
			again = time.After(backoff/2 + rand.N(backoff/2))
			backoff = min(2*backoff, maxBackoff)
			// A proxy may refuse upgrades only while Home Assistant starts.
			if errors.Is(err, ErrNoWebSocket) && backoff == maxBackoff {
				again = time.After(upgradeRetry)
			}
		}
		select {
		case <-again:
		case <-c.wake:
		case <-c.ctx.Done():
		}
	}
}

func (c *Client) sessionEnded(epoch int, wasLive bool, err error) {
	if c.ctx.Err() != nil {
		return
	}
	switch status := asError(err).Status; {
	case errors.Is(err, ErrAuth):
		c.failed(c.ctx, err)
		c.refuse(epoch, err)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		// A ban, or a proxy that forbids WebSockets alone? REST tells, and
		// records a refusal itself.
		_ = c.rest(c.ctx, http.MethodGet, "", nil, new(any))
	case !errors.Is(err, ErrNoWebSocket):
		c.failed(c.ctx, err)
	}
	c.mu.Lock()
	news := c.linkErr == nil && c.refused == nil
	c.linkErr = err
	if epoch == c.epoch && !wasLive {
		c.settle()
	}
	c.mu.Unlock()
	if news {
		c.opts.Logger.Warn("no live connection to Home Assistant; will keep trying, and use REST meanwhile", "error", plain(err))
	}
}

func (c *Client) settle() {
	if !chans.IsClosed(c.settled) {
		close(c.settled)
	}
}

// session runs one socket from its dial to its end.
func (c *Client) session(token string) (wasLive bool, err error) {
	n, err := c.dial(token)
	if err != nil {
		return false, err
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	defer n.end(nil)
	wg.Go(n.read)

	registryChanged := make(chan struct{}, 1)
	if err := c.sync(n, registryChanged); err != nil {
		if errors.Is(err, ErrRejected) {
			err = errorf(ErrNoWebSocket, "the WebSocket API is too old or incomplete: %s", plain(err))
		}
		return false, err
	}
	c.cache.snapshot(nil).catalog.index() // so that the first search is as quick as the rest
	c.goLive(n)
	c.opts.Logger.Info("connected to Home Assistant", "url", c.base.String())
	wg.Go(func() { n.end(c.followRegistry(n, registryChanged)) })
	n.end(c.heartbeat(n))

	c.mu.Lock()
	c.noteLoss()
	c.mu.Unlock()
	return true, n.lost()
}

// sync subscribes first and lists afterwards, so that no change falls between.
func (c *Client) sync(n *conn, registryChanged chan struct{}) error {
	err := n.do(n.ctx, object{"type": "supported_features", "features": object{"coalesce_messages": 1}}, nil)
	if err != nil && !errors.Is(err, ErrRejected) {
		return err
	}
	for _, kind := range []string{"entity_registry", "device_registry", "area_registry", "floor_registry", "label_registry", "core_config"} {
		_, err := n.send(n.ctx, object{"type": "subscribe_events", "event_type": kind + "_updated"}, nil,
			func(json.RawMessage) error { signal(registryChanged); return nil })
		if err != nil && !errors.Is(err, ErrRejected) {
			return err
		}
	}
	if err := c.loadRegistry(n); err != nil {
		return err
	}
	loaded := make(chan struct{})
	_, err = n.send(n.ctx, object{"type": "subscribe_entities"}, nil, func(event json.RawMessage) error {
		first := !chans.IsClosed(loaded)
		err := c.cache.apply(event, first)
		if first && err == nil {
			close(loaded)
		}
		return err
	})
	if err != nil {
		return err
	}
	select {
	case <-loaded:
		return nil
	case <-time.After(c.opts.Timeout):
		return c.unreachable(context.DeadlineExceeded)
	case <-n.ctx.Done():
		return n.lost()
	}
}

// goLive renews the subscriptions on n, then makes it the client's connection.
func (c *Client) goLive(n *conn) {
	for {
		c.mu.Lock()
		var next *subscription
		for s := range c.subs {
			if s.conn != n {
				next, s.conn = s, n
				break
			}
		}
		if next == nil {
			c.conn, c.linkErr, c.restErr = n, nil, nil
			c.settle()
			c.mu.Unlock()
			return
		}
		c.mu.Unlock()
		if err := next.attach(n.ctx, n, true); errors.Is(err, ErrRejected) {
			c.opts.Logger.Error("Home Assistant ended a subscription", "event_type", next.eventType, "error", plain(err))
			next.cancel()
		} else if err != nil {
			n.end(err)
		}
	}
}

// heartbeat returns when the socket has ended or gone silent.
func (c *Client) heartbeat(n *conn) error {
	for {
		select {
		case <-time.After(pingInterval):
		case <-n.suspect:
		case <-n.ctx.Done():
			if !errors.Is(context.Cause(n.ctx), context.DeadlineExceeded) {
				c.cache.markCurrent()
			}
			return nil
		}
		if err := n.do(n.ctx, object{"type": "ping"}, nil); err != nil {
			return err
		}
		c.cache.markCurrent()
	}
}

func (c *Client) followRegistry(n *conn, changed chan struct{}) error {
	for delay := registryDelay; ; {
		select {
		case <-changed:
		case <-n.ctx.Done():
			return nil
		}
		if !c.pause(n.ctx, delay) {
			return nil
		}
		select {
		case <-changed: // the lists below cover it
		default:
		}
		began := time.Now()
		if err := c.loadRegistry(n); err != nil {
			return err
		}
		c.cache.snapshot(nil).catalog.index()
		delay = max(registryDelay, 2*time.Since(began)) // spares a large home that keeps changing
	}
}
