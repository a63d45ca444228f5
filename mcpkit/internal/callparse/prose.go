package callparse

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// quoting is how the text at the scanner's place is set apart.
type quoting struct {
	fence         string // that began the block of code
	inProgram     bool   // that block has had a word
	inline, cited bool
}

func isNameRune(r rune) bool {
	return r == '_' || r == '-' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

var (
	fence    = lazy("^(`{3,}|~{3,})(\\w*\\r?\\n)?")
	citation = lazy(`^(\n {0,3}>[^>]|\n\n(    |\t)|["'“«「][<\[{])`)
)

// plain reads a word, a fence or one character of prose, and returns its length.
func (s *scanner) plain(text string) int {
	n := strings.IndexFunc(text, func(r rune) bool { return !isNameRune(r) })
	if n < 0 {
		n = len(text)
	}
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case n > 0:
		if length := s.word(text, n); length > 0 {
			return length
		}
		s.afterMarkup, s.inProgram = false, s.fence != ""
	case strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~"):
		n, s.inline, s.inProgram = len(match(fence(), text)), false, false
		if s.fence == "" {
			s.fence = text[:n-len(strings.TrimLeft(text[:n], text[:1]))]
		} else if strings.HasPrefix(text, s.fence) {
			s.fence = ""
		}
	case r == '`':
		s.inline, n = !s.inline, len(text)-len(strings.TrimLeft(text, "`"))
	case r == '\n':
		n = 1
		if s.inline, s.cited = false, match(citation(), text) != ""; s.cited && text[1] == '\n' {
			n = 2
		}
	default:
		n = size
		s.cited = s.cited || s.at == 0 && strings.HasPrefix(text, "> ") || strings.ContainsRune(`"'“«「`, r) && match(citation(), text) != ""
	}
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		s.hasWords, s.proseFollows = true, s.findings != nil
	}
	s.keep(text[:n])
	return n
}

// keep adds to the prose.
func (s *scanner) keep(text string) {
	if s.hasWords && !s.wrapped {
		s.prose.WriteString(text)
	}
}

// What follows a tool's name, and what comes before it, in a call of no known form.
var (
	callsIt = lazy(`^((:\d+|\[ARGS\])?\s*(<[^<>]{1,60}>\s*)*(\x60{3}\w*\s*)?\{\s*["}]|\{\w+:|\(\s*(\)|\{|\w+\s*[=:])|` +
		`\s*\n\s*(?i:action input|arguments|args|parameters|input)\s*:)`)
	endsMarkup = lazy(`^\s*<(\w*[/|｜])`)
	introduces = lazy(`\b(tool|function|recipient)(_name)?="?$`)
	keywordArg = lazy(`^\(\s*\w+\s*=[^=>]`)
	// bareArgs is what is left when a server drops Mistral's tokens, or a template has written Functionary's first.
	bareArgs = lazy(`^(\[ARGS\]|\n)?\{\s*["}]`)
)

// word reads a call that starts with the word of length n at the head of text, and returns its length, or 0.
func (s *scanner) word(text string, n int) int {
	if s.inProgram && strings.HasPrefix(text[n:], "(") && match(keywordArg(), text[n:]) == "" { // such as f.read()
		return 0
	}
	if n < len(text) && (text[n] == '(' || text[n] == '.') {
		if length := s.python(text); length > 0 {
			return length
		}
	}
	name, rest := text[:n], text[n:]
	if !s.tools.Has(name) {
		return 0
	}
	if start := strings.IndexByte(match(bareArgs(), rest), '{'); start >= 0 && !s.hasWords {
		if args, length, err := readObject(rest[start:]); err == nil {
			s.note(finding{Call: Call{name, args}, weak: true}, n)
			return n + start + length
		}
	}
	if match(callsIt(), rest) != "" || s.afterMarkup && match(endsMarkup(), rest) != "" || introduces().MatchString(s.text[max(s.at-24, 0):s.at]) {
		s.note(unknownForm(name), n)
		s.unknown = cmp.Or(s.unknown, name) // the rest may be its arguments
	}
	return 0
}

// A tone is what a reply's prose says of the calls in it.
type tone int

const (
	neutral  tone = iota
	doubtful      // it may cite one, or lead up to one
	showing
)

var (
	shows     = lazy(`(?i)(^|[^\w./@-])(examples?|e\.g|for instance)($|[^\w./-]|\.($|\W))|\blike (this|so)\b|例如|示例|比如|举例|例えば`)
	cites     = lazy(`(?i)\b(such as|would|could|might|you can|format|syntax|sample|template|here(.s| is) how|says|said|reads|contains?|wrote|quotes?)\b|格式`)
	announces = lazy(`(?i)\b(let me|let.s|I.ll|I will|I.m going|I am going|I need to|I (would|.d) like)\b|我将|我来|让我`)
)

func toneOf(prose string) tone {
	switch {
	case shows().MatchString(prose):
		return showing
	case !cites().MatchString(prose):
		return neutral
	case announces().MatchString(prose):
		return doubtful
	}
	return showing
}

func (s *scanner) isExample(f finding) bool {
	return (f.quoted || f.weak && s.proseFollows) && s.tone() == showing
}
