// Package schema walks JSON Schemas that may be broken, which rules out
// decoding them into a typed form.
package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

var (
	schemaKeywords = []string{
		"additionalItems", "additionalProperties", "allOf", "anyOf", "contains", "contentSchema", "else", "if",
		"items", "not", "oneOf", "prefixItems", "propertyNames", "then", "unevaluatedItems", "unevaluatedProperties",
	}
	mapKeywords = []string{"$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"}
)

// Decode decodes JSON with exact numbers. Invalid JSON gives nil.
func Decode(data []byte) any {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var v any
	if dec.Decode(&v) != nil {
		return nil
	}
	return v
}

// Rewrite replaces every schema object in s, innermost first, by what f returns
// for it. Values that only look like schemas, as under "default", are left alone.
func Rewrite(s any, f func(map[string]any) any) any {
	switch s := s.(type) {
	case []any:
		for i, item := range s {
			s[i] = Rewrite(item, f)
		}
	case map[string]any:
		for _, key := range schemaKeywords {
			if sub, ok := s[key]; ok {
				s[key] = Rewrite(sub, f)
			}
		}
		for _, key := range mapKeywords {
			subs, _ := s[key].(map[string]any)
			for _, name := range slices.Sorted(maps.Keys(subs)) { // f may have a budget
				subs[name] = Rewrite(subs[name], f)
			}
		}
		return f(s)
	}
	return s
}

// Resolve returns what a reference such as "#/$defs/x" points to in root, or nil.
func Resolve(root any, ref string) any {
	ref, err := url.PathUnescape(ref)
	if err != nil || ref != "#" && !strings.HasPrefix(ref, "#/") {
		return nil
	}
	for _, step := range strings.Split(ref, "/")[1:] {
		switch node := root.(type) {
		case map[string]any:
			root = node[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(node) {
				return nil
			}
			root = node[i]
		default:
			return nil
		}
	}
	return root
}

// Object returns a decoded copy of a schema in any Go form. Anything that is not
// an object gives the schema of any object.
func Object(v any) map[string]any {
	data, _ := json.Marshal(v) // what does not encode is no object
	if s, ok := Decode(data).(map[string]any); ok {
		return s
	}
	return map[string]any{"type": "object"}
}

// Encode writes a decoded schema with sorted keys.
func Encode(s any) json.RawMessage {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // decoded JSON always encodes
	return bytes.TrimSpace(b.Bytes())
}

// Required returns the names of a schema's required properties.
func Required(s map[string]any) []string {
	var names []string
	list, _ := s["required"].([]any)
	for _, item := range list {
		if name, ok := item.(string); ok {
			names = append(names, name)
		}
	}
	return names
}
