package vision

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"image"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
	"github.com/gomcpkit/go-mcpkit/vision/internal/layout"
)

const (
	maxKnownLines = 4096     // in each of an OCR's two generations
	maxBatchBytes = 16 << 20 // of the pages for one run of the program
)

// OCROptions configure an [OCR].
type OCROptions struct {
	Program   string `json:"program,omitempty"`   // "tesseract" if empty
	Languages string `json:"languages,omitempty"` // such as "eng+deu"; "eng" if empty
}

// OCR is a [TextReader] that runs the tesseract program. Frames reach it
// through a pipe, so nothing leaves the machine or touches its disk. It knows
// recent lines by their pixels, wherever they have moved, and has only new
// ones read. It is safe for concurrent use.
type OCR struct {
	program, languages string
	missing            string // the languages that the program lacks, with spaces between
	han                string // the languages that it has and that are written in Chinese characters
	known              *knownLines
}

// NewOCR finds the program. The error wraps [exec.ErrNotFound] if it is not on
// PATH. If it lacks some of the languages, it reads the others, and a [Screen]
// names them in its log, its status and its looks.
func NewOCR(opts *OCROptions) (*OCR, error) {
	opts = cmp.Or(opts, new(OCROptions))
	program, err := exec.LookPath(cmp.Or(opts.Program, "tesseract"))
	if err != nil {
		return nil, fmt.Errorf("vision.NewOCR: %w; install Tesseract (the package tesseract-ocr or tesseract)", err)
	}
	o := &OCR{program: program, languages: cmp.Or(opts.Languages, "eng"), known: new(knownLines)}
	var missing []string
	if opts.Languages != "" { // a lone language that is missing fails each read
		missing = o.missingLanguages()
	}
	han := slices.DeleteFunc(strings.Split(o.languages, "+"), func(name string) bool {
		return slices.Contains(missing, name) || !strings.HasPrefix(name, "chi_") && !strings.HasPrefix(name, "jpn")
	})
	o.missing, o.han = strings.Join(missing, " "), strings.Join(han, "+")
	return o, nil
}

func (o *OCR) missingLanguages() []string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	list, err := o.run(ctx, nil, "--list-langs")
	if err != nil { // the first read will say why
		return nil
	}
	return slices.DeleteFunc(strings.Split(o.languages, "+"), func(name string) bool {
		return name == "" || name[0] == '~' || slices.Contains(strings.Fields(list), name) // ~ turns one off
	})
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
	lines, err := o.ReadLines(ctx, img)
	return textOf(lines), err
}

// ReadLines returns the text in img from the top down, with its places in
// img's coordinates. A line ends at a wide gap, and at a pane's border.
func (o *OCR) ReadLines(ctx context.Context, img image.Image) ([]TextLine, error) {
	pixels := picture.RGBA(img)
	found := layout.Lines(pixels)
	keys, read := map[image.Rectangle]uint64{}, map[uint64][]TextLine{}
	var unread []cutting
	for _, box := range slices.Concat(found...) {
		c := cut(pixels, box)
		if _, twice := read[c.key]; !twice {
			lines, ok := o.known.get(c.key)
			if read[c.key] = lines; !ok {
				unread = append(unread, c)
			}
		}
		keys[box] = c.key
	}
	for len(unread) > 0 {
		batch, err := o.readSome(ctx, unread)
		if err != nil {
			return nil, fmt.Errorf("vision.OCR: %w", err)
		}
		for i, lines := range batch {
			read[unread[i].key] = lines
			o.known.put(unread[i].key, lines)
		}
		unread = unread[len(batch):]
	}
	var all []TextLine
	for _, boxes := range found {
		first := len(all)
		for _, box := range boxes {
			for i, line := range read[keys[box]] {
				if line.Region = regionOf(line.Region.Rect().Add(box.Min)); i == 0 && len(all) > first {
					all[len(all)-1].add(line)
				} else {
					all = append(all, line)
				}
			}
		}
	}
	sortForReading(all)
	return all, nil
}

