package gametcp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
	"github.com/gomcpkit/go-mcpkit/internal/protocol"
)

// DefaultCommandTimeout is how long a command's reply is waited for.
const DefaultCommandTimeout = 30 * time.Second

// maxLate bounds the late replies that wait to be fetched.
const maxLate = 16

// Errors to test for with [errors.Is].
var (
	// ErrBusy means that the command did not run, because another had not finished.
	ErrBusy = errors.New("the game is busy")
	// ErrOutcomeUnknown means that the command was sent and no reply came: it
	// may have run, or still be running.
	ErrOutcomeUnknown = protocol.ErrOutcomeUnknown
	// ErrNotRunning means that the command was not sent, because there is no
	// game at the other end.
	ErrNotRunning = errors.New("the game is not running")
)

var (
	errDisconnected = errors.New("the connection closed")
	errInterrupted  = errors.New(CommandQuit + " interrupted it")
)

// ClientOptions configure a [Client].
type ClientOptions struct {
	// CommandTimeout bounds the wait for a reply, and the wait behind an
	// earlier command. The default is [DefaultCommandTimeout]. A command that
	// runs a number of frames, such as game_step, gets 50 ms more for each.
	CommandTimeout time.Duration
	// Token is presented to the game. Leave it empty for a game that knows no
	// tokens: such a game may never answer again.
	Token string
}

// A Client is a connection to a game. It is safe for concurrent use.
//
// Frames carry no ids, so a client keeps one command in flight, even after its
// caller has given up, and a reply always goes to the command that caused it.
type Client struct {
	conn    net.Conn
	r       *bufio.Reader // for whoever has set reading
	timeout time.Duration
	turn    chan struct{} // full while a command is in flight
	done    chan struct{} // closed when the connection has ended

	writeMu sync.Mutex // makes the order on the wire that of the fields below
	frame   []byte
	renewAt time.Time // when the write deadline needs moving

	mu      sync.Mutex
	current *flight
	quit    *flight
	held    *string // a frame that came after game_quit overtook current
	late    []*Reply
	err     error // why the connection ended

	reading  bool
	pauseEnd time.Time
}

// A flight is a command that has been sent.
type flight struct {
	command   string
	done      chan struct{}
	abandoned bool
	reply     *Reply
	err       error
}

// Dial connects to a running game at an address such as "127.0.0.1:9000".
func Dial(ctx context.Context, addr string, opts *ClientOptions) (*Client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("gametcp.Dial: %w", err)
	}
	c, err := openClient(ctx, conn, opts)
	return c, wrap("Dial", err)
}

// NewClient is [Dial] for a connection that was made some other way. It closes
// conn if it fails.
func NewClient(ctx context.Context, conn net.Conn, opts *ClientOptions) (*Client, error) {
	c, err := openClient(ctx, conn, opts)
	return c, wrap("NewClient", err)
}

func wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("gametcp.%s: %w", op, err)
}

func openClient(ctx context.Context, conn net.Conn, opts *ClientOptions) (*Client, error) {
	opts = cmp.Or(opts, new(ClientOptions))
	c := &Client{
		conn: conn, r: bufio.NewReader(conn), timeout: cmp.Or(opts.CommandTimeout, DefaultCommandTimeout),
		turn: make(chan struct{}, 1), done: make(chan struct{}),
	}
	c.startReader()
	if opts.Token == "" {
		return c, nil
	}
	reply, err := c.send(ctx, commandAuth+" "+opts.Token)
	if err == nil && reply.Text == replyOK {
		return c, nil
	}
	_ = c.Close()
	if err != nil {
		return nil, fmt.Errorf("presenting the token: %w", err)
	}
	// Not the reply's text: a game that knows no tokens may echo the command.
	return nil, errors.New("the game refused the token, or knows no tokens")
}

// Send sends one command and returns its reply. A reply that reports an
// exception is no error: see [Reply.Failed].
//
// Commands take turns, except game_quit, which overtakes and interrupts one
// that is waiting. Nothing is ever sent twice. If the reply does not come in
// time, the error is [ErrOutcomeUnknown], and [Client.Late] has the reply once
// it arrives.
func (c *Client) Send(ctx context.Context, command string) (*Reply, error) {
	reply, err := c.send(ctx, command)
	return reply, wrap("Send", err)
}

func (c *Client) send(ctx context.Context, command string) (*Reply, error) {
	command = strings.TrimSpace(command)
	switch {
	case command == "" || !oneLine(command):
		return nil, errors.New("not sent: a command is one line of text, without control characters")
	case len(command) > maxCommandBytes:
		return nil, fmt.Errorf("not sent: the command has %d bytes, and the limit is %d", len(command), maxCommandBytes)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("not sent: %w", ctx.Err())
	}
	if command != CommandQuit {
		if err := c.takeTurn(ctx); err != nil {
			return nil, err
		}
	}
	f, err := c.write(command)
	if err != nil {
		return nil, err
	}
	if c.readOwn(); chans.IsClosed(f.done) {
		return f.reply, f.err
	}
	timeout := c.timeout + runningTime(command)
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-f.done:
		return f.reply, f.err
	case <-timer.C:
		err = fmt.Errorf("it timed out after %v", timeout)
	case <-ctx.Done():
		err = ctx.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.reply != nil || f.err != nil {
		return f.reply, f.err
	}
	f.abandoned = true
	return nil, unanswered(command, err)
}

