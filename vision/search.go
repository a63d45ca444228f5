package vision

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxSearchBytes = 2000

// alikeCharacters are those that OCR takes for each other.
var alikeCharacters = []string{"0o", "1il|"}

// newSearch is compileKeyword for text that a caller has typed: it forgives
// what OCR loses, and may run from one line into the next.
func newSearch(text string) (keyword, error) {
	if len(text) > maxSearchBytes {
		return nil, fmt.Errorf("got %d bytes, want at most %d", len(text), maxSearchBytes)
	}
	if isFlagged(text) { // as text it would only time out
		return nil, fmt.Errorf("a regular expression takes no flag after its slash: write /(?i)%s/", text[1:len(text)-2])
	}
	if isPattern(text) {
		k, err := compileKeyword(text)
		if err != nil {
			return nil, fmt.Errorf("text between slashes is a regular expression: %w", err)
		}
		return k, nil
	}
	var misread strings.Builder
	for _, r := range fold(text) {
		if i := slices.IndexFunc(alikeCharacters, func(set string) bool { return strings.ContainsRune(set, r) }); i >= 0 {
			misread.WriteString("[" + alikeCharacters[i] + "]")
		} else {
			misread.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	// Only whole words may be misread, or "1 failed" would be in "install failed".
	p, err := regexp.Compile("(" + regexp.QuoteMeta(fold(text)) + ")|[^a-z0-9](" + misread.String() + ")[^a-z0-9]")
	return func(lines []string) []bool { return touched(lines, p) }, err
}

// isPattern reports whether text stands for more than itself.
func isPattern(text string) bool {
	return strings.TrimSpace(text) == errorKeyword || len(text) > 2 && text[0] == '/' && text[len(text)-1] == '/'
}

// isFlagged reports whether text is a regular expression as JavaScript writes one that ignores case.
func isFlagged(text string) bool {
	return len(text) > 3 && text[0] == '/' && strings.HasSuffix(text, "/i")
}

// touched says which of the folded lines hold a part of either group of p.
func touched(lines []string, p *regexp.Regexp) []bool {
	all, ends, found := []byte{' '}, make([]int, len(lines)), make([]bool, len(lines))
	for i, line := range lines {
		line = fold(line)
		last, _ := utf8.DecodeLastRune(all)
		if first, _ := utf8.DecodeRuneInString(line); isSpaced(last) && isSpaced(first) {
			all = append(all, ' ')
		}
		all = append(all, line...)
		ends[i] = len(all)
	}
	all = append(all, ' ')
	for from := 0; from < len(all); {
		m := p.FindSubmatchIndex(all[from:])
		if m == nil {
			break
		}
		start, end := from+max(m[2], m[4]), from+max(m[3], m[5]) // the other group's are -1
		first, _ := slices.BinarySearch(ends, start+1)
		last, _ := slices.BinarySearch(ends, end)
		for i := first; i <= last && i < len(lines); i++ {
			found[i] = true
		}
		from = max(end, from+1)
	}
	return found
}

// firstMatch returns the first lines in a row that match.
func firstMatch(search keyword, lines []TextLine) []TextLine {
	found := append(search(textsOf(lines)), false)
	first := slices.Index(found, true)
	if first < 0 {
		return nil
	}
	return lines[first:][:slices.Index(found[first:], false)]
}

// fold removes the differences that OCR does not keep: case, the width of
// spaces and punctuation, and spaces beside punctuation or Chinese.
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
		case '‘', '’', '`', '“', '”', '"':
			r = '\''
		case '–', '—':
			r = '-'
		}
		if spaced && isSpaced(last) && isSpaced(r) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		last, spaced = r, false
	}
	return b.String()
}

// isSpaced reports whether a space beside r means something. In a terminal's
// font, OCR often reads one after the dot of "main.go".
func isSpaced(r rune) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !isUnspaced(r) }
