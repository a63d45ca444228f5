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
	for i := range p {
		found[i] = p.reports(i)
	}
	if slices.Contains(found, true) {
		p.dropQuotations(found)
	}
	return found
}

// reports says whether line i has an error's form, in a place where that form counts.
func (p page) reports(i int) bool {
	return slices.ContainsFunc(starts(p[i]), func(s string) bool {
		formed := diagnostic.in(s) || p.answersCommand(i) || p.endsInFailure(i) || p.inAlert(i) ||
			isMessage(s) && !p.inParagraph(i) && !p.isShown(i) || heading.in(s) && p.standsOut(i)
		return formed && !harmless.in(s)
	}) && !source.in(p[i])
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
