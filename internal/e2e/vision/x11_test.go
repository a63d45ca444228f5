//go:build linux

package vision_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// xDesktop starts an X server, and on it the given programs: a window manager, a compositor.
func xDesktop(t *testing.T, programs ...string) {
	xServer(t, "-screen", "0", "1280x720x24")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("GSETTINGS_BACKEND", "memory")
	run(t, "xsetroot", "-solid", "#204060")
	for _, program := range programs {
		args := strings.Fields(program)
		testenv.Start(t, exec.Command(testenv.Program(t, args[0]), args[1:]...))
		if args[0] == "openbox" || args[0] == "mutter" {
			testenv.Eventually(t, "the window manager", func() bool { return exec.Command("xdotool", "get_desktop").Run() == nil })
		}
	}
}

// terminal shows text in an xterm of the given class, and returns it as it is listed.
func terminal(t *testing.T, class, title, text string, args ...string) vision.Window {
	t.Helper()
	args = slices.Concat([]string{"-class", class, "-T", title, "-fa", "DejaVu Sans Mono:pixelsize=18"}, args,
		[]string{"-e", "sh", "-c", `printf '\n %s' "$0"; sleep 600`, text})
	cmd := exec.Command(testenv.Program(t, "xterm"), args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	testenv.Start(t, cmd)
	return awaitWindow(t, class, func(w vision.Window) bool { return !w.Hidden })
}

func awaitWindow(t *testing.T, app string, ok func(vision.Window) bool) (found vision.Window) {
	t.Helper()
	screen := newScreen(t, vision.Options{})
	testenv.Eventually(t, "the window of "+app, func() bool {
		list, err := screen.Windows(t.Context())
		check(t, err)
		return slices.ContainsFunc(list, func(w vision.Window) bool { found = w; return w.App == app && ok(w) })
	})
	return found
}

func xdotool(t *testing.T, format string, args ...any) {
	t.Helper()
	run(t, "xdotool", strings.Fields(fmt.Sprintf(format, args...))...)
}

// hasOrange reports whether any of an orange window shows: one true pixel, or
// a faded row that is wider than the fringes of text and icons.
func hasOrange(img image.Image) bool {
	for y := img.Bounds().Min.Y; y < img.Bounds().Max.Y; y++ {
		for x, row := img.Bounds().Min.X, 0; x < img.Bounds().Max.X; x++ {
			c := color.RGBAModel.Convert(img.At(x, y)).(color.RGBA)
			if row++; c.R <= c.G || int(c.R) < int(c.B)+20 {
				row = 0
			}
			if c == orange || row > 24 {
				return true
			}
		}
	}
	return false
}

func TestWindowsUnderAWindowManager(t *testing.T) {
	xDesktop(t, "openbox")
	build := terminal(t, "Build", "make – 构建", "ok", "-bg", "#ff8010", "-geometry", "40x8+100+100")
	mail := terminal(t, "Mail", "Inbox", "hello", "-geometry", "30x8+700+300")
	awaitWindow(t, "Mail", func(w vision.Window) bool { return w.Active })
	screen := newScreen(t, vision.Options{})
	list, err := screen.Windows(t.Context())
	if fmt.Sprint(list) != `[Mail "Inbox" Build "make – 构建"]` || list[1].Active || list[1].Region.Rect().Min != image.Pt(100, 100) {
		t.Fatalf("got %#v, %v", list, err)
	}
	build = list[1]
	if id, err := exec.Command("xdotool", "search", "--class", "Build").Output(); string(id) != fmt.Sprintln(build.ID) {
		t.Errorf("the ID is %d, and xdotool's %q, %v", build.ID, id, err)
	}
	look := func(window string) (*vision.LookResult, error) {
		return screen.Look(t.Context(), vision.LookRequest{Window: window})
	}
	for _, query := range []string{strconv.FormatUint(build.ID, 10), fmt.Sprintf("%#x", build.ID), "buil", "构建"} {
		seen, err := look(query)
		check(t, err)
		if seen.Region != build.Region || seen.Size != build.Region.Rect().Size() || !hasOrange(decode(t, seen.JPEG)) || seen.Window != build {
			t.Errorf("%s: saw %v of %v at %v", query, seen.Region, seen.Window, seen.Size)
		}
	}

	xdotool(t, "windowmove %d 200 150", mail.ID)
	awaitWindow(t, "Mail", func(w vision.Window) bool { return w.Region.X == 200 })
	if seen, err := look("build"); err != nil || !strings.Contains(seen.Note, `in front of it is shown too: window `+fmt.Sprint(mail.ID)) {
		t.Errorf("a covered window: %+v, %v", seen, err)
	}
	xdotool(t, "windowminimize %d", build.ID)
	awaitWindow(t, "Build", func(w vision.Window) bool { return w.Hidden })
	if _, err := look("build"); err == nil || !strings.Contains(err.Error(), "minimised") {
		t.Errorf("a minimised window: %v", err)
	}
}

func decode(t *testing.T, data []byte) image.Image {
	t.Helper()
	img, err := jpeg.Decode(bytes.NewReader(data))
	check(t, err)
	return img
}

// repeat gives xdotool one random script after another, until the returned function is called.
func repeat(t *testing.T, script func(place func() string) string) (stop func()) {
	random, stopping, stopped := rand.New(rand.NewPCG(1, 2)), make(chan struct{}), make(chan struct{})
	place := func() string { return fmt.Sprint(60+random.IntN(600), " ", 20+random.IntN(300)) }
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			default:
			}
			if out, err := exec.Command("xdotool", strings.Fields(script(place))...).CombinedOutput(); err != nil {
				t.Errorf("xdotool: %v: %s", err, out)
				return
			}
		}
	}()
	stop = sync.OnceFunc(func() { close(stopping); <-stopped })
	t.Cleanup(stop)
	return stop
}

