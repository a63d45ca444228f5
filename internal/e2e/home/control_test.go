package home

import (
	"fmt"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
)

type step struct{ target, action, params, outcome, detail string }

func runSteps(t *testing.T, b *backend, opts homeassistant.Options, steps []step) {
	t.Helper()
	_, session := b.open(t, homeassistant.Config{Options: opts, Policy: homeassistant.Policy{AllowSensitive: []string{"*"}}})
	for _, s := range steps {
		args := fmt.Sprintf(`{"targets":[%q],"action":%q,"params":{%s}}`, s.target, s.action, s.params)
		expect(t, session, "ha_control", args, s.outcome+": "+s.target, s.detail)
	}
}

func testControl(t *testing.T, b *backend) {
	const (
		bed, fan, hvac  = "light.bed_light", "fan.living_room_fan", "climate.hvac"
		player, cleaner = "media_player.walkman", "vacuum.demo_vacuum_0_ground_floor"
		ok              = "confirmed"
	)
	runSteps(t, b, homeassistant.Options{}, []step{
		{bed, "turn_on", `"brightness_pct":30`, ok, "brightness 76"},
		{bed, "turn_on", `"brightness":76`, "already", ""},
		{bed, "turn_on", `"color_temp_kelvin":4000`, ok, "color_temp_kelvin 4000"},
		{bed, "turn_on", `"color_name":"dark blue"`, ok, "rgb_color"},
		{bed, "turn_on", `"effect":"Off"`, ok, "effect off"},
		{bed, "turn_on", `"color_temp_kelvin":9000`, "failed", "2000-6535"},
		{bed, "toggle", ``, ok, "is off"},
		{"light.office_rgbw_lights", "turn_on", `"rgb_color":[40,200,120]`, ok, ""},
		{"light.living_room_rgbww_lights", "turn_on", `"color_name":"orchid"`, ok, ""},
		{"switch.ac", "turn_on", ``, ok, "is on"},
		{"switch.decorative_lights", "turn_off", ``, "unknown", "only assumed"},

		{fan, "turn_on", ``, ok, ""},
		{fan, "set_percentage", `"percentage":50`, ok, ""},
		{fan, "oscillate", `"oscillating":true`, ok, ""},
		{fan, "set_direction", `"direction":"reverse"`, ok, ""},
		{fan, "set_preset_mode", `"preset_mode":"smart"`, ok, ""},
		{fan, "turn_off", ``, ok, ""},
		{"fan.ceiling_fan", "oscillate", `"oscillating":true`, "failed", "it can: turn_on"},

		{"cover.hall_window", "set_position", `"position":20`, ok, "current_position 20"},
		{"cover.hall_window", "stop", ``, "already", ""},
		{"cover.living_room_window", "set_tilt", `"tilt_position":60`, ok, ""},
		{"cover.garage_door", "open", ``, ok, "is open"},
		{"cover.garage_door", "close", ``, ok, "is closed"},
		{"valve.front_garden", "close", ``, ok, "is closed"},

		{hvac, "set_temperature", `"temperature":22.5`, ok, "temperature 22.5"},
		{hvac, "set_temperature", `"temperature":19,"hvac_mode":"heat"`, ok, "is heat"},
		{hvac, "set_hvac_mode", `"hvac_mode":"Fan Only"`, ok, "is fan_only"},
		{hvac, "set_fan_mode", `"fan_mode":"auto_low"`, ok, ""},
		{hvac, "set_swing_mode", `"swing_mode":2`, ok, ""},
		{hvac, "set_humidity", `"humidity":50`, ok, ""},
		{hvac, "turn_off", ``, ok, ""},
		{hvac, "turn_on", ``, ok, ""},
		{"climate.ecobee", "set_temperature", `"target_temp_low":18,"target_temp_high":26`, ok, ""},
		{"climate.ecobee", "set_temperature", `"temperature":20`, "failed", "target_temp_low 7-35"},
		{"climate.ecobee", "set_preset_mode", `"preset_mode":"eco"`, ok, ""},

		{player, "pause", ``, ok, "is paused"},
		{player, "play", ``, ok, "is playing"},
		{player, "next", ``, ok, "media_title"},
		{player, "previous", ``, ok, "media_title"},
		{player, "set_volume", `"volume_level":0.35`, ok, ""},
		{player, "mute", ``, ok, "is_volume_muted true"},
		{player, "unmute", ``, ok, "is_volume_muted false"},
		{player, "stop", ``, ok, ""},
		{player, "turn_on", ``, ok, ""},
		{player, "turn_off", ``, ok, ""},
		{"media_player.lounge_room", "select_source", `"source":"youtube"`, ok, ""},

		{"lock.front_door", "unlock", ``, ok, "is unlocked"},
		{"lock.front_door", "lock", ``, ok, "is locked"},
		{"lock.front_door", "turn_off", ``, "failed", "it can: lock"},
		{"lock.openable_lock", "open", ``, ok, "is open"},

		{cleaner, "start", ``, ok, "is cleaning"},
		{cleaner, "pause", ``, ok, "is paused"},
		{cleaner, "stop", ``, ok, "is idle"},
		{cleaner, "clean_area", `"cleaning_area_id":"卧室"`, ok, "is cleaning"},
		{cleaner, "set_fan_speed", `"fan_speed":"max"`, ok, ""},
		{cleaner, "locate", ``, "unknown", "shows in no state"},

		{"scene.reading", "activate", ``, ok, "not checked"},
		{"scene.reading", "turn_on", ``, ok, ""},
		{"script.bedtime", "run", ``, ok, "not checked"},
		{"input_boolean.notify", "toggle", ``, ok, "is on"},
		{"input_number.noise_allowance", "set_value", `"value":3`, ok, "3.0 dB"},
		{"input_select.living_room_preset", "select_option", `"option":"home alone"`, ok, "Home Alone"},
		{"input_text.note", "set_value", `"value":"milk"`, ok, "is milk"},
		{"input_text.note", "set_value", `"value":"far too long for this helper"`, "failed", "0-20 characters"},
		{"input_text.note", "clear", ``, ok, ""},
		{"input_datetime.wake", "set_value", `"value":"06:30"`, ok, "06:30:00"},
		{"input_button.bell", "press", ``, ok, ""},

		{"light.pair", "turn_off", ``, ok, "is off"},
		{bed, "turn_on", ``, ok, ""},
	})
	runSteps(t, b, homeassistant.Options{ConfirmTimeout: 1500 * time.Millisecond}, []step{
		{"cover.bedroom_curtains", "open", ``, "pending", "under way"},
		{cleaner, "dock", ``, "pending", "is returning"},
	})
}

func testControlOverREST(t *testing.T, b *backend) {
	runSteps(t, b, homeassistant.Options{RESTOnly: true}, []step{
		{"light.pair", "turn_on", ``, "confirmed", "is on"}, // it was on, with one member off
		{"light.pair", "turn_on", ``, "already", ""},
		{"light.bed_light", "turn_on", `"brightness":180`, "confirmed", "brightness 180"},
		{"cover.hall_window", "set_position", `"position":30`, "confirmed", "current_position 30"},
		{"scene.reading", "activate", ``, "confirmed", ""},
	})
}
