package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

const eventBacklog = 1024

// An Event is a message from Home Assistant's event bus.
type Event struct {
	Type string          `json:"event_type"`
	Data json.RawMessage `json:"data"`
	Time time.Time       `json:"time_fired"`
	// Missed says that events before this one may have been lost, because the
	// connection was down or the receiver fell 1,024 behind.
	Missed bool `json:"-"`
}

type subscription struct {
	eventType string
	cancel    context.CancelFunc
	conn      *conn // the last one that it was given to; guarded by Client.mu

	mu     sync.Mutex
	events chan Event
	detach func() // undoes the latest attach
	missed bool
	closed bool
}

// Subscribe delivers the events of one type, or all if eventType is empty,
// across reconnections. If Home Assistant is down, they start when it is back.
// The channel is closed when ctx or the client ends, or if a renewal is
// refused. Most types need an administrator's token.
func (c *Client) Subscribe(ctx context.Context, eventType string) (<-chan Event, error) {
	if _, err := c.link(ctx); err != nil {
		return nil, named("Subscribe", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	s := &subscription{eventType: eventType, cancel: cancel, events: make(chan Event, eventBacklog)}

	c.mu.Lock()
	n, possible := c.conn, !errors.Is(c.linkErr, ErrNoWebSocket) && c.ctx.Err() == nil
	if possible {
		s.conn, c.subs[s] = n, true
		c.wg.Go(func() { c.keep(ctx, s) })
	}
	c.mu.Unlock()
	if !possible {
		cancel()
		return nil, named("Subscribe", c.needsSocket("events"))
	}
	if n != nil {
		// If the socket has just ended, the next one takes the subscription.
		if err := s.attach(ctx, n, false); err != nil && n.ctx.Err() == nil {
			c.failed(ctx, err)
			cancel()
			return nil, named("Subscribe", err)
		}
	}
	return s.events, nil
}

// keep ends s when its time comes.
func (c *Client) keep(ctx context.Context, s *subscription) {
	select {
	case <-ctx.Done():
	case <-c.ctx.Done():
		s.cancel()
	}
	c.mu.Lock()
	delete(c.subs, s)
	c.mu.Unlock()
	s.mu.Lock()
	s.closed = true
	close(s.events)
	detach := s.detach
	s.mu.Unlock()
	if detach != nil {
		detach()
	}
}

func (s *subscription) attach(ctx context.Context, n *conn, missed bool) error {
	command := object{"type": "subscribe_events"}
	if s.eventType != "" {
		command["event_type"] = s.eventType
	}
	s.mu.Lock()
	s.missed = s.missed || missed
	s.mu.Unlock()
	id, err := n.send(ctx, command, nil, s.deliver)
	if err != nil {
		return err
	}
	detach := func() {
		n.forget(id)
		_ = n.do(n.ctx, object{"type": "unsubscribe_events", "subscription": id}, nil) // the socket's end does the same
	}
	s.mu.Lock()
	s.detach = detach
	closed := s.closed
	s.mu.Unlock()
	if closed {
		detach()
	}
	return nil
}

func (s *subscription) deliver(data json.RawMessage) error {
	var e Event
	if err := json.Unmarshal(data, &e); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	e.Missed = s.missed
	select {
	case s.events <- e:
		s.missed = false
	default:
		s.missed = true
	}
	return nil
}
