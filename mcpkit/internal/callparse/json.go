package callparse

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// meantAsCall matches text that does not parse, but was plainly going to be a call.
var meantAsCall = lazy(`(?s)action\W{1,8}call_|^\{\W{0,40}(type\W{1,8}function\W{1,40}(function\W{1,40})?)?(tool\W{0,3}:|name\W{0,3}:.*\b(args|arguments|parameters)\W{0,3}:|(args|arguments)\W{0,3}:.*\b(tool|name)\W{0,3}:)`)

// readObject reads the JSON object at the head of text, mended if it does not parse.
func readObject(text string) (object json.RawMessage, length int, _ error) {
	length, repaired, closed := scanObject(text)
	switch written := []byte(text[:length]); {
	case !closed:
		return nil, length, fmt.Errorf("the call is cut off, or lacks a closing quote or brace: %.200s", written)
	case rawjson.Check(written) == nil:
		return written, length, nil
	case rawjson.Check(repaired) == nil:
		return repaired, length, nil
	}
	return nil, length, fmt.Errorf("the call is not valid JSON: %.200s", text[:length])
}

// object reads the object at the head of text, and returns its length. Nothing
// inside it is looked at again, call or not.
func (s *scanner) object(text string) int {
	data, length, err := readObject(text)
	f, tagged := finding{err: err, marked: s.wrapped}, s.wrapped
	if err == nil {
		var isCall bool
		o := rawjson.Split(data)
		if tagged && len(o) == 1 && s.tools.Has(o[0].Key) && rawjson.Kind(o[0].Value) == '{' { // Apertus
			f.Call = Call{o[0].Key, o[0].Value}
		} else if f.Call, isCall, f.err = readCall(o, tagged); !isCall && f.err == nil {
			if name := s.toolNamedIn(data, 0); name != "" {
				s.note(unknownForm(name), length)
			} else {
				s.keep(text[:length])
			}
			return length
		}
	} else if !tagged && !meantAsCall().MatchString(text[:min(length, 4096)]) && !strings.Contains(text[:length], `"call_tool"`) {
		s.keep(text[:length])
		return length
	}
	s.note(f, length)
	return length
}

var (
	namesATool   = lazy(`^(action|function|function_name|method|name|recipient_name|tool|tool_name|toolName)$`)
	holdsAnInput = lazy(`^(action_input|args|arguments|input|kwargs|parameters|params|tool_input)$`)
)

// maxEnvelope is how deep in other JSON a call is looked for, as in {"tool_calls": [{"function": call}]}.
const maxEnvelope = 4

// toolNamedIn returns the offered tool that JSON of another shape seems to call, as ReAct's does, or "".
func (s *scanner) toolNamedIn(value json.RawMessage, depth int) string {
	o, inner := rawjson.Split(value), rawjson.Items(value)
	if depth > maxEnvelope || o.Object("parameters").String("type") == "object" { // a definition
		return ""
	}
	if depth == 0 && len(o) == 1 && s.tools.Has(o[0].Key) && rawjson.Kind(o[0].Value) == '{' {
		return o[0].Key
	}
	hasInput := slices.ContainsFunc(o, func(m rawjson.Member) bool { return holdsAnInput().MatchString(m.Key) })
	for _, m := range o {
		name := strings.TrimPrefix(rawjson.String(m.Value), "functions.")
		if s.tools.Has(name) && (hasInput && namesATool().MatchString(m.Key) || depth == 0 && m.Key == "tool") {
			return name
		}
		inner = append(inner, m.Value)
	}
	for _, v := range inner {
		if name := s.toolNamedIn(v, depth+1); name != "" {
			return name
		}
	}
	return ""
}

var (
	argsKeys  = []string{"args", "arguments", "parameters"}
	otherKeys = []string{"action", "tool", "name", "tool_name", "id", "tool_call_id", "type", "thought", "reason", "reasoning"}
)

func readCall(o rawjson.Object, tagged bool) (_ Call, isCall bool, _ error) {
	if function := o.Object("function"); function.Get("arguments") != nil && len(o.Without("id", "type", "index")) == 1 {
		o = function // the form of OpenAI's API
	}
	name := strings.TrimSpace(cmp.Or(o.String("tool"), o.String("name"), o.String("tool_name")))
	given := slices.DeleteFunc(slices.Clone(o), func(m rawjson.Member) bool { return !slices.Contains(argsKeys, m.Key) })
	stray := o.Without(argsKeys...).Without(otherKeys...)
	if !tagged && o.String("action") != "call_tool" {
		// Without a marker, only the exact shape counts: not a record that has a name, nor a tool's definition.
		if name == "" || len(given) == 0 || len(stray) > 0 || o.Get("action") != nil || given.Object("parameters").String("type") == "object" {
			return Call{}, false, nil
		}
		if kind := rawjson.Kind(given[0].Value); o.Get("tool") == nil && kind != '{' && rawjson.Kind([]byte(rawjson.String(given[0].Value))) != '{' {
			return Call{}, false, nil
		}
	}
	switch {
	case name == "":
		return Call{}, false, errors.New(`the call does not name its tool in "tool"`)
	case len(given) > 1:
		return Call{}, false, fmt.Errorf("the call of %.128s has both %q and %q", name, given[0].Key, given[1].Key)
	case len(given) == 0 && len(stray) > 0:
		return Call{}, false, fmt.Errorf(`the call of %.128s has %.64q, but arguments belong in "args"`, name, stray[0].Key)
	case len(given) == 0 || rawjson.Kind(given[0].Value) == 'n':
		return Call{Name: name, Args: []byte("{}")}, true, nil
	}
	args := []byte(given[0].Value)
	if rawjson.Kind(args) == '"' {
		text := strings.TrimSpace(rawjson.String(args))
		if args = []byte(text); rawjson.Check(args) != nil && strings.HasPrefix(text, "{") {
			if length, repaired, _ := scanObject(text); length == len(text) {
				args = repaired
			}
		}
	}
	if _, err := rawjson.Parse(args); err != nil {
		return Call{}, false, fmt.Errorf("the arguments of %.128s are not a JSON object: %.200s", name, given[0].Value)
	}
	return Call{Name: name, Args: args}, true, nil
}
