package callparse

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// head is how far a pattern looks ahead, which keeps the scan linear.
const head = 400

// Pairs of tags around reasoning, in which a call is only a draft.
var thoughts = [][2]string{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<reasoning>", "</reasoning>"}, {"<mm:think>", "</mm:think>"}, {"<seed:think>", "</seed:think>"},
	{"[THINK]", "[/THINK]"}, {"◁think▷", "◁/think▷"}, {"<|START_THINKING|>", "<|END_THINKING|>"}, {"<|inner_prefix|>", "<|inner_suffix|>"}, {"<|channel>thought", "<channel|>"},
}

var (
	// analysis is gpt-oss's reasoning, which ends where another message or channel begins.
	analysis    = regexp.MustCompile(`^<\|channel\|>analysis\s*<\|message\|>`)
	analysisEnd = regexp.MustCompile(`<\|(end|start|channel)\|>`)
	// A wrapper says that every object inside it is meant as a call.
	wrapper    = regexp.MustCompile(`^(<(\w+:)?(tool_?calls?|function_calls?|TOOLCALL)>|\[TOOL_CALLS\]|<\|(python_tag|python_start|tool_call|tool_call_start|START_ACTION|tools_prefix|action_start\|><\|plugin)\|>)`)
	wrapperEnd = regexp.MustCompile(`^(</(\w+:)?(tool_?calls?|function_calls?|TOOLCALL)>|<\|(eom_id|eot_id|python_end|/tool_call|tool_call_end|END_ACTION|tools_suffix|action_end)\|>)`)
	// A token is any other special one, with the words that frame a message.
	token = regexp.MustCompile(`^(<\|start\|>assistant|<\|channel\|>(commentary|final|analysis)|\]<\]minimax\[>\[|</?[|｜][^<>\s]{1,60}>|<\w{1,30}\|>|</s>|<end_(function_call|of_turn)>)`)
	// A stray is a part of a call that has not begun, as after an argument that closed its call.
	stray      = regexp.MustCompile(`^(<(parameter[= ]|arg_key>|arg_value>)|</(parameter|arg_value)>|</?[|｜]+DSML[|｜]+\s*parameter)`)
	element    = regexp.MustCompile(`^<([A-Za-z][\w:.-]{0,80})([\s=][^<>]{0,200})?>`)
	aboutCalls = regexp.MustCompile(`(?i)name|tool|func|call|action|invoke`)
	elementEnd = regexp.MustCompile(`</([A-Za-z][\w:.-]{0,80})>`)
)

type scanner struct {
	text     string
	tools    Tools
	schemas  map[string]map[string]any // decoded once
	thinking bool
	lastEnd  func() map[string]int // where each element's name is last closed

	findings     []finding
	drafted      bool
	prose        strings.Builder
	hasWords     bool
	proseFollows bool // the first finding

	speaksOfExamples func() bool

	wrapped               bool
	fenced, inline, cited bool
	unknown               string // the element of unknown markup that is open
	afterMarkup           bool
	at                    int
}

func scan(text string, tools Tools) *scanner {
	s := newScanner(text, tools)
	s.run()
	return s
}

func newScanner(text string, tools Tools) *scanner {
	s := &scanner{text: text, tools: cmp.Or[Tools](tools, noTools{}), schemas: map[string]map[string]any{}}
	s.speaksOfExamples = sync.OnceValue(func() bool { return ofExamples.MatchString(s.prose.String()) })
	s.lastEnd = sync.OnceValue(func() map[string]int {
		ends := map[string]int{}
		for _, m := range elementEnd.FindAllStringSubmatchIndex(text, -1) {
			ends[text[m[2]:m[3]]] = m[0]
		}
		return ends
	})
	return s
}

func (s *scanner) hasProse() bool { return s.hasWords }

func (s *scanner) run() {
	for s.at < len(s.text) {
		rest := s.text[s.at:]
		n := s.markup(rest)
		if n == 0 {
			n = s.plain(rest)
		}
		s.at += n
	}
}

// note records a finding of the given length, which starts where the scanner is.
func (s *scanner) note(f finding, length int) {
	if f.Name == "" { // it is broken
		words := strings.FieldsFunc(s.text[s.at:][:min(length, head)], func(r rune) bool { return !isNameRune(r) })
		if i := slices.IndexFunc(words, s.tools.Has); i >= 0 {
			f.Name = words[i]
		}
	}
	if s.unknown != "" && f.err == nil {
		f.err = fmt.Errorf("the call is inside <%s>, where it is not run", s.unknown)
	}
	f.quoted = s.fenced || s.inline || s.cited
	s.findings = append(s.findings, f)
}

// markup reads what is not prose at the head of text, and returns its length, or 0.
func (s *scanner) markup(text string) int {
	if text[0] == '{' && (s.wrapped || startsObject(text)) {
		return s.object(text)
	}
	if strings.IndexByte("<[]>t", text[0]) < 0 && !strings.HasPrefix(text, "◁") {
		return 0
	}
	if n := s.thought(text); n > 0 {
		return n
	}
	if n := s.form(text); n > 0 {
		return n
	}
	return s.tag(text)
}

