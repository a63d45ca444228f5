package hub_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestAHostClosesStalledRequestsAndKeepsStreams(t *testing.T) {
	t.Parallel() // it waits out the real timeout
	s := testenv.Fullstack(t, []string{"MCPKIT_TOKEN=sesame"})
	const token, stalled = "Authorization: Bearer sesame\r\n", "Content-Length: 9\r\n\r\n{"
	closes, end := map[string]chan bool{}, time.Now().Add(35*time.Second)
	for name, rest := range map[string]string{
		"POST /call":                   stalled,
		"POST /proactive_vision/reset": token + stalled,
		"GET /healthz":                 stalled,
		"OPTIONS *":                    stalled,
		"GET /events":                  token + "\r\n",
	} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nConnection: keep-alive\r\n%s", name, rest)
		closed := make(chan bool, 1)
		closes[name] = closed
		go func() {
			_ = conn.SetReadDeadline(end)
			text, err := io.ReadAll(conn)
			closed <- !os.IsTimeout(err) || strings.HasSuffix(string(text), "\r\n0\r\n\r\n")
		}()
	}
	for name, closed := range closes {
		if got, want := <-closed, name != "GET /events"; got != want {
			t.Errorf("%s: ended is %t, want %t", name, got, want)
		}
	}
}
