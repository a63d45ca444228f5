package vision

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"os"
	"os/exec"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
	"github.com/gomcpkit/go-mcpkit/vision/internal/change"
	"github.com/gomcpkit/go-mcpkit/vision/internal/picture"
)

// OCROptions configure an [OCR].
type OCROptions struct {
	Program   string `json:"program,omitempty"`   // "tesseract" if empty
	Languages string `json:"languages,omitempty"` // such as "eng+deu"; "eng" if empty
}

// OCR is a [TextReader] that runs the tesseract program. Frames reach it
// through a pipe, so nothing leaves the machine or touches its disk.
type OCR struct{ program, languages string }

// NewOCR finds the program. The error wraps [exec.ErrNotFound] if it is not on PATH.
func NewOCR(opts *OCROptions) (*OCR, error) {
	opts = cmp.Or(opts, new(OCROptions))
	program, err := exec.LookPath(cmp.Or(opts.Program, "tesseract"))
	if err != nil {
		return nil, fmt.Errorf("vision.NewOCR: %w; install Tesseract (the package tesseract-ocr or tesseract)", err)
	}
	return &OCR{program, cmp.Or(opts.Languages, "eng")}, nil
}

// Analyze returns the text in a PNG or JPEG image. It ignores the prompt.
func (o *OCR) Analyze(ctx context.Context, _ string, data []byte, _ string) (string, error) {
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return "", fmt.Errorf("vision.OCR: %w", err)
	}
	return o.ReadText(ctx, img)
}

// ReadText returns the text in img, a line for each piece of it.
func (o *OCR) ReadText(ctx context.Context, img image.Image) (string, error) {
	page := picture.Ink(picture.RGBA(img), change.Scale(img.Bounds().Size()) < 1.5)
	// Mode 11 looks for scattered text, where the default expects a page's columns.
	cmd := exec.Command(o.program, "stdin", "stdout", "-l", o.languages, "--psm", "11", "--dpi", "192", "-c", "tessedit_do_invert=0")
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1") // more threads mostly spin
	var out, diagnostics bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(page), &out, &diagnostics
	p, err := procgroup.Start(cmd)
	if err != nil {
		return "", fmt.Errorf("vision.OCR: %w", err)
	}
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.Stop(0)
		return "", fmt.Errorf("vision.OCR: %w", ctx.Err())
	}
	if err := p.Wait(); err != nil {
		return "", fmt.Errorf("vision.OCR: %s: %w: %s", o.program, err, excerpt(diagnostics.String()))
	}
	return strings.Join(lines(out.String()), "\n"), nil
}
