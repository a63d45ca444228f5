package visiontest

import (
	"context"
	"image"
	"image/draw"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"

	"github.com/gomcpkit/go-mcpkit/vision"
)

// A Display is a vision.Capturer that shows what the test puts on it.
type Display struct {
	mu       sync.Mutex
	img      image.Image
	err      error
	captures int

	windows   *[]vision.Window // nil until SetWindows; a pointer keeps Display comparable
	lastInput time.Time        // zero until SetIdle
	locked    bool
}

// NewDisplay returns a white display.
func NewDisplay(width, height int) *Display {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	return &Display{img: img}
}

// Show replaces the picture. The caller must not change img afterwards.
func (d *Display) Show(img image.Image) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.img = img
}

// Print draws text in black on white with its top left corner at x, y. Each
// character covers 8×16 pixels, so spaces erase. Eight or more new characters
// are a significant change.
func (d *Display) Print(x, y int, text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	img := image.NewRGBA(d.img.Bounds()) // a copy, for captured frames must not change
	draw.Draw(img, img.Rect, d.img, img.Rect.Min, draw.Src)
	pen := font.Drawer{Dst: img, Src: image.Black, Face: inconsolata.Regular8x16}
	for line := range strings.SplitSeq(text, "\n") {
		draw.Draw(img, image.Rect(x, y, x+pen.MeasureString(line).Ceil(), y+16), image.White, image.Point{}, draw.Src)
		pen.Dot = fixed.P(x, y+13)
		pen.DrawString(line)
		y += 16
	}
	d.img = img
}

// Fail makes captures fail with err, until it is called with nil.
func (d *Display) Fail(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.err = err
}

// Captures returns how many times Capture was called.
func (d *Display) Captures() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.captures
}

// Capture returns the current picture.
func (d *Display) Capture(context.Context, int) (image.Image, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.captures++
	if d.err != nil {
		return nil, d.err
	}
	return d.img, nil
}

// A Model is a vision.Analyzer that gives one answer until it is told another.
type Model struct {
	mu     sync.Mutex
	answer string
	err    error
	delay  time.Duration
	calls  []Request
}

// A Request is one request to a [Model].
type Request struct {
	Time     time.Time
	Prompt   string
	Image    []byte
	MIMEType string
}

// NewModel returns a Model that gives answer.
func NewModel(answer string) *Model { return &Model{answer: answer} }

// Answer sets the answer to later calls.
func (m *Model) Answer(answer string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answer = answer
}

// Fail makes later calls fail with err, until it is called with nil.
func (m *Model) Fail(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.err = err
}

// Delay makes later calls take d.
func (m *Model) Delay(d time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.delay = d
}

// Requests returns the requests so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.calls)
}

// Analyze records the call and answers it.
func (m *Model) Analyze(ctx context.Context, prompt string, image []byte, mimeType string) (string, error) {
	m.mu.Lock()
	m.calls = append(m.calls, Request{time.Now(), prompt, image, mimeType})
	answer, err, delay := m.answer, m.err, m.delay
	m.mu.Unlock()
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return "", err
	}
	return answer, nil
}