// thought skips reasoning that starts or ends at the head of text, and returns how far.
func (s *scanner) thought(text string) int {
	if s.thinking || text[0] == 't' {
		return 0
	}
	draft := func(inside string) {
		d := newScanner(inside, s.tools)
		d.thinking = true
		d.run()
		s.drafted = s.drafted || d.hasCall()
	}
	for _, tags := range thoughts {
		if strings.HasPrefix(text, tags[1]) && s.unknown == "" { // the chat template wrote the opening tag
			s.drafted, s.findings = s.drafted || s.hasCall(), nil
			s.hasWords, s.proseFollows, s.wrapped, s.fenced, s.inline = false, false, false, false, false
			s.prose.Reset()
			return len(tags[1])
		}
		if rest, ok := strings.CutPrefix(text, tags[0]); ok {
			inside, after, _ := strings.Cut(rest, tags[1])
			draft(inside)
			return len(text) - len(after)
		}
	}
	start := len(match(analysis, text))
	if start == 0 {
		return 0
	}
	end := len(text)
	if m := analysisEnd.FindStringIndex(text[start:]); m != nil {
		end = start + m[0]
	}
	draft(text[start:end])
	return end
}

func (s *scanner) hasCall() bool {
	return slices.ContainsFunc(s.findings, func(f finding) bool { return f.err == nil && !f.weak })
}

// tag reads markup that is no call itself.
func (s *scanner) tag(text string) int {
	if text[0] == 't' || text[0] == '>' {
		return 0
	}
	if tag := match(wrapper, text); tag != "" {
		s.open(tag, text[len(tag):])
		return len(tag)
	}
	if tag := match(stray, text); tag != "" && !s.inline {
		s.note(finding{marked: true, err: fmt.Errorf("%s is outside any call", tag)}, len(tag))
		return len(text) // what follows may be an argument
	}
	if tag := cmp.Or(match(wrapperEnd, text), match(token, text)); tag != "" {
		s.wrapped, s.afterMarkup = s.wrapped && match(wrapperEnd, text) == "", true
		return len(tag)
	}
	if s.unknown != "" && strings.HasPrefix(text, "</"+s.unknown+">") {
		s.unknown = ""
	} else if m := element.FindStringSubmatch(text[:min(len(text), head)]); m != nil {
		attributes := strings.FieldsFunc(m[0], func(r rune) bool { return !isNameRune(r) })
		closed := s.lastEnd()[m[1]] > s.at
		if i := slices.IndexFunc(attributes, s.tools.Has); i >= 0 && (closed || strings.HasSuffix(m[0], "/>")) {
			s.note(unknownForm(attributes[i]), len(m[0]))
		}
		if s.afterMarkup = aboutCalls.MatchString(m[1]); closed && s.unknown == "" {
			s.unknown = m[1]
		}
		s.prose.WriteString(m[0])
		return len(m[0])
	}
	return 0
}

// open begins a wrapper. One that prose only mentions holds nothing.
func (s *scanner) open(tag, rest string) {
	near := rest[:min(len(rest), head)]
	body := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(near, "` \t\r\n"), minimax), "` "), "json"), "[ \t\r\n")
	s.wrapped, s.afterMarkup = strings.HasPrefix(body, "{") || match(pythonHead, body) != "", true
	closed := s.lastEnd()[strings.Trim(tag, "<>")] > s.at
	switch {
	case s.wrapped || startsForm(body):
	case body == "" || body[0] == '<' || closed && body[0] != '.' && near[0] != ' ' && near[0] != '`':
		s.note(finding{marked: true, err: fmt.Errorf("%s does not hold a call", tag)}, len(tag)+len(near))
	}
}

func isNameRune(r rune) bool {
	return r == '_' || r == '-' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// What follows a tool's name, and what comes before it, in a call of no known form.
var (
	callsIt    = regexp.MustCompile(`^(\s*(<[^<>]{1,60}>\s*)*(\x60{3}\w*\s*)?\{\s*["}]|\(\s*(\)|\{|\w+\s*[=:])|\s*\n\s*(?i:action input|arguments|args|parameters|input)\s*:)`)
	endsMarkup = regexp.MustCompile(`^\s*<[/|｜]`)
)

// plain reads a word, a fence or one character of prose, and returns its length.
func (s *scanner) plain(text string) int {
	n := strings.IndexFunc(text, func(r rune) bool { return !isNameRune(r) })
	if n < 0 {
		n = len(text)
	}
	switch {
	case n > 0:
		if length := s.word(text, n); length > 0 {
			return length
		}
		s.afterMarkup = false
	case strings.HasPrefix(text, "```"):
		s.fenced, s.inline = !s.fenced, false
		return len(match(fence, text))
	case text[0] == '`':
		s.inline, n = !s.inline, 1
	case text[0] == '\n':
		s.inline, s.cited, n = false, strings.HasPrefix(text, "\n> "), 1
	default:
		_, n = utf8.DecodeRuneInString(text)
		s.cited = s.cited || s.at == 0 && strings.HasPrefix(text, "> ")
	}
	if r, _ := utf8.DecodeRuneInString(text); unicode.IsLetter(r) || unicode.IsDigit(r) {
		s.hasWords, s.proseFollows = true, s.findings != nil
	}
	if s.hasWords && !s.wrapped {
		s.prose.WriteString(text[:n])
	}
	return n
}

var fence = regexp.MustCompile("^`{3,}(\\w*\\r?\\n)?")

// word reads a call that starts with the word of length n at the head of text, and returns its length, or 0.
func (s *scanner) word(text string, n int) int {
	if n < len(text) && (text[n] == '(' || text[n] == '.') {
		if length := s.python(text); length > 0 {
			return length
		}
	}
	if rest := text[n:]; s.tools.Has(text[:n]) && (match(callsIt, rest) != "" || s.afterMarkup && match(endsMarkup, rest) != "") {
		s.note(unknownForm(text[:n]), n)
		s.unknown = cmp.Or(s.unknown, text[:n]) // the rest may be its arguments
	}
	return 0
}

// match returns what an anchored pattern matches at the head of text.
func match(pattern *regexp.Regexp, text string) string {
	return pattern.FindString(text[:min(len(text), head)])
}
