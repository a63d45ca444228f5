package errortext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxLine = 400 // bytes that are looked at

var punctuation = strings.NewReplacer(
	"‘", "'", "’", "'", "`", "'", "“", `"`, "”", `"`, "：", ": ", "，", ", ", "；", "; ",
	"！", "!", "？", "?", "（", "(", "）", ")", "—", "-", "…", "...",
)

// tidy undoes what OCR is known to do to a line.
func tidy(line string) string {
	words := strings.Fields(punctuation.Replace(line[:min(len(line), maxLine)]))
	var b strings.Builder
	for _, w := range words {
		if strings.Trim(w, "|§¦") == "" && (w != "|" || !typed.in(b.String())) { // a border or the cursor, but not a pipe
			continue
		}
		last, _ := utf8.DecodeLastRuneInString(b.String())
		first, _ := utf8.DecodeRuneInString(w)
		if b.Len() > 0 && (!isHan(last) || !isHan(first)) {
			b.WriteByte(' ')
		}
		b.WriteString(w)
	}
	return strings.TrimLeft(respell(b.String()), `|\`)
}

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

// misread lists the words that matter most, with the letters that OCR puts in
// their place. It is worst at coloured capitals, as in "FATLED" and "ERR0R".
var misread = map[string]pattern{
	"FAILED": anyOf(`\b(?:[FEP]A[A-Za-z1|]{0,2}LED|F[A-Z4]ILED|FAI[A-Z1l]ED|FAIL[A-Z]D|FAILE[BO0P])\b`),
	"FAIL":   anyOf(`\bFA[T1l|]L\b`),
	"ERROR":  anyOf(`\b[EF]RR[0QD]R\b`),
	"failed": anyOf(`\bfa[il1tj][il1L]ed\b`),
	"error":  anyOf(`\be[rn]r[o0]r\b`),
}

func respell(line string) string {
	for right, wrong := range misread {
		line = wrong()[0].ReplaceAllLiteralString(line, right)
	}
	return line
}

// preamble is what may stand before a report: an icon that was read as a
// letter or two, a log's time and tags, or the name of a container.
var preamble = anyOf(
	`^(?:[A-Z][A-Z\d]|\d[A-Z]|[A-Zb-z]|[eo][eo]|[^\s\d]?[^\s\pL\d]\S?|\p{Han}) `,
	`^[\[(]?(?:\d{4}[-/]\d\d[-/]\d\d[T ]?|[A-Z][a-z]{2} \d\d? )?\d\d?: ?\d\d: ?\d\d\S*(?: [AP]M| UTC)?[\])]? (?:- )?`,
	`^\[[\w .:/-]{1,30}\]:? `,
	`^[a-z][\w-]*[-_]\d `,
)

// starts returns the line from each place at which a report may begin.
func starts(line string) []string {
	list := []string{line}
	add := func(s string) {
		if s != line {
			line, list = s, append(list, s)
		}
	}
	for _, p := range preamble() {
		add(line[len(p.FindString(line)):])
	}
	add(strings.TrimLeftFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
	return list
}
