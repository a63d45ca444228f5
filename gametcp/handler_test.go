package gametcp

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A rig is a handler whose frames the test runs.
type rig struct {
	*Handler
	t      *testing.T
	held   []*Call
	events []string
}

func newRig(t *testing.T, opts HandlerOptions) *rig {
	r := &rig{t: t}
	opts.OnConnect = func() { r.events = append(r.events, "connect") }
	opts.OnDisconnect = func() { r.events = append(r.events, "disconnect") }
	opts.OnQuit = func() { r.events = append(r.events, "quit"); fmt.Fprintln(r, "bye") }
	r.Handler = NewHandler(&opts)
	t.Cleanup(func() { r.Close() })
	r.Handle(`say (.*)`, func(c *Call) error {
		fmt.Fprintln(r, c.Args[0])
		r.Respond()
		return nil
	})
	r.Handle(`hold`, func(c *Call) error {
		r.held = append(r.held, c)
		return nil
	})
	return r
}

func (r *rig) dial() *end {
	e, far := pipe(r.t)
	r.ServeConn(far)
	return e
}

// run sends a command and runs one frame.
func (r *rig) run(e *end, command string) {
	r.t.Helper()
	e.send(command)
	r.Update()
}

func (r *rig) wantEvents(running bool, want ...string) {
	r.t.Helper()
	if got := r.Update(); got != running || !slices.Equal(r.events, want) {
		r.t.Errorf("Update() = %t after %q, want %t after %q", got, r.events, running, want)
	}
}

func TestHandlerCommands(t *testing.T) {
	bubble(t, "run only in Update, one at a time", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		e := r.dial()
		e.send("hold")
		r.Respond() // a response point before the command has begun is not its own
		if len(r.held) > 0 || !r.Busy() {
			t.Fatal("the command ran, or ended, outside Update")
		}
		r.Update()
		r.run(e, "say dropped")
		e.want(replyBusy)
		fmt.Fprintln(r, "frames later")
		r.Respond()
		e.want("frames later")
		if len(r.held) != 1 || r.Busy() {
			t.Errorf("it ran %d times; busy: %t", len(r.held), r.Busy())
		}
	})
	bubble(t, "patterns match as a whole", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		r.Handle(`a|ab`, func(c *Call) error { c.Respond(); return nil })
		e := r.dial()
		for _, command := range []string{"holdx", "xhold", "abc", "game_quit now", "say a\rb"} {
			r.run(e, command)
			e.want(fmt.Sprintf("[EXCEPTION] unknown command %q", command))
		}
		r.run(e, "ab")
		e.want("")
	})
	bubble(t, "errors and panics name the command", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		r.Handle(`fail \d`, func(*Call) error { return errors.New("no luck") })
		r.Handle(`crash`, func(*Call) error { fmt.Fprint(r, "half a line"); panic("oops") })
		r.Handle(`afterwards`, func(c *Call) error { c.Respond(); return errors.New("too late") })
		e := r.dial()
		r.run(e, "fail 1")
		e.want("[EXCEPTION] fail 1: no luck")
		r.run(e, "crash")
		got := e.read()
		if wantContains(t, got, "half a line\n[EXCEPTION] crash: panic: oops\n", "handler_test.go"); strings.Count(got, "\n") != 3 {
			t.Errorf("want only the game's frame of the stack:\n%s", got)
		}
		r.run(e, "afterwards")
		e.want("")
		r.run(e, "say next")
		e.want("[EARLIER] [EXCEPTION] afterwards: too late\nnext")
	})
	bubble(t, "deadline", func(t *testing.T) {
		r := newRig(t, HandlerOptions{Deadline: time.Minute})
		e, start := r.dial(), time.Now()
		r.run(e, "hold")
		e.want("[EXCEPTION] hold: no response within 1m0s; it may still take effect")
		if time.Since(start) != time.Minute {
			t.Errorf("it ended after %v", time.Since(start))
		}
		r.run(e, "hold")
		r.held[0].Respond()
		if !r.Busy() || r.held[0].AddImage(image.NewGray(image.Rect(0, 0, 1, 1))) == nil {
			t.Error("an expired command reached the next one's reply")
		}
		r.held[1].Respond()
		e.want("")
		e.send("hold")
		e.want("[EXCEPTION] hold: not run: the game's loop stood still for 1m0s")
		if r.Update(); len(r.held) != 2 {
			t.Error("it ran after all")
		}
	})
	bubble(t, "quit overtakes", func(t *testing.T) {
		r := newRig(t, HandlerOptions{KeepRunning: true})
		e := r.dial()
		r.run(e, "hold")
		fmt.Fprintln(r, "so far")
		e.send(CommandQuit)
		r.held[0].Respond()
		r.Update()
		e.want("[EARLIER] so far\nbye")
		e.wantClosed()
		r.wantEvents(false, "connect", "quit", "disconnect")
	})
	bubble(t, "quit holds though its sender has left", func(t *testing.T) {
		r := newRig(t, HandlerOptions{KeepRunning: true})
		e := r.dial()
		e.send(CommandQuit)
		e.hangUp()
		r.wantEvents(false, "connect", "disconnect", "quit")
	})
	bubble(t, "Close delivers the last reply", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		e := r.dial()
		r.run(e, "say last")
		go r.Close()
		e.want("last")
		e.wantClosed()
		r.wantEvents(false, "connect")
	})
}

