package vision

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"os"
	"os/exec"
	"slices"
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
	cmd := exec.Command(o.program, "stdin", "stdout", "-l", o.languages, "--psm", "11", "--dpi", "192",
		"-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1")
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
	return joinWords(out.String()), nil
}

// joinWords makes lines of the words in tesseract's table. Its own lines break
// at the wide spaces of a terminal's font, which would split a keyword.
func joinWords(tsv string) string {
	type piece struct {
		box  image.Rectangle // of its last word
		top  int
		text string
	}
	var words, pieces []piece
	for row := range strings.Lines(tsv) {
		var r Region
		f := strings.Split(strings.TrimSpace(row), "\t") // only words have a 12th field
		if len(f) != 12 {
			continue
		}
		if _, err := fmt.Sscan(strings.Join(f[6:10], " "), &r.X, &r.Y, &r.Width, &r.Height); err == nil {
			words = append(words, piece{r.Rect(), r.Y, f[11]})
		}
	}
	slices.SortStableFunc(words, func(a, b piece) int { return a.box.Min.X - b.box.Min.X })
	for _, w := range words {
		i := slices.IndexFunc(pieces, func(p piece) bool {
			shared := min(p.box.Max.Y, w.box.Max.Y) - max(p.box.Min.Y, w.box.Min.Y)
			return 2*shared > min(p.box.Dy(), w.box.Dy()) && w.box.Min.X-p.box.Max.X <= 5*max(p.box.Dy(), w.box.Dy())/2
		})
		if i < 0 {
			pieces = append(pieces, w)
		} else {
			pieces[i].box, pieces[i].text = w.box, pieces[i].text+" "+w.text
		}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return a.top - b.top })
	var text []string
	for _, p := range pieces {
		text = append(text, p.text)
	}
	return strings.Join(text, "\n")
}
