package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
)

// An answer is a tool's result, once as text and once as data.
type answer struct {
	lines    []string
	data     object
	pictures [][]byte       // JPEG
	zone     *time.Location // of any times in it
	isError  bool
	unknown  bool // it failed, and may have had its effect all the same
}

// noteShown says so if there are more than limit entities.
func (a *answer) noteShown(limit, total int) {
	if total > limit {
		a.lines = append(a.lines, fmt.Sprintf("%d of %d shown; ask for the others by id.", limit, total))
	}
}

type toolFunc func(context.Context, *arguments) (*answer, error)

// A field is one property of a tool's input schema.
type field struct {
	name, schema string
}

// AddTools adds ha_find, ha_get, ha_history and ha_wait to server. Unless the
// policy is read-only it also adds ha_control, two tools for each of the Lights,
// and ha_call_service if the policy lists services.
func (h *Home) AddTools(server *mcp.Server) {
	const text, texts = `"type":"string"`, `"type":"array","items":{"type":"string"}`
	described := func(name, schema, description string) field {
		return field{name, schema + `,"description":` + asJSON(description)}
	}
	var (
		reads   = mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)}
		writes  = mcp.ToolAnnotations{OpenWorldHint: new(false)}
		targets = described("targets", texts, "Entity ids or exact names")
		area    = described("area", text, `Area or floor; "*" is all`)
		domain  = described("domain", text, "Or device class: light, climate, blind…")
		label   = field{"label", text}
		end     = field{"end", text}
	)
	h.addTool(server, "ha_find", reads, h.find, nil,
		"Find devices and sensors in the home. Returns rows of id | name | state | area. Without arguments: the time, areas, labels and domains.",
		described("query", text, "Words of a name or area; typos are fine"), area, domain, label,
		described("state", text, "Such as on, open, unavailable, <20"), described("limit", `"type":"integer"`, "Default 25, at most 100"))
	h.addTool(server, "ha_get", reads, h.get, nil,
		"Read home entities: state, attributes, and their actions for ha_control. Also a to-do or shopping list's items, a calendar's events, a weather forecast, a camera's picture. Give targets, or area and domain.",
		targets, area, domain,
		described("start", text, `Of events or forecast: "tomorrow", "2026-01-31 18:00"`), end,
		described("forecast", text, "daily, hourly or twice_daily"),
		described("history_hours", `"type":"number"`, "Also summarise past hours"))
	h.addTool(server, "ha_history", reads, h.history, nil,
		`What changed in the home and why: who or which automation did it. Totals for meters, min, max and mean for sensors. No targets: the whole home. Target "energy": the energy dashboard.`,
		targets, described("start", text, `"yesterday", "-2h", "2026-01-31 18:00"; default -24h`), end)
	h.addTool(server, "ha_wait", reads, h.wait, []string{"targets", "state"},
		"Wait until all targets in the home are in a state, or the time is up.",
		targets, described("state", text, `"off", "idle|docked", "not playing", ">21"`),
		described("timeout_seconds", `"type":"number"`, "Default 30, at most 540"))
	if h.opts.Policy.ReadOnly {
		return
	}
	h.addTool(server, "ha_control", writes, h.control, []string{"action"},
		"Operate home devices and check the effect. Give targets, a label, or area and domain. "+
			"Each entity gets one outcome: confirmed, already, pending, unavailable, failed or unknown. Only confirmed and already mean done.",
		targets, area, domain, label, described("exclude", texts, "Entities, areas or labels to leave alone"),
		described("action", text, "turn_on, turn_off, toggle. fan: set_percentage, increase_speed. cover: open, close, set_position. "+
			"climate: set_temperature, set_hvac_mode. media_player: play, pause, next, set_volume, volume_up, mute, play_media. lock: lock, unlock. "+
			"vacuum: start, dock. scene: activate. script: run. todo: add_item, complete_item, remove_item. timer: start. notify: send_message. "+
			"Helpers: set_value, select_option, press. ha_get lists all"),
		described("params", `"type":"object"`, "Such as brightness_pct, brightness_step_pct (-20 dims), color_name, color_temp_kelvin, percentage, position (0 is closed), "+
			"temperature, temperature_step, volume_level (0-1), search_query, item, duration, message, value, option, a script's fields"))
	if services := h.opts.Policy.Services; len(services) > 0 {
		h.addTool(server, "ha_call_service", mcp.ToolAnnotations{}, h.callService, []string{"service"},
			"Call a Home Assistant service that ha_control lacks. Its effect is not checked. Allowed: "+clip(joinSome(services, ", ", maxChoices), 2*maxValue),
			described("service", text, "domain.name"), field{"targets", texts}, field{"area", text}, field{"domain", text},
			described("data", `"type":"object"`, "Its fields, without targets"), field{"return_response", `"type":"boolean"`})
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
		args.progress = func(done, total float64, message string) {
			if token := req.Params.GetProgressToken(); token != nil && req.Session != nil {
				// A client that misses one still gets the result.
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: done, Total: total, Message: message})
			}
		}
		a, err := run(ctx, args)
		if err != nil {
			a = errorAnswer(err, hints.ReadOnlyHint)
		}
		if a.zone != nil && slices.ContainsFunc(a.lines, hasTime) {
			a.lines, a.data["time_zone"] = append(a.lines, zoneNote(a.zone)), a.zone.String()
		}
		if h.opts.Simulated {
			a.lines, a.data["simulated"] = append(a.lines, "(This home is simulated: no device is real.)"), true
		}
		res := &mcp.CallToolResult{
			Content: []mcp.Content{&mcp.TextContent{Text: strings.Join(a.lines, "\n")}}, StructuredContent: a.data, IsError: a.isError,
		}
		for _, picture := range a.pictures {
			res.Content = append(res.Content, &mcp.ImageContent{Data: picture, MIMEType: "image/jpeg"})
		}
		if a.isError && a.unknown {
			protocol.Mark(res, protocol.OutcomeUnknown)
		}
		return res, nil
	})
}

var timeOfDay = regexp.MustCompile(`\d\d:\d\d:\d\d`)

func hasTime(line string) bool { return strings.Contains(line, ":") && timeOfDay.MatchString(line) }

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
