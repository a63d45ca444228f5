package vision

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// A finding is one thing that a rule matched.
type finding struct {
	text   string
	words  []string // what identifies it; none if its wording means nothing
	quoted bool     // by a model, which may quote more of it or less next time

	app, title string // of the window that shows it, if that is known
	display    int
}

// same reports whether two findings are one thing, read twice. OCR misreads a
// word now and then, and a timer may tick in the line.
func (f finding) same(g finding) bool {
	short, long := f.words, g.words
	if len(short) > len(long) {
		short, long = long, short
	}
	common := 0
	for _, w := range short {
		if slices.ContainsFunc(long, func(v string) bool { return alike(v, w) }) {
			common++
		}
	}
	if f.quoted {
		long = short
	}
	return len(short) == 0 || 5*common >= 4*len(long)
}

// alike reports whether two words differ at most by one letter in a longer word.
func alike(a, b string) bool {
	x, y := []rune(a), []rune(b)
	long := min(len(x), len(y)) >= 4
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return a == b || long && max(len(x), len(y)) <= 1
}

// words returns the words of s. Chinese has no spaces, so each character is one.
func words(s string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(s) {
		if unicode.Is(unicode.Han, r) {
			spaced.WriteString(" " + string(r) + " ")
		} else {
			spaced.WriteRune(r)
		}
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// A ruleMemory is what a rule matched in the last judged frame.
type ruleMemory struct {
	told, untold []finding
	regions      []Region // that brought the untold ones
	toldAt       time.Time
}

func (m *ruleMemory) observe(found []finding, regions []Region) {
	var told, untold []finding
	for _, f := range found {
		if slices.ContainsFunc(m.told, f.same) {
			told = append(told, f)
			continue
		}
		if !slices.ContainsFunc(m.untold, f.same) {
			m.regions = slices.Clone(regions)
		}
		untold = append(untold, f)
	}
	m.told, m.untold = told, untold
}

// due returns the notification of what is untold, once the cooldown allows it.
func (m *ruleMemory) due(r rule) (Notification, bool) {
	if len(m.untold) == 0 || time.Since(m.toldAt) < r.Cooldown {
		return Notification{}, false
	}
	var texts []string
	for _, f := range m.untold {
		texts = append(texts, f.text)
	}
	first := m.untold[0]
	m.told, m.untold, m.toldAt = append(m.told, m.untold...), nil, time.Now()
	match := excerpt(strings.Join(texts, " | "))
	fill := strings.NewReplacer("{rule}", r.Name, "{match}", match, "{time}", m.toldAt.Format(time.TimeOnly))
	return Notification{
		Rule: r.Name, Message: fill.Replace(cmp.Or(r.Message, "{rule}: {match}")), Match: match, Regions: m.regions,
		App: first.app, Title: first.title, Display: first.display,
	}, true
}
