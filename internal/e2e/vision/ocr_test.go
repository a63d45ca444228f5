//go:build linux

package vision_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func newOCR(t *testing.T) *vision.OCR {
	t.Helper()
	ocr, err := vision.NewOCR(&vision.OCROptions{Program: testenv.Program(t, "tesseract")})
	if err != nil {
		t.Fatal(err)
	}
	return ocr
}

func TestOCRReadsLightAndDarkPanesTogether(t *testing.T) {
	panes := []struct {
		text       string
		size       float64
		ink, paper color.RGBA
	}{
		{"black words on white", 13, color.RGBA{0, 0, 0, 255}, color.RGBA{255, 255, 255, 255}},
		{"red words on charcoal", 13, color.RGBA{230, 60, 60, 255}, color.RGBA{24, 24, 24, 255}},
		{"white words on blue", 14, color.RGBA{255, 255, 255, 255}, color.RGBA{40, 110, 240, 255}},
		{"grey words on silver", 14, color.RGBA{130, 130, 130, 255}, color.RGBA{225, 225, 225, 255}},
		{"large words on red", 48, color.RGBA{255, 255, 255, 255}, color.RGBA{190, 20, 20, 255}},
	}
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		t.Fatal(err)
	}
	img := image.NewRGBA(image.Rect(0, 0, 640, 100*len(panes)))
	for i, p := range panes {
		face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: p.size, DPI: 72})
		if err != nil {
			t.Fatal(err)
		}
		draw.Draw(img, image.Rect(0, 100*i, 640, 100*i+100), image.NewUniform(p.paper), image.Point{}, draw.Src)
		(&font.Drawer{Dst: img, Src: image.NewUniform(p.ink), Face: face, Dot: fixed.P(20, 100*i+60)}).DrawString(p.text)
	}
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		t.Fatal(err)
	}
	text, err := newOCR(t).Analyze(t.Context(), "", file.Bytes(), "image/png")
	for _, p := range panes {
		if !strings.Contains(text, p.text) {
			t.Errorf("%q is not in %q, %v", p.text, text, err)
		}
	}
}

func TestOCRNamesAMissingLanguage(t *testing.T) {
	ocr, err := vision.NewOCR(&vision.OCROptions{Program: testenv.Program(t, "tesseract"), Languages: "zzz"})
	if err != nil {
		t.Fatal(err)
	}
	display := visiontest.NewDisplay(200, 50)
	display.Print(8, 8, "some words")
	img, _ := display.Capture(t.Context(), 0)
	if _, err := ocr.ReadText(t.Context(), img); err == nil || !strings.Contains(err.Error(), "zzz.traineddata") {
		t.Errorf("got %v", err)
	}

	file := filepath.Join(t.TempDir(), "screen.png")
	var data bytes.Buffer
	check(t, png.Encode(&data, img))
	check(t, os.WriteFile(file, data.Bytes(), 0o600))
	config := testenv.ConfigFile(t, object{"vision": object{"ocr": object{"languages": "zzz+eng"}}})
	s := testenv.Fullstack(t, nil, "-config", config, "-screen", file, "-vision-interval", "1h")
	text, _ := testenv.Call(t, s.Connect(t, nil), "look_screen", object{"text": true})
	wantText(t, text, "some words", "Text in zzz cannot be read")
	wantText(t, s.Output(), "lacks languages", "zzz")
	if got := status(t, s, "").MissingLanguages; !slices.Equal(got, []string{"zzz"}) {
		t.Errorf("the status has %q", got)
	}
}

// render returns a page as Chromium shows it.
func render(t *testing.T, scale int, html string) vision.ImageFile {
	t.Helper()
	dir := t.TempDir()
	page, shot := filepath.Join(dir, "page.html"), filepath.Join(dir, "page.png")
	check(t, os.WriteFile(page, []byte(`<meta charset="utf-8">`+html), 0o600))
	run(t, "chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--user-data-dir="+dir, "--window-size=900,500",
		fmt.Sprint("--force-device-scale-factor=", scale), "--screenshot="+shot, "file://"+page)
	return vision.ImageFile(shot)
}

func TestChineseKeywordsMatch(t *testing.T) {
	ocr, err := vision.NewOCR(&vision.OCROptions{Program: testenv.Program(t, "tesseract"), Languages: "chi_sim+eng"})
	check(t, err)
	var rules []vision.Rule
	for keyword := range strings.FieldsSeq("错误 无法连接 服务器 请稍后重试 保存失败 四国 config.yaml") {
		rules = append(rules, vision.Rule{Name: keyword, Any: []string{keyword}})
	}
	for scale := 1; scale <= 2; scale++ {
		page := render(t, scale, `<body style="font:16px 'WenQuanYi Micro Hei'">
			<p style="background:#c22;color:#fff;padding:12px">错误：无法连接到服务器，请稍后重试</p><p>保存失败，找不到 config.yaml 文件<h1>四国会议的日程</h1>`)
		sched, err := vision.NewScheduler(newScreen(t, vision.Options{Capturer: page, Analyzer: ocr}), &vision.SchedulerOptions{Rules: rules})
		check(t, err)
		if missing := sched.Status().MissingLanguages; len(missing) > 0 {
			testenv.Missing(t, "tesseract's "+missing[0])
		}
		if res, err := sched.Check(t.Context()); err != nil || len(res.Notifications) != len(rules) {
			t.Errorf("at scale %d: got %+v, %v", scale, res.Notifications, err)
		}
	}
}

func TestOCRReadsWidgets(t *testing.T) {
	img, err := render(t, 1, `<body style="font:13px 'DejaVu Sans';background:linear-gradient(45deg,#cde,#fdc)">
		<p><button>Try again</button> <input value="Search the archive" size=30> <a href="#">Open the report</a>
		<p><span style="background:#c22;color:#fff;border-radius:9px;padding:3px 8px">Rejected</span> by the second reviewer
		<p><table border=1 style="border-collapse:collapse"><tr><td>Upper cell<tr><td>Lower cell</table>`).Capture(t.Context(), 0)
	check(t, err)
	text, err := newOCR(t).ReadText(t.Context(), img)
	check(t, err)
	wantText(t, text, "Try again", "Search the archive", "Open the report", "Rejected by the second reviewer", "Upper cell", "Lower cell")
}
