package vision

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A search is text to find among lines that OCR has read.
type search struct {
	folded  string
	pattern *regexp.Regexp // in its place, for text between slashes
}

func newSearch(text string) (s search, err error) {
	if len(text) > 2 && text[0] == '/' && text[len(text)-1] == '/' {
		if s.pattern, err = regexp.Compile(text[1 : len(text)-1]); err != nil {
			return s, fmt.Errorf("text between slashes is a regular expression: %w", err)
		}
	}
	s.folded = fold(text)
	return s, nil
}

// in returns the first lines that hold the text, which may run from one into the next.
func (s search) in(lines []TextLine) []TextLine {
	if s.pattern != nil {
		if i := slices.IndexFunc(lines, func(l TextLine) bool { return s.pattern.MatchString(l.Text) }); i >= 0 {
			return lines[i : i+1]
		}
		return nil
	}
	var all strings.Builder
	ends := make([]int, len(lines))
	for i, line := range lines {
		all.WriteString(fold(line.Text) + " ")
		ends[i] = all.Len()
	}
	at := strings.Index(all.String(), s.folded)
	if at < 0 {
		return nil
	}
	first, _ := slices.BinarySearch(ends, at+1)
	last, _ := slices.BinarySearch(ends, at+len(s.folded))
	return lines[first : last+1]
}

// fold removes the differences that OCR does not keep: case, the width of
// spaces and punctuation, spaces beside Chinese, and characters that look alike.
func fold(text string) string {
	var b strings.Builder
	last, spaced := rune(0), false
	for _, r := range text {
		if unicode.IsSpace(r) {
			spaced = last != 0
			continue
		}
		if r >= '！' && r <= '～' {
			r -= '！' - '!'
		}
		switch r = unicode.ToLower(r); r {
		case '0':
			r = 'o'
		case '1', 'i', '|':
			r = 'l'
		case '‘', '’', '`', '“', '”', '"':
			r = '\''
		case '–', '—':
			r = '-'
		}
		if spaced && !isUnspaced(last) && !isUnspaced(r) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		last, spaced = r, false
	}
	return b.String()
}
