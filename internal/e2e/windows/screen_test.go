package windows_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/jpeg"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

func listWindows(t *testing.T, session *mcp.ClientSession) []vision.Window {
	t.Helper()
	var out struct{ Windows []vision.Window }
	if text, _ := testenv.Call(t, session, "list_windows", entry{}); json.Unmarshal([]byte(text), &out) != nil {
		t.Fatalf("list_windows: %s", text)
	}
	return out.Windows
}

// look returns what look_screen says, the size of its image, and the share of that which is white.
func look(t *testing.T, session *mcp.ClientSession, args entry) (text string, size image.Point, white float64) {
	t.Helper()
	text, res := testenv.Call(t, session, "look_screen", args)
	content, ok := res.Content[0].(*mcp.ImageContent)
	if !ok {
		t.Fatalf("look_screen: %s", text)
	}
	img, err := jpeg.Decode(bytes.NewReader(content.Data))
	check(t, err)
	size = img.Bounds().Size()
	for i := range size.X * size.Y {
		if color.GrayModel.Convert(img.At(i%size.X, i/size.X)).(color.Gray).Y > 230 {
			white++
		}
	}
	return text, size, white / float64(size.X*size.Y)
}

func (m *machine) screen(t *testing.T) {
	m.write(t, "Walrus 构建.txt", "marmalade")
	testenv.Start(t, m.command("notepad", `C:\Walrus 构建.txt`))
	exe := m.build(t, "fullstack")
	serve := func(section entry) *testenv.Server {
		s, _ := m.serve(t, entry{"vision": section}, exe, "-state", "Z:"+t.TempDir(), "-analyzer", "none")
		return s
	}
	server := serve(entry{"interval": "100ms", "idle_after": "1s"})
	open := server.Connect(t, nil)
	var notepad vision.Window
	testenv.Eventually(t, "Notepad's white page", func() bool {
		if !slices.ContainsFunc(listWindows(t, open), func(w vision.Window) bool { notepad = w; return strings.HasPrefix(w.Title, "Walrus 构建.txt") }) {
			return false
		}
		_, _, white := look(t, open, entry{"window": "walrus"})
		return white > 0.8
	})
	text, size, _ := look(t, open, entry{"window": "NOTEPAD"})
	if notepad.App != "notepad" || !notepad.Active || size != notepad.Region.Rect().Size() || !strings.Contains(text, notepad.String()) {
		t.Errorf("listed %#v, and saw %v pixels with %q", notepad, size, text)
	}

	guarded := serve(entry{"exclude_apps": []string{"Notepad.exe"}}).Connect(t, nil)
	if text, _, white := look(t, guarded, entry{}); white > 0 || strings.Contains(text, "Walrus") || len(listWindows(t, guarded)) > 0 {
		t.Errorf("with Notepad excluded, %v of the screen is white; the look says %q, and the list %v", white, text, listWindows(t, guarded))
	}

	suspended := func() string {
		var status vision.Status
		server.GetJSON(t, "/proactive_vision/status", &status)
		return status.Suspended
	}
	testenv.Eventually(t, "idleness", func() bool { return suspended() == vision.SkipIdle })
	testenv.Eventually(t, "typing to count", func() bool {
		typing := exec.Command(testenv.Program(t, "xdotool"), "mousemove", "200", "200", "key", "a")
		typing.Env = m.env
		check(t, typing.Run())
		return suspended() == ""
	})
}
