//go:build linux

package vision_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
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
	if _, err := ocr.ReadText(t.Context(), image.NewGray(image.Rect(0, 0, 50, 50))); err == nil || !strings.Contains(err.Error(), "zzz.traineddata") {
		t.Errorf("got %v", err)
	}
}
