package hatest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"go.uber.org/goleak"
)

// The contract suite in internal/e2e compares the fake with Home Assistant.
// These are the quirks that its demo devices cannot show.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSilentSuccess(t *testing.T) {
	ha := NewServer(nil)
	defer ha.Close()
	for _, data := range []string{`{"entity_id":"light.garage"}`, `{"entity_id":"light.hall","brightness":9}`} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, ha.URL+"/api/services/light/turn_on", strings.NewReader(data))
		req.Header.Set("Authorization", "Bearer "+ha.Token)
		resp, err := ha.Client().Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if resp.StatusCode != http.StatusOK || strings.Contains(string(body), "brightness") {
			t.Errorf("%s: %s %s", data, resp.Status, body)
		}
	}
	if got := ha.State("light.garage") + " " + ha.State("light.hall"); got != "unavailable on" || len(ha.Calls()) != 2 {
		t.Errorf("%s after %v", got, ha.Calls())
	}
}

func TestLaggingClientIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ha := NewServer(&Options{InMemory: true})
		defer ha.Close()
		conn, _, err := websocket.Dial(t.Context(), ha.URL+"/api/websocket", &websocket.DialOptions{HTTPClient: ha.Client()}) //nolint:bodyclose // Dial closes it
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.CloseNow() }()
		read := func() error { return wsjson.Read(t.Context(), conn, new(any)) }
		for _, m := range []object{{"type": "auth", "access_token": ha.Token}, {"id": 1, "type": "subscribe_events"}} {
			if read() != nil || wsjson.Write(t.Context(), conn, m) != nil {
				t.Fatal("the handshake failed")
			}
		}
		if err := read(); err != nil {
			t.Fatal(err)
		}
		for range maxBacklog + 2 {
			ha.Fire("tick", nil)
		}
		synctest.Wait()
		if read() == nil {
			t.Error("the client is still served")
		}
	})
}
