package callparse

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// Arguments as literals of a language: Python's in Llama's and LFM's calls, and Gemma's own.

const maxDepth = 64

// pythonHead matches the start of a call, with what Gemini and Llama put around its name.
var pythonHead = lazy(`^(print\()?(?:(?:default_api|functions)\.)?([A-Za-z_][\w-]{0,127})(?:\.call)?\(`)

// python reads a call such as NAME(key="value"), and returns its length, or 0 if the text is none.
func (s *scanner) python(text string) int {
	m := pythonHead().FindStringSubmatch(text[:min(len(text), head)])
	listed := strings.TrimSpace(s.text[:min(s.at, head)]) == "[" || s.findings != nil && !s.hasWords
	if m == nil || !s.wrapped && !s.tools.Has(m[2]) && (!listed || s.tools != noTools{}) {
		return 0
	}
	l := literal{text: text, at: len(m[0])}
	args := l.members(")", "=", 0)
	if m[1] != "" {
		l.skip(")")
	}
	if l.err != nil && !s.wrapped {
		if s.tools.Has(m[2]) && (!s.hasWords || l.at > len(m[0])) {
			s.note(unknownForm(m[2]), len(m[0]))
			s.unknown = cmp.Or(s.unknown, m[2]) // the rest may be its arguments
		}
		s.hasWords = true
		return max(l.at, len(m[0]))
	}
	if l.err != nil {
		l.at, l.err = len(text), fmt.Errorf("the call of %s does not hold arguments as key=value: %w", m[2], l.err)
	}
	s.note(finding{Call: Call{m[2], args}, err: l.err, marked: s.wrapped, weak: !s.wrapped}, l.at)
	return l.at
}

func literalArgs(_ *scanner, tool, text string) (json.RawMessage, int, error) {
	l := literal{text: text}
	args := l.value(0)
	if l.err != nil {
		return nil, 0, fmt.Errorf("the arguments of %s are cut off or malformed: %w", tool, l.err)
	}
	return args, l.at, nil
}

// A literal turns text into JSON.
type literal struct {
	text string
	at   int
	err  error
}

var (
	bareKey  = lazy(`^[\pL_$][\pL\d_$.-]*`)
	scalar   = lazy(`^(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|True|false|False|None|null)\b`)
	unquoted = strings.NewReplacer("True", "true", "False", "false", "None", "null")
)

func (l *literal) fail() json.RawMessage {
	l.err = cmp.Or(l.err, fmt.Errorf("at %.40q", l.text[l.at:]))
	return nil
}

// skip passes over space, and then over a token if that is next.
func (l *literal) skip(token string) bool {
	l.at = len(l.text) - len(strings.TrimLeft(l.text[l.at:], space))
	found := strings.HasPrefix(l.text[l.at:], token)
	if found {
		l.at += len(token)
	}
	return found
}

func (l *literal) value(depth int) json.RawMessage {
	switch {
	case depth > maxDepth:
		return l.fail()
	case l.skip("{"):
		return l.members("}", ":", depth+1)
	case l.skip("["):
		return l.items("]", depth+1)
	case l.skip("("):
		return l.items(")", depth+1)
	}
	if text, ok := l.string(); ok {
		return rawjson.Quote(text)
	}
	word := match(scalar(), l.text[l.at:])
	if l.at += len(word); word == "" {
		return l.fail()
	}
	return json.RawMessage(unquoted.Replace(word))
}

func (l *literal) items(end string, depth int) json.RawMessage {
	var items []json.RawMessage
	for l.err == nil && !l.skip(end) {
		items = append(items, l.value(depth))
		l.separate(end)
	}
	return rawjson.Array(items)
}

func (l *literal) members(end, is string, depth int) json.RawMessage {
	var o rawjson.Object
	for l.err == nil && !l.skip(end) {
		start := l.at
		key, quoted := l.string()
		if !quoted {
			key = match(bareKey(), l.text[l.at:])
			l.at += len(key)
		}
		if l.err != nil || key == "" || !l.skip(is) {
			if !quoted { // so that prose in brackets is not taken for read
				l.at = start
			}
			return l.fail()
		}
		o = append(o, rawjson.Member{Key: key, Value: l.value(depth)})
		l.separate(end)
	}
	return o.JSON()
}

func (l *literal) separate(end string) {
	if !l.skip(",") && !strings.HasPrefix(l.text[l.at:], end) {
		l.fail()
	}
}

// string reads one if that is next. One without an end takes the rest of the text.
func (l *literal) string() (string, bool) {
	quotes := []string{`<|"|>`, `<escape>`, `"""`, `'''`, `"`, `'`}
	i := slices.IndexFunc(quotes, l.skip)
	if i < 0 {
		return "", false
	}
	var b strings.Builder
	for quote := quotes[i]; l.at < len(l.text); {
		rest := l.text[l.at:]
		if strings.HasPrefix(rest, quote) {
			l.at += len(quote)
			return b.String(), true
		}
		r, size := utf8.DecodeRuneInString(rest)
		if r == '\\' && quote[0] != '<' && len(rest) > 1 {
			if escaped, _, tail, err := strconv.UnquoteChar(rest, rest[1]); err == nil { // Python keeps an unknown escape as it is
				r, size = escaped, len(rest)-len(tail)
			}
		}
		b.WriteRune(r)
		l.at += size
	}
	l.fail()
	return "", true
}
