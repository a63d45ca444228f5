package provider

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
)

type object = map[string]any

// maxInlined bounds a schema's growth, since references can nest exponentially.
const maxInlined = 64 << 10

// Parameters rewrites an input schema into the subset that every provider
// accepts. It may allow more than the original; the tool still checks its input.
func Parameters(input any) json.RawMessage {
	in := inliner{root: schema.Object(input), room: maxInlined}
	root, _ := in.inline(schema.Object(input), []string{"#"}).(object)
	root = flatten(root)
	for _, key := range []string{"enum", "const", "not", "if", "then", "else"} {
		delete(root, key)
	}
	root["type"] = "object"
	return schema.Encode(schema.Rewrite(root, complete))
}

type inliner struct {
	root object
	room int
}

// inline replaces references by their targets. One that recurs keeps only its type.
func (in *inliner) inline(s any, path []string) any {
	if o, ok := s.(object); ok {
		delete(o, "$defs")
		delete(o, "definitions")
	}
	return schema.Rewrite(s, func(s object) any {
		ref, isRef := s["$ref"].(string)
		for _, key := range []string{"$ref", "$defs", "definitions", "$schema", "$id", "$anchor", "x-mcp-header"} {
			delete(s, key)
		}
		target, _ := schema.Resolve(in.root, ref).(object)
		if !isRef || target == nil {
			return s
		}
		merged := object{}
		if !slices.Contains(path, ref) && in.room > 0 {
			data := schema.Encode(target)
			in.room -= len(data)
			merged, _ = in.inline(schema.Decode(data), append(slices.Clip(path), ref)).(object)
		} else if typ, ok := target["type"].(string); ok {
			merged["type"] = typ
		}
		maps.Copy(merged, s)
		return merged
	})
}

// flatten turns alternatives into one object that has the properties of them all.
func flatten(s object) object {
	props, _ := s["properties"].(object)
	props, own := maps.Collect(maps.All(props)), props
	required := schema.Required(s)
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := s[key].([]any)
		delete(s, key)
		count, choices := map[string]int{}, map[string]*alternatives{}
		for _, b := range branches {
			branch, ok := b.(object)
			if !ok {
				continue
			}
			branch = flatten(branch)
			for name, prop := range branch["properties"].(object) {
				if key != "allOf" && own[name] == nil {
					if choices[name] == nil {
						choices[name] = new(alternatives)
						choices[name].add(props[name])
					}
					choices[name].add(prop)
					props[name] = choices[name].schema()
				} else if props[name] == nil {
					props[name] = prop
				}
			}
			for _, name := range schema.Required(branch) {
				if count[name]++; key == "allOf" || count[name] == len(branches) {
					required = append(required, name)
				}
			}
		}
	}
	s["properties"] = props
	setRequired(s, required)
	return s
}

// alternatives are the different schemas that the branches of a union give one property.
type alternatives struct {
	list []any
	seen map[string]bool
}

func (a *alternatives) add(s any) {
	if o, _ := s.(object); len(o) == 1 && o["anyOf"] != nil {
		nested, _ := o["anyOf"].([]any)
		for _, one := range nested {
			a.add(one)
		}
	} else if key := string(schema.Encode(s)); s != nil && !a.seen[key] {
		if a.seen == nil {
			a.seen = map[string]bool{}
		}
		a.list, a.seen[key] = append(a.list, s), true
	}
}

func (a *alternatives) schema() any {
	switch len(a.list) {
	case 0:
		return object{}
	case 1:
		return a.list[0]
	}
	return object{"anyOf": a.list}
}

// complete adds what providers insist on, and drops what is malformed.
func complete(s object) any {
	is := func(name string) bool {
		types, _ := s["type"].([]any)
		return s["type"] == name || slices.ContainsFunc(types, func(t any) bool { return t == name })
	}
	props, hasProps := s["properties"].(object)
	if delete(s, "properties"); hasProps || is("object") {
		s["properties"] = maps.Collect(maps.All(props))
		setRequired(s, slices.DeleteFunc(schema.Required(s), func(name string) bool { return props[name] == nil }))
	} else {
		setRequired(s, schema.Required(s))
	}
	for name, prop := range props {
		if _, ok := prop.(object); !ok {
			s["properties"].(object)[name] = object{}
		}
	}
	if tuple, ok := s["items"].([]any); ok && len(tuple) > 0 {
		s["items"] = object{"anyOf": tuple}
	}
	if _, ok := s["items"].(object); !ok && is("array") {
		s["items"] = object{}
	}
	if _, ok := s["description"].(string); !ok {
		delete(s, "description")
	}
	return s
}

func setRequired(s object, names []string) {
	var list []any
	for _, name := range names {
		if !slices.Contains(list, any(name)) {
			list = append(list, name)
		}
	}
	if s["required"] = list; list == nil {
		delete(s, "required")
	}
}
