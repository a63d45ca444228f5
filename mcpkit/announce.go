package mcpkit

import (
	"context"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// An announcement is a notification that belongs to no request.
type announcement struct{ method, uri string }

type subscription struct {
	server  *server
	release func()
}

// listen enters a client among those that hear of changes, until it is gone.
func (f *front) listen(c *client, session *mcp.ServerSession) {
	c.join.Do(func() {
		c.session, c.joinedAt = session, f.hub.clock.Add(1)
		f.mu.Lock()
		f.listening[c] = true
		f.mu.Unlock()
		leave := func() {
			<-c.ctx.Done()
			f.mu.Lock()
			delete(f.listening, c)
			f.mu.Unlock()
			_ = session.Close() // the client has gone, whatever this says
			c.mu.Lock()
			defer c.mu.Unlock()
			for _, subs := range c.subscriptions {
				for _, sub := range subs {
					sub.release()
				}
			}
			c.subscriptions = nil
		}
		if !f.hub.tasks.Go(leave) {
			go leave() // not here: closing a session waits for its handlers
		}
	})
}

func (f *front) listeners() []*client {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.listening))
}

// announce never blocks: repeats merge while a slow client is being written to.
func (c *client) announce(a announcement) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == nil {
		c.pending = map[announcement]bool{}
		c.view.hub.tasks.Go(c.sendAnnouncements)
	}
	c.pending[a] = true
}

func (c *client) sendAnnouncements() {
	for {
		c.mu.Lock()
		batch := slices.Collect(maps.Keys(c.pending))
		if clear(c.pending); batch == nil {
			c.pending = nil
		}
		initialized := c.initialized
		c.mu.Unlock()
		if batch == nil {
			return
		}
		for _, a := range batch {
			if err := c.send(a, initialized); err != nil {
				c.view.hub.log.Debug("notification not delivered", "method", a.method, "error", err)
			}
		}
	}
}

func (c *client) send(a announcement, hasSession bool) error {
	// Not c.ctx, whose values would tie the notification to the client's first request.
	ctx, cancel := either(context.Background(), c.ctx)
	defer cancel()
	switch {
	case hasSession: // the SDK's methods reach only subscriptions/listen
		params := rawjson.Object{}
		if a.uri != "" {
			params = params.Set("uri", rawjson.Quote(a.uri))
		}
		_, err := c.view.hub.front.send(ctx, c.session, a.method, params.JSON())
		return err
	case a.method == protocol.ToolsChanged:
		return c.session.NotifyToolListChanged(ctx, &mcp.ToolListChangedParams{Meta: mcp.Meta{protocol.MetaSettled: true}})
	case a.method == protocol.PromptsChanged:
		return c.session.NotifyPromptListChanged(ctx, nil)
	case a.method == protocol.ResourcesChanged:
		return c.session.NotifyResourceListChanged(ctx, nil)
	}
	return c.session.NotifyResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: a.uri})
}

func (f *front) resourceUpdated(s *server, uri string) {
	for _, c := range f.listeners() {
		c.mu.Lock()
		subscribed := slices.ContainsFunc(c.subscriptions[uri], func(sub subscription) bool { return sub.server == s })
		c.mu.Unlock()
		if subscribed {
			c.announce(announcement{protocol.ResourceUpdated, uri})
		}
	}
}

func (c *client) subscribe(ctx context.Context, uri string) error {
	return c.view.withResource(ctx, uri, func(s *server) error {
		release, err := s.up.Subscribe(ctx, uri)
		if err != nil {
			return err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		// A session subscribes once; otherwise each listen request counts.
		if c.ctx.Err() != nil || c.initialized && len(c.subscriptions[uri]) > 0 {
			release()
			return nil
		}
		if c.subscriptions == nil {
			c.subscriptions = map[string][]subscription{}
		}
		c.subscriptions[uri] = append(c.subscriptions[uri], subscription{s, release})
		return nil
	})
}

func (c *client) unsubscribe(uri string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if subs := c.subscriptions[uri]; len(subs) > 0 {
		subs[0].release()
		if c.subscriptions[uri] = subs[1:]; len(subs) == 1 {
			delete(c.subscriptions, uri)
		}
	}
}
