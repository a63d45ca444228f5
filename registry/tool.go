package registry

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
)

var errTooDeep = fmt.Errorf("nested more than %d deep", protocol.MaxDefinitionDepth)

// A Tool is one entry of a [Registry]. It is shared, and must not be modified.
type Tool struct {
	Name     string          // the name that clients see
	Source   string          // the name of the source that offers it
	Original string          // the name that the source gave it
	JSON     json.RawMessage // the definition as the source wrote it, under Name

	sum   [sha256.Size]byte
	owner *Source
}

// Decode returns a typed copy of the definition. Its schemas are
// [json.RawMessage], which keeps large integers and key order.
func (t *Tool) Decode() *mcp.Tool {
	tool := &mcp.Tool{Name: t.Name}
	def := rawjson.Split(t.JSON)
	_ = json.Unmarshal(def.Without("inputSchema", "outputSchema").JSON(), tool) // parse has checked the types
	tool.Name = t.Name
	if s := def.Get("inputSchema"); s != nil {
		tool.InputSchema = slices.Clone(s)
	}
	if s := def.Get("outputSchema"); s != nil {
		tool.OutputSchema = slices.Clone(s)
	}
	return tool
}

// parse makes the entry for one definition. Clients reject a whole list for one
// malformed tool, so it repairs what has one sensible reading, and otherwise
// returns no tool. The warning says what it did.
func (s *Source) parse(data json.RawMessage) (tool *Tool, warning string) {
	def, err := rawjson.Parse(data)
	name := def.String("name")
	if err == nil && name == "" {
		err = errors.New("it has no name")
	}
	if err != nil {
		return nil, fmt.Sprintf("left out a tool: %v", err)
	}
	input, repairs, err := repairInput(def.Get("inputSchema"))
	if err != nil {
		return nil, fmt.Sprintf("left out tool %q: %v", name, err)
	}
	def = def.Set("inputSchema", input)
	if output := def.Object("outputSchema"); output != nil {
		def = def.Set("outputSchema", objectProperties(output).JSON())
	}
	for _, m := range def {
		if err := checkOptional(m); err != nil {
			def = def.Without(m.Key)
			if rawjson.Kind(m.Value) != 'n' { // null for absent is too common to report
				repairs = append(repairs, fmt.Sprintf("dropped %s: %v", m.Key, err))
			}
		}
	}
	if hints := def.Object("annotations"); hints != nil {
		def = def.Set("annotations", slices.DeleteFunc(hints, func(m rawjson.Member) bool { return rawjson.Kind(m.Value) == 'n' }).JSON())
	}
	if repairs != nil {
		warning = fmt.Sprintf("repaired tool %q: %s", name, strings.Join(repairs, "; "))
	}
	tool = &Tool{Name: toolname.Limit(s.r.opts.MaxNameLength).Join(s.opts.Prefix, name), Source: s.name, Original: name, owner: s}
	tool.JSON = def.Set("name", rawjson.Quote(tool.Name)).JSON()
	tool.sum = schema.Digest(tool.JSON)
	return tool, warning
}

func repairInput(data json.RawMessage) (fixed json.RawMessage, repairs []string, err error) {
	if text := []byte(rawjson.String(data)); rawjson.Check(text) == nil {
		data, repairs = text, append(repairs, "inputSchema was a string of JSON")
	}
	s := rawjson.Split(data)
	if kind := rawjson.Kind(data); s == nil && kind != 0 && kind != 'n' && kind != 't' && string(data) != "[]" {
		return nil, nil, fmt.Errorf("inputSchema is %.40s, not an object", data)
	}
	if typ := s.Get("type"); rawjson.String(typ) != "object" {
		allowsObject := slices.ContainsFunc(rawjson.Items(typ), func(t json.RawMessage) bool { return rawjson.String(t) == "object" })
		if typ != nil && !allowsObject {
			return nil, nil, fmt.Errorf(`inputSchema has type %.40s, not "object"`, typ)
		}
		if len(s) > 0 { // no schema plainly means any object
			repairs = append(repairs, `set the type of inputSchema to "object"`)
		}
		s = s.Set("type", rawjson.Quote("object"))
	}
	if props := s.Get("properties"); props != nil && rawjson.Kind(props) != '{' {
		s, repairs = s.Without("properties"), append(repairs, "dropped properties: not an object")
	}
	if req := s.Get("required"); req != nil && (rawjson.Kind(req) != '[' || json.Unmarshal(req, new([]string)) != nil) {
		s, repairs = s.Without("required"), append(repairs, "dropped required: not a list of names")
	}
	if fixed = objectProperties(s).JSON(); rawjson.Depth(fixed) >= protocol.MaxDefinitionDepth {
		return nil, nil, fmt.Errorf("inputSchema is %w", errTooDeep)
	}
	if bare := schema.WithoutBadHeaderMarks(fixed); bare != nil {
		fixed, repairs = bare, append(repairs, "dropped "+schema.HeaderMark+": misplaced, repeated or not a header's name")
	}
	return fixed, repairs, nil
}

// objectProperties spells out boolean property schemas, for which the
// TypeScript client rejects the list. The meaning is the same.
func objectProperties(s rawjson.Object) rawjson.Object {
	props := s.Object("properties")
	for i, p := range props {
		switch rawjson.Kind(p.Value) {
		case '{':
		case 'f':
			props[i].Value = json.RawMessage(`{"not":{}}`)
		default:
			props[i].Value = json.RawMessage(`{}`)
		}
	}
	if props == nil {
		return s
	}
	return s.Set("properties", props.JSON())
}

// checkOptional reports an optional field that clients could not read.
func checkOptional(m rawjson.Member) error {
	if rawjson.Depth(m.Value) >= protocol.MaxDefinitionDepth {
		return errTooDeep
	}
	var into any
	switch m.Key {
	case "description", "title":
		into = new(string)
	case "annotations":
		into = new(mcp.ToolAnnotations)
	case "icons":
		into = new([]mcp.Icon)
	case "_meta", "execution":
		into = new(map[string]json.RawMessage)
	case "outputSchema":
		return checkOutput(schema.Decode(m.Value))
	default:
		return nil
	}
	if rawjson.Kind(m.Value) == 'n' || json.Unmarshal(m.Value, into) != nil {
		return errors.New("wrong type")
	}
	return nil
}

// checkOutput finds the faults that stop a client which compiles output schemas as it lists.
func checkOutput(root any) (err error) {
	if _, ok := root.(map[string]any); !ok {
		return errors.New("not an object")
	}
	known := []any{"array", "boolean", "integer", "null", "number", "object", "string"}
	schema.Rewrite(root, func(s map[string]any) any {
		if ref, _ := s["$ref"].(string); strings.HasPrefix(ref, "#/") && schema.Resolve(root, ref) == nil {
			err = fmt.Errorf("$ref %q points to nothing", ref)
		}
		types, ok := s["type"].([]any)
		if !ok && s["type"] != nil {
			types = []any{s["type"]}
		}
		for _, typ := range types {
			if name, ok := typ.(string); !ok || !slices.Contains(known, any(name)) {
				err = fmt.Errorf("unknown type %v", typ)
			}
		}
		if _, ok := s["required"].([]any); !ok && s["required"] != nil {
			err = errors.New("required is not a list")
		}
		if _, ok := s["properties"].(map[string]any); !ok && s["properties"] != nil {
			err = errors.New("properties is not an object")
		}
		return s
	})
	return err
}