func TestAnExcludedWindowShowsInNoFrame(t *testing.T) {
	for name, programs := range map[string][]string{
		"no window manager": nil, "a window manager": {"openbox"}, "a compositor that fades": {"openbox", "xcompmgr -c -f"},
	} {
		t.Run(name, func(t *testing.T) {
			xDesktop(t, programs...)
			terminal(t, "Notes", "notes", "", "-bg", "#10a040", "-geometry", "20x3+1000+600")
			vault := terminal(t, "Vault", "vault", "", "-bg", "#ff8010", "-geometry", "20x3+50+50", "-xrm", "*SimpleMenu*background: #ff8010")
			open, guarded := newScreen(t, vision.Options{}), newScreen(t, vision.Options{ExcludeApps: []string{"vault"}})
			green := color.RGBA{0x10, 0xa0, 0x40, 0xff}
			wantHidden := func(what string, frames int) {
				t.Helper()
				testenv.Eventually(t, "the control", func() bool {
					img := capture(t, open)
					return hasOrange(img) && !extent(img, green).Empty()
				})
				for range frames {
					if img := capture(t, guarded); hasOrange(img) || extent(img, green).Empty() {
						t.Errorf("%s: the excluded window shows: %v; the other is at %v", what, hasOrange(img), extent(img, green))
					}
				}
			}

			wantHidden("at rest", 1)
			xdotool(t, "mousemove 200 100 keydown ctrl mousedown 1") // a menu, which hangs out of the window
			testenv.Eventually(t, "the menu", func() bool { return extent(capture(t, open), orange).Max.Y > vault.Region.Rect().Max.Y+50 })
			wantHidden("its menu", 1)
			xdotool(t, "mousemove 0 0 mouseup 1 keyup ctrl")

			for what, script := range map[string]string{
				"there and back": "windowmove ID PLACE sleep 0.01 windowmove ID 50 50 sleep 0.005 ",
				"on and off":     "windowunmap ID sleep 0.06 windowmove ID PLACE windowmap ID sleep 0.15 ",
			} {
				stop := repeat(t, func(place func() string) (all string) {
					for range 3 {
						all += strings.NewReplacer("ID", fmt.Sprint(vault.ID), "PLACE", place()).Replace(script)
					}
					return all
				})
				wantHidden(what, 5)
				stop()
			}
		})
	}
}

