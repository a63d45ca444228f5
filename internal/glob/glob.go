// Package glob matches free text, rather than a path, against a pattern.
package glob

import (
	"path"
	"strings"
	"unicode"
)

// A Pattern has * for any text and ? for one character, a slash or a line's end
// too. Every other character stands for itself, in either case.
type Pattern struct {
	forPath string
	end     string // what follows the last wildcard, which tells most texts apart quickly
}

// New returns the pattern that text spells. Every text spells one.
func New(text string) Pattern {
	text = flatten(text)
	return Pattern{strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(text), text[strings.LastIndexAny(text, "*?")+1:]}
}

// Match reports whether the pattern matches all of text.
func (p Pattern) Match(text string) bool {
	if text = flatten(text); !strings.HasSuffix(text, p.end) {
		return false
	}
	matched, _ := path.Match(p.forPath, text) // New has escaped what could be malformed
	return matched
}

// Fold takes the case out of text, as a Pattern does.
func Fold(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || 'A' <= r && r <= 'Z' {
			return unicode.ToLower(unicode.ToUpper(r))
		}
		return r
	}, text)
}

// flatten folds the case, and hides the slashes that a path's wildcards would stop at.
func flatten(text string) string { return strings.ReplaceAll(Fold(text), "/", "\x00") }