func unanswered(command string, cause error) error {
	return fmt.Errorf("%w: no reply to %s: %w", ErrOutcomeUnknown, describe(command), cause)
}

// describe quotes a command for an error, without a token.
func describe(command string) string {
	if strings.HasPrefix(command, commandAuth) {
		command = commandAuth
	}
	return fmt.Sprintf("%.200q", command)
}

func (c *Client) takeTurn(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
		return nil
	default:
	}
	var cause error
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-c.done:
		return nil // write says why
	case <-ctx.Done():
		cause = ctx.Err()
	case <-time.After(c.timeout):
		cause = errors.New("only " + CommandQuit + " can interrupt it")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ahead := "another command"
	if c.current != nil {
		ahead = describe(c.current.command)
	}
	return fmt.Errorf("%w with %s, so this command was not sent: %w", ErrBusy, ahead, cause)
}

func (c *Client) write(command string) (*flight, error) {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	f := &flight{command: command, done: make(chan struct{})}
	c.mu.Lock()
	err := c.err
	switch {
	case err != nil:
	case c.quit != nil:
		err = fmt.Errorf("%w after %s", errDisconnected, CommandQuit)
	case command == CommandQuit:
		c.quit = f
	default:
		c.current = f
	}
	c.mu.Unlock()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRunning, err)
	}
	c.frame = appendFrame(c.frame[:0], command)
	if now := time.Now(); now.After(c.renewAt) { // not each time: a timer costs a wake-up
		c.renewAt = now.Add(time.Second)
		_ = c.conn.SetWriteDeadline(c.renewAt.Add(stallTimeout)) // the write reports a closed connection
	}
	if _, err := c.conn.Write(c.frame); err != nil {
		_ = c.conn.Close() // half a frame may be out; the reader ends the flight
	}
	return f, nil
}

// route gives a frame to its command, and reports whether it was the last.
func (c *Client) route(frame string) (last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.quit == nil && c.current == nil:
		c.keep(parseReply("", frame))
	case c.quit == nil:
		c.answer(c.current, frame)
		c.current = nil
		<-c.turn
	case c.current != nil && c.held == nil:
		// Either the two crossed on the wire and this is the earlier command's,
		// or that was interrupted and gets nothing. What follows will tell.
		c.held = new(frame)
	default:
		if c.held != nil {
			c.answer(c.current, *c.held)
			c.current = nil
		}
		c.held = new(frame)
		return true
	}
	return false
}

func (c *Client) end(cause error) {
	_ = c.conn.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = errDisconnected
	if errors.Is(cause, errOversized) {
		c.err = fmt.Errorf("%w: the game sent an %w", errDisconnected, cause)
	}
	// Only the game's own hang-up shows that it has quit, and whose a lone frame is.
	quitted := c.quit != nil && !errors.Is(cause, net.ErrClosed) && !errors.Is(cause, io.ErrClosedPipe) && !errors.Is(cause, errOversized)
	if f := c.current; f != nil && quitted {
		f.fail(errInterrupted)
	} else if f != nil {
		f.fail(c.err)
	}
	if quitted {
		c.answer(c.quit, *cmp.Or(c.held, new("")))
	} else if c.quit != nil {
		c.quit.fail(c.err)
		if c.held != nil {
			c.keep(parseReply("", *c.held))
		}
	}
	close(c.done)
}

func (f *flight) fail(cause error) {
	f.err = unanswered(f.command, cause)
	close(f.done)
}

// answer needs c.mu, as does keep.
func (c *Client) answer(f *flight, frame string) {
	reply := parseReply(f.command, frame)
	switch {
	case f.abandoned:
		c.keep(reply)
	case frame == replyBusy:
		f.err = fmt.Errorf("%w, and dropped %s", ErrBusy, describe(f.command))
	default:
		f.reply = reply
	}
	close(f.done)
}

func (c *Client) keep(r *Reply) { c.late = keepLast(append(c.late, r)) }

func keepLast(late []*Reply) []*Reply { return late[max(0, len(late)-maxLate):] }

// Late returns, once, the replies that came after their Send had given up,
// oldest first. The newest 16 are kept.
func (c *Client) Late() []*Reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	late := c.late
	c.late = nil
	return late
}

// Done is closed once the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.done }

// Close disconnects. Most games then quit.
func (c *Client) Close() error {
	_ = c.conn.Close() // it may be closed already
	c.startReader()
	<-c.done
	return nil
}

func (c *Client) toldToQuit() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.quit != nil
}
