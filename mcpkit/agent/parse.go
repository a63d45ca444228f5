package agent

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// ParseCalls returns the tool calls that a model wrote in text, in order:
//
//	{"action":"call_tool","tool":"NAME","args":{…}}
//	<tool_call>{"name":"NAME","arguments":{…}}</tool_call>
//
// They may be fenced or bare, alone or in an array. "args", "arguments" and
// "parameters" mean the same, and may hold a string of JSON. JSON that does not
// parse is tried again without trailing commas and typographic quotes.
//
// Prose, other JSON, and drafts inside <think> give no call. If a call is broken
// or cut off, or the only one is inside <think>, it returns no calls and an
// error that the model can act on. It takes linear time.
func ParseCalls(text string) ([]Call, error) {
	calls, err := parseCalls(text)
	if err != nil {
		return nil, fmt.Errorf("agent.ParseCalls: %w", err)
	}
	return calls, nil
}

func parseCalls(text string) ([]Call, error) {
	var p parser
	p.scan(text, false)
	switch {
	case p.err != nil:
		return nil, p.err
	case len(p.calls) == 0 && p.drafted:
		return nil, errors.New("the only call is inside <think>, where it is not run")
	}
	return p.calls, nil
}

type parser struct {
	calls   []Call
	err     error
	drafted bool
}

const openCall, closeCall = "<tool_call>", "</tool_call>"

var thoughts = []struct{ open, close string }{{"<think>", "</think>"}, {"<thinking>", "</thinking>"}}

func (p *parser) scan(text string, thinking bool) {
	lastClose := strings.LastIndex(text, closeCall)
	tagged := false // inside <tool_call>, where every object is meant as a call
	for i := 0; i < len(text); {
		next := strings.IndexAny(text[i:], "{<")
		if next < 0 {
			return
		}
		i += next
		rest := text[i:]
		switch {
		case rest[0] == '{' && (tagged || startsObject(rest)):
			i += p.object(rest, tagged)
		case strings.HasPrefix(rest, openCall):
			i += len(openCall)
			body := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(text[i:], "` \t\r\n"), "json"), "[ \t\r\n")
			tagged = strings.HasPrefix(body, "{")
			if !tagged && (body == "" || body[0] == '<' || lastClose >= i && body[0] != '.' && text[i] != ' ' && text[i] != '`') {
				p.fail(errors.New("<tool_call> does not hold a JSON object"))
			}
		case strings.HasPrefix(rest, closeCall):
			tagged, i = false, i+len(closeCall)
		case thinking:
			i++
		default:
			i += p.thought(rest)
		}
	}
}

// thought skips reasoning that starts or ends at the head of text, and returns how far.
func (p *parser) thought(text string) int {
	for _, tag := range thoughts {
		if strings.HasPrefix(text, tag.close) { // the chat template wrote the opening tag
			*p = parser{drafted: p.drafted || len(p.calls) > 0}
			return len(tag.close)
		}
		if rest, ok := strings.CutPrefix(text, tag.open); ok {
			inside, after, _ := strings.Cut(rest, tag.close)
			var draft parser
			draft.scan(inside, true)
			p.drafted = p.drafted || len(draft.calls) > 0
			return len(text) - len(after)
		}
	}
	return 1
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// meantAsCall matches text that does not parse, but was plainly going to be a call.
var meantAsCall = regexp.MustCompile(`(?s)action\W{1,8}call_|^\{\W{0,40}(tool\W{0,3}:|name\W{0,3}:.*\b(args|arguments|parameters)\W{0,3}:|(args|arguments)\W{0,3}:.*\b(tool|name)\W{0,3}:)`)

// object reads the object at the head of text, and returns its length. Nothing
// inside it is looked at again, call or not.
func (p *parser) object(text string, tagged bool) int {
	length, repaired, closed := scanObject(text)
	o, err := rawjson.Parse([]byte(text[:length]))
	if err != nil && closed {
		o, err = rawjson.Parse(repaired)
	}
	switch {
	case err == nil:
		if call, isCall, err := readCall(o, tagged); err != nil {
			p.fail(err)
		} else if isCall {
			p.calls = append(p.calls, call)
		}
	case p.err != nil || !tagged && !meantAsCall.MatchString(text[:min(length, 4096)]) && !strings.Contains(text[:length], `"call_tool"`):
	case !closed:
		p.fail(fmt.Errorf("the call is cut off, or lacks a closing quote or brace: %.200s", text[:length]))
	default:
		p.fail(fmt.Errorf("the call is not valid JSON: %.200s", text[:length]))
	}
	return length
}

var (
	argsKeys  = []string{"args", "arguments", "parameters"}
	otherKeys = []string{"action", "tool", "name", "id", "type", "thought", "reason", "reasoning"}
)

func readCall(o rawjson.Object, tagged bool) (_ Call, isCall bool, _ error) {
	if function := o.Object("function"); function.Get("arguments") != nil && len(o.Without("id", "type", "index")) == 1 {
		o = function // the form of OpenAI's API
	}
	name := strings.TrimSpace(o.String("tool"))
	if name == "" {
		name = strings.TrimSpace(o.String("name"))
	}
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
