package webmcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
)

const (
	timeout    = 10 * time.Second // for each exchange with the bridge
	maxMessage = 8 << 20
)

// A Browser is one connection to a bridge. It is safe for concurrent use.
type Browser struct {
	conn    *websocket.Conn
	ctx     context.Context // ends with the connection
	stop    context.CancelCauseFunc
	tasks   sync.WaitGroup
	telling sync.Mutex // held from a ping until its pong
	pong    chan struct{}

	mu    sync.Mutex
	tabs  []*Tab // a tab's id is its index plus one
	calls map[int64]context.CancelFunc
}

type object = map[string]any

// Dial connects to the bridge at url, such as "http://127.0.0.1:8003/webmcp",
// and pairs with it. ctx bounds only that.
func Dial(ctx context.Context, url, token string) (*Browser, error) {
	b, err := dial(ctx, nil, url, token)
	if err != nil {
		return nil, fmt.Errorf("webmcptest.Dial: %w", err)
	}
	return b, nil
}

// Connect is [Dial] without a network, so it also works under testing/synctest.
func Connect(ctx context.Context, bridge http.Handler, token string) (*Browser, error) {
	b, err := dial(ctx, memhttp.Client(bridge), "http://localhost/", token)
	if err != nil {
		return nil, fmt.Errorf("webmcptest.Connect: %w", err)
	}
	return b, nil
}

func dial(ctx context.Context, client *http.Client, url, token string) (*Browser, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	opts := &websocket.DialOptions{HTTPClient: client, HTTPHeader: http.Header{"Origin": {"chrome-extension://webmcptest"}}}
	conn, _, err := websocket.Dial(ctx, url, opts) //nolint:bodyclose // Dial owns the body
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	if err = wsjson.Write(ctx, conn, object{"type": "hello", "token": token, "version": 1}); err == nil {
		_, _, err = conn.Read(ctx) // welcome
	}
	if err != nil {
		_ = conn.CloseNow() // err says more
		return nil, err
	}
	b := &Browser{conn: conn, pong: make(chan struct{}, 1), calls: map[int64]context.CancelFunc{}}
	b.ctx, b.stop = context.WithCancelCause(context.Background())
	b.tasks.Go(func() { b.stop(b.read()) })
	return b, nil
}

// Close drops the connection as a crash would. It cancels the tools that are
// running, and waits for them.
func (b *Browser) Close() error {
	_ = b.conn.CloseNow() // the bridge may have closed it first
	b.tasks.Wait()
	return nil
}

// A request is a message from the bridge.
type request struct {
	Type, ToolName string
	ID             int64
	TabID          int
	Args           json.RawMessage
}

func (b *Browser) read() error {
	for {
		var req request
		if err := wsjson.Read(b.ctx, b.conn, &req); err != nil {
			return err
		}
		b.mu.Lock()
		switch req.Type {
		case "call_tool":
			b.start(req)
		case "cancel_call":
			if cancel := b.calls[req.ID]; cancel != nil {
				cancel()
			}
		case "pong":
			select {
			case b.pong <- struct{}{}:
			default:
			}
		}
		b.mu.Unlock()
	}
}

// start runs a call in the background. The caller holds mu.
func (b *Browser) start(req request) {
	if req.TabID < 1 || req.TabID > len(b.tabs) {
		return
	}
	tab := b.tabs[req.TabID-1]
	tool, found := tab.tools[req.ToolName]
	ctx, cancel := context.WithCancel(tab.ctx)
	b.calls[req.ID] = cancel
	b.tasks.Go(func() {
		defer cancel()
		reply := object{"type": "call_tool_error", "error": "the tab has no such tool", "notSent": true}
		if found {
			reply = tool.run(ctx, req.Args)
		}
		if reply["id"] = req.ID; !found || ctx.Err() == nil {
			_ = b.send(reply) // read notices a broken connection
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.calls, req.ID)
	})
}

func (b *Browser) send(m object) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(b.ctx, timeout)
	defer cancel()
	return b.conn.Write(ctx, websocket.MessageText, data)
}

// tell sends m and waits until the bridge has dealt with it.
func (b *Browser) tell(op string, m object) error {
	b.telling.Lock()
	defer b.telling.Unlock()
	ctx, cancel := context.WithTimeout(b.ctx, timeout)
	defer cancel()
	err := b.send(m)
	if err == nil {
		err = b.send(object{"type": "ping"})
	}
	if err == nil {
		select {
		case <-b.pong:
			return nil
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return fmt.Errorf("webmcptest.%s: %w", op, err)
}
