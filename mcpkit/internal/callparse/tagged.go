package callparse

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
)

// A tagged is a way to write arguments as raw text between tags.
type tagged struct {
	key, valueEnd, end string // patterns; a second group of key says whether the value is a string
	trim               bool   // a line break on either side of a value is no part of it
	cdata              bool   // a value may be wrapped so

	once     sync.Once
	patterns taggedPatterns
}

type taggedPatterns struct{ key, valueEnd, end *regexp.Regexp }

func (t *tagged) compiled() *taggedPatterns {
	t.once.Do(func() {
		t.patterns = taggedPatterns{regexp.MustCompile(`^` + gap + t.key), regexp.MustCompile(t.valueEnd), regexp.MustCompile(`^` + gap + t.end)}
	})
	return &t.patterns
}

func (t *tagged) read(s *scanner, tool, text string) (json.RawMessage, int, error) {
	root, known := s.schemas[tool]
	if !known {
		root = s.tools.Schema(tool)
		s.schemas[tool] = root
	}
	p := t.compiled()
	args, seen := rawjson.Object{}, map[string]bool{}
	for at := 0; ; {
		if end := match(p.end, text[at:]); end != "" {
			return args.JSON(), at + len(end), nil
		}
		key := p.key.FindStringSubmatch(text[at:min(len(text), at+head)])
		if key == nil || seen[key[1]] {
			return nil, 0, fmt.Errorf("the call of %s is cut off, or an argument is malformed or repeated: %.200s", tool, text[at:])
		}
		at += len(key[0])
		value, length := p.value(text[at:])
		if length < 0 || strings.Contains(value, minimax) { // which nests
			return nil, 0, fmt.Errorf("the argument %.64q of %s has no end, or is nested", key[1], tool)
		}
		if at += length; t.trim {
			value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		}
		if inner, ok := strings.CutPrefix(value, "<![CDATA["); ok && strings.HasSuffix(inner, "]]>") && t.cdata {
			value = strings.TrimSuffix(inner, "]]>")
		}
		types := typesOf(root, key[1])
		if len(key) > 2 && key[2] != "" {
			types = map[string][]string{"true": {"string"}, "string": {"string"}}[key[2]]
		}
		args, seen[key[1]] = append(args, rawjson.Member{Key: key[1], Value: typed(value, types)}), true
	}
}

// value returns the one at the head of text, and its length with its closing tag,
// or -1. A tag inside a value ends it only if the call goes on properly from there.
func (p *taggedPatterns) value(text string) (string, int) {
	for at := 0; ; {
		m := p.valueEnd.FindStringIndex(text[at:])
		if m == nil {
			return "", -1
		}
		if rest := text[at+m[1]:]; match(p.key, rest) != "" || match(p.end, rest) != "" {
			return text[:at+m[0]], at + m[1]
		}
		at += m[1]
	}
}

// typesOf returns the types that a schema allows a property, if it says.
func typesOf(root map[string]any, property string) (types []string) {
	properties, _ := root["properties"].(map[string]any)
	const maxSteps = 64 // references may recur
	queue := []any{properties[property]}
	for step := 0; step < min(len(queue), maxSteps); step++ {
		s, _ := queue[step].(map[string]any)
		listed, _ := s["type"].([]any)
		for _, t := range append(slices.Clip(listed), s["type"]) {
			if name, ok := t.(string); ok {
				types = append(types, name)
			}
		}
		if choices, _ := s["enum"].([]any); s["type"] == nil && slices.ContainsFunc(choices, func(c any) bool { _, isText := c.(string); return isText }) {
			types = append(types, "string")
		}
		if ref, ok := s["$ref"].(string); ok {
			queue = append(queue, schema.Resolve(root, ref))
		}
		for _, key := range []string{"anyOf", "oneOf", "allOf"} {
			branches, _ := s[key].([]any)
			queue = append(queue, branches...)
		}
	}
	return types
}

// typed gives a raw value the JSON type that its property has. What does not fit stays text, for the tool to refuse.
func typed(text string, types []string) json.RawMessage {
	value := json.RawMessage(strings.TrimSpace(text))
	if rawjson.Check(value) != nil {
		l := literal{text: string(value)} // templates print values as Python does
		if value = l.value(0); l.err != nil || l.at < len(l.text) {
			return rawjson.Quote(text)
		}
	}
	kinds := map[byte][]string{'{': {"object"}, '[': {"array"}, 't': {"boolean"}, 'f': {"boolean"}, 'n': {"null"}, '"': {}}[rawjson.Kind(value)]
	if kinds == nil {
		kinds = []string{"number", "integer"}
	}
	if slices.Contains(types, "string") && !slices.ContainsFunc(kinds, func(kind string) bool { return slices.Contains(types, kind) }) {
		return rawjson.Quote(text)
	}
	return value
}
