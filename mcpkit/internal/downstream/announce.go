package downstream

import (
	"context"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// A Notice is a notification that belongs to no request.
type Notice struct {
	Method string
	// Of an updated resource, which only its subscribers are told of.
	Server, URI string
}

type subscription struct {
	server  string
	release func()
}

// listen enters a client among those that hear of changes, until it is gone.
func (e *Endpoint) listen(c *client, session *mcp.ServerSession) {
	c.join.Do(func() {
		c.session, c.joinedAt = session, e.cfg.Clock.Add(1)
		e.mu.Lock()
		e.listening[c] = true
		e.mu.Unlock()
		leave := func() {
			<-c.ctx.Done()
			e.mu.Lock()
			delete(e.listening, c)
			e.mu.Unlock()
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
		if !e.cfg.Tasks.Go(leave) {
			go leave() // not here: closing a session waits for its handlers
		}
	})
}

// Announce tells the listening clients that a notice concerns. It never blocks.
func (e *Endpoint) Announce(n Notice, concerns func(v View, joinedAt int64) bool) {
	e.mu.Lock()
	listeners := slices.Collect(maps.Keys(e.listening))
	e.mu.Unlock()
	for _, c := range listeners {
		if concerns(c.view, c.joinedAt) && (n.Method != protocol.ResourceUpdated || c.subscribed(n.Server, n.URI)) {
			c.announce(n)
		}
	}
}

// announce never blocks: repeats merge while a slow client is being written to.
func (c *client) announce(a Notice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == nil {
		c.pending = map[Notice]bool{}
		c.endpoint.cfg.Tasks.Go(c.sendNotices)
	}
	c.pending[a] = true
}

func (c *client) sendNotices() {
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
				c.endpoint.cfg.Logger.Debug("notification not delivered", "method", a.Method, "error", err)
			}
		}
	}
}

func (c *client) send(a Notice, hasSession bool) error {
	// Not c.ctx, whose values may be those of a request.
	ctx, cancel := task.Either(context.Background(), c.ctx)
	defer cancel()
	switch {
	case hasSession: // the SDK's methods reach only subscriptions/listen
		params := rawjson.Object{}
		if a.URI != "" {
			params = params.Set("uri", rawjson.Quote(a.URI))
		}
		_, err := c.endpoint.send(ctx, c.session, a.Method, params.JSON())
		return err
	case a.Method == protocol.ToolsChanged:
		return c.session.NotifyToolListChanged(ctx, &mcp.ToolListChangedParams{Meta: mcp.Meta{protocol.MetaSettled: true}})
	case a.Method == protocol.PromptsChanged:
		return c.session.NotifyPromptListChanged(ctx, nil)
	case a.Method == protocol.ResourcesChanged:
		return c.session.NotifyResourceListChanged(ctx, nil)
	}
	return c.session.NotifyResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: a.URI})
}

func (c *client) subscribed(server, uri string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.subscriptions[uri], func(sub subscription) bool { return sub.server == server })
}

func (c *client) subscribe(ctx context.Context, uri string) error {
	params := rawjson.Object{{Key: "uri", Value: rawjson.Quote(uri)}}
	server, release, err := c.view.Subscribe(ctx, &rpc.Request{Method: protocol.Subscribe, Params: params})
	if err != nil {
		return rpc.ProtocolError(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		release()
		return nil
	}
	// A session subscribes once, at whichever server has the URI now; otherwise each listen request counts.
	if earlier := c.subscriptions[uri]; c.initialized && len(earlier) > 0 {
		earlier[0].release()
		delete(c.subscriptions, uri)
	}
	if c.subscriptions == nil {
		c.subscriptions = map[string][]subscription{}
	}
	c.subscriptions[uri] = append(c.subscriptions[uri], subscription{server, release})
	return nil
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