func TestAnExcludedTitleIsReadNowhere(t *testing.T) {
	xDesktop(t, "openbox", "tint2")
	terminal(t, "Notes", "notes", "shopping", "-geometry", "20x3+1000+400")
	vault := terminal(t, "Vault", "Walrus", "", "-geometry", "20x3+50+50")
	xdotool(t, "windowminimize %d", vault.ID) // which leaves the title in the taskbar
	awaitWindow(t, "Vault", func(w vision.Window) bool { return w.Hidden })
	ocr := newOCR(t)
	read := func(exclude ...string) string {
		text, err := ocr.ReadText(t.Context(), capture(t, newScreen(t, vision.Options{ExcludeApps: exclude})))
		check(t, err)
		return text
	}
	testenv.Eventually(t, "the control", func() bool {
		text := read()
		return strings.Contains(text, "Walrus") && strings.Contains(text, "shopping")
	})
	xdotool(t, "keydown alt key Tab sleep 0.5") // and in the switcher
	if text := read("vault"); strings.Contains(text, "Walrus") || !strings.Contains(text, "shopping") {
		t.Errorf("got %q", text)
	}
}

func TestATaskbarsTooltipIsBlanked(t *testing.T) {
	config := filepath.Join(t.TempDir(), "tint2rc")
	check(t, os.WriteFile(config, []byte("rounded = 0\nbackground_color = #ff8010 100\npanel_items = T\npanel_size = 100% 30\n"+
		"task_tooltip = 1\ntooltip_show_timeout = 0\ntooltip_padding = 9 9\ntooltip_background_id = 1\n"), 0o600))
	xDesktop(t, "openbox", "tint2 -c "+config)
	terminal(t, "Vault", "Walrus", "", "-geometry", "20x3+50+50")
	open := newScreen(t, vision.Options{})
	testenv.Eventually(t, "the tooltip", func() bool {
		xdotool(t, "mousemove 50 705 mousemove 60 705")
		return hasOrange(capture(t, open))
	})
	if hasOrange(capture(t, newScreen(t, vision.Options{ExcludeApps: []string{"vault"}}))) || !hasOrange(capture(t, open)) {
		t.Error("the tooltip shows, or has gone")
	}
}

func TestARealPasswordManager(t *testing.T) {
	xDesktop(t, "openbox")
	cmd := exec.Command(testenv.Program(t, "keepassxc"))
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "XDG_CACHE_HOME=", "XDG_RUNTIME_DIR="+t.TempDir(), "TMPDIR="+t.TempDir(), "QT_QPA_PLATFORM=xcb")
	testenv.Start(t, cmd)
	place := awaitWindow(t, "KeePassXC", func(w vision.Window) bool { return w.Active }).Region
	other, guarded := newScreen(t, vision.Options{ExcludeApps: []string{"1password"}}), newScreen(t, vision.Options{ExcludeApps: []string{"keepassxc"}})
	testenv.Eventually(t, "Qt to answer a ping", func() bool {
		return color.GrayModel.Convert(capture(t, other).At(place.X+20, place.Y+300)).(color.Gray).Y > 200
	})
	xdotool(t, "key ctrl+o")
	dialog := awaitWindow(t, "KeePassXC", func(w vision.Window) bool { return w.Title == "Open database" && w.Active })
	xdotool(t, "windowmove %d 0 0", dialog.ID)
	awaitWindow(t, "KeePassXC", func(w vision.Window) bool { return w.ID == dialog.ID && w.Region.X < place.X })
	img := capture(t, guarded).(*image.RGBA)
	for pixel := range slices.Chunk(img.Pix, 4) {
		if c := string(pixel[:3]); c != "\x00\x00\x00" && c != "\x20\x40\x60" {
			t.Fatalf("a pixel of %x is neither black nor the wallpaper", c)
		}
	}
}

