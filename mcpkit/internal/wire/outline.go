package wire

import (
	"encoding/json"
	"regexp"
)

// An Outline is what can be told of a message that is too large to hold, or is not valid JSON.
type Outline struct {
	ID       json.RawMessage // nil if it has none, or if that was cut off
	Method   string
	IsAnswer bool // it has a result or an error
}

// IsRequest reports whether the message expects a response.
func (o Outline) IsRequest() bool { return o.Method != "" && o.ID != nil }

// OutlineOf returns the outline of the first object in data, which may be cut off or malformed.
func OutlineOf(data []byte) Outline {
	var o outliner
	o.add(data)
	return o.outline()
}

// An outliner keeps a message without its nested values: enough to find its id, which may come last.
type outliner struct {
	text              []byte
	depth             int
	inString, escaped bool
}

func (o *outliner) add(chunk []byte) {
	for _, c := range chunk {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = c == '\\', c != '"'
		case c == '"':
			o.inString = true
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
		}
		if max(before, o.depth) > 0 && min(before, o.depth) <= 1 && len(o.text) < 4096 {
			o.text = append(o.text, c)
		}
	}
}

var (
	idMember     = regexp.MustCompile(`[{,]\s*"id"\s*:\s*("[^"\\\x00-\x1f]*"|-?(?:0|[1-9]\d*))\s*[,}]`)
	methodMember = regexp.MustCompile(`[{,]\s*"method"\s*:\s*"([^"\\]*)"`)
	answerMember = regexp.MustCompile(`[{,]\s*"(?:result|error)"\s*:`)
)

func (o *outliner) outline() Outline {
	var out Outline
	if m := idMember.FindSubmatch(o.text); m != nil {
		out.ID = m[1]
	}
	if m := methodMember.FindSubmatch(o.text); m != nil {
		out.Method = string(m[1])
	}
	out.IsAnswer = out.Method == "" && answerMember.Match(o.text)
	return out
}
