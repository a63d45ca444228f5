package redact

import (
	"encoding/hex"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// maxLayers of escapes are seen through, as of a URL in JSON in a quoted error.
	maxLayers = 3
	// maxGrowth is what they make of one byte: \\\\u0026.
	maxGrowth = 9
)

// An escaping is a way to write bytes that starts with a mark.
type escaping struct {
	mark string
	// read returns the meaning and the length of the escape that starts s.
	// What is no escape means itself.
	read func(s string) (string, int)
}

var escapings = []escaping{{`\`, backslash}, {"%", percent}}

// units yields each escape or other byte of text, as written and as meant.
func (e escaping) units(text string) iter.Seq2[string, string] {
	return func(yield func(written, meant string) bool) {
		for rest := text; rest != ""; {
			meant, n := rest[:1], 1
			if meant == e.mark {
				meant, n = e.read(rest)
			}
			if !yield(rest[:n], meant) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (e escaping) decode(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, meant := range e.units(text) {
		b.WriteString(meant)
	}
	return b.String()
}

func percent(s string) (string, int) {
	if b := hexAfter("%", s, 1); b != nil {
		return string(b), 3
	}
	return s[:1], 1
}

// backslash reads the escapes of JSON, and of quoted strings in most languages.
func backslash(s string) (string, int) {
	if b := hexAfter(`\u`, s, 2); b != nil {
		r := rune(b[0])<<8 | rune(b[1])
		if b = hexAfter(`\u`, s[6:], 2); b != nil {
			if pair := utf16.DecodeRune(r, rune(b[0])<<8|rune(b[1])); pair != utf8.RuneError {
				return string(pair), 12
			}
		}
		return string(r), 6
	}
	if len(s) > 1 && strings.ContainsAny(s[1:2], `/"'`) {
		return s[1:2], 2
	}
	r, multibyte, rest, err := strconv.UnquoteChar(s, 0)
	switch {
	case err != nil:
		return s[:1], 1
	case multibyte:
		return string(r), len(s) - len(rest)
	}
	return string([]byte{byte(r)}), len(s) - len(rest)
}

// hexAfter returns the n bytes that s has in hexadecimal after prefix, or nil.
func hexAfter(prefix, s string, n int) []byte {
	if digits, ok := strings.CutPrefix(s, prefix); ok && len(digits) >= 2*n {
		if b, err := hex.DecodeString(digits[:2*n]); err == nil {
			return b
		}
	}
	return nil
}

var halfEscape = regexp.MustCompile(`(\\+([ux][[:xdigit:]]{0,3})?|%[[:xdigit:]]?)$`)

func withoutHalfEscape(text string) string {
	return strings.TrimSuffix(text, halfEscape.FindString(text[max(0, len(text)-maxGrowth):]))
}
