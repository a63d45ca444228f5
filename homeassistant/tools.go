package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
)

// An answer is a tool's result, once as text and once as data.
type answer struct {
	lines   []string
	data    object
	isError bool
	unknown bool // it failed, and may have had its effect all the same
}

type toolFunc func(context.Context, *arguments) (*answer, error)

// A field is one property of a tool's input schema.
type field struct {
	name, schema string
}

// AddTools adds ha_find and ha_get to server. Unless the policy is read-only it
// also adds ha_control, two tools for each of the Lights, and ha_call_service if
// the policy lists services.
func (h *Home) AddTools(server *mcp.Server) {
	var (
		reads   = mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)}
		writes  = mcp.ToolAnnotations{OpenWorldHint: new(false)}
		targets = field{"targets", `"type":"array","items":{"type":"string"},"description":"Entity ids, or exact names or aliases"`}
		area    = field{"area", `"type":"string","description":"Area or floor"`}
		domain  = field{"domain", `"type":"string","description":"Such as light, cover, climate, sensor"`}
	)
	h.addTool(server, "ha_find", reads, h.find, nil,
		"Find devices and sensors in the home. Returns rows of id | name | state | area. Without arguments, gives an overview of areas and domains.",
		field{"query", `"type":"string","description":"Words of a name, alias or area; typos are tolerated"`}, area, domain,
		field{"state", `"type":"string","description":"Only entities in this state, such as on, open, unavailable"`},
		field{"limit", `"type":"integer","description":"Rows; default 25, at most 100"`})
	h.addTool(server, "ha_get", reads, h.get, nil,
		"Read home entities: state, attributes, the actions that ha_control can do to each with their params and ranges, and optionally history. Give targets, or an area with a domain.",
		targets, area, domain,
		field{"history_hours", `"type":"number","description":"Also summarise this many past hours, at most 720"`})
	if h.opts.Policy.ReadOnly {
		return
	}
	h.addTool(server, "ha_control", writes, h.control, []string{"action"},
		`Operate home devices and check the effect. Give targets, or an area ("*" is the whole home) with a domain. `+
			"Each entity gets one outcome: confirmed, already, pending (accepted, not there yet), unavailable, failed or unknown. Only confirmed and already mean done.",
		targets, area, domain,
		field{"action", `"type":"string","description":"light, switch, fan, input_boolean: turn_on, turn_off, toggle. fan: set_percentage. cover: open, close, stop, set_position. ` +
			`climate: set_temperature, set_hvac_mode. media_player: turn_on, turn_off, play, pause, next, set_volume, mute, unmute, select_source. lock: lock, unlock. ` +
			`vacuum: start, stop, dock. scene: activate. script: run. Helpers: set_value, select_option, press. ha_get lists all that an entity can do"`},
		field{"params", `"type":"object","description":"The action's values, such as brightness_pct (0-100), color_name, color_temp_kelvin, percentage, position (0 is closed), ` +
			`temperature, hvac_mode, volume_level (0-1), source, value, option"`})
	if services := h.opts.Policy.Services; len(services) > 0 {
		h.addTool(server, "ha_call_service", mcp.ToolAnnotations{}, h.callService, []string{"service"},
			"Call a Home Assistant service that ha_control does not cover. Its effect is not checked. Allowed: "+clip(joinSome(services, ", ", maxChoices), maxReason),
			field{"service", `"type":"string","description":"domain.name"`}, targets, area, domain,
			field{"data", `"type":"object","description":"The service's fields, without targets"`},
			field{"return_response", `"type":"boolean","description":"For a service that returns data"`})
	}

	switches := mcp.ToolAnnotations{IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	for _, name := range slices.Sorted(maps.Keys(h.opts.Lights)) {
		id := h.opts.Lights[name]
		var brightness []field
		if strings.HasPrefix(id, "light.") {
			brightness = []field{{"brightness", `"type":"integer","minimum":0,"maximum":255,"description":"Optional; 255 is full, and 0 turns it off"`}}
		}
		h.addTool(server, "turn_on_"+name, switches, h.switchLight(id, "turn_on"), nil, "Turn on the light "+name+" and check the effect.", brightness...)
		h.addTool(server, "turn_off_"+name, switches, h.switchLight(id, "turn_off"), nil, "Turn off the light "+name+" and check the effect.")
	}
}

// addTool does without the SDK's validation, which would refuse "" for a number.
func (h *Home) addTool(server *mcp.Server, name string, hints mcp.ToolAnnotations, run toolFunc, required []string, description string, fields ...field) {
	var names, properties []string
	for _, f := range fields {
		names, properties = append(names, f.name), append(properties, `"`+f.name+`":{`+f.schema+`}`)
	}
	schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + `}`
	if required != nil {
		schema += `,"required":["` + strings.Join(required, `","`) + `"]`
	}
	if h.opts.Simulated {
		description += " This home is simulated: no device is real."
	}
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(schema + "}"), Annotations: &hints}
	server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		args := readArguments(req.Params.Arguments, names)
		for _, name := range required {
			if args.values[name] == nil {
				args.fail("%s is missing", name)
			}
		}
		a, err := run(ctx, args)
		if err != nil {
			a = errorAnswer(err, hints.ReadOnlyHint)
		}
		if h.opts.Simulated {
			a.lines, a.data["simulated"] = append(a.lines, "(This home is simulated: no device is real.)"), true
		}
		res := &mcp.CallToolResult{
			Content: []mcp.Content{&mcp.TextContent{Text: strings.Join(a.lines, "\n")}}, StructuredContent: a.data, IsError: a.isError,
		}
		if a.isError && a.unknown {
			protocol.Mark(res, protocol.OutcomeUnknown)
		}
		return res, nil
	})
}

// errorAnswer is for a tool that stopped before it sent any call.
func errorAnswer(err error, readOnly bool) *answer {
	a := &answer{lines: []string{plain(err)}, data: object{"error": plain(err)}, isError: true}
	if u, ok := errors.AsType[*unresolved](err); ok {
		a.data["error"], a.data["candidates"] = u.reason, u.candidates
	}
	if !readOnly {
		a.lines[0] = "Nothing was done: " + a.lines[0]
	}
	return a
}
