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
	replies := p.replies()
	for _, r := range replies {
		for i := r.first; i < r.end; i++ {
			found[i] = p.isReport(r, i) && (r.isSigned(p[i]) || !p.isWritten(i))
			if found[i] && i > 0 && traceback.in(p[i-1]) && frameless.in(p[i]) {
				found[i-1], found[i] = false, false
			}
		}
	}
	if slices.Contains(found, true) {
		for _, r := range p.documents(replies, found) {
			p[r.first:r.end].dropQuotations(found[r.first:r.end])
		}
	}
	return found
}

// isReport reports whether line i reports an error from any of its starts. After
// a harmless tag, such as "[WARN]", only a diagnostic does.
func (p page) isReport(r reply, i int) bool {
	list := starts(p[i])
	for n, s := range list {
		if p.reports(r, i, s) && (citing.in(s) || !harmless.in(s)) && (diagnostic.in(s) || !slices.ContainsFunc(list[:n], harmless.in)) {
			return true
		}
	}
	return false
}

// reports says whether s, which is line i from some start, has an error's form
// in a place where that form counts. The plainer the form, the more its place matters.
func (p page) reports(r reply, i int, s string) bool {
	switch {
	case s == p[i] && (p.fails(r, i) || p.inAlert(i)):
		return true
	case diagnostic.in(s):
		return i == r.first || !r.quoted
	case grievance.in(s):
		return (i == r.first || !r.shown) && !p.amidSource(i) && !p.inParagraph(i)
	case isMessage(s):
		written := r.shown || item.in(p[i]) || p.inParagraph(i) || !retry.in(s) && (p.amidSource(i) || p.amidTalk(i))
		return !p.explainsQuestion(i) && (p.aboveButton(i) || !written)
	}
	return heading.in(s) && !item.in(p[i]) && (i == r.first || !r.shown || p.aboveButton(i)) && p.standsOut(i)
}

// isMessage reports whether s begins with an error message, and not with a remark on one.
func isMessage(s string) bool {
	return s != "" && (s[0] < 'a' || s[0] > 'z') && slices.ContainsFunc(message(), func(r *regexp.Regexp) bool {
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