func TestAHungProgramDoesNotKeepASecret(t *testing.T) {
	xDesktop(t, "openbox")
	hung := exec.Command(testenv.Program(t, "zenity"), "--text-info", "--width=700", "--height=500")
	hung.Env = append(os.Environ(), "NO_AT_BRIDGE=1", "GDK_BACKEND=x11")
	testenv.Start(t, hung)
	page := awaitWindow(t, "Zenity", func(w vision.Window) bool { return !w.Hidden }).Region
	terminal(t, "Notes", "notes", "", "-bg", "#10a040", "-geometry", "10x2+800+400")
	vault := terminal(t, "Vault", "vault", "", "-bg", "#ff8010", "-geometry", "20x3+400+300")
	open, guarded := newScreen(t, vision.Options{}), newScreen(t, vision.Options{ExcludeApps: []string{"vault"}})
	isWhite := func() bool { return capture(t, guarded).At(page.X+50, page.Y+100) == color.RGBA{255, 255, 255, 255} }
	testenv.Eventually(t, "the page and the secret", func() bool { return isWhite() && hasOrange(capture(t, open)) })

	check(t, hung.Process.Signal(syscall.SIGSTOP))
	defer hung.Process.Signal(syscall.SIGCONT) //nolint:errcheck // it is stopped by force otherwise
	xdotool(t, "windowunmap %d", vault.ID)
	testenv.Eventually(t, "the window to close", func() bool {
		list, err := open.Windows(t.Context())
		return err == nil && !strings.Contains(fmt.Sprint(list), "Vault")
	})
	img := capture(t, guarded)
	if left, notes := hasOrange(capture(t, open)), extent(img, color.RGBA{0x10, 0xa0, 0x40, 0xff}); !left || hasOrange(img) || notes.Empty() {
		t.Errorf("pixels were left: %v; they show: %v; the window in front is at %v", left, hasOrange(img), notes)
	}
	check(t, hung.Process.Signal(syscall.SIGCONT))
	testenv.Eventually(t, "the page", isWhite)
}

// Since GNOME 44, a frame is a window with a class, and with the title of what it holds.
func TestAFrameDoesNotTellAnExcludedTitle(t *testing.T) {
	xDesktop(t, "openbox")
	terminal(t, "Notes", "notes", "", "-geometry", "60x20+0+0")
	vault := terminal(t, "Vault", "Walrus", "", "-geometry", "20x3+50+50")
	tree, err := exec.Command(testenv.Program(t, "xwininfo"), "-children", "-id", fmt.Sprint(vault.ID)).Output()
	check(t, err)
	frame := string(regexp.MustCompile(`Parent window id: (\w+)`).FindSubmatch(tree)[1])
	xdotool(t, "set_window --class frames --name Walrus %s", frame)
	seen, err := newScreen(t, vision.Options{ExcludeApps: []string{"vault"}}).Look(t.Context(), vision.LookRequest{Window: "notes"})
	check(t, err)
	if strings.Contains(seen.Note, "Walrus") || strings.Contains(seen.Note, "frames") {
		t.Error(seen.Note)
	}
}

// GNOME's window manager keeps a window mapped while it does not draw it.
func TestHiddenWindowsUnderMutter(t *testing.T) {
	xDesktop(t, "mutter --x11 --sm-disable")
	terminal(t, "Notes", "notes", "", "-bg", "#10a040", "-geometry", "40x10+20+20")
	vault := terminal(t, "Vault", "vault", "", "-bg", "#ff8010", "-geometry", "20x3+100+100")
	open, guarded := newScreen(t, vision.Options{}), newScreen(t, vision.Options{ExcludeApps: []string{"vault"}})
	middle := vault.Region.Rect().Min.Add(vault.Region.Rect().Max).Div(2)
	testenv.Eventually(t, "the control", func() bool { return hasOrange(capture(t, open)) })

	xdotool(t, "windowminimize %d", vault.ID)
	awaitWindow(t, "Vault", func(w vision.Window) bool { return w.Hidden })
	testenv.Eventually(t, "what lay behind", func() bool {
		return capture(t, guarded).At(middle.X, middle.Y) == color.RGBA{0x10, 0xa0, 0x40, 0xff}
	})

	// The X server is not told where an animation draws it.
	stop := repeat(t, func(func() string) string {
		return fmt.Sprintf("windowactivate %d sleep 0.15 windowminimize %[1]d sleep 0.1", vault.ID)
	})
	testenv.Eventually(t, "a refusal", func() bool {
		img, err := guarded.Capture(t.Context())
		if err == nil && hasOrange(img) {
			t.Fatal("the excluded window shows")
		}
		return err != nil && strings.Contains(err.Error(), "being minimised")
	})
	stop()
	xdotool(t, "set_desktop 1")
	awaitWindow(t, "Notes", func(w vision.Window) bool { return w.Hidden })
}

var dataURL = regexp.MustCompile(`data:image/jpeg;base64,([^"]+)`)

// An outflow is all that left a running fullstack.
type outflow struct {
	text   string
	images []image.Image
}

