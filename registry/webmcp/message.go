package webmcp

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

const protocolVersion = 1

// A message is one frame, in either direction. docs/browser.md lists the kinds.
type message struct {
	Type string `json:"type"`

	Token          string   `json:"token,omitempty"`
	Version        int      `json:"version,omitempty"`
	AllowedOrigins []string `json:"allowedOrigins,omitempty"`

	TabID  json.RawMessage   `json:"tabId,omitempty"`
	Origin string            `json:"origin,omitempty"`
	Tools  []json.RawMessage `json:"tools,omitempty"`
	UsedAt float64           `json:"usedAt,omitempty"` // in milliseconds since 1970
	Open   bool              `json:"open,omitempty"`   // the page has no tools, but may still answer calls

	ID       json.RawMessage `json:"id,omitempty"`
	ToolName string          `json:"toolName,omitempty"`
	Args     json.RawMessage `json:"args,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Error    json.RawMessage `json:"error,omitempty"`
	NotSent  bool            `json:"notSent,omitempty"` // the call failed before the tool ran
}

// definitions are a tab's tools by name.
type definitions map[string]json.RawMessage

// readTools keeps the fields that a page may set, and the tools within the
// limits. The registry judges what is in the fields.
func readTools(list []json.RawMessage) (tools definitions, problems []error) {
	if len(list) > maxTools {
		problems = append(problems, fmt.Errorf("left out %d tools: a tab may have %d", len(list)-maxTools, maxTools))
		list = list[:maxTools]
	}
	tools, size := make(definitions, len(list)), 0
	for _, data := range list {
		in := rawjson.Split(data)
		name := in.String("name")
		if rawjson.Kind(in.Get("inputSchema")) == 'n' || in.Get("inputSchema") == nil {
			in = in.Set("inputSchema", in.Get("parameters"))
		}
		var out rawjson.Object
		for _, key := range []string{"name", "title", "description", "inputSchema", "annotations"} {
			if value := in.Get(key); value != nil {
				out = append(out, rawjson.Member{Key: key, Value: value})
			}
		}
		switch def := out.JSON(); {
		case name == "":
			problems = append(problems, errors.New("left out a tool: it has no name"))
		case len(def) > maxToolBytes:
			problems = append(problems, fmt.Errorf("left out tool %.64q: it exceeds %d bytes", name, maxToolBytes))
		case size+len(def) > maxListBytes:
			problems = append(problems, fmt.Errorf("left out tool %.64q: the tab's tools exceed %d bytes", name, maxListBytes))
		case tools[name] != nil:
			problems = append(problems, fmt.Errorf("left out a second tool named %.64q", name))
		default:
			tools[name], size = def, size+len(def)
		}
	}
	return tools, problems
}
