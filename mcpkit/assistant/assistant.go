package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// name is the assistant's as a server of the hub, as a caller, and as the source of alerts.
const name = rpc.Assistant

var errClosed = errors.New("the assistant is closed")

// An Assistant holds one conversation. It is safe for concurrent use.
type Assistant struct {
	hub    *mcpkit.Hub
	view   *mcpkit.View // the model's tools
	model  agent.Model
	opts   Options
	zone   *time.Location
	opened time.Time

	life    context.Context // ends at Close
	end     context.CancelFunc
	tasks   task.Group
	running atomic.Bool
	wake    chan struct{}
	close   func() error

	mu      sync.Mutex
	journal journal
	state
	current *turn // that is running
	guard   loopGuard
	outage  outage
	shunned int    // see maxShunned
	delay   string // see [State.Delay]
}

// New opens the assistant's store, and mounts the server "assistant" on the hub,
// with the tool that reads what it has said. It hears the hub's events from then
// on, and takes turns during [Assistant.Run]. opts may be nil.
func New(hub *mcpkit.Hub, model agent.Model, opts *Options) (*Assistant, error) {
	a := &Assistant{hub: hub, model: model, opts: *cmp.Or(opts, &Options{}), opened: time.Now(), wake: make(chan struct{}, 1)}
	if err := a.start(); err != nil {
		return nil, fmt.Errorf("assistant.New: %w", err)
	}
	return a, nil
}

func (a *Assistant) start() (err error) {
	if a.hub == nil || a.model == nil {
		return errors.New("it needs a hub and a model")
	}
	if a.zone, err = a.opts.complete(); err != nil {
		return err
	}
	standing, err := a.standingTriggers()
	if err != nil {
		return err
	}
	if a.view = a.hub.Match("!" + messagesTool); a.opts.Servers != nil {
		a.view = a.view.Select(a.opts.Servers...)
	}
	file, err := a.load()
	if err == nil {
		a.adopt(standing)
		err = a.journal.flush()
	}
	if err == nil {
		err = a.hub.Mount(name, reader{a})
	}
	if err != nil {
		return errors.Join(err, closeIfAny(file))
	}
	a.life, a.end = context.WithCancel(context.Background())
	events := a.hub.Events(a.life)
	a.tasks.Go(func() {
		defer a.end() // the hub may have closed
		for e := range events {
			a.hear(e)
		}
	})
	a.close = sync.OnceValue(func() error {
		a.end()
		a.tasks.Wait()
		_ = a.hub.Remove(name) // it has gone already if the hub is closed
		a.mu.Lock()
		defer a.mu.Unlock()
		return errors.Join(a.journal.flush(), closeIfAny(file))
	})
	return nil
}

func closeIfAny(c io.Closer) error {
	if c == nil {
		return nil
	}
	return c.Close()
}

// Close ends [Assistant.Run], and closes the file. What is unfinished goes on at the next start.
func (a *Assistant) Close() error {
	if err := a.close(); err != nil {
		return fmt.Errorf("assistant.Close: %w", err)
	}
	return nil
}

// nudge has the loop look for work again.
func (a *Assistant) nudge() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

func (a *Assistant) alert(format string, args ...any) { a.hub.Alert(name, fmt.Errorf(format, args...)) }

// now has no monotonic reading, which would stand still while the machine sleeps.
func (a *Assistant) now() time.Time { return time.Now().Round(0).In(a.zone) }
