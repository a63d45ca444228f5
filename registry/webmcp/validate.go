package webmcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
)

// Bounds on a schema with its references written out.
const (
	maxInlinedBytes = 1 << 20
	maxInlinedDepth = 128
)

// validate checks arguments against a page's schema, which browsers do not do.
func validate(inputSchema, args json.RawMessage) error {
	if len(args) > maxArguments {
		return fmt.Errorf("the arguments exceed %d bytes", maxArguments)
	}
	var value map[string]any
	if json.Unmarshal(args, &value) != nil {
		return errors.New("the arguments must be a JSON object, with numbers that JavaScript can hold")
	}
	if n := rounded(schema.Decode(args)); n != "" {
		return fmt.Errorf("the page would get another number than %.40s: JavaScript rounds it", n)
	}
	if text := rawjson.String(inputSchema); text != "" { // as older browsers report it
		inputSchema = []byte(text)
	}
	in := inliner{root: schema.Decode(inputSchema), room: maxInlinedBytes}
	inlined := in.schema(in.root, depth(value), 0)
	if in.room < 0 {
		return errors.New("the tool's schema refers to itself too often for the arguments to be checked")
	}
	var s jsonschema.Schema
	if err := json.Unmarshal(schema.Encode(inlined), &s); err != nil {
		return fmt.Errorf("the tool's schema is broken: %w", err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return fmt.Errorf("the tool's schema is broken: %w", err)
	}
	if err := resolved.Validate(value); err != nil {
		return fmt.Errorf("invalid arguments: %.1000s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return nil
}

// rounded returns an integer in v that a page would read as another, or "". It may be an id.
func rounded(v any) json.Number {
	var items []any
	switch v := v.(type) {
	case json.Number:
		if f, _ := v.Float64(); math.Abs(f) >= 1<<53 && !strings.ContainsAny(string(v), ".eE") && strconv.FormatFloat(f, 'f', -1, 64) != string(v) {
			return v
		}
	case map[string]any:
		items = slices.Collect(maps.Values(v))
	case []any:
		items = v
	}
	for _, item := range items {
		if n := rounded(item); n != "" {
			return n
		}
	}
	return ""
}

// depth returns how many levels of values lie inside v.
func depth(v any) (n int) {
	switch v := v.(type) {
	case map[string]any:
		for _, item := range v {
			n = max(n, 1+depth(item))
		}
	case []any:
		for _, item := range v {
			n = max(n, 1+depth(item))
		}
	}
	return n
}

// An inliner copies a schema into one that is safe to run. The validator follows
// a cycle of references until the stack overflows, which ends the process, so
// the copy has none: they are written out, as deep as the arguments go. It also
// lacks the keywords that are malformed or that Go would misjudge, so that one
// of those does not make a tool impossible to call.
type inliner struct {
	root any
	room int // bytes; negative once a bound was passed
}

// schema copies v for a value with the given number of levels inside it.
func (in *inliner) schema(v any, levels, nesting int) any {
	if nesting > maxInlinedDepth {
		in.room = -1
	}
	in.room -= len("true,")
	s, ok := v.(map[string]any)
	if !ok || levels < 0 || in.room < 0 {
		return v != false
	}
	out := map[string]any{}
	for key, value := range s {
		in.room -= len(key)
		switch key {
		case "not", "if", "then", "else":
			out[key] = in.schema(value, levels, nesting+1)
		case "allOf", "anyOf", "oneOf":
			out[key] = in.list(value, levels, nesting+1)
		case "dependentSchemas":
			out[key] = in.named(value, levels, nesting+1)
		case "additionalProperties", "unevaluatedProperties", "propertyNames", "contains", "unevaluatedItems":
			out[key] = in.schema(value, levels-1, nesting+1)
		case "properties", "patternProperties":
			out[key] = in.named(value, levels-1, nesting+1)
		case "prefixItems":
			out[key] = in.list(value, levels-1, nesting+1)
		case "items":
			if _, isTuple := value.([]any); isTuple { // draft 7's spelling
				out["prefixItems"] = in.list(value, levels-1, nesting+1)
				value = s["additionalItems"]
			}
			out[key] = in.schema(value, levels-1, nesting+1)
		default:
			if in.assertion(key, value) {
				out[key] = value
			}
		}
	}
	patterns, _ := out["patternProperties"].(map[string]any)
	for pattern := range patterns {
		if !compiles(pattern) {
			delete(patterns, pattern)
			out["additionalProperties"] = true // those that it would have matched
		}
	}
	if ref, ok := s["$ref"].(string); ok {
		in.room -= len(ref)
		all, _ := out["allOf"].([]any)
		out["allOf"] = append(all, in.schema(schema.Resolve(in.root, ref), levels, nesting+1))
	}
	return out
}

func (in *inliner) list(v any, levels, nesting int) (out []any) {
	items, _ := v.([]any)
	for _, item := range items {
		out = append(out, in.schema(item, levels, nesting))
	}
	return out
}

func (in *inliner) named(v any, levels, nesting int) map[string]any {
	items, _ := v.(map[string]any)
	out := make(map[string]any, len(items))
	for name, item := range items {
		in.room -= len(name)
		out[name] = in.schema(item, levels, nesting)
	}
	return out
}

// assertion reports whether a keyword without subschemas is one to check.
func (in *inliner) assertion(key string, value any) bool {
	switch key {
	case "type", "enum", "const", "required", "dependentRequired", "pattern", "multipleOf", "uniqueItems",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength",
		"minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties":
	default:
		return false
	}
	data := schema.Encode(map[string]any{key: value})
	in.room -= len(data)
	var s jsonschema.Schema
	if json.Unmarshal(data, &s) != nil {
		return false
	}
	// The validator divides in floating point, where 0.3 is no multiple of 0.1.
	exact := s.MultipleOf == nil || *s.MultipleOf > 0 && *s.MultipleOf == math.Trunc(*s.MultipleOf)
	return exact && compiles(s.Pattern)
}

// compiles is false for JavaScript's lookaround and backreferences.
func compiles(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil
}
