package toolsearch

import (
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// terms splits text into stemmed words. It breaks snake_case and camelCase, and
// cuts scripts that have no spaces into single characters and pairs.
func terms(text string) []string {
	var out []string
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1 // accents
		}
		return r
	}, norm.NFKD.String(text))
	for word := range strings.FieldsFuncSeq(norm.NFC.String(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes := []rune(word)
		for start := 0; start < len(runes); {
			end := start + 1
			for end < len(runes) && unspaced(runes[end]) == unspaced(runes[start]) {
				end++
			}
			if unspaced(runes[start]) {
				out = appendPairs(out, runes[start:end])
			} else {
				out = appendWords(out, runes[start:end])
			}
			start = end
		}
	}
	return out
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func appendPairs(out []string, runes []rune) []string {
	for i, r := range runes {
		if out = append(out, string(r)); i > 0 {
			out = append(out, string(runes[i-1:i+1]))
		}
	}
	return out
}

func appendWords(out []string, runes []rune) []string {
	add := func(part []rune) {
		if word := strings.ToLower(string(part)); !english.IsStopWord(word) {
			out = append(out, english.Stem(word, true))
		}
	}
	start := 0
	for i := 1; i < len(runes); i++ {
		// The T of getTime and of HTTPTimeout, but not the L of URLs.
		acronymEnds := i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
		if unicode.IsUpper(runes[i]) && (!unicode.IsUpper(runes[i-1]) || acronymEnds) {
			add(runes[start:i])
			start = i
		}
	}
	if add(runes[start:]); start > 0 {
		add(runes) // GitHub is also written github
	}
	return out
}
