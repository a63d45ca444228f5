package errortext

import (
	"slices"
	"strings"
)

// source matches a line of source code, also after a line number, a diff's
// sign or grep's "file:line:".
var source = anyOf(
	`^(?:\S+:\d+: ?|\d+ |[-+] ?)?(?://|/\*|\* \w|\*? ?@\w|#+ ?\pL|"""|'''|<[a-z!/]|>>> |[$%] \w)`,
	`^(?:\S+:\d+: ?|\d+ |[-+] ?)?(?:if|elif|else|return|raise|throw|except|catch|rescue|case|def|func|fn|class|const|let|var|echo|print\w*|assert|import|public|private)[ (]`,
	`^(?:\S+:\d+: ?|\d+ |[-+] ?)?(?:[\w.]+!? ?\( ?\w?["']|[\w.]+ [:+]?= |["'][^"']*["'] ?[:,)]|["'].*["'][,;)]*$)`,
	`(?:[{(]|\) ?;|["'] ?\)?[,;]|^\w+: \S+[,;])$|%[svdwq]\b|\$\{\w|\) =>|\w\),$| // \w|\*/$`,
	`^[a-z]\w*: (?:["'][^"']*["']$|\S+ (?:= |null$|None$|undefined$))`,
)

// supposing matches words that make a message's wording a supposition, a story or a denial.
var supposing = anyOf(
	`(?i)\b(?:if|when|whenever|unless|whether|which|how|why|what|may|might|will|would|should|must|usually|often|never|last|yesterday|I|my|fix(?:e[sd])?|handles?|returns?|raises?|throws?)\b|\w that\b`,
	`(?:^| )(?:[0OQ©®@689]|[Nn]o|[Nn]one|[Nn]othing) (?:\w+ ){0,3}[Ff]ailed`,
	`如果|假如|若|^当|可能|会|可以|例如|比如|表示|导致|避免|难免|返回|抛出|否则|则`,
)

// remark matches a line about an error: a commit's subject, a question, an explanation.
var remark = anyOf(
	`^[\da-f]{7,12} |^[^.。]*\?$|\b(?:means|indicates|is raised|is thrown|is returned)\b`,
	`的(?:问题|情况|原因)|修复|解决|如何|怎[么样]|为什么|就会|将会|可以|本文|表示|认为|返回|抛出|上周|昨天|我们?[在的]`,
)

var retry = anyOf(`[.,!] (?:[Pp]lease t|T)ry again|(?:请|稍后|点击)\p{Han}{0,8}[重再]试|后再试`)

var (
	// prompt matches a shell that waits. OCR may read its "$" and the cursor as letters.
	prompt = anyOf(`^\S+@[\w.-]+[: ]|^(?:\S+ ?){0,2}[$%❯➜](?: ?[^\s\d]{1,2})?$|^[sS][a-zA-Z]{1,2}$|^(?:PS )?[A-Z]:\\.*>`)
	button = anyOf(`^\W*(?:(?:OK|Close|Cancel|Retry|Reload|Dismiss|Details|确定|关闭|取消|重试)\W*)+$`)
)

var (
	trouble = anyOf(`(?i)error|fail|exception|panic|crash|\bbugs?\b|(?:message|output):$|错误|异常|失败|报错|出错|故障`)
	// labelled matches a program's longer explanations, such as "hint: ...".
	labelled = anyOf(`^\W*[a-zA-Z]+: |^(?:npm|E|\[\w+\]) `)

	functionWords = strings.Fields(`a an the and or but of to in on for with as at by from if when that this which it
		is are was be can will not we you our your has have so`)
)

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
	return i > 0 && isProse(p[i-1]) && isProse(p[i]) && !retry.in(p[i])
}

// standsOut reports whether a heading at line i is a dialog's or a page's own:
// a button follows it, or there is little source code and prose around it.
func (p page) standsOut(i int) bool {
	const dialog, around = 8, 20 // lines
	if slices.ContainsFunc(p[i:min(i+dialog, len(p))], button.in) {
		return true
	}
	written := 0
	for _, line := range p[max(i-around, 0):min(i+around, len(p))] {
		if source.in(line) || isProse(line) {
			written++
		}
	}
	return written < 3
}
