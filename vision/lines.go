package vision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A TextLine is a line of text on the screen. Treat it as untrusted.
type TextLine struct {
	Text   string `json:"text"`
	Region Region `json:"region"`
	App    string `json:"app,omitempty"` // of the window that shows it, where a look knows that
}

// add continues l with more words.
func (l *TextLine) add(more TextLine) {
	l.Text, l.Region = joinWords(l.Text, more.Text), regionOf(l.Region.Rect().Union(more.Region.Rect()))
}

func textOf(lines []TextLine) string { return strings.Join(textsOf(lines), "\n") }

func textsOf(lines []TextLine) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return texts
}

// sortForReading sorts lines from the top down, and those side by side from the left.
func sortForReading(lines []TextLine) {
	middle := func(l TextLine) int { return l.Region.Y + l.Region.Height/2 }
	slices.SortStableFunc(lines, func(a, b TextLine) int { return middle(a) - middle(b) })
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && middle(lines[n])-middle(lines[0]) <= min(lines[0].Region.Height, lines[n].Region.Height)/2 {
			n++
		}
		slices.SortStableFunc(lines[:n], func(a, b TextLine) int { return cmp.Compare(a.Region.X, b.Region.X) })
		lines = lines[n:]
	}
}

// A pageText is what tesseract read on one page.
type pageText struct {
	lines      []TextLine
	words      int
	confidence float64 // the sum of the words', in percent
	characters int     // of scripts that have no spaces
	doubtful   bool    // a word of other letters is
}

// beats reports whether p, read without the languages of letters, shows that
// other has taken Chinese characters for letters.
func (p pageText) beats(other pageText) bool {
	return p.characters > other.characters && p.confidence*float64(other.words) > other.confidence*float64(p.words) && p.confidence >= 75*float64(p.words)
}

// parseTable returns the pages in tesseract's table of words. It leaves out the
// short lines with no word that tesseract believes in, which are icons.
func parseTable(tsv string, pages int) []pageText {
	const believed, sure, iconLength = 30, 88, 8
	read := make([]pageText, pages)
	var (
		line TextLine
		page *pageText
		best float64
	)
	end := func() {
		if best >= believed || utf8.RuneCountInString(line.Text) > iconLength {
			page.lines = append(page.lines, line)
		}
		line, best = TextLine{}, 0
	}
	for row := range strings.Lines(tsv) {
		f := strings.Split(strings.TrimSpace(row), "\t")
		if len(f) != 12 { // only words have a 12th field, and a row without one precedes each line
			if f[0] != "5" {
				end()
			}
			continue
		}
		var (
			word       = TextLine{Text: strings.TrimSpace(f[11])}
			r          = &word.Region
			number     int
			confidence float64
		)
		if _, err := fmt.Sscan(f[1]+" "+strings.Join(f[6:11], " "), &number, &r.X, &r.Y, &r.Width, &r.Height, &confidence); err != nil || number < 1 || number > pages {
			continue
		}
		line.add(word)
		page, best = &read[number-1], max(best, confidence)
		page.words, page.confidence = page.words+1, page.confidence+confidence
		for _, c := range word.Text {
			if isUnspaced(c) {
				page.characters++
			} else if confidence < sure && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
				page.doubtful = true
			}
		}
	}
	end()
	return read
}

// joinWords puts a space between two words, unless their script has none.
// Tesseract makes a word of every one or two Chinese characters.
func joinWords(a, b string) string {
	last, _ := utf8.DecodeLastRuneInString(a)
	first, _ := utf8.DecodeRuneInString(b)
	if a == "" || isUnspaced(last) && (isUnspaced(first) || strings.ContainsRune(",.:;!?", first)) || isWidePunct(last) || isWidePunct(first) {
		return a + b
	}
	return a + " " + b
}

func isUnspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) || r == 'ー'
}

func isWidePunct(r rune) bool {
	return unicode.IsPunct(r) && (r >= 0x3000 && r <= 0x303f || r >= 0xff00 && r <= 0xff65)
}
