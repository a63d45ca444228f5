package errortext

import (
	"path"
	"slices"
	"strings"
)

// In a terminal, a line's place says more than its words. A command that works
// says little, and one that fails says so first or last.

var (
	// typed matches a prompt, and the first letter of a command after it.
	typed = anyOf(`^(?:\(\S+\) )?(?:\S+@\S+(?: \S+)? ?[$#%] ?|(?:(?:\S+ )?[^\s"']*[^\d\s"'] ?)?[$%❯] |\w*sh-[\d.]+[$#] |➜ \S+ |(?:~|(?:PS )?[A-Z]:\\)\S*> ?)[a-z1./]`)
	// prompt matches a shell that waits. OCR may read its "$" and the cursor as letters.
	prompt = anyOf(`^(?:\(\S+\) )?\[?[\w.-]+@[\w.-]+(?::\S|:? [^A-Z])|^(?:\S+ ?){0,2}[$%❯➜](?: ?[^\s\d]{1,2})?$|^[sS][a-zA-Z]{1,2}$|^(?:PS )?[A-Z]:\\.*>|^~\S*>$|^\w*sh-[\d.]+#$`)

	// quotes matches a command whose output is source code or its history.
	quotes = anyOf(`(?:^|\| ?)(?:sudo )?(?:man|info|help|pydoc\d?|go doc|diff|history|git (?:-\S+ )*(?:log|show|diff|grep|blame|branch|reflog|shortlog))(?: |$)| --?help\b| -h$`)
	// shows matches any other command whose output is other people's text, which may be a log.
	shows = anyOf(`(?:^|\| ?)(?:sudo )?(?:cat|bat|head|tail|less|more|\w?grep|rg|ag|sed|awk|cut|sort|uniq|jq|echo|printf|[l1]s|find|tree|git (?:-\S+ )*(?:commit|stash list|status|reset|checkout|switch))(?: |$)`)

	usage    = anyOf(`^(?:[Uu]sage|用法) ?: \S`)
	progress = anyOf(`^\S+ (?:\w+(?:ing|ed)\b|已|正在|进入|离开)|file matches$|二进制文件$`)
)

// A reply is what a command has printed, from line first to before line end.
type reply struct {
	command    string // empty if it is out of sight
	first, end int
	finished   bool // a prompt follows
}

// replies cuts the page at its prompts. A page without any is one reply.
func (p page) replies() []reply {
	var list []reply
	var r reply
	for i, line := range p {
		at := typed()[0].FindStringIndex(line)
		if at == nil && !prompt.in(line) {
			continue
		}
		r.end, r.finished = i, true
		list, r = append(list, r), reply{first: i + 1}
		if at != nil {
			r.command = line[at[1]-1:]
		}
	}
	r.end = len(p)
	return append(list, r)
}

// isShown reports whether the reply is a text that its command only shows.
func (r reply) isShown() bool { return shows.in(r.command) || quotes.in(r.command) }

// isSigned reports whether a line begins with the name of a program that was run.
func (r reply) isSigned(line string) bool {
	name, _, ok := strings.Cut(line, ":")
	words := strings.Fields(strings.TrimPrefix(r.command, "sudo "))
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
		return !allClear.in(line) && (badNews.in(line) || objection.in(line) || first && r.end-i == 1 && !progress.in(line))
	case r.isShown() || slices.ContainsFunc(p[i:min(i+2, r.end)], allClear.in):
		return false
	}
	return badNews.in(line) || first && (short && objection.in(line) || usage.in(line) && strings.Contains(r.command, " -"))
}
