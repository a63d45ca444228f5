package compat

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type schema = map[string]any

// narrowed says where now refuses what old accepted. A keyword that it does not
// know counts if it is new or changed, so that no restriction slips by.
func narrowed(at string, old, now schema) (faults []string) {
	oldProperties, _ := old["properties"].(schema)
	properties, _ := now["properties"].(schema)
	for name, was := range oldProperties {
		if is, ok := properties[name].(schema); ok {
			faults = append(faults, narrowed(at+"."+name, was.(schema), is)...)
		} else {
			faults = append(faults, at+"."+name+" is gone")
		}
	}
	for keyword, is := range now {
		was, had := old[keyword]
		var ok bool
		switch keyword {
		case "properties", "description", "title", "default", "examples":
			ok = true
		case "items":
			inner, _ := was.(schema)
			faults, ok = append(faults, narrowed(at+"[]", inner, is.(schema))...), true
		case "type":
			types := list(is)
			if slices.Contains(types, "number") {
				types = append(types, "integer")
			}
			ok = had && subset(list(was), types)
		case "enum":
			ok = had && subset(list(was), list(is))
		case "required":
			ok = subset(list(is), list(was))
		case "minimum":
			ok = had && is.(float64) <= was.(float64)
		case "maximum":
			ok = had && is.(float64) >= was.(float64)
		default:
			ok = reflect.DeepEqual(was, is)
		}
		if !ok {
			faults = append(faults, fmt.Sprintf("%s: %s was %v, and is %v", at, keyword, was, is))
		}
	}
	return faults
}

func list(v any) []any {
	if items, ok := v.([]any); ok || v == nil {
		return items
	}
	return []any{v}
}

func subset(some, all []any) bool {
	return !slices.ContainsFunc(some, func(v any) bool { return !slices.Contains(all, v) })
}

func TestNarrowed(t *testing.T) {
	for _, c := range []struct{ old, now, want string }{
		{`{"properties":{"a":{}}}`, `{"properties":{"b":{}}}`, "t.a is gone"},
		{`{"properties":{"a":{"type":"number"}}}`, `{"properties":{"a":{"type":"integer"}}}`, "t.a: type"},
		{`{"type":["null","integer"]}`, `{"type":"integer"}`, "t: type"},
		{`{"items":{}}`, `{"items":{"type":"string"}}`, "t[]: type"},
		{`{"enum":["a","b"]}`, `{"enum":["a"]}`, "t: enum"},
		{`{}`, `{"enum":["a"]}`, "t: enum"},
		{`{}`, `{"required":["a"]}`, "t: required"},
		{`{"minimum":0}`, `{"minimum":1}`, "t: minimum"},
		{`{"maximum":9}`, `{"maximum":8}`, "t: maximum"},
		{`{}`, `{"additionalProperties":false}`, "t: additionalProperties"},
		{`{"type":"integer","enum":[1],"minimum":1,"maximum":1}`, `{"type":["number","null"],"enum":[1,2],"minimum":0,"maximum":2}`, ""},
		{`{"required":["a"],"properties":{"a":{}}}`, `{"properties":{"a":{"description":"A"},"b":{"type":"string"}}}`, ""},
	} {
		var old, now schema
		check(t, json.Unmarshal([]byte(c.old), &old))
		check(t, json.Unmarshal([]byte(c.now), &now))
		if got := strings.Join(narrowed("t", old, now), "; "); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s to %s: got %q, want %q", c.old, c.now, got, c.want)
		}
	}
}
