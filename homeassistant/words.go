package homeassistant

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// undecomposed spells out the letters that have no accent to strip.
var undecomposed = strings.NewReplacer("ß", "ss", "ø", "o", "æ", "ae", "œ", "oe", "ł", "l", "đ", "d", "ı", "i", "'", "", "’", "")

// words splits text into lower-case words without accents. A number is a word
// of its own, and so is each character of a script that is written without spaces.
func words(text string) (out []string) {
	var word []rune
	flush := func() {
		if len(word) > 0 {
			out, word = append(out, string(word)), word[:0]
		}
	}
	for _, r := range undecomposed.Replace(strings.ToLower(norm.NFKD.String(text))) {
		switch {
		case r >= 0x300 && r <= 0x36f: // an accent; the marks of other scripts are part of the spelling
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			flush()
			out = append(out, string(simplified(r)))
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			if len(word) > 0 && unicode.IsDigit(r) != unicode.IsDigit(word[0]) {
				flush()
			}
			word = append(word, r)
		default:
			flush()
		}
	}
	flush()
	return out
}

// key is the form in which two spellings of one name are equal. Numbers stay
// apart, so that "1.2" is not "12".
func key(name string) string {
	var b strings.Builder
	afterNumber := false
	for _, word := range words(name) {
		number := isNumber(word)
		if number && afterNumber {
			b.WriteByte(' ')
		}
		b.WriteString(word)
		afterNumber = number
	}
	return b.String()
}

func keys(names []string) (out []string) {
	for _, name := range names {
		if k := key(name); k != "" {
			out = append(out, k)
		}
	}
	return out
}

func isNumber(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return unicode.IsDigit(r)
}

const identical = 10

// likeness rates have as a match for want, from 0 to identical.
func likeness(want, have []rune) int32 {
	startsWith := func(s, prefix []rune) bool { return len(s) >= len(prefix) && slices.Equal(s[:len(prefix)], prefix) }
	switch {
	case slices.Equal(want, have):
		return identical
	case unicode.IsDigit(want[0]) || len(want) < 3 || len(have) < 2:
		return 0
	case startsWith(want, have) && (string(want[len(have):]) == "s" || string(want[len(have):]) == "es"):
		return 9
	case startsWith(have, want):
		return 7
	case len(want) < 4:
		return 0
	case withinEdits(want, have, 1):
		return 6
	case len(want) >= 8 && withinEdits(want, have, 2):
		return 4
	case len(have) > len(want) && slices.Equal(have[len(have)-len(want):], want): // the head of a compound: Stehlampe
		return 4
	case len(have) >= 4 && len(want) >= len(have)+3 && startsWith(want, have): // two words run together
		return 3
	}
	return 0
}

// withinEdits reports whether at most n insertions, deletions, substitutions and
// swaps of neighbours turn a into b.
func withinEdits(a, b []rune, n int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case len(a) > len(b)+n || len(b) > len(a)+n:
		return false
	case len(a) == 0 || len(b) == 0:
		return true
	case n == 0:
		return false
	}
	return withinEdits(a[1:], b[1:], n-1) || withinEdits(a[1:], b, n-1) || withinEdits(a, b[1:], n-1) ||
		len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && withinEdits(a[2:], b[2:], n-1)
}
