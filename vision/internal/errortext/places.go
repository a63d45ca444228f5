package errortext

import (
	"slices"
	"strings"
)

// No list of shapes knows every program. In a terminal, a line's place says
// enough: plain words of failure count when they are a command's first or last.
// So they do in an alert.

const alertLines = 4 // from an alert's text to its button

var (
	// typed matches a prompt with a command after it.
	typed = anyOf(`^(?:\(\S+\) )?(?:\S+@\S+(?: \S+)? ?[$#%]|(?:(?:\S+ )?\S*[^\d\s] ?)?[$%❯]|➜ \S+|(?:PS )?[A-Z]:\\\S*>) ?[a-z./]`)
	// shows matches a command whose output is other people's text.
	shows = anyOf(`[$#%❯>|] ?(?:sudo )?(?:cat|bat|head|tail|less|more|man|info|help|\w?grep|rg|ag|sed|awk|cut|sort|uniq|jq|echo|printf|ls|find|tree|diff|history|pydoc\d?|git (?:-\S+ )*(?:log|show|diff|grep|blame|commit|branch|stash|status|reset|checkout|switch)|go doc)(?: |$)| --?help\b| -h$`)

	badNews = anyOf(
		`(?i)(?:^|[ (])(?:errors?|failed|failure|fatal|aborted|aborting|denied|refused|rejected|invalid|illegal|incorrect|malformed|corrupt(?:ed)?|unknown \w+:|unrecogni[sz]ed|timed out|by zero|line \d+|(?:was|were)(?: not|n't) \w+|`+
			cannot+`|no such|not (?:found|defined|installed|running|set|valid|recogni[sz]ed|a valid|an? |in )|(?:does|did) ?n[o']t (?:exist|match))(?:$|[ ,:!)]|\.(?: |$))`,
		`错误|失败|出错|无法|无效|不存在|找不到|未找到|拒绝|不是|不能|未能|不支持|不允许|不正确|不足|损坏`,
	)
	sentence  = anyOf(`\pL\. [A-Z]|[\pL"'][.!。]$`)
	choice    = anyOf(`\?|^\W*(?:Cancel|Apply|取消|应用)`)
	succeeded = anyOf(`(?i)\b(?:ok|pass(?:ed|ing)?|success\w*|done)\b|成功|完成`)
	// allClear matches what turns those words into good news. OCR reads a dotted zero in many ways.
	allClear = anyOf(
		`(?i)(?:^|[ (,])(?:[0OQ©®@689eé]|no|zero|without|none|nothing)(?: \w+){0,2} ?(?:errors?|fail)|(?:errors?|failed|failures?) ?[:=]? ?[0OQ©®@689](?:$|[ ,.)])`,
		`(?i)\b(?:warn\w*|skip\w*|ignor\w*|expected|fix\w*|handl\w*|rate|using|creating|if|undone|(?:for|about|on) errors?)\b`,
		`[0O©无] ?[个条项]? ?(?:错误|失败)|(?:错误|失败):? ?[0O©]|(?:没有|未)(?:发现|检测到)?(?:任何)?(?:错误|失败)|撤[销消]|恢复|通过|警告|忽略|修复|处理`,
	)
)

func isBadNews(line string) bool {
	return badNews.in(line) && !allClear.in(line) && !succeeded.in(line) && !harmless.in(line)
}

// inAlert reports whether line i is a sentence of bad news just above a
// dialog's button. A dialog that asks, or offers a choice, is no alert.
func (p page) inAlert(i int) bool {
	near := p[max(i-1, 0):min(i+alertLines, len(p))]
	return p.aboveButton(i) && sentence.in(p[i]) && isBadNews(p[i]) &&
		!supposing.in(p[i]) && !remark.in(p[i]) && !slices.ContainsFunc(near, choice.in)
}

// quietTools say nothing under their own name unless they fail.
var quietTools = strings.Fields("awk cat cd chmod chown cp curl diff find grep gzip head kill ln ls mount mv rm sed sort ssh sudo touch umount xargs")

// answersCommand reports whether line i is such a tool's reply to the command above it.
func (p page) answersCommand(i int) bool {
	tool, _, ok := strings.Cut(p[i], ": ")
	return ok && i > 0 && slices.Contains(quietTools, tool) && strings.Contains(p[i-1], " "+tool+" ")
}

// endsInFailure reports whether line i is bad news at either end of a command's
// output: its first line, as before a usage text, or one of its last two.
func (p page) endsInFailure(i int) bool {
	isPrompt := func(line string) bool { return typed.in(line) || prompt.in(line) }
	if !isBadNews(p[i]) || isPrompt(p[i]) {
		return false
	}
	if i+1 < len(p) && !isPrompt(p[i+1]) && (succeeded.in(p[i+1]) || allClear.in(p[i+1])) {
		return false
	}
	j := p.commandOf(i)
	return j >= 0 && !shows.in(p[j]) && (j == i-1 || slices.ContainsFunc(p[i+1:min(i+3, len(p))], isPrompt))
}

// isShown reports whether line i is in a text that a command shows, such as a
// file or a commit, and not in a dialog on top of it.
func (p page) isShown(i int) bool {
	j := p.commandOf(i)
	return j >= 0 && shows.in(p[j]) && !p.aboveButton(i)
}

// commandOf returns the line of the command whose output line i is, or -1.
func (p page) commandOf(i int) int {
	for j := i - 1; j >= 0; j-- {
		if typed.in(p[j]) {
			return j
		} else if prompt.in(p[j]) {
			break
		}
	}
	return -1
}

func (p page) aboveButton(i int) bool {
	return slices.ContainsFunc(p[i:min(i+alertLines, len(p))], button.in)
}
