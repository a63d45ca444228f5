package errortext

import (
	"regexp"
	"slices"
	"sync"
)

// Find says of each line whether it reports an error. The lines are those of one
// window, from the top, with single spaces.
func Find(lines []string) []bool {
	p := make(page, len(lines))
	found := make([]bool, len(lines))
	for i, text := range lines {
		p[i] = tidy(text)
	}
	for i, line := range p {
		found[i] = slices.ContainsFunc(starts(line), func(s string) bool {
			return (diagnostic.in(s) || isMessage(s) && !p.inParagraph(i)) && !harmless.in(s)
		}) && !source.in(line)
	}
	if slices.Contains(found, true) {
		p.dropQuotations(found)
	}
	return found
}

// isMessage reports whether s begins with an error message, and not with a remark on one.
func isMessage(s string) bool {
	return slices.ContainsFunc(message(), func(r *regexp.Regexp) bool {
		m := r.FindString(s)
		return m != "" && !supposing.in(m) && (retry.in(s) || !remark.in(s))
	})
}

// A pattern is a set of regular expressions. They are compiled at first use, so
// that a program which never reads the screen does not pay for them.
type pattern func() []*regexp.Regexp

func anyOf(exprs ...string) pattern {
	return sync.OnceValue(func() (list []*regexp.Regexp) {
		for _, e := range exprs {
			list = append(list, regexp.MustCompile(e))
		}
		return list
	})
}

func (p pattern) in(s string) bool {
	return slices.ContainsFunc(p(), func(r *regexp.Regexp) bool { return r.MatchString(s) })
}
