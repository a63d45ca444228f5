package vision_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/internal/desk"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func connect(t *testing.T, screen *vision.Screen) *mcp.ClientSession {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "screen"}, nil)
	screen.AddTools(server)
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

// call returns a tool's text, which begins with "error: " if it failed, and its image.
func call(t *testing.T, session *mcp.ClientSession, tool, args string) (text string, img image.Image) {
	t.Helper()
	res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	if err != nil {
		t.Fatal(err)
	}
	if res.IsError {
		text = "error: "
	}
	for _, c := range res.Content {
		switch c := c.(type) {
		case *mcp.TextContent:
			text += c.Text + "\n"
		case *mcp.ImageContent:
			equal(t, "MIME type", c.MIMEType, "image/jpeg")
			img = decode(t, c.Data)
		}
	}
	return text, img
}

func decode(t *testing.T, data []byte) image.Image {
	t.Helper()
	img, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func isDark(img image.Image, x, y int) bool {
	return color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y < 16
}

// monitors is two white displays, the second left of the first.
type monitors struct{}

func (monitors) Displays(context.Context) ([]image.Rectangle, error) {
	return []image.Rectangle{image.Rect(0, 0, 200, 100), image.Rect(-160, 0, 0, 80)}, nil
}

func (m monitors) Capture(ctx context.Context, display int) (image.Image, error) {
	list, _ := m.Displays(ctx)
	img := image.NewGray(list[display])
	copy(img.Pix, bytes.Repeat([]byte{255}, len(img.Pix)))
	return img, nil
}

// reader is a TextReader that calls a function.
type reader func(image.Image) string

func (reader) Analyze(context.Context, string, []byte, string) (string, error) {
	return "", errors.New("a reader was asked a question")
}

func (r reader) ReadText(_ context.Context, img image.Image) (string, error) { return r(img), nil }

func TestLookAnswersWithAModel(t *testing.T) {
	model := visiontest.NewModel("Two windows.")
	session := connect(t, newScreen(t, vision.Options{Capturer: monitors{}, Analyzer: model}))
	text, img := call(t, session, "look_screen", `{"message":"How many windows?"}`)
	if text != "Two windows.\n" || img != nil {
		t.Errorf("got %q and image %v", text, img != nil)
	}
	call(t, session, "look_screen", `{}`)
	equal(t, "prompt", model.Requests()[0].Prompt, "How many windows?")
	contains(t, model.Requests()[1].Prompt, "Describe")

	model.Answer(" ")
	text, _ = call(t, session, "look_screen", `{"message":"And now?"}`)
	equal(t, "text", text, "error: the analysis failed: the model's answer was empty\n")
}

func TestLookReturnsTheImageWithoutAModel(t *testing.T) {
	for _, analyzer := range []vision.Analyzer{nil, reader(nil)} {
		session := connect(t, newScreen(t, vision.Options{Capturer: monitors{}, Analyzer: analyzer, MaxEdge: 100}))
		text, img := call(t, session, "look_screen", `{"message":"What is there?"}`)
		equal(t, "size", img.Bounds().Size(), image.Pt(100, 50))
		contains(t, text, "200x100 at (0,0), shown at 100x50")
	}
}

func TestDisplaysAndRegions(t *testing.T) {
	open := connect(t, newScreen(t, vision.Options{Capturer: monitors{}}))
	confined := connect(t, newScreen(t, vision.Options{Capturer: monitors{}, Display: 1, Region: vision.Region{X: -100, Y: 10, Width: 60, Height: 40}}))
	single := connect(t, newScreen(t, vision.Options{Capturer: visiontest.NewDisplay(30, 20)}))
	for _, tc := range []struct {
		session          *mcp.ClientSession
		tool, args, want string
	}{
		{open, "list_displays", `{}`, "display 1: 160x80 at (-160,0)\n"},
		{open, "look_screen", `{"display":1}`, "area 160x80 at (-160,0)"},
		{open, "look_screen", `{"region":{"x":5,"y":6,"width":7,"height":8}}`, "area 7x8 at (5,6), shown at 7x8"},
		{open, "look_screen", `{"region":{"x":-50,"y":6,"width":7,"height":8}}`, "area 7x8 at (-50,6)"},
		{open, "look_screen", `{"display":0,"region":{"x":-50,"y":6,"width":7,"height":8}}`, "choose one within 200x100 at (0,0)"},
		{open, "look_screen", `{"region":{"x":195,"y":0,"width":7,"height":8}}`, "choose one within 200x100 at (0,0)"},
		{open, "look_screen", `{"region":{"x":5,"y":6,"width":-3,"height":8}}`, "must be positive"},
		{open, "look_screen", `{"region":{"x":5,"y":6,"width":9000000000,"height":8}}`, "error: "},
		{confined, "list_displays", `{}`, "a look sees 60x40 at (-100,10)"},
		{confined, "look_screen", `{}`, "area 60x40 at (-100,10)"},
		{confined, "look_screen", `{"display":0}`, "error: only the region"},
		{confined, "look_screen", `{"region":{"x":-101,"y":10,"width":9,"height":9}}`, "choose one within 60x40 at (-100,10)"},
		{single, "list_displays", `{}`, "display 0: 30x20 at (0,0)"},
		{single, "look_screen", `{"display":-1}`, "error: there is no display -1"},
	} {
		text, _ := call(t, tc.session, tc.tool, tc.args)
		contains(t, text, tc.want)
	}
}

func TestNothingSeesAMaskedRegion(t *testing.T) {
	mask := func(o *vision.Options) { o.Masks = []vision.Region{{X: 0, Y: 32, Width: 400, Height: 32}} }
	watching(t, vision.SchedulerOptions{}, func(r *rig) {
		r.at(30)
		r.display.Print(0, 40, "password: correct horse")
		r.at(300)
		_, err := r.screen.Look(r.t.Context(), vision.LookRequest{Region: vision.Region{Y: 16, Width: 240, Height: 64}})
		must(r.t, err)
		r.wantAnalyses(30, 300)
		check, look := decode(r.t, r.model.Requests()[0].Image), decode(r.t, r.model.Requests()[1].Image)
		own, _ := r.display.Capture(r.t.Context(), 0)
		equal(r.t, "dark in check, look, unmasked part and the capturer's own",
			[]bool{isDark(check, 230, 48), isDark(look, 230, 32), isDark(look, 230, 4), isDark(own, 230, 48)}, []bool{true, true, false, false})
	}, mask)

	read := false
	watching(t, vision.SchedulerOptions{}, func(r *rig) { r.at(30) }, mask, func(o *vision.Options) {
		o.Analyzer = reader(func(img image.Image) string { read = isDark(img, 230, 48); return "" })
	})
	equal(t, "OCR read a masked frame", read, true)
}

func TestImagesStayWithinBudget(t *testing.T) {
	static := desk.New(300, 400, 1, desk.Themes[3])
	static.Dither(255, rand.New(rand.NewPCG(1, 1)))
	display := visiontest.NewDisplay(1, 1)
	display.Show(static.RGBA)
	for _, budget := range []int{2000, 20_000, 200_000} {
		seen, err := newScreen(t, vision.Options{Capturer: display, MaxEdge: 320, MaxBytes: budget}).Look(t.Context(), vision.LookRequest{})
		if err != nil {
			t.Fatal(err)
		}
		if size := decode(t, seen.JPEG).Bounds().Size(); len(seen.JPEG) > budget || size != seen.Size || size.Y > 320 || budget == 200_000 && size.Y != 320 {
			t.Errorf("budget %d: %d bytes at %v", budget, len(seen.JPEG), size)
		}
	}
}

func TestConcurrentLooksShareWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		display, model := visiontest.NewDisplay(100, 50), visiontest.NewModel("Yes.")
		model.Delay(3 * time.Second)
		screen := newScreen(t, vision.Options{Analyzer: model, Capturer: vision.CapturerFunc(func(ctx context.Context, i int) (image.Image, error) {
			time.Sleep(time.Second)
			return display.Capture(ctx, i)
		})})
		ask := func(ctx context.Context, q string) error {
			_, err := screen.Look(ctx, vision.LookRequest{Message: q})
			return err
		}
		var wg sync.WaitGroup
		impatient, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		wg.Go(func() { fails(t, ask(impatient, "0"), "deadline") }) // its leaving harms nobody
		synctest.Wait()
		for i := range 10 {
			wg.Go(func() { must(t, ask(t.Context(), fmt.Sprint(i%2))) })
		}
		wg.Wait()
		counts := func() []int { return []int{display.Captures(), len(model.Requests())} }
		equal(t, "captures and analyses", counts(), []int{1, 2})

		must(t, ask(t.Context(), "1"))
		equal(t, "after the same question", counts(), []int{2, 2})
		display.Print(0, 0, ".")
		model.Fail(errors.New("overloaded"))
		fails(t, ask(t.Context(), "1"), "overloaded")
		model.Fail(nil)
		must(t, ask(t.Context(), "1"))
		equal(t, "after a dot appeared and one failure", counts(), []int{4, 4})
	})
}

