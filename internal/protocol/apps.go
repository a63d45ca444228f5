package protocol

import (
	"encoding/json"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// MCP Apps give a tool a page, which is a resource. The page calls tools too, and some are for it alone.

// The audiences of a tool.
const (
	ForModel = "model"
	ForPage  = "app"
)

// IsFor reports whether a tool with the given _meta.ui is meant for an audience.
func IsFor(audience string, ui rawjson.Object) bool {
	visibility := rawjson.Items(ui.Get("visibility"))
	return visibility == nil || slices.ContainsFunc(visibility, func(v json.RawMessage) bool { return rawjson.String(v) == audience })
}
