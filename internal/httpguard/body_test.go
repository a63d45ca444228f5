package httpguard

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
)

func TestAStalledBodyIsCutOff(t *testing.T) {
	read := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	for name, h := range map[string]http.Handler{
		"refused": Guard{Token: "secret"}.Wrap(read),
		"unread":  Default(http.NotFoundHandler()),
		"read":    Default(read),
	} {
		for _, framing := range []string{"Content-Length: 9", "Transfer-Encoding: chunked"} {
			synctest.Test(t, func(t *testing.T) {
				conn, start := memhttp.Dial(h), time.Now()
				defer conn.Close()
				fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n1", framing)
				_ = conn.SetReadDeadline(start.Add(time.Hour))
				if _, _ = io.ReadAll(conn); time.Since(start) > bodyTimeout+time.Second {
					t.Errorf("%s, %s: open for %v", name, framing, time.Since(start))
				}
			})
		}
	}
}

func TestStreamsOutlastTheBodyTimeout(t *testing.T) {
	stream := Default(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			_, _ = io.Copy(io.Discard, r.Body)
		}
		select {
		case <-time.After(time.Hour):
			fmt.Fprint(w, "still here")
		case <-r.Context().Done():
		}
	}))
	buffered := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		stream.ServeHTTP(w, r)
	})
	synctest.Test(t, func(t *testing.T) {
		for _, h := range []http.Handler{stream, buffered} {
			for _, body := range []string{"", "{}"} {
				resp, err := memhttp.Client(h).Post("http://localhost/", "", strings.NewReader(body))
				if err != nil {
					t.Fatal(err)
				}
				if got, _ := io.ReadAll(resp.Body); resp.Body.Close() != nil || string(got) != "still here" {
					t.Errorf("after the body %q: got %q", body, got)
				}
			}
		}
	})
}

func TestAWebSocketOutlastsTheBodyTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		heard := make(chan string, 1)
		h := Default(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if ws, err := websocket.Accept(w, r, nil); err == nil {
				_, text, _ := ws.Read(r.Context())
				heard <- string(text)
				_ = ws.CloseNow()
			}
		}))
		ws, _, err := websocket.Dial(t.Context(), "ws://localhost/", &websocket.DialOptions{HTTPClient: memhttp.Client(h)}) //nolint:bodyclose // Dial has
		if err != nil {
			t.Fatal(err)
		}
		defer ws.CloseNow() //nolint:errcheck // the test is over
		time.Sleep(time.Hour)
		if err := ws.Write(t.Context(), websocket.MessageText, []byte("late")); err != nil || <-heard != "late" {
			t.Errorf("an hour later: %v", err)
		}
	})
}