func TestHandlerConnections(t *testing.T) {
	bubble(t, "one client, whose leaving ends the game", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		silent, e := r.dial(), r.dial()
		r.run(e, "hold")
		silent.wantClosed()
		r.dial().wantClosed()
		r.wantEvents(true, "connect")
		e.hangUp()
		r.wantEvents(false, "connect", "disconnect", "quit")
	})
	bubble(t, "the next client does not get the last one's reply", func(t *testing.T) {
		r := newRig(t, HandlerOptions{KeepRunning: true})
		e := r.dial()
		r.run(e, "hold")
		e.hangUp()
		e = r.dial()
		e.send("say new")
		r.held[0].Respond()
		r.wantEvents(true, "connect", "disconnect", "connect")
		e.want("new")
	})
	bubble(t, "silent connections are bounded", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		first := r.dial()
		for range maxPeers {
			r.dial()
		}
		first.wantClosed()
	})
	for name, junk := range map[string]string{
		"HTTP":      "POST /" + strings.Repeat("a", 'P'-5) + "\x09game_quit",
		"oversized": "\x81\x80\x04",
		"overflow":  strings.Repeat("\xff", 11),
		"half":      "\x09game",
		"binary":    "\x03\x01\x02\x03\x09game_quit",
	} {
		bubble(t, "stray: "+name, func(t *testing.T) {
			r := newRig(t, HandlerOptions{})
			e, start := r.dial(), time.Now()
			_, _ = io.WriteString(e, junk)
			if e.wantClosed(); name != "half" && time.Since(start) > 0 {
				t.Errorf("closed only after %v", time.Since(start))
			}
			r.wantEvents(true)
		})
	}
	bubble(t, "an unknown command does not make its sender a player", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		e := r.dial()
		e.send("hello")
		e.hangUp()
		r.wantEvents(true, "connect", "disconnect")
	})
	bubble(t, "an idle client stays, and one that stops in a frame goes", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		e := r.dial()
		r.run(e, "hold")
		time.Sleep(time.Hour)
		r.wantEvents(true, "connect")
		_, _ = io.WriteString(e, "\x04abc")
		e.wantClosed()
	})
	bubble(t, "a client that stops reading never stalls the loop", func(t *testing.T) {
		r := newRig(t, HandlerOptions{KeepRunning: true})
		e, start := r.dial(), time.Now()
		for range 100 {
			r.run(e, "say unread")
		}
		if time.Since(start) > 0 {
			t.Error("Update waited")
		}
		time.Sleep(stallTimeout)
		synctest.Wait()
		r.wantEvents(true, "connect", "disconnect")
	})
	bubble(t, "token", func(t *testing.T) {
		t.Setenv(envToken, "open sesame")
		r := newRig(t, HandlerOptions{})
		for _, first := range []string{CommandQuit, "system_auth open", "open sesame"} {
			e := r.dial()
			e.send(first)
			e.want(replyRefused)
			e.wantClosed()
		}
		r.wantEvents(true)
		e := r.dial()
		e.send("system_auth open sesame")
		e.want("ok")
		r.wantEvents(true, "connect")
	})
	bubble(t, "line framing", func(t *testing.T) {
		r := newRig(t, HandlerOptions{LineFraming: true})
		e := r.dial()
		for send, want := range map[string]string{"say .a\r\n": "..a\n.\n", "\nsay b\n": "b\n.\n"} {
			_, _ = io.WriteString(e, send)
			synctest.Wait()
			r.Update()
			got := make([]byte, len(want))
			if _, err := io.ReadFull(e, got); string(got) != want {
				t.Errorf("%q: got %q, %v", send, got, err)
			}
		}
	})
}

func TestListen(t *testing.T) {
	t.Setenv(envToken, "")
	h := NewHandler(nil)
	defer h.Close()
	for _, addr := range []string{":0", "0.0.0.0:0"} {
		_, err := h.Listen(addr)
		wantError(t, err, nil, "open to the network")
	}
	if _, err := h.Listen("127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	_, err := h.Listen("127.0.0.1:0")
	wantError(t, err, nil, "listening already")
}

// Small replies are written from the game's loop and large ones by a goroutine.
func TestRepliesKeepTheirOrderOnASocket(t *testing.T) {
	r := newRig(t, HandlerOptions{MaxReplyBytes: 4 << 20})
	addr, err := r.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("tcp", addr.String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var replies []string
	for i := range 150 { // none is read yet, so the socket's buffer fills
		replies = append(replies, strings.Repeat(fmt.Sprint(i%10), []int{60_000, 10, 60_000, 200_000}[i%4*(i/100)]))
		_, _ = conn.Write(appendFrame(nil, "hold"))
		for len(r.held) == i {
			<-r.Wake()
			r.Update()
		}
		fmt.Fprint(r, replies[i])
		r.Respond()
	}
	e := &end{conn, t, bufio.NewReader(conn)}
	for _, reply := range replies {
		e.want(reply)
	}
}

func TestIdleUpdateAllocatesNothing(t *testing.T) {
	h := NewHandler(nil)
	if n := testing.AllocsPerRun(100, func() { h.Update() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
