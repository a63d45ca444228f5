// Package glob matches free text, rather than a path, against a pattern.
package glob

import (
	"path"
	"strings"
)

// A Pattern has * for any text and ? for one character, a slash or a line's end
// too. Every other character stands for itself, in either case.
type Pattern struct{ forPath string }

// New returns the pattern that text spells. Every text spells one.
func New(text string) Pattern {
	return Pattern{strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(flatten(text))}
}

// Match reports whether the pattern matches all of text.
func (p Pattern) Match(text string) bool {
	matched, _ := path.Match(p.forPath, flatten(text)) // New has escaped what could be malformed
	return matched
}

// flatten folds the case, and hides the slashes that a path's wildcards would stop at.
func flatten(text string) string {
	return strings.ReplaceAll(strings.ToLower(strings.ToUpper(text)), "/", "\x00")
}
