package errortext

import (
	"slices"
	"strings"
)

// margin is a line number, a diff's sign or grep's "file:line:".
const margin = `(?:\S+:\d+: ?|\S+\.\w+: ?|\d+ |[-+] ?)?`

// source matches a line of source code.
var source = anyOf(
	`^`+margin+`(?://|/\*|\* \w|\*? ?@\w|#+ ?\pL|"""|'''|<[a-z!/]|>>> |[$%] \w)`,
	`^`+margin+`(?:if|elif|else|return|raise|throw|except|catch|rescue|case|def|func|fn|class|const|let|var|echo|print\w*|assert|import|public|private)[ (]`,
	`^`+margin+`(?:[\w.]+!? ?\( ?\w?["']|[\w.]+ [:+]?= |["'][^"']*["'] ?[:,)]|["'].*["'][,;)]*$)`,
	`(?:[{(]|\) ?;|["'] ?\)?[,;]|^\w+: \S+[,;])$|%[svdwq]\b|\$\{\w|\) =>|\w\),$| // \w|\*/$`,
	`^\+|^[a-z]\w*: (?:["'][^"']*["']$|\S+ (?:= |null$|None$|undefined$))`,
)

// A channel in a chat's sidebar has the form of a comment, or of a directive.
var channel, directive = anyOf(`^# ?\S+$`), anyOf(`^# ?(?:else|endif)$`)

// suggestsSource reports whether a line makes it likely that its neighbours are source code.
func suggestsSource(line string) bool {
	return source.in(line) && !channel.in(line) || directive.in(line)
}

// citing matches a diagnostic, which may end in a piece of source code or a warning's flag.
var citing = anyOf(`^\S+: ?\d+: ?\d+: (?:\w+ )?error: |^[A-Z]\w+Error: Unexpected `)

var (
	// A field is a line of a mapping, as in YAML, and a key without a value opens one.
	field = anyOf(`^(?:\d+ )?[\w.-]+(?: \(\S+\))?:(?: |$)`)
	key   = anyOf(`^(?:\d+ )?[a-z][\w-]*:$`)
	// section matches a heading in a function's documentation.
	section = anyOf(`^(?:\d+ )?(?:Args|Arguments|Attributes|Parameters|Raises|Returns|Throws):$`)
	openTag = anyOf(`^(?:\d+ )?<\w.*>$`)
	endTag  = anyOf(`^(?:\d+ )?</\w`)
	// level matches the neighbours of "Error" in a list of log levels.
	level = anyOf(`(?i)^(?:debug|info|warn|warning)$`)
)

// supposing matches words that make a message's wording a supposition, a story or a denial.
var supposing = anyOf(
	`(?i)\b(?:if|when|whenever|unless|whether|which|how|why|what|may|might|will|would|should|must|usually|often|never|last|yesterday|I|my|fix(?:e[sd])?|handles?|returns?|raises?|throws?)\b|\w that\b|\b(?:is|are) ignored|\bbe (?:changed|recovered|restored|reversed)\b`,
	`^(?:Add|Allow|Avoid|Ensure|Make|Prevent|Show|Use) [a-z]`,
	`(?:^| )(?:[0OQ©®@689]|[Nn]o|[Nn]one|[Nn]othing) (?:\w+ ){0,3}(?:[Ff]ailed|was|were|ha[sv])|(?:没有|未|无)(?:任何|发[现生]|出现|遇到)*(?:错误|失败|异常|问题)`,
	`如果|假如|若|^当|可能|会|可以|无法(?:撤[销消]|恢复|更改)|是否|例如|比如|表示|导致|避免|难免|返回|抛出|否则|则`,
)

// remark matches a line about an error: a commit's subject, a question, an explanation.
var remark = anyOf(
	`^[\da-f]{7,12} |^[^.。]*\?$|\b(?:means|indicates|is raised|is thrown|is returned)\b`,
	`的(?:问题|情况|原因)|修复|解决|如何|怎[么样]|为什么|就会|将会|可以|本文|表示|认为|返回|抛出|上周|昨天|我们?[在的]`,
)

var retry = anyOf(`[.,!] (?:[Pp]lease t|T)ry again|(?:请|稍后|点击)\p{Han}{0,8}[重再]试|后再试`)

var (
	item     = anyOf(`^[-*•] `)
	button   = anyOf(`^\W*(?:(?:OK|Close|Cancel|Retry|Reload|Dismiss|Details|确定|关闭|取消|重试)\W*)+$`)
	choice   = anyOf(`\?|^\W*(?:Cancel|Apply|取消|应用)`)
	sentence = anyOf(`\pL\. [A-Z]|[\pL"'][.!。]$`)
	title    = anyOf(`^(?:[A-Z]\w+ ){1,2}(?:[Ee]rror|Failure)$|^\p{Han}{2,4}错误$`)
)

