package errortext

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// In a terminal, a line's place says more than its words. A command that works
// says little, and one that fails says so first or last.

var (
	// typed matches a prompt, and the command after it.
	typed = anyOf(`^(?:\(\S+\) )?(?:\S+@\S+(?: :)?(?: \S+)? ?[$#%] ?|(?:(?:\S+ )?[^\s"']*[^\d\s"'] ?)?[$%❯] |\w*sh-[\d.]+[$#] |➜ \S+ |(?:~|(?:PS )?[A-Z]:\\)\S*> ?)((?:[a-z1./]|[A-Z_]+=).*)`)
	// prompt matches a shell that waits. OCR may read its "$" and the cursor as letters.
	prompt = anyOf(`^(?:\(\S+\) )?\[?[\w.-]+@[\w.-]+(?::\S|:? [^A-Z])|^(?:\S+ ?){0,2}[$%❯➜](?: ?[^\s\d]{1,2})?$|^[sS][a-zA-Z]{1,2}$|^(?:PS )?[A-Z]:\\.*>|^~\S*>$|^\w*sh-[\d.]+#$`)

	// quotes matches a command whose output is source code or its history.
	quotes = anyOf(
		`^(?:man|info|help|pydoc\d?|go doc|diff|history|git (?:-\S+ )*(?:log|show|diff|grep|blame|branch|reflog|shortlog|add -p))(?: |$)| --?help\b| -h$`,
		`^(?:cat|bat|head|tail|less|more|\w?grep|rg|ag) [^|]*\. ?(?:[ch]|[ch]pp|cc|cs|go|java|kt|[jt]sx?|lua|md|php|po|py|rb|rs|rst|sh|sql|swift|toml|vue|ya?ml)$`,
	)
	// shows matches any other command whose output is other people's text, which may be a log.
	shows = anyOf(
		`^(?:cat|bat|head|tail|less|more|echo|printf|[l1][sla]|du|wc|find|tree|gh (?:issue|pr) (?:list|view)|git (?:-\S+ )*(?:commit|stash list|status|reset|checkout|switch|tag))(?: |$)`,
		`(?:^|\| ?)(?:\w?grep|rg|ag|sed|awk|cut|sort|uniq|jq)(?: |$)`,
	)
	// history matches a line by which Git's output is known when its command is out of sight.
	history = anyOf(`^commit \w{30}|^diff --git `)
	// passed matches a test runner's last words when all went well.
	passed = anyOf(`(?:^|\n)(?:ok\s\S+\s(?:\S*\d ?s|\(cached\))|\W*\d+ pass(?:ed|ing)(?:, \d+ (?:skipped|deselected|xfailed|warnings?))* (?:in |\()\d.*|\d+ \w+, 0 failures|test result: ok.*)$`)

	// listed matches each command of a list, and setup what leaves its output as it is.
	listed = anyOf(`(?:"[^"]*"|'[^']*'|[^;&]|\b&\b|>&)+`)
	setup  = anyOf(`^(?:(?:sudo|time|[A-Z_]+=\S*) )*(?:(?:cd|clear)(?: .*|$))?`)

	usage = anyOf(`^(?:[Uu]sage|用法) ?: \S`)
	// routine matches what a tool says under its own name when all is well: its progress, its version, a question.
	routine = anyOf(`^\S+ (?:\w+(?:ing|ed)\b|version\b|已|正在|进入|离开)|file matches$|二进制文件$|\?(?: \S{1,3})?$`)
)

// A reply is what a command has printed, from line first to before line end.
type reply struct {
	command    string // empty if it is out of sight
	first, end int
	finished   bool // a prompt follows
	shown      bool // it is others' text, such as a file or the names of tests, so plain words mean nothing
	quoted     bool // it is not even a log
}

// replies cuts the page at its prompts. A page without any is one reply.
func (p page) replies() []reply {
	var list []reply
	var r reply
	for i, line := range p {
		m := typed()[0].FindStringSubmatch(line)
		if m == nil && !prompt.in(line) {
			continue
		}
		r.end, r.finished = i, true
		list, r = append(list, p.classify(r)), reply{first: i + 1}
		if m != nil {
			r.command = mainCommand(m[1])
		}
	}
	r.end = len(p)
	return append(list, p.classify(r))
}

// mainCommand returns the command of a list that is likeliest to fail: the first
// that does more than show a text, or else the last.
func mainCommand(list string) (command string) {
	for _, c := range listed()[0].FindAllString(list, -1) {
		if c = setup()[0].ReplaceAllString(strings.TrimSpace(c), ""); c == "" {
			continue
		}
		if command = c; !shows.in(c) && !quotes.in(c) {
			break
		}
	}
	return cmp.Or(command, list)
}

// classify fills in what kind of text a reply is.
func (p page) classify(r reply) reply {
	lines := p[r.first:r.end]
	ending := strings.Join(lines[max(len(lines)-3, 0):], "\n") // OCR makes a line of each column
	r.quoted = quotes.in(r.command) || r.command == "" && r.finished && slices.ContainsFunc(lines, history.in)
	r.shown = r.quoted || shows.in(r.command) || r.finished && passed.in(ending)
	return r
}

// isSigned reports whether a line begins with the name of a program that was run.
func (r reply) isSigned(line string) bool {
	name, _, ok := strings.Cut(line, ":")
	words := strings.Fields(r.command)
	if !ok || len(words) == 0 {
		return false
	}
	return path.Base(words[0]) == path.Base(name) || len(words) > 1 && strings.HasSuffix(words[0], "sh") && words[1] == name
}

// fails reports whether line i tells that the command failed.
func (p page) fails(r reply, i int) bool {
	const terse = 3 // lines
	line, first, short := p[i], i == r.first, r.finished && r.end-r.first <= terse
	switch {
	case r.command == "" || !first && (!r.finished || i < r.end-2):
		return false
	case r.isSigned(line): // a quiet tool speaks under its own name only to complain, in whatever language
		return !allClear.in(line) && (badNews.in(line) || objection.in(line) || first && r.end-i == 1 && !routine.in(line))
	case r.shown || slices.ContainsFunc(p[i:min(i+2, r.end)], allClear.in):
		return false
	}
	return badNews.in(line) || first && (short && objection.in(line) || usage.in(line) && strings.Contains(r.command, " -"))
}
