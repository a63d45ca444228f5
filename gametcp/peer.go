package gametcp

import (
	"bufio"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"
)

const (
	// stallTimeout is how long a frame may take to arrive once it has begun,
	// and how long the client may leave a reply unread.
	stallTimeout = 5 * time.Second
	// maxPeers bounds the connections that have yet to send a command.
	maxPeers    = 8
	acceptPause = 100 * time.Millisecond
)

// A peer is a connection. The first to send a command becomes the client, so
// one that stays silent locks nobody out.
type peer struct {
	h     *Handler
	conn  net.Conn
	ready chan struct{} // out has data; closed when the peer is dropped

	// Guarded by h.mu.
	out      []byte
	writing  bool // the writer has bytes, or is about to take some
	dropped  bool
	played   bool // it sent a command that the game knows
	lastWord bool // it has finished sending, and waits for one reply
	listed   bool // it asked for the commands
	stale    bool // and they have changed since
}

// Listen serves a TCP address such as "127.0.0.1:9000" in the background, and
// returns it, with the port that was chosen for port 0. An address beyond
// loopback needs a token.
func (h *Handler) Listen(addr string) (net.Addr, error) {
	tcp, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("gametcp.Listen: %w", err)
	}
	if !tcp.IP.IsLoopback() && h.opts.Token == "" {
		return nil, fmt.Errorf("gametcp.Listen: %q is open to the network: use 127.0.0.1, or set a token", addr)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed || h.listener != nil {
		return nil, errors.New("gametcp.Listen: the handler is closed, or is listening already")
	}
	l, err := net.ListenTCP("tcp", tcp)
	if err != nil {
		return nil, fmt.Errorf("gametcp.Listen: %w", err)
	}
	h.listener = l
	h.wg.Go(func() {
		for {
			conn, err := l.Accept()
			switch {
			case err == nil:
				h.ServeConn(conn)
			case errors.Is(err, net.ErrClosed):
				return
			default: // out of descriptors, say
				h.opts.Logger.Warn("accepting a connection", "error", err)
				time.Sleep(acceptPause)
			}
		}
	})
	return l.Addr(), nil
}

// ServeConn serves, in the background, a connection that was made some other
// way, such as one end of a [net.Pipe]. If there is a client, it closes conn.
func (h *Handler) ServeConn(conn net.Conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed || h.client != nil {
		_ = conn.Close()
		return
	}
	if len(h.peers) == maxPeers {
		h.drop(h.peers[0], nil)
	}
	p := &peer{h: h, conn: conn, ready: make(chan struct{}, 1)}
	h.peers = append(h.peers, p)
	h.wg.Go(p.write)
	h.wg.Go(func() { p.leave(p.read()) })
}

func (p *peer) read() error {
	next := readFrame
	if p.h.opts.LineFraming {
		next = readLine
	}
	r := bufio.NewReader(p.conn)
	for first := true; ; first = false {
		if _, err := r.Peek(1); err != nil {
			return err
		}
		// Most frames arrive whole, and need no timer.
		held, _ := r.Peek(r.Buffered())
		timed := first || p.h.opts.LineFraming || int(held[0]) >= min(len(held), 0x80)
		if timed {
			_ = p.conn.SetReadDeadline(time.Now().Add(stallTimeout)) // the read reports a closed connection
		}
		if first && startsHTTP(r) {
			return errors.New("an HTTP request")
		}
		command, err := next(r, maxCommandBytes)
		if err != nil {
			return err
		}
		if timed {
			_ = p.conn.SetReadDeadline(time.Time{})
		}
		if command = strings.TrimSpace(command); command != "" {
			if err := p.deliver(command); err != nil {
				return err
			}
		}
	}
}

func (p *peer) deliver(command string) error {
	h := p.h
	h.mu.Lock()
	defer h.mu.Unlock()
	if p.dropped {
		return net.ErrClosed
	}
	token, isAuth := strings.CutPrefix(command, commandAuth+" ")
	if h.client != p {
		if !oneLine(command) {
			return errors.New("not a command")
		}
		if h.opts.Token != "" && (!isAuth || subtle.ConstantTimeCompare([]byte(token), []byte(h.opts.Token)) != 1) {
			p.send(replyRefused)
			h.drop(p, nil)
			return errors.New("wrong or missing token")
		}
		for _, other := range slices.Clone(h.peers) {
			if other != p {
				h.drop(other, nil)
			}
		}
		h.client = p
		h.post(h.opts.OnConnect)
	}
	switch {
	case !isAuth:
		h.receive(p, command)
	case h.call != nil:
		p.send(replyBusy)
	default:
		p.send(replyOK)
	}
	return nil
}

// leave drops the peer after its reader or its writer has failed.
func (p *peer) leave(err error) {
	h := p.h
	orderly := errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) || errors.Is(err, io.ErrClosedPipe)
	if !orderly {
		h.opts.Logger.Warn("closing a connection", "from", p.conn.RemoteAddr(), "cause", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if errors.Is(err, io.EOF) && h.opts.LineFraming && h.call != nil && h.call.peer == p {
		// `echo command | nc` stops sending, and still reads.
		p.lastWord = true
		time.AfterFunc(stallTimeout, func() { p.leave(net.ErrClosed) })
		return
	}
	if orderly {
		err = nil
	}
	h.drop(p, err)
}

func (p *peer) write() {
	defer p.conn.Close()
	for range p.ready {
		for batch := p.take(); len(batch) > 0; batch = p.take() {
			_ = p.conn.SetWriteDeadline(time.Now().Add(stallTimeout)) // the write reports a closed connection
			if _, err := p.conn.Write(batch); err != nil {
				p.leave(err)
				return
			}
			_ = p.conn.SetWriteDeadline(time.Time{})
		}
	}
}

func (p *peer) take() []byte {
	p.h.mu.Lock()
	defer p.h.mu.Unlock()
	batch := p.out
	p.out, p.writing = nil, len(batch) > 0
	return batch
}

// The methods below need h.mu.

func (p *peer) send(reply string) {
	switch {
	case p.dropped:
		return
	case len(p.out) > maxFrameBytes:
		p.h.drop(p, errors.New("not reading"))
		return
	case p.h.opts.LineFraming:
		p.out = appendLines(p.out, reply)
	default:
		p.out = appendFrame(p.out, reply)
	}
	if p.writing {
		return
	}
	// Most replies fit the socket's buffer. That spares a switch of goroutines,
	// and they arrive even if the game exits in its next statement.
	if len(p.out) <= DefaultMaxReplyBytes {
		p.out = p.out[tryWrite(p.conn, p.out):]
	}
	if len(p.out) > 0 {
		p.writing = true
		p.ready <- struct{}{} // empty, since the writer is idle
	}
}

// drop closes a connection: at once if it is at fault, or else when its
// replies have been written.
func (h *Handler) drop(p *peer, fault error) {
	if p.dropped {
		return
	}
	p.dropped = true
	close(p.ready)
	if fault != nil {
		_ = p.conn.Close()
	}
	h.peers = slices.DeleteFunc(h.peers, func(other *peer) bool { return other == p })
	if h.client != p {
		return
	}
	h.client = nil
	if h.closed {
		return
	}
	h.post(h.opts.OnDisconnect)
	if h.call != nil && h.call.Command == CommandQuit {
		return // it holds, though nobody waits for the answer
	}
	h.abandon()
	if p.played && !h.opts.KeepRunning {
		h.post(h.end)
	}
}
