package gametcp

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultMaxReplyBytes is the default of [HandlerOptions.MaxReplyBytes].
const DefaultMaxReplyBytes = 64 << 10

// HandlerOptions configure a [Handler].
type HandlerOptions struct {
	// Deadline ends a command that has not responded in that time, with an
	// exception. Zero waits for ever.
	Deadline time.Duration
	// MaxReplyBytes bounds the log lines of one command: beyond it the middle
	// is dropped and counted. Lines between commands get a quarter as much.
	// It is kept within 1 KiB and 4 MiB.
	MaxReplyBytes int
	// Token is what a client must present before any command. The default is
	// the variable GAMETCP_TOKEN, which a [Launcher] sets.
	Token string
	// LineFraming takes a command a line and ends each reply with a lone dot,
	// for typing at nc. A [Client] does not speak it.
	LineFraming bool
	// KeepRunning lets the game outlive its client and take another.
	KeepRunning bool

	// These run inside [Handler.Update]. A connection becomes the client with
	// its first command. What OnQuit logs is the reply to game_quit.
	OnConnect, OnDisconnect, OnQuit func()

	// Logger is told why connections were closed.
	Logger *slog.Logger
}

// A Handler is the game's side: it takes commands from one client, one at a
// time, and runs them on the game's own loop.
//
// Call Update from one goroutine. All other methods are safe for concurrent use.
type Handler struct {
	opts HandlerOptions
	work atomic.Bool // Update has something to do
	over atomic.Bool // the game should end
	wake chan struct{}
	wg   sync.WaitGroup

	mu         sync.Mutex
	routes     []*route
	listener   net.Listener
	peers      []*peer // oldest first
	client     *peer
	call       *Call    // received and not yet answered
	events     []func() // for Update to run
	lines      capture  // of the call
	earlier    capture
	partial    []byte // a line that Write has begun
	partialCut int
	closed     bool
}

// A route is a pattern, or a defined command.
type route struct {
	pattern *regexp.Regexp
	command *Command
	run     func(*Call) error
}

// maxEvents bounds the connect and disconnect events that wait for Update.
const maxEvents = 64

// NewHandler returns a handler that knows only game_quit. It is inert until
// [Handler.Listen], so a game can make and update one whether or not it is driven.
func NewHandler(opts *HandlerOptions) *Handler {
	h := &Handler{wake: make(chan struct{}, 1)}
	if opts != nil {
		h.opts = *opts
	}
	h.opts.Token = cmp.Or(h.opts.Token, os.Getenv(envToken))
	h.opts.Logger = orSilent(h.opts.Logger)
	h.lines.limit = min(max(cmp.Or(h.opts.MaxReplyBytes, DefaultMaxReplyBytes), 1<<10), 4<<20)
	h.earlier = capture{limit: h.lines.limit / 4, prefix: markEarlier + " "}
	return h
}

func orSilent(l *slog.Logger) *slog.Logger { return cmp.Or(l, slog.New(slog.DiscardHandler)) }

// Handle runs f, inside [Handler.Update], for each command that the regular
// expression matches as a whole. The first registration that matches wins.
//
// The command lasts until [Call.Respond] or [Handler.Respond], which may come
// frames later. An error from f, or a panic, ends it with an exception.
//
// Handle panics if the pattern is not valid. For a command that should appear
// as a tool, use [Define].
func (h *Handler) Handle(pattern string, f func(*Call) error) {
	regexp.MustCompile(pattern) // alone, so that "a)|(b" cannot escape the anchors
	r := &route{pattern: regexp.MustCompile(`^(?:` + pattern + `)$`), run: f}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.routes = append(h.routes, r)
}

// Update runs the waiting command and callbacks, if any. Call it once a frame;
// it never waits for the network. It returns false once the game should end:
// after game_quit, after its client has left, or after Close.
func (h *Handler) Update() bool {
	if h.work.Load() {
		h.update()
	}
	return !h.over.Load()
}

