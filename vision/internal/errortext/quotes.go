package errortext

import (
	"slices"
	"strings"
)

var (
	// letter matches a mail's subject or greeting.
	letter = anyOf(`^\W?(?:Subject|主题) ?: ?\S|^(?:Hi|Hello|Hey|Dear)(?: \w+){0,2},$|^(?:大家|各位|你|您)好[,:!]$`)
	// byline matches what a forum or a tracker puts below a title.
	byline = anyOf(`(?i)\b(?:asked|answered|commented|opened(?: this issue)?) (?:\d+|an?) \w+(?:, \d+ \w+)? ago\b|(?:提问|发表|回答)于 ?\d`)
	// A traceback with no frames is an example in a docstring.
	traceback = anyOf(`Traceback \(most recent call last\)`)
	frameless = anyOf(`^[\w.]+(?:Error|Exception)\b`)
	// catalogue matches the heading of a page that lists errors.
	catalogue = anyOf(
		`(?i)^\W*(?:\w+ ){0,2}(?:troubleshooting|FAQ|frequently asked questions|change ?log|release notes|known issues|common (?:errors|problems)|(?:error|status|exit) (?:codes|messages|reference)|API reference)(?: \w+){0,2}$`,
		`^\p{Han}{0,6}(?:常见(?:问题|错误)|故障排[除查]|更新日志|已知问题|(?:错误|状态)码)\p{Han}{0,4}$`,
	)
)

// dropQuotations clears the errors that a document only quotes. Nothing above a
// prompt or a button is one.
func (p page) dropQuotations(found []bool) {
	live := 0
	for i, line := range p {
		if i > 0 && traceback.in(p[i-1]) && frameless.in(line) {
			found[i-1], found[i] = false, false
		}
		if prompt.in(line) || button.in(line) || found[i] && retry.in(line) {
			live = i + 1
		}
	}
	clear(found[max(live, min(p.documentStart(found), p.samplesStart(found))):])
}

// documentStart returns where a page begins that says what it is: a mail, a
// forum's thread, or a list of errors. Without one, it returns len(p).
func (p page) documentStart(found []bool) int {
	const title = 2 // lines
	for i, line := range p {
		first := slices.Index(found[i:], true)
		switch {
		case byline.in(line):
			return max(i-title, 0)
		case letter.in(line):
			return i
		// One error below such a word is more likely a banner below a menu.
		case catalogue.in(line) && first >= 0 && slices.Contains(found[i+first+1:], true):
			return i
		}
	}
	return len(p)
}

// samplesStart returns where errors are an article's samples, by the prose
// around them. Without such prose, it returns len(p).
func (p page) samplesStart(found []bool) int {
	var prose, aboutErrors int
	firstProse, introduction, wasProse := len(p), len(p), false
	for i, line := range p {
		continues := wasProse && !found[i] // a paragraph's last line may be short
		if wasProse = !found[i] && isProse(line); wasProse {
			prose, firstProse = prose+1, min(firstProse, i)
		}
		isTitle := prose == 0 && !slices.Contains(found[:i+1], true) && !source.in(line)
		if (wasProse || continues || isTitle) && trouble.in(line) {
			aboutErrors++
		}
		if (wasProse || continues) && strings.HasSuffix(line, ":") {
			introduction = min(introduction, i)
		}
	}
	switch {
	case prose >= 4 && aboutErrors >= 1 && introduction < len(p), prose >= 6 && aboutErrors >= 2:
		return 0
	case prose >= 3 && aboutErrors >= 1: // an error page explains itself too, but below the error
		return firstProse
	case prose >= 4, prose >= 2 && aboutErrors >= 1:
		return introduction
	}
	return len(p)
}
