package home

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// endStates are the states that an action ends in; with "!", the one that it leaves.
var endStates = map[string]string{
	"turn_on": "!off", "turn_off": "off", "open": "open", "close": "closed", "lock": "locked", "unlock": "unlocked", "disarm": "disarmed",
	"play": "playing", "play_media": "playing", "pause": "paused idle docked", "stop": "off idle open closed", "dock": "docked", "start": "cleaning active",
	"start_mowing": "mowing", "clean_spot": "cleaning", "clean_area": "cleaning", "cancel": "idle", "finish": "idle", "reset": "0",
	"camera turn_on": "streaming", "camera turn_off": "idle",
}

// shownAs names the attribute that shows a param, where that differs; "" is the state.
var shownAs = map[string]string{
	"position": "current_position", "tilt_position": "current_tilt_position", "hvac_mode": "", "option": "", "value": "", "date": "", "time": "",
}

// arrived says whether an entity has done an action. It is the sweep's own opinion.
func arrived(action string, params object, before, after snapshot) bool {
	if after.Members != nil {
		for i, m := range after.Members {
			own := params
			if m.Attributes["effect_list"] == nil && params["effect"] != nil {
				own = nil
			}
			if !arrived(action, own, before.Members[i], m) {
				return false
			}
		}
		return true
	}
	want := endStates[after.domain()+" "+action]
	if want == "" {
		want = endStates[action]
	}
	if how, ok := strings.CutPrefix(action, "arm_"); ok {
		want = "armed_" + how
	}
	if left, ok := strings.CutPrefix(want, "!"); ok && after.State == left || !ok && want != "" && !slices.Contains(strings.Fields(want), after.State) {
		return false
	}
	for name, value := range params {
		if !shows(name, value, before, after) {
			return false
		}
	}

	moved := func(name string, sign, limit float64) bool {
		return (after.number(name)-before.number(name))*sign > 0 || after.number(name) == limit
	}
	has := func(e snapshot, field, value string) (n int) {
		for _, item := range e.Items {
			if item[field] == value {
				n++
			}
		}
		return n
	}
	a := after.Attributes
	switch action {
	case "open":
		return a["current_position"] == nil || a["current_position"] == 100.0
	case "open_tilt":
		return a["current_tilt_position"] == a["open_tilt_position"]
	case "close_tilt":
		return slices.Contains(a["closed_tilt_positions"].([]any), a["current_tilt_position"])
	case "volume_up":
		return moved("volume_level", 1, 1)
	case "volume_down":
		return moved("volume_level", -1, 0)
	case "increase_speed":
		return moved("percentage", 1, 100)
	case "decrease_speed":
		return moved("percentage", -1, 0)
	case "increment":
		return moved("", 1, max(after.number("max"), after.number("maximum")))
	case "decrement":
		return moved("", -1, 0)
	case "mute", "unmute":
		return a["is_volume_muted"] == (action == "mute")
	case "next", "previous":
		return a["media_title"] != before.Attributes["media_title"]
	case "unjoin":
		members, _ := a["group_members"].([]any)
		return len(members) == 0
	case "press", "activate", "send_message", "select_next", "select_previous":
		return after.State != before.State
	case "run", "trigger":
		return a["last_triggered"] != before.Attributes["last_triggered"]
	case "change":
		return fmt.Sprint(a["finishes_at"]) > fmt.Sprint(before.Attributes["finishes_at"])
	case "clear":
		return after.State == ""
	case "enable_motion_detection", "disable_motion_detection":
		return (a["motion_detection"] == true) == (action == "enable_motion_detection")
	case "add_item":
		return has(after, "summary", "Soap") == has(before, "summary", "Soap")+1
	case "create_event":
		return has(after, "start", "2031-02-03T12:00:00-08:00") == has(before, "start", "2031-02-03T12:00:00-08:00")+1
	case "remove_item":
		return len(after.Items) == len(before.Items)-1
	case "complete_item":
		return has(after, "status", "completed") > has(before, "status", "completed") || has(after, "status", "needs_action") == 0
	case "remove_completed_items":
		return has(after, "status", "completed") == 0
	}
	return true
}

// shows says whether one param has had its effect.
func shows(name string, value any, before, after snapshot) bool {
	a := after.Attributes
	n, isNumber := value.(float64)
	near := func(attribute string, want, tolerance float64) bool {
		return math.Abs(after.number(attribute)-want) <= tolerance
	}
	rgb, _ := a["rgb_color"].([]any)
	channel := func(i int) float64 { c, _ := rgb[i].(float64); return c }
	switch name {
	case "brightness_pct":
		return near("brightness", 2.55*n, 1)
	case "brightness_step_pct":
		return near("brightness", min(before.number("brightness")+2.55*n, 255), 2)
	case "color_name": // teal
		return rgb != nil && channel(0) < 30 && math.Abs(channel(1)-channel(2)) < 30
	case "rgb_color": // orange red
		return rgb != nil && channel(0) > 4*channel(1) && channel(1) > channel(2)
	case "color_temp_kelvin":
		return near(name, n, 50) || a[name] == nil && rgb != nil && channel(0) > channel(1) && channel(1) > channel(2) && channel(2) > 150
	case "percentage":
		return near(name, n, after.number("percentage_step"))
	case "temperature_step":
		target := "temperature"
		if a[target] == nil {
			target = "target_temp_high"
		}
		return near(target, min(before.number(target)+n, after.number("max_temp")), 0.1)
	case "volume_step":
		return math.Abs(math.Abs(after.number("volume_level")-before.number("volume_level"))-n) < 0.01 || near("volume_level", 1, 0) || near("volume_level", 0, 0)
	case "away_mode":
		return a[name] == "on"
	case "datetime":
		return after.State == "2031-02-03T12:05:06+00:00" // from the home's zone
	case "group_members":
		return strings.Contains(fmt.Sprint(a[name]), "bedroom")
	case "duration":
		return after.domain() != "timer" || before.State == "active" || a["remaining"] == "0:02:00"
	case "status", "description", "due_date", "due_datetime":
		return strings.Contains(fmt.Sprint(after.Items), strings.Replace(fmt.Sprint(value), " ", "T", 1))
	case "percentage_step", "media_content_type":
		return true
	}
	attribute, renamed := shownAs[name]
	if !renamed {
		attribute = name
	}
	if _, shown := a[attribute]; !shown && attribute != "" { // such as a code or a message
		return true
	}
	if isNumber {
		return near(attribute, n, 0.1)
	}
	return attribute == "" && after.State == value || a[attribute] == value
}
