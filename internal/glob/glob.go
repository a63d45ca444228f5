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
	// These rule most texts out cheaply.
	end     string // what follows the last wildcard
	longest string // stretch without a wildcard
}

// New returns the pattern that text spells. Every text spells one.
func New(text string) Pattern {
	text = Prepare(text).flat
	p := Pattern{forPath: strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(text), end: text[strings.LastIndexAny(text, "*?")+1:]}
	for stretch := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '*' || r == '?' }) {
		if len(stretch) > len(p.longest) {
			p.longest = stretch
		}
	}
	return p
}

// Match reports whether the pattern matches all of text.
func (p Pattern) Match(text string) bool { return p.MatchAny([]Text{Prepare(text)}) }

// MatchAny reports whether it matches one of some texts that many patterns are tried on.
func (p *Pattern) MatchAny(texts []Text) bool {
	for _, text := range texts {
		if strings.HasSuffix(text.flat, p.end) && strings.Contains(text.flat, p.longest) {
			if matched, _ := path.Match(p.forPath, text.flat); matched { // New has escaped what could be malformed
				return true
			}
		}
	}
	return false
}

// Strictness is higher for a pattern that is likely to match fewer texts.
func (p Pattern) Strictness() int { return len(p.longest) }

// A Text has no case, and no slashes for a path's wildcards to stop at.
type Text struct{ flat string }

// Prepare does the part of a match that does not depend on the pattern.
func Prepare(text string) Text {
	return Text{strings.Map(func(r rune) rune {
		switch {
		case r == '/':
			return 0
		case r > unicode.MaxASCII || 'A' <= r && r <= 'Z':
			return unicode.ToLower(unicode.ToUpper(r))
		}
		return r
	}, text)}
}
