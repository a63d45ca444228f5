package schema

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
)

// HeaderMark asks clients to repeat an argument in an HTTP header (SEP-2243).
const HeaderMark = "x-mcp-header"

var headerName = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$")

// WithoutBadHeaderMarks drops a schema's header marks if one of them breaks the rules,
// for which newer clients hide the tool. It returns nil if all is well.
func WithoutBadHeaderMarks(input json.RawMessage) json.RawMessage {
	if !bytes.Contains(input, []byte(HeaderMark)) {
		return nil
	}
	root, valid, all := Decode(input), map[string]bool{}, 0
	collectMarks(root, valid)
	Rewrite(root, func(s map[string]any) any {
		if _, marked := s[HeaderMark]; marked {
			delete(s, HeaderMark)
			all++
		}
		return s
	})
	if all == len(valid) {
		return nil
	}
	return Encode(root)
}

// collectMarks finds the marks on scalars that are reached through properties alone.
func collectMarks(s any, names map[string]bool) {
	object, _ := s.(map[string]any)
	props, _ := object["properties"].(map[string]any)
	for _, p := range props {
		prop, _ := p.(map[string]any)
		name, _ := prop[HeaderMark].(string)
		if t := prop["type"]; headerName.MatchString(name) && (t == "string" || t == "integer" || t == "boolean") {
			names[strings.ToLower(name)] = true
		}
		collectMarks(prop, names)
	}
}