// observe runs fullstack, drags the vault about by its title bar, and uses every tool meanwhile.
func observe(t *testing.T, analyzer string, exclude []string, drag bool) (out outflow) {
	requests, events := new(testenv.Process), new(testenv.Process)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one shows as a bad image
		_, _ = requests.Write(body)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"A desktop."},"finish_reason":"stop"}]}`)
	}))
	defer model.Close()
	config := testenv.ConfigFile(t, map[string]any{"vision": map[string]any{
		"exclude_apps": exclude, "history": map[string]string{"ocr": "10m", "model": "0s"}[analyzer], "rules": []any{map[string]any{"name": "any", "any": []string{"failed"}}},
	}})
	s := testenv.Fullstack(t, []string{"DISPLAY=" + os.Getenv("DISPLAY"), "OPENAI_MODEL=m", "OPENAI_API_KEY=k", "OPENAI_BASE_URL=" + model.URL},
		"-config", config, "-vision-interval", "200ms", "-analyzer", analyzer)
	defer s.Stop(5 * time.Second)
	stream, err := http.Get(s.URL + "/events")
	check(t, err)
	defer stream.Body.Close()
	go io.Copy(events, stream.Body) //nolint:errcheck // it ends when the body is closed

	if drag {
		bar := awaitWindow(t, "Vault", func(vision.Window) bool { return true }).Region
		xdotool(t, "mousemove %d %d mousedown 1", bar.X+50, bar.Y+8)
		defer xdotool(t, "mouseup 1")
		defer repeat(t, func(place func() string) (all string) {
			for range 10 {
				all += "mousemove " + place() + " sleep 0.02 "
			}
			return all
		})()
		awaitWindow(t, "Vault", func(w vision.Window) bool { return w.Region != bar })
	}
	afterChecks(t, s, 2)
	session := s.Connect(t, nil)
	calls := []string{
		`list_windows {}`, `look_screen {}`, `look_screen {}`, `look_screen {"window":"vault"}`, `look_screen {"window":"build"}`,
		`look_screen {"region":{"x":0,"y":0,"width":1000,"height":500}}`,
	}
	if analyzer == "ocr" {
		calls = append(calls, `look_screen {"text":true}`, `wait_for_screen {"text":"failed"}`, `screen_history {}`, `list_screen_notifications {}`)
	}
	for _, call := range calls {
		tool, args, _ := strings.Cut(call, " ")
		text, res := testenv.Call(t, session, tool, json.RawMessage(args))
		if out.text += call + ": " + text + "\n"; res.IsError && !strings.Contains(call, "vault") {
			t.Errorf("%s: %s", call, text)
		}
		for _, c := range res.Content {
			if c, ok := c.(*mcp.ImageContent); ok {
				out.images = append(out.images, decode(t, c.Data))
			}
		}
	}
	sent := requests.Output()
	for _, m := range dataURL.FindAllStringSubmatch(sent, -1) {
		data, err := base64.StdEncoding.DecodeString(m[1])
		check(t, err)
		out.images = append(out.images, decode(t, data))
	}
	out.text += dataURL.ReplaceAllString(sent, "") + events.Output() + fetch(t, http.MethodGet, s.URL+"/proactive_vision/status", "", "") + s.Output()
	return out
}

func TestADraggedSecretGoesNowhere(t *testing.T) {
	xDesktop(t, "openbox")
	terminal(t, "Build", "make test", "the public build failed", "-geometry", "30x3+900+600")
	terminal(t, "Vault", "Walrus savings", "login failed for marmalade", "-bg", "#ff8010", "-fg", "black", "-geometry", "30x3+50+50")
	leaks := func(out outflow) (found []string) {
		for _, secret := range []string{"walrus", "marmalade"} {
			if strings.Contains(strings.ToLower(out.text), secret) {
				found = append(found, secret)
			}
		}
		if slices.ContainsFunc(out.images, hasOrange) {
			found = append(found, "pixels")
		}
		return found
	}
	if control := observe(t, "ocr", nil, false); len(leaks(control)) != 3 {
		t.Fatalf("without exclude_apps, only %q got out:\n%s", leaks(control), control.text)
	}
	for analyzer, public := range map[string]string{"ocr": "public build failed", "model": `Build "make test"`} {
		out := observe(t, analyzer, []string{"vault"}, true)
		if len(leaks(out)) > 0 || len(out.images) < 3 || !strings.Contains(out.text, public) {
			t.Errorf("%s: %q got out, in %d images and:\n%s", analyzer, leaks(out), len(out.images), out.text)
		}
	}
}
