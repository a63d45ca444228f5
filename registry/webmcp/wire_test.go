package webmcp_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
)

const extension = "chrome-extension://abcdefghijklmnop"

// A socket is a browser that writes its own frames.
type socket struct {
	f    *fixture
	conn *websocket.Conn
}

func (f *fixture) dial(url, origin string) (*socket, error) {
	opts := &websocket.DialOptions{HTTPClient: memhttp.Client(f.bridge), HTTPHeader: http.Header{"Origin": {origin}}}
	conn, _, err := websocket.Dial(f.t.Context(), url, opts) //nolint:bodyclose // Dial owns the body
	if err == nil {
		f.t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return &socket{f, conn}, err
}

func (f *fixture) socket(frames ...string) *socket {
	s, err := f.dial("http://localhost/", extension)
	check(err)
	s.send(frames...)
	return s
}

func (s *socket) send(frames ...string) {
	for _, frame := range frames {
		check(s.conn.Write(s.f.t.Context(), websocket.MessageText, []byte(frame)))
	}
}

func (s *socket) expect(want string) {
	s.f.t.Helper()
	_, got, err := s.conn.Read(s.f.t.Context())
	if err != nil {
		got = []byte(err.Error())
	}
	if !strings.Contains(string(got), want) {
		s.f.t.Errorf("read %s, want %s", got, want)
	}
}

func TestOnlyAnExtensionWithTheTokenIsAdmitted(t *testing.T) {
	inBubble(t, func(f *fixture) {
		for _, tt := range [][2]string{
			{"http://localhost/", ""}, {"http://localhost/", "null"}, {"http://localhost/", "http://localhost"},
			{"http://localhost/", "https://chrome-extension.example"}, {"http://rebound.example/", extension},
		} {
			if _, err := f.dial(tt[0], tt[1]); err == nil || !strings.Contains(err.Error(), "403") {
				t.Errorf("%s from %q: %v", tt[0], tt[1], err)
			}
		}
		f.socket(`{"type":"hello","token":"guess"}`).expect("wrong token")
		f.socket(`{"type":"hello"}`).expect("wrong token")
		f.socket(`{"type":"tools_updated","token":"secret"}`).expect("must be hello")
		f.socket(`{"type":"hello","token":"secret","version":2}`).expect("newer than the bridge")
		f.socket().expect("EOF")
		f.socket(`{"type":"hello","token":"secret","version":1}`).expect(`{"type":"welcome","version":1,"allowedOrigins":["https://shop.example"]}`)
	})
}

func TestBasicMessagesAreEnough(t *testing.T) {
	inBubble(t, func(f *fixture) {
		hello := `{"type":"hello","token":"secret"}`
		s := f.socket(hello, `not JSON`, `{"type":"dance"}`,
			`{"type":"tools_updated","tabId":7,"origin":"file:///x","tools":[{"name":"local"}]}`,
			`{"type":"tools_updated","tabId":7,"origin":"https://shop.example","tools":[{"name":"find","parameters":{"required":["q"]}}]}`)
		other := f.socket(hello)
		f.expect(1, "a list")
		f.wantCall("find", `{}`, "error: not sent: invalid arguments")
		go func() {
			s.expect(`{"type":"call_tool","tabId":7,"origin":"https://shop.example","id":2,"toolName":"find","args":{"q":1.0}}`)
			other.send(`{"type":"call_tool_result","id":2,"result":"from another browser"}`, `{"type":"tools_updated","tabId":7,"tools":[]}`)
			time.Sleep(time.Second)
			s.send(`{"type":"call_tool_result","id":2,"result":"found"}`)
			s.expect(`"id":3`)
			s.send(`{"type":"call_tool_error","id":3,"error":{"message":"no luck"}}`, `{"type":"tools_updated","tabId":7,"tools":[]}`)
		}()
		f.wantCall("find", `{"q":1.0}`, "found")
		f.wantCall("find", `{"q":2}`, "error: no luck")
		f.expect(1, "clearing")
	})
}