// A cutting is a line's pixels, and their hash, which ignores their place.
type cutting struct {
	*image.RGBA
	key uint64
}

var cuttingSeed = maphash.MakeSeed()

func cut(img *image.RGBA, box image.Rectangle) cutting {
	line := img.SubImage(box).(*image.RGBA)
	var h maphash.Hash
	h.SetSeed(cuttingSeed)
	maphash.WriteComparable(&h, box.Size())
	for y := range box.Dy() {
		_, _ = h.Write(picture.Row(line, y)) // never fails
	}
	return cutting{line, h.Sum64()}
}

// readSome reads as many of the cuttings as one batch holds. Each is a page of
// its own, so what is read in it does not depend on the others.
func (o *OCR) readSome(ctx context.Context, cuttings []cutting) ([][]TextLine, error) {
	var pages []*image.Gray
	for size := 0; len(pages) < len(cuttings) && size < maxBatchBytes; {
		page := o.size().Page(cuttings[len(pages)].RGBA)
		pages, size = append(pages, page), size+len(page.Pix)
	}
	texts, err := o.readPages(ctx, pages, o.languages)
	if err == nil && o.han != "" && o.han != o.languages {
		err = o.reconsider(ctx, pages, texts)
	}
	if err != nil {
		return nil, err
	}
	read := make([][]TextLine, len(pages))
	for i, text := range texts {
		for _, line := range text.lines {
			line.Region = regionOf(o.size().Place(cuttings[i].Rect, line.Region.Rect()))
			read[i] = append(read[i], line)
		}
	}
	return read, nil
}

func (o *OCR) size() layout.Size {
	if o.han != "" {
		return layout.Characters
	}
	return layout.Letters
}

func (o *OCR) readPages(ctx context.Context, pages []*image.Gray, languages string) ([]pageText, error) {
	// Mode 6 takes a page as one block of text, where the default looks for columns.
	table, err := o.run(ctx, layout.TIFF(pages), "stdin", "stdout", "-l", languages, "--psm", "6", "--dpi", "192",
		"-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1")
	return parseTable(table, len(pages)), err
}

// reconsider reads the doubtful pages again without the languages of letters.
// Given both, tesseract makes "REAM" of 保存失败 now and then.
func (o *OCR) reconsider(ctx context.Context, pages []*image.Gray, texts []pageText) error {
	var again []*image.Gray
	var doubted []*pageText
	for i := range texts {
		if texts[i].doubtful {
			again, doubted = append(again, pages[i]), append(doubted, &texts[i])
		}
	}
	if len(again) == 0 {
		return nil
	}
	second, err := o.readPages(ctx, again, o.han)
	for i, text := range second {
		if text.beats(*doubted[i]) {
			*doubted[i] = text
		}
	}
	return err
}

func (o *OCR) run(ctx context.Context, input []byte, args ...string) (string, error) {
	cmd := exec.Command(o.program, args...)
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1") // more threads mostly spin
	var out, diagnostics bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &out, &diagnostics
	p, err := procgroup.Start(cmd)
	if err != nil {
		return "", err
	}
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.Stop(0)
		return "", ctx.Err()
	}
	if err := p.Wait(); err != nil {
		return "", fmt.Errorf("%s: %w: %s", o.program, err, excerpt(diagnostics.String()))
	}
	return out.String(), nil
}

// knownLines is what was read in recent cuttings. When the new generation is
// full the old one goes, and with it all that was not seen meanwhile.
type knownLines struct {
	mu       sync.Mutex
	new, old map[uint64][]TextLine
}

func (k *knownLines) get(key uint64) (lines []TextLine, ok bool) {
	k.mu.Lock()
	if lines, ok = k.new[key]; !ok {
		lines, ok = k.old[key]
	}
	k.mu.Unlock()
	if ok {
		k.put(key, lines)
	}
	return lines, ok
}

func (k *knownLines) put(key uint64, lines []TextLine) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.new == nil || len(k.new) >= maxKnownLines {
		k.new, k.old = map[uint64][]TextLine{}, k.new
	}
	k.new[key] = lines
}