func (h *Handler) update() {
	h.mu.Lock()
	h.work.Store(false)
	events, c := h.events, h.call
	h.events = nil
	h.mu.Unlock()
	for _, event := range events {
		event()
	}
	if c != nil && h.start(c) {
		h.run(c)
	}
}

func (h *Handler) start(c *Call) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.call != c || c.started {
		return false
	}
	h.flushPartial()
	c.started = true
	return true
}

func (h *Handler) run(c *Call) {
	defer func() {
		if v := recover(); v != nil {
			// Only the frames between the panic and this function are the game's.
			_, stack, _ := strings.Cut(string(debug.Stack()), "\npanic(")
			stack, _, _ = strings.Cut(stack, "gametcp.(*Handler).run(")
			frames := strings.Split(stack, "\n")
			frames = frames[min(2, len(frames)-1) : len(frames)-1]
			c.fail(fmt.Sprintf("panic: %v\n%s", v, strings.Join(frames, "\n")))
		}
	}()
	if err := c.run(c); err != nil {
		c.fail(err.Error())
	}
}

// Wake returns a channel that receives when Update has work. A game that has
// no frame loop waits on it.
func (h *Handler) Wake() <-chan struct{} { return h.wake }

// Busy reports whether a command has arrived and has not been answered.
func (h *Handler) Busy() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.call != nil
}

// Respond marks a response point: if a command is running, whichever it is,
// the lines logged since it began are sent as its reply. Call it wherever the
// game starts to wait for the player.
func (h *Handler) Respond() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.call != nil && h.call.started && h.call.Command != CommandQuit {
		h.respond()
	}
}

// Close delivers what has been answered, and closes the port. A command that is
// still running gets no reply. Call it before the process exits.
func (h *Handler) Close() error {
	h.mu.Lock()
	h.abandon()
	h.closed = true
	if h.listener != nil {
		_ = h.listener.Close() // twice, if Close is
	}
	for len(h.peers) > 0 {
		h.drop(h.peers[0], nil)
	}
	h.over.Store(true)
	h.signal()
	h.mu.Unlock()
	h.wg.Wait()
	return nil
}

// The methods below need h.mu.

func (h *Handler) signal() {
	h.work.Store(true)
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

func (h *Handler) post(event func()) {
	if event == nil {
		return
	}
	if len(h.events) == maxEvents {
		h.events = h.events[2:] // a whole visit, so that the two kinds still alternate
	}
	h.events = append(h.events, event)
	h.signal()
}

// receive takes a command from the client.
func (h *Handler) receive(p *peer, command string) {
	c := &Call{Command: command, h: h, peer: p}
	switch {
	case command == CommandQuit:
		if h.call != nil && h.call.Command == CommandQuit {
			return
		}
		h.abandon()
		c.run = h.quit
	case h.call != nil:
		p.send(replyBusy)
		return
	case command == commandList:
		c.run = h.list
	default:
		if c.run, c.Args = h.match(command); c.run == nil {
			p.send(fmt.Sprintf("%s unknown command %.200q", markException, command))
			return
		}
	}
	p.played = true
	h.call = c
	if d := h.opts.Deadline; d > 0 && command != CommandQuit {
		c.deadline = time.AfterFunc(d, c.expire)
	}
	h.signal()
}

func (h *Handler) match(command string) (run func(*Call) error, args []string) {
	if !oneLine(command) {
		return nil, nil
	}
	name, _, _ := strings.Cut(command, " ")
	for _, r := range h.routes {
		if r.command != nil {
			if r.command.Name == name {
				return r.run, nil
			}
		} else if groups := r.pattern.FindStringSubmatch(command); groups != nil {
			return r.run, groups[1:]
		}
	}
	return nil, nil
}

// end runs on the game's loop, without h.mu, as does quit.
func (h *Handler) end() {
	if !h.over.Swap(true) && h.opts.OnQuit != nil {
		h.opts.OnQuit()
	}
}

func (h *Handler) quit(c *Call) error {
	h.end()
	c.Respond()
	return nil
}