func TestFaultyCapturersAndAnalyzers(t *testing.T) {
	capturer := func(f func(context.Context) (image.Image, error)) vision.Options {
		return vision.Options{Capturer: vision.CapturerFunc(func(ctx context.Context, _ int) (image.Image, error) { return f(ctx) })}
	}
	slow := visiontest.NewModel("late")
	slow.Delay(time.Hour)
	for want, opts := range map[string]vision.Options{
		"did not answer within 10s": capturer(func(ctx context.Context) (image.Image, error) { <-ctx.Done(); return nil, ctx.Err() }),
		"gave an empty image":       capturer(func(context.Context) (image.Image, error) { return new(image.RGBA), nil }),
		"panic: broken":             capturer(func(context.Context) (image.Image, error) { panic("broken") }),
		"no answer within 2m0s":     {Capturer: monitors{}, Analyzer: slow},
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := newScreen(t, opts).Look(t.Context(), vision.LookRequest{})
			fails(t, err, "vision.Look: ", want)
		})
	}
}

func TestCloseDoesNotWaitForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var returned atomic.Bool
		screen, err := vision.NewScreen(&vision.Options{Capturer: vision.CapturerFunc(func(context.Context, int) (image.Image, error) {
			time.Sleep(time.Hour)
			returned.Store(true)
			return nil, nil
		})})
		must(t, err)
		_, err = screen.Capture(t.Context())
		fails(t, err, "did not answer")
		fails(t, screen.Close(), "still running")
		equal(t, "the capture had returned", returned.Load(), false)
		time.Sleep(time.Hour)
	})
}

