package access

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/glob"
	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// A Rule matches calls. In JSON, one without arguments can be just its pattern.
type Rule struct {
	// Tool is a [path.Match] pattern for the exposed name.
	Tool string `json:"tool"`
	// Arguments, if there are any, must all match too. Each is a number, a
	// boolean, text with the wildcards * and ?, a list of alternatives, or a map for an
	// object's members. Case is ignored, and of a list one item is enough. A value
	// of any other type than the rule's cannot be read, and counts as a match.
	Arguments map[string]any `json:"arguments"`
}

// UnmarshalJSON reads either form, and keeps numbers exact.
func (r *Rule) UnmarshalJSON(data []byte) error {
	if rawjson.Kind(data) == '"' {
		return json.Unmarshal(data, &r.Tool)
	}
	err := jsonopt.Unmarshal(data, r)
	r.Arguments, _ = schema.Decode(rawjson.Split(data).Get("arguments")).(map[string]any)
	return err
}

type rule struct {
	tool          string
	start         string  // of tool, up to its first wildcard
	arguments     matcher // nil if the name is enough
	argumentNames []string
}

type rules []rule

// A matcher reports whether a JSON value matches, or cannot be read.
type matcher func(value json.RawMessage) bool

type matchers []matcher

func (ms matchers) any(value json.RawMessage) bool {
	return slices.ContainsFunc(ms, func(m matcher) bool { return m(value) })
}

func compileRules(kind string, written []Rule) (compiled rules, _ error) {
	for i, w := range written {
		r := rule{tool: w.Tool, start: w.Tool[:strings.IndexAny(w.Tool+"*", `*?[\`)]}
		err := checkPattern(w.Tool)
		if err == nil && len(w.Arguments) > 0 {
			var data []byte
			if data, err = json.Marshal(w.Arguments); err == nil {
				r.arguments, err = compileValue(data)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", kind, i, err)
		}
		for name := range w.Arguments {
			r.argumentNames = append(r.argumentNames, name)
		}
		compiled = append(compiled, r)
	}
	return compiled, nil
}

var patternForm = regexp.MustCompile(`^[\w*?[\]^-]+$`)

// checkPattern refuses one that no exposed name could match, such as a regular expression.
func checkPattern(pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil || !patternForm.MatchString(pattern) {
		return fmt.Errorf("%q can match no tool: a pattern has letters, digits, _ and -, and the wildcards *, ? and [a-z]", pattern)
	}
	return nil
}

func compileValue(want json.RawMessage) (matcher, error) {
	var parts matchers
	switch rawjson.Kind(want) {
	case 'n':
		return nil, errors.New(`an argument has no value: write "*" for any`)
	case '"':
		return eachItem(textMatcher(rawjson.String(want))), nil
	case '[':
		for _, item := range rawjson.Items(want) {
			m, err := compileValue(item)
			if err != nil {
				return nil, err
			}
			parts = append(parts, m)
		}
		if parts == nil {
			return nil, errors.New("an empty list matches nothing")
		}
		return parts.any, nil
	case '{':
		for _, member := range rawjson.Split(want) {
			m, err := compileValue(member.Value)
			if err != nil {
				return nil, err
			}
			parts = append(parts, memberMatcher(member.Key, m))
		}
		return eachItem(func(value json.RawMessage) bool {
			return rawjson.Kind(value) != '{' || !slices.ContainsFunc(parts, func(m matcher) bool { return !m(value) })
		}), nil
	}
	return eachItem(func(value json.RawMessage) bool { return typeOf(value) != typeOf(want) || schema.Equal(value, want) }), nil
}

func typeOf(value json.RawMessage) byte {
	switch kind := rawjson.Kind(value); kind {
	case 't', 'f':
		return 't'
	case '"', '[', '{', 'n':
		return kind
	}
	return '0'
}

// eachItem applies m to the items of a list. An empty one may mean all, so that is m's to judge, as is one inside a list.
func eachItem(m matcher) matcher {
	return func(value json.RawMessage) bool {
		if items := rawjson.Items(value); len(items) > 0 {
			return slices.ContainsFunc(items, m)
		}
		return m(value)
	}
}

// memberMatcher tries every spelling and repeat of a key, since servers differ in which they read.
func memberMatcher(key string, m matcher) matcher {
	return func(object json.RawMessage) bool {
		return slices.ContainsFunc(rawjson.Split(object), func(member rawjson.Member) bool {
			return strings.EqualFold(member.Key, key) && m(member.Value)
		})
	}
}

// textMatcher also tries the text as a path, which a server would tidy up.
func textMatcher(pattern string) matcher {
	slashed := func(text string) string { return strings.ReplaceAll(text, `\`, "/") }
	matches := glob.New(slashed(pattern)).Match
	return func(value json.RawMessage) bool {
		text := slashed(rawjson.String(value))
		trimmed := strings.TrimSpace(text)
		return rawjson.Kind(value) != '"' || slices.ContainsFunc(slices.Compact([]string{text, trimmed, path.Clean(trimmed)}), matches)
	}
}

// names reports whether the rule is about a tool. If the hub had to shorten its name, the long one counts too.
func (r rule) names(t *registry.Tool) bool {
	matches := func(name string) bool {
		if !strings.HasPrefix(name, r.start) {
			return false
		}
		matched, _ := path.Match(r.tool, name) // checkPattern has passed
		return matched
	}
	return matches(t.Name) || !strings.HasSuffix(t.Name, t.Original) && (matches(t.Source+"__"+t.Original) || matches(t.Original))
}

// misspelt reports whether the rule is for this one tool, and about an argument that it does not have.
func (r rule) misspelt(t *registry.Tool) bool {
	known := propertiesOf(t)
	return r.start == r.tool && len(known) > 0 && slices.ContainsFunc(r.argumentNames, func(name string) bool {
		return !slices.ContainsFunc(known, func(m rawjson.Member) bool { return strings.EqualFold(m.Key, name) })
	})
}

// about returns what the rules ask of the arguments of one tool's calls.
func (rs rules) about(t *registry.Tool) (tests matchers) {
	for _, r := range rs {
		switch {
		case !r.names(t):
		case r.arguments == nil || r.misspelt(t):
			return matchers{func(json.RawMessage) bool { return true }}
		default:
			tests = append(tests, r.arguments)
		}
	}
	return tests.withDefaults(t)
}

// withDefaults judges an argument that is left out by the value that the server says it takes then.
func (ms matchers) withDefaults(t *registry.Tool) matchers {
	var defaults rawjson.Object
	for _, p := range propertiesOf(t) {
		// Schemas made from code have null or [] for "none", which would count as a match.
		value := rawjson.Split(p.Value).Get("default")
		if kind := rawjson.Kind(value); value != nil && kind != 'n' && (kind != '[' || len(rawjson.Items(value)) > 0) {
			defaults = append(defaults, rawjson.Member{Key: p.Key, Value: value})
		}
	}
	if ms == nil || defaults == nil {
		return ms
	}
	return matchers{func(arguments json.RawMessage) bool {
		all := rawjson.Split(arguments)
		for _, d := range defaults {
			if all.Get(d.Key) == nil {
				all = append(all, d)
			}
		}
		return ms.any(all.JSON())
	}}
}

func propertiesOf(t *registry.Tool) rawjson.Object {
	return rawjson.Split(t.JSON).Object("inputSchema").Object("properties")
}

// hide reports whether every call of a tool matches.
func (rs rules) hide(t *registry.Tool) bool {
	return slices.ContainsFunc(rs, func(r rule) bool { return r.arguments == nil && r.names(t) })
}