var (
	trouble = anyOf(`(?i)error|fail|exception|panic|crash|\bbugs?\b|(?:message|output):$|错误|异常|失败|报错|出错|故障`)
	// labelled matches a program's longer explanations, such as "hint: ...".
	labelled = anyOf(`^\W*[a-zA-Z]+: |^(?:npm|E|\[\w+\]) `)

	functionWords = strings.Fields(`a an the and or but of to in on for with as at by from if when that this which it
		is are was be can will not we you our your has have so`)
)

// How far, in lines, a line's surroundings reach, and an alert from its text to its button.
const around, alertLines = 20, 4

// A page is the tidied lines of a window.
type page []string

// isProse reports whether a line is running text.
func isProse(line string) bool {
	words, common, han := strings.Fields(strings.ToLower(line)), 0, 0
	for _, w := range words {
		if slices.Contains(functionWords, w) {
			common++
		}
	}
	for _, r := range line {
		if isHan(r) {
			han++
		}
	}
	return (len(words) >= 9 && common >= 3 || han >= 16 && strings.ContainsAny(line, ",。")) && !labelled.in(line) && !source.in(line)
}

// inParagraph reports whether line i goes on with a sentence of the line above.
func (p page) inParagraph(i int) bool {
	return i > 0 && isProse(p[i-1]) && (isProse(p[i]) || !sentence.in(p[i-1])) && !retry.in(p[i])
}

// count returns how many of the other lines within reach of line i are of a kind.
func (p page) count(i, reach int, kind func(string) bool) (n int) {
	for j := max(i-reach, 0); j < min(i+reach+1, len(p)); j++ {
		if j != i && kind(p[j]) {
			n++
		}
	}
	return n
}

// isWritten reports whether line i is source code, by its own form or by what encloses it.
func (p page) isWritten(i int) bool {
	return source.in(p[i]) && !citing.in(p[i]) || p.inMapping(i) ||
		i > 0 && i+1 < len(p) && openTag.in(p[i-1]) && endTag.in(p[i+1])
}

// inMapping reports whether line i is one of the fields below a key or a section.
// Programs also put a key such as "stderr:" above a complaint or two.
func (p page) inMapping(i int) bool {
	for j := i; j >= max(i-around, 0) && field.in(p[j]); j-- {
		if section.in(p[j]) || key.in(p[j]) && j+3 < len(p) && field.in(p[j+1]) && field.in(p[j+2]) && field.in(p[j+3]) {
			return true
		}
	}
	return false
}

// amidSource reports whether line i is in source code, as a line of a long string or comment is.
func (p page) amidSource(i int) bool { return p.count(i, 4, suggestsSource) >= 3 }

// amidTalk reports whether the text around line i keeps coming back to errors.
func (p page) amidTalk(i int) bool {
	return p.count(i, around, func(line string) bool {
		return trouble.in(line) && !isMessage(line) && !diagnostic.in(line) && !heading.in(line) && !labelled.in(line) && !source.in(line)
	}) >= 3
}

// standsOut reports whether a heading at line i is a dialog's or a page's own:
// a button follows it, or it is in no list of levels and has little source code and
// prose around it.
func (p page) standsOut(i int) bool {
	return slices.ContainsFunc(p[i:min(i+2*alertLines, len(p))], button.in) ||
		p.count(i, 2, level.in) < 2 && p.count(i, around, func(line string) bool { return suggestsSource(line) || isProse(line) }) < 3 && !p.amidTalk(i)
}

func (p page) aboveButton(i int) bool {
	return slices.ContainsFunc(p[i:min(i+alertLines, len(p))], button.in)
}

// explainsQuestion reports whether line i is the small print of a dialog that asks.
func (p page) explainsQuestion(i int) bool {
	return i > 0 && strings.HasSuffix(p[i-1], "?") && sentence.in(p[i]) && p.aboveButton(i)
}

// inAlert reports whether line i is a sentence or a title of bad news just above a
// dialog's button. A dialog that asks, or offers a choice, is no alert.
func (p page) inAlert(i int) bool {
	near := p[max(i-1, 0):min(i+alertLines, len(p))]
	return p.aboveButton(i) && (sentence.in(p[i]) || title.in(p[i])) && badNews.in(p[i]) && !allClear.in(p[i]) &&
		!supposing.in(p[i]) && !remark.in(p[i]) && !slices.ContainsFunc(near, choice.in)
}
