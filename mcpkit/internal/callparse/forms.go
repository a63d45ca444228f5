package callparse

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The syntaxes in which markup names a tool, and its arguments follow.

const (
	name     = `\s*(?:functions\.)?([\w.-]{1,128}?)`
	ns       = `(?:[|｜]+DSML[|｜]+\s*|\w{1,16}[:|])?` // what some families start each tag's name with
	kimiHead = `tool="` + name + `"(?: index="\d+")?<\|sep\|>\s*`
	minimax  = "]<]minimax[>["
	gap      = `(?:\s|\]<\]minimax\[>\[)*`
)

type form struct {
	starts string                // so that most text needs no pattern
	head   func() *regexp.Regexp // up to the arguments, with the tool's name as its group; compiled when needed
	args   func(s *scanner, tool, text string) (args json.RawMessage, length int, err error)
}

func newForm(starts, rest string, args func(*scanner, string, string) (json.RawMessage, int, error)) form {
	return form{starts, lazy(`^` + regexp.QuoteMeta(starts) + rest), args}
}

var forms = []form{
	// Llama 3.1 and Functionary; Qwen3-Coder, Qwen3.5, Nemotron, Seed and Step
	newForm("<function=", `"?`+name+`"?>\s*`, orJSON(`</function>`, &tagged{key: `<parameter=\s*"?([^<>"\n]+?)"?\s*>`, valueEnd: `</parameter>`, end: `</function>`, trim: true})),
	// MiniCPM
	newForm("<function ", `name="`+name+`">\s*`, orJSON(`</function>`, &tagged{key: `<param(?:eter)? name="([^"]+)">`, valueEnd: `</param(?:eter)?>`, end: `</function>`, cdata: true})),
	// DeepSeek from V3.2, MiniMax and Muse
	newForm("<", ns+`invoke name="`+name+`">\s*`, orJSON(`</`+ns+`invoke>`, &tagged{
		key: `<` + ns + `parameter name="([^"]+)"(?: string="(true|false)")?>`, valueEnd: `</` + ns + `parameter>`, end: `</` + ns + `invoke>`,
	}, &tagged{key: `<([\w.-]+)>`, valueEnd: regexp.QuoteMeta(minimax) + `</[\w.-]+>`, end: `</invoke>`})),
	// GLM and K2 Horizon
	newForm("<", ns+`tool_call>`+name+`\s*(<`+ns+`arg_key>|</`+ns+`tool_call>)`, (&tagged{
		key:      `<` + ns + `arg_key>([^<>]+)</` + ns + `arg_key>\s*(?:<` + ns + `arg_type>[^<>]*</` + ns + `arg_type>\s*)?<` + ns + `arg_value>`,
		valueEnd: `</` + ns + `arg_value>`, end: `</` + ns + `tool_call>`,
	}).read),
	newForm("<tool_call>", name+`\s*(\{)`, jsonArgs),
	// Mistral
	newForm("[TOOL_CALLS]", name+`\s*(?:\[CALL_ID\]\w+)?(?:\[ARGS\]\s*|(\{))`, jsonArgs),
	// DeepSeek R1 and V3, then V3.1
	newForm("<｜tool▁call▁begin｜>", `function<｜tool▁sep｜>`+name+"\\s*```(?:json)?\\s*", fencedArgs),
	newForm("<｜tool▁call▁begin｜>", name+`<｜tool▁sep｜>\s*`, jsonArgs),
	// Kimi K2, then K3
	newForm("<|tool_call_begin|>", name+`(?::\d+)?\s*<\|tool_call_argument_begin\|>\s*`, jsonArgs),
	newForm("<|open|>call ", kimiHead+`<\|open\|>json type="object"<\|sep\|>\s*`, jsonArgs),
	newForm("<|open|>call ", kimiHead, (&tagged{
		key: `<\|open\|>argument key="([^"]+)"(?: type="(\w+)")?<\|sep\|>`, valueEnd: `<\|close\|>argument<\|sep\|>`, end: `<\|close\|>call<\|sep\|>`,
	}).read),
	// gpt-oss, also when a server has dropped the special tokens
	newForm("to=functions.", `([\w.-]{1,128}?)(?:\s|<\|\w+\|>|commentary|analysis|json|code)*(\{)`, jsonArgs),
	// Functionary 3.2
	newForm(">>>", `([\w.-]{1,128})\n(\{)`, jsonArgs),
	// Gemma 4 and FunctionGemma
	newForm("<|tool_call>", `call:`+name+`(\{)`, literalArgs),
	newForm("<start_function_call>", `call:`+name+`(\{)`, literalArgs),
}

// findForm returns the form at the head of text, its tool, and where the arguments start.
func findForm(text string) (_ *form, tool string, start int) {
	for i, f := range forms {
		if !strings.HasPrefix(text, f.starts) {
			continue
		}
		if m := f.head().FindStringSubmatchIndex(text[:min(len(text), head)]); m != nil {
			if start = m[1]; len(m) > 4 && m[4] >= 0 { // a second group is their first part
				start = m[4]
			}
			return &forms[i], text[m[2]:m[3]], start
		}
	}
	return nil, "", 0
}

func startsForm(text string) bool {
	f, _, _ := findForm(text)
	return f != nil
}

// begun matches a call of those forms that went wrong in its head.
var begun = lazy(`^(<function=|<` + ns + `invoke name=|\[TOOL_CALLS\]\s*\w|<｜tool▁call▁begin｜>|<\|tool_call_begin\|>|<\|open\|>call |<\|tool_call>|<start_function_call>|<` + ns + `tool_call>\s*[\w.-]+\s*(<|$))`)

// form reads a call of one of the forms, and returns its length, or 0. After one
// that is broken nothing can be told from its arguments, so it takes all the rest.
func (s *scanner) form(text string) int {
	f, tool, start := findForm(text)
	if f == nil {
		if match(begun(), text) == "" || s.inline {
			return 0
		}
		s.note(finding{marked: true, err: fmt.Errorf("the call is cut off or malformed: %.200s", text)}, len(text))
		return len(text)
	}
	args, length, err := f.args(s, tool, text[start:])
	if err != nil && s.inline { // prose that mentions a tag
		return 0
	} else if err != nil {
		length = len(text) - start
	}
	s.note(finding{Call: Call{tool, args}, marked: true, err: err}, start+length)
	return start + length
}

func jsonArgs(_ *scanner, tool, text string) (json.RawMessage, int, error) {
	if !strings.HasPrefix(text, "{") {
		return nil, 0, fmt.Errorf("the arguments of %s are not a JSON object: %.200s", tool, text)
	}
	return readObject(text)
}

var fenceEnd = lazy("^\\s*```")

func fencedArgs(s *scanner, tool, text string) (json.RawMessage, int, error) {
	args, length, err := jsonArgs(s, tool, text)
	return args, length + len(match(fenceEnd(), text[length:])), err
}

// orJSON reads arguments as a JSON object, or else in the first of the ways that they start in.
func orJSON(end string, ways ...*tagged) func(*scanner, string, string) (json.RawMessage, int, error) {
	closing := regexp.MustCompile(`^\s*` + end)
	return func(s *scanner, tool, text string) (json.RawMessage, int, error) {
		if strings.HasPrefix(text, "{") {
			args, length, err := readObject(text)
			return args, length + len(match(closing, text[length:])), err
		}
		i := slices.IndexFunc(ways, func(t *tagged) bool { return match(t.compiled().key, text) != "" })
		return ways[max(i, 0)].read(s, tool, text)
	}
}
