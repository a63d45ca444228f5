package compat_test

import (
	"bytes"
	"image/jpeg"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// serveDocs serves a tool at / to the holder of a token, and at /sse to anyone.
func serveDocs(t *testing.T) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "docs"}, nil)
	server.AddTool(&mcp.Tool{Name: "read", InputSchema: object{"type": "object"}}, nil)
	get := func(*http.Request) *mcp.Server { return server }
	mux, streamable := http.NewServeMux(), mcp.NewStreamableHTTPHandler(get, nil)
	mux.Handle("/sse", mcp.NewSSEHandler(get, nil))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		streamable.ServeHTTP(w, r)
	})
	docs := httptest.NewServer(mux)
	t.Cleanup(docs.Close)
	return docs.URL
}

func TestAStateFolderAndItsConfigTakeEffect(t *testing.T) {
	dir, ha := t.TempDir(), hatest.NewServer(nil)
	t.Cleanup(func() { ha.Close() })
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), "internal/compat", release))))
	check(t, os.WriteFile(filepath.Join(dir, "ha-token"), []byte(ha.Token), 0o600))
	paint(t, filepath.Join(dir, "screen.png"), 255)
	env := []string{pathWith(t, "lamp", "demogame"), "HA_URL=" + ha.URL, "DOCS_URL=" + serveDocs(t), "DOCS_TOKEN=secret", "STOVE="}
	s := testenv.Fullstack(t, env, "-dir", dir, "-state", dir, "-config", "config.json", "-screen", "screen.png", "-analyzer", "none")
	client := s.Connect(t, nil)
	call := func(t *testing.T, tool string, args object, want string) *mcp.CallToolResult {
		t.Helper()
		text, res := testenv.Call(t, client, tool, args)
		if !strings.Contains(text, want) {
			t.Fatalf("%s %v: got %q, want %q", tool, args, text, want)
		}
		return res
	}

	t.Run("every key is understood", func(t *testing.T) {
		for _, server := range readyServers(t, s) {
			if strings.Contains(strings.Join(server.Warnings, ""), "ignored") {
				t.Errorf("%s: %q", server.Name, server.Warnings)
			}
		}
	})
	t.Run("servers", func(t *testing.T) {
		want := []string{"docs__read", "hut__ha_get", "old__read"}
		testenv.Eventually(t, strings.Join(want, ", "), func() bool {
			return len(slices.DeleteFunc(toolNames(t, client), func(name string) bool { return !slices.Contains(want, name) })) == len(want)
		})
		for _, name := range toolNames(t, client) {
			if name == "hut__ha_find" || name == "hut__ha_control" || strings.HasPrefix(name, "off__") {
				t.Errorf("%s is listed", name)
			}
		}
		call(t, "hut__ha_get", object{"targets": []string{"stove"}}, "light.stove")
	})

	t.Run("home", func(t *testing.T) {
		call(t, "turn_on_desk", nil, "confirmed")
		call(t, "ha_control", object{"targets": []string{"lock.front_door"}, "action": "unlock"}, "confirmed")
		for _, ruledOut := range []string{"light.kitchen", "switch.coffee_maker"} {
			call(t, "ha_control", object{"targets": []string{ruledOut}, "action": "toggle"}, "Nothing was done")
		}
		call(t, "ha_call_service", object{"service": "weather.get_forecasts", "targets": []string{"weather.home"}, "data": object{"type": "daily"}, "return_response": true}, "condition")
		if light, lock := ha.State("light.bedroom"), ha.State("lock.front_door"); light != "on" || lock != "unlocked" {
			t.Errorf("the light is %s and the lock %s", light, lock)
		}
	})

	t.Run("game", func(t *testing.T) {
		call(t, "system_launch_program", nil, "show_picture")
		call(t, "give_item", object{"what": "oil"}, "Your bag holds: oil")
		for _, file := range []string{"play.log", "play.txt"} {
			testenv.Eventually(t, "the reply in "+file, func() bool {
				data, _ := os.ReadFile(filepath.Join(dir, file))
				return strings.Contains(string(data), "Your bag holds: oil")
			})
		}
	})

	t.Run("vision", func(t *testing.T) {
		res := call(t, "look_screen", nil, "400x200 at (20,10), shown at 100x50")
		img, err := jpeg.Decode(bytes.NewReader(res.Content[0].(*mcp.ImageContent).Data))
		check(t, err)
		masked, _, _, _ := img.At(25, 25).RGBA()
		if open, _, _, _ := img.At(75, 25).RGBA(); masked > 0x2000 || open < 0xe000 {
			t.Errorf("the masked half has the shade %#x, and the other %#x", masked, open)
		}
		// vision.json overrode an interval of an hour, as this config has, but other rules.
		var opts vision.SchedulerOptions
		s.GetJSON(t, "/proactive_vision/config", &opts)
		if opts.Interval.String() != "45s" || !opts.Paused || len(opts.Rules) != 1 || opts.Rules[0].Name != "done" {
			t.Errorf("the scheduler has %+v", opts)
		}
	})

	t.Run("browser", func(t *testing.T) {
		opts := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"chrome-extension://released"}}}
		conn, _, err := websocket.Dial(t.Context(), s.URL+"/webmcp", opts) //nolint:bodyclose // Dial owns the body
		check(t, err)
		defer conn.Close(websocket.StatusNormalClosure, "")
		var welcome struct{ AllowedOrigins []string }
		check(t, wsjson.Write(t.Context(), conn, object{"type": "hello", "version": 1, "token": "IY6LBSULWRPMMJETUVYYFQHDJH"})) // from bridge.json
		check(t, wsjson.Read(t.Context(), conn, &welcome))
		if !slices.Contains(welcome.AllowedOrigins, "https://shop.example") {
			t.Errorf("the bridge allows %v", welcome.AllowedOrigins)
		}
	})
}
