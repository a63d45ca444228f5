package gametcp

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "child" {
		child(os.Args[2], os.Args[3:])
		return
	}
	goleak.VerifyTestMain(m)
}

// An end is one end of a connection, which the test drives frame by frame.
type end struct {
	net.Conn
	t *testing.T
	r *bufio.Reader
}

func pipe(t *testing.T) (*end, net.Conn) {
	near, far := net.Pipe()
	t.Cleanup(func() { near.Close() })
	return &end{near, t, bufio.NewReader(near)}, far
}

// send returns when the other end has dealt with the frame. It needs a bubble.
func (e *end) send(text string) {
	e.t.Helper()
	if _, err := e.Write(appendFrame(nil, text)); err != nil {
		e.t.Fatalf("sending %q: %v", text, err)
	}
	synctest.Wait()
}

func (e *end) read() string {
	e.t.Helper()
	text, err := readFrame(e.r, maxFrameBytes)
	if err != nil {
		e.t.Fatalf("reading a frame: %v", err)
	}
	return text
}

func (e *end) want(text string) {
	e.t.Helper()
	if got := e.read(); got != text {
		e.t.Errorf("got %.300q, want %.300q", got, text)
	}
}

func (e *end) wantClosed() {
	e.t.Helper()
	if rest, err := io.ReadAll(e.r); len(rest) > 0 || err != nil {
		e.t.Errorf("got %q, %v; want the connection closed", rest, err)
	}
	synctest.Wait()
}

func (e *end) hangUp() {
	e.Close()
	synctest.Wait()
}

func wantContains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%.1000s", part, got)
		}
	}
}

// wantError checks err's text, and with a target its kind too.
func wantError(t *testing.T, err, target error, parts ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Fatalf("got the error %v, want %v %q", err, target, parts)
	}
	wantContains(t, err.Error(), parts...)
}

func bubble(t *testing.T, name string, f func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}
