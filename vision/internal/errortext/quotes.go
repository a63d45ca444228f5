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
	// frame matches what only a manual, a commit, a diff or Markdown has.
	frame = anyOf(`^(?:SYNOPSIS|DESCRIPTION|OPTIONS|RETURN VALUES?|EXAMPLES?|SEE ALSO)$|Manual page \S|^commit \w{30}|^Author: .*<|^diff --git |^'''[a-z]+$|^#{2,4} \pL`)
	// personal matches what people write to each other, and programs seldom do.
	personal = anyOf(`\b[Ii](?:'m|'ve|'ll| [a-z]{2,} [a-z])|\b(?:my|[Tt]hanks|[Aa]nyone)\b|\w \w+ ?\?$|我[^们的]|[吗吧呢][?。]?$`)
	// A traceback with no frames is an example in a docstring.
	traceback = anyOf(`Traceback \(most recent call last\)`)
	frameless = anyOf(`^[\w.]+(?:Error|Exception)\b`)
	// catalogue matches the heading of a page that lists errors.
	catalogue = anyOf(
		`(?i)^\W*(?:\w+ ){0,2}(?:troubleshooting|FAQ|frequently asked questions|change ?log|release notes|known issues|common (?:errors|problems)|(?:error|status|exit) (?:codes|messages|reference)|API reference)(?: \w+){0,2}$`,
		`^\p{Han}{0,6}(?:常见(?:问题|错误)|故障排[除查]|更新日志|已知问题|(?:错误|状态)码)\p{Han}{0,4}$`,
	)
)

// documents returns the parts of the page that may be a text which quotes errors.
// A tutorial shows commands too, so only a shell that waits marks a terminal. In
// that, they are what a command shows, and a long output that ends well.
func (p page) documents(replies []reply, found []bool) (list []reply) {
	const ending = 6 // lines
	live := len(p)
	for live > 0 && !prompt.in(p[live-1]) {
		live--
	}
	for _, r := range replies {
		if r.end < live && (r.shown || r.command == "" && !slices.Contains(found[max(r.first, r.end-ending):r.end], true)) {
			list = append(list, r)
		}
	}
	return append(list, reply{first: live, end: len(p)})
}

// dropQuotations clears the errors that a document only quotes. Nothing above a
// button is one.
func (p page) dropQuotations(found []bool) {
	live := 0
	for i, line := range p {
		if button.in(line) || found[i] && retry.in(line) {
			live = i + 1
		}
	}
	clear(found[max(live, min(p.documentStart(found), p.samplesStart(found))):])
	first, end := p.conversation()
	clear(found[max(live, first):max(live, end)])
}

// conversation returns the lines from the first to the last that people wrote to
// each other. A chat's own banners and toasts lie outside them.
func (p page) conversation() (first, end int) {
	var said []int
	for i, line := range p {
		if personal.in(line) && !source.in(line) && !labelled.in(line) {
			said = append(said, i)
		}
	}
	if len(said) < 2 {
		return 0, 0
	}
	return said[0], said[len(said)-1] + 1
}

// documentStart returns where a page begins that says what it is: a manual, a
// mail, a forum's thread, or a list of errors. Without one, it returns len(p).
func (p page) documentStart(found []bool) int {
	const above = 2 // lines
	for i, line := range p {
		switch {
		case frame.in(line):
			return 0
		case byline.in(line):
			return max(i-above, 0)
		case letter.in(line):
			return i
		// One error below such a word is more likely a banner below a menu.
		case catalogue.in(line) && slices.Contains(found[i+slices.Index(found[i:], true)+1:], true):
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