func TestImageFileIsReadAtEachCapture(t *testing.T) {
	path := filepath.Join(t.TempDir(), "screen.png")
	session := connect(t, newScreen(t, vision.Options{Capturer: vision.ImageFile(path)}))
	must(t, os.WriteFile(path, []byte("text"), 0o600))
	text, _ := call(t, session, "look_screen", `{}`)
	contains(t, text, "error: ", "screen.png as PNG or JPEG")
	for _, width := range []int{10, 20} {
		var b bytes.Buffer
		must(t, png.Encode(&b, image.NewGray(image.Rect(0, 0, width, 5))))
		must(t, os.WriteFile(path, b.Bytes(), 0o600))
		text, img := call(t, session, "look_screen", `{}`)
		equal(t, "width", img.Bounds().Dx(), width)
		contains(t, text, "Simulated")
	}
}

func TestNotificationsTool(t *testing.T) {
	model, display := visiontest.NewModel("Error: disk full"), visiontest.NewDisplay(200, 50)
	screen := newScreen(t, vision.Options{Capturer: display, Analyzer: model})
	early := connect(t, screen)
	tools, err := early.ListTools(t.Context(), nil)
	must(t, err)
	equal(t, "tools without a scheduler", len(tools.Tools), 3)

	_, err = newScheduler(t, screen, vision.SchedulerOptions{}).Check(t.Context())
	must(t, err)
	for _, session := range []*mcp.ClientSession{early, connect(t, screen)} {
		text, _ := call(t, session, "list_screen_notifications", `{}`)
		contains(t, text, `"id":1`, "An error is on the screen: Error: disk full")
		text, _ = call(t, session, "list_screen_notifications", `{"after":1}`)
		equal(t, "after the last", text, `{"notifications":[]}`+"\n")
	}
}

func TestConfigSection(t *testing.T) {
	var c, again vision.Config
	must(t, json.Unmarshal([]byte(`{"display":1,"masks":[{"x":1,"y":2,"width":3,"height":4}],"capture_timeout":"2s",
		"interval":"1m","rules":[{"name":"n","any":["a"],"cooldown":"5m"}],"ocr":{"languages":"deu"}}`), &c))
	equal(t, "config", c, vision.Config{
		Options:          vision.Options{Display: 1, Masks: []vision.Region{{X: 1, Y: 2, Width: 3, Height: 4}}, CaptureTimeout: 2 * time.Second},
		SchedulerOptions: vision.SchedulerOptions{Interval: time.Minute, Rules: []vision.Rule{{Name: "n", Any: []string{"a"}, Cooldown: 5 * time.Minute}}},
		OCR:              vision.OCROptions{Languages: "deu"},
	})
	data, err := json.Marshal(c)
	must(t, errors.Join(err, json.Unmarshal(data, &again)))
	equal(t, "after a round trip", again, c)

	for section, want := range map[string]string{
		`{"mask":[]}`:                     "mask: unknown field",
		`{"masks":[{"x":1,"w":3}]}`:       "masks[0].w: unknown field",
		`{"masks":[{"x":1,"width":3}]}`:   "masks[0]: width and height",
		`{"region":{"x":1}}`:              "region: width and height",
		`{"exclude_apps":["a"," "]}`:      "exclude_apps[1]",
		`{"exclude_apps":["a, b"]}`:       "or comma",
		`{"exclude_apps":["kee*"]}`:       "no wildcard",
		`{"scale":0.5}`:                   "scale: got 0.5",
		`{"display":-1}`:                  "display: got -1",
		`{"max_bytes":10,"max_edge":-10}`: "max_edge: got -10",
	} {
		var c vision.Config
		err := json.Unmarshal([]byte(section), &c)
		if err == nil {
			_, err = vision.NewScreen(&c.Options)
		}
		fails(t, err, want)
	}
}

func TestMissingOCRProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := vision.NewOCR(nil)
	fails(t, err, "install Tesseract")
}
