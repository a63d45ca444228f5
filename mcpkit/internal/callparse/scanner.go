package callparse

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// head is how far a pattern looks ahead, which keeps the scan linear.
const head = 400

var (
	// A wrapper says that every object inside it is meant as a call.
	wrapper    = lazy(`^(<` + ns + `(tool_?calls?|function_calls?|TOOLCALL)>|\[TOOL_CALLS\]|functools\[|<\|(python_tag|python_start|tool_call|tool_call_start|START_ACTION|tools_prefix|action_start\|><\|plugin)\|>)`)
	wrapperEnd = lazy(`^(</` + ns + `(tool_?calls?|function_calls?|TOOLCALL)>|<\|(eom_id|eot_id|python_end|/tool_call|tool_call_end|END_ACTION|tools_suffix|action_end)\|>)`)
	// A token is any other special one, with the words that frame a message.
	token = lazy(`^(<\|start\|>assistant|<\|channel\|>(commentary|final|analysis)|<\|(open|close)\|>\w+<\|sep\|>|</?[|｜]+DSML[|｜]+ calls>|` +
		`to=(user|commentary)<\|message\|>|to=[\w.-]+<\|message\|><\w+:function_calls>|\[END FINAL RESPONSE\]|\]<\]minimax\[>\[|</?[|｜][^<>\s]{1,60}>|<\w{1,30}\|>|</s>|<end_(function_call|of_turn)>)`)
	// A stray is a part of a call that has not begun, as after an argument that closed its call.
	stray      = lazy(`^(<` + ns + `(parameter[= ]|arg_key>|arg_value>)|</` + ns + `(parameter|arg_value)>|<\|(open|close)\|>argument)`)
	element    = lazy(`^<([A-Za-z][\w:|.-]{0,80})([\s=][^<>]{0,200})?>`)
	aboutCalls = lazy(`(?i)name|tool|func|call|action|invoke|run`)
	elementEnd = lazy(`</([A-Za-z][\w:|.-]{0,80})>`)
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

	tone func() tone

	quoting
	wrapped     bool
	unknown     string // the element of unknown markup that is open
	afterMarkup bool
	at          int
}

func scan(text string, tools Tools) *scanner {
	s := newScanner(text, tools)
	s.run()
	return s
}

func newScanner(text string, tools Tools) *scanner {
	s := &scanner{text: text, tools: cmp.Or[Tools](tools, noTools{}), schemas: map[string]map[string]any{}}
	s.tone = sync.OnceValue(func() tone { return toneOf(s.prose.String()) })
	s.lastEnd = sync.OnceValue(func() map[string]int {
		ends := map[string]int{}
		for _, m := range elementEnd().FindAllStringSubmatchIndex(text, -1) {
			ends[text[m[2]:m[3]]] = m[0]
		}
		return ends
	})
	return s
}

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
	f.cited = s.inline || s.cited
	f.quoted = f.cited || s.fence != ""
	s.findings = append(s.findings, f)
}

var markupStarts = []string{"<", "[", "]", ">>>", "◁", "to=", "functools[", "assistantfinal"}

// markup reads what is not prose at the head of text, and returns its length, or 0.
func (s *scanner) markup(text string) int {
	if text[0] == '{' && (s.wrapped || startsObject(text)) {
		return s.object(text)
	}
	if !slices.ContainsFunc(markupStarts, func(start string) bool { return strings.HasPrefix(text, start) }) {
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

// tag reads markup that is no call itself.
func (s *scanner) tag(text string) int {
	if tag := match(wrapper(), text); tag != "" {
		s.open(tag, text[len(tag):])
		return len(tag)
	}
	if tag := match(stray(), text); tag != "" && !s.inline {
		s.note(finding{marked: true, err: fmt.Errorf("%s is outside any call", tag)}, len(tag))
		return len(text) // what follows may be an argument
	}
	if tag := cmp.Or(match(wrapperEnd(), text), match(token(), text)); tag != "" {
		s.wrapped, s.afterMarkup = s.wrapped && match(wrapperEnd(), text) == "", true
		return len(tag)
	}
	if s.unknown != "" && strings.HasPrefix(text, "</"+s.unknown+">") {
		s.unknown = ""
	} else if m := element().FindStringSubmatch(text[:min(len(text), head)]); m != nil {
		attributes := strings.FieldsFunc(m[0], func(r rune) bool { return !isNameRune(r) })
		closed := s.lastEnd()[m[1]] > s.at
		i := slices.IndexFunc(attributes, s.tools.Has)
		begun := i > 0 && introduces().MatchString(attributes[i-1]+"=") // and perhaps cut off
		if i >= 0 && (closed || begun || strings.HasSuffix(m[0], "/>")) {
			s.note(unknownForm(attributes[i]), len(m[0]))
		}
		if s.afterMarkup = aboutCalls().MatchString(m[1]); (closed || begun) && s.unknown == "" {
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
	s.wrapped, s.afterMarkup = strings.HasPrefix(body, "{") || match(pythonHead(), body) != "", true
	closed := s.lastEnd()[strings.Trim(tag, "<>")] > s.at
	switch {
	case s.wrapped || startsForm(body):
	case body == "" || body[0] == '<' && match(wrapper(), body) == "" || closed && body[0] != '.' && near[0] != ' ' && near[0] != '`':
		s.note(finding{marked: true, err: fmt.Errorf("%s does not hold a call", tag)}, len(tag)+len(near))
	}
}

// match returns what an anchored pattern matches at the head of text.
func match(pattern *regexp.Regexp, text string) string {
	return pattern.FindString(text[:min(len(text), head)])
}

// lazy compiles a pattern at its first use, since most programs never read a call from text.
func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
