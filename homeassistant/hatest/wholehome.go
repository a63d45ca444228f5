package hatest

import "time"

// WholeHome returns [DefaultHome] with more to run. It is the home that
// package homeassistant simulates. It adds:
//
//	todo.shopping_list, calendar.family, timer.kitchen, notify.phone, camera.porch,
//	media_player.speaker (which searches), humidifier.bedroom, water_heater.boiler,
//	lawn_mower.garden, siren.hall, remote.tv, update.router, sensor.electricity,
//	script.water_plants (with a field and a response), and the label "Night"
//
// Turning input_boolean.open_front_door on opens the door:
// binary_sensor.front_door follows it, and sets off automation.count_visits,
// which adds to counter.visits.
func WholeHome() *Home {
	type l = []string
	h := DefaultHome()
	h.Labels = []Label{{ID: "night", Name: "Night"}}
	h.Energy = object{"energy_sources": []object{{"type": "grid", "stat_energy_from": "sensor.electricity"}}}
	for i := range h.Entities {
		switch e := &h.Entities[i]; e.ID {
		case "binary_sensor.front_door":
			e.Wraps = "input_boolean.open_front_door"
		case "lock.front_door":
			e.Attributes["supported_features"] = 1
		case "light.floor_lamp", "light.hall":
			e.Labels = l{"night"}
		}
	}

	list := newEntity("todo.shopping_list", "Shopping List", "1", "", object{"supported_features": 1 | 2 | 4 | 16 | 32 | 64})
	list.Items = []object{{"summary": "Milk", "status": "needs_action"}, {"summary": "Bread", "status": "completed"}}
	calendar, tomorrow := newEntity("calendar.family", "Family", "off", "", object{"supported_features": 1}), time.Now().Add(24*time.Hour).Truncate(time.Hour)
	calendar.Items = []object{{"summary": "Dentist", "start": stamp(tomorrow), "end": stamp(tomorrow.Add(time.Hour))}}
	speaker := newEntity("media_player.speaker", "Kitchen Speaker", "idle", "kitchen", object{
		"device_class": "speaker", "volume_level": 0.2, "is_volume_muted": false, "supported_features": 1 | 4 | 8 | 128 | 256 | 512 | 16384 | 4194304,
	})
	speaker.Items = []object{
		{"title": "Morning Jazz", "media_class": "playlist", "media_content_type": "playlist", "media_content_id": "library://playlist/1"},
		{"title": "Evening News", "media_class": "channel", "media_content_type": "music", "media_content_id": "library://radio/2"},
	}
	script := newEntity("script.water_plants", "Water Plants", "off", "", object{"last_triggered": nil, "mode": "single"})
	script.Fields = object{"minutes": object{"required": true, "description": "How long", "selector": object{"number": object{"min": 1, "max": 30}}}}
	script.Response = object{"watered": true}
	automation := newEntity("automation.count_visits", "Count Visits", "on", "", object{"id": "count_visits", "last_triggered": nil, "mode": "single"})
	automation.Trigger, automation.Sequence = "binary_sensor.front_door", []Call{{Service: "counter.increment", EntityIDs: l{"counter.visits"}}}

	h.Entities = append(h.Entities, list, calendar, speaker, script, automation,
		newEntity("input_boolean.open_front_door", "Open the Front Door", "off", "hall", nil),
		newEntity("counter.visits", "Visits", "0", "", object{"initial": 0, "step": 1, "minimum": 0}),
		newEntity("timer.kitchen", "Kitchen Timer", "idle", "kitchen", object{"duration": "0:05:00"}),
		newEntity("notify.phone", "Phone", "unknown", "", object{"supported_features": 1}),
		newEntity("camera.porch", "Porch Camera", "streaming", "", object{"access_token": "9c41d7", "supported_features": 1}),
		newEntity("humidifier.bedroom", "Humidifier", "off", "bedroom", object{
			"min_humidity": 30, "max_humidity": 70, "humidity": 45, "available_modes": l{"normal", "sleep"}, "mode": "normal", "supported_features": 1,
		}),
		newEntity("water_heater.boiler", "Boiler", "eco", "garage", object{
			"min_temp": 40, "max_temp": 60, "temperature": 50, "temperature_unit": "°C", "operation_list": l{"eco", "performance", "off"},
			"operation_mode": "eco", "away_mode": "off", "supported_features": 15,
		}),
		newEntity("lawn_mower.garden", "Mower", "docked", "", object{"supported_features": 7}),
		newEntity("siren.hall", "Siren", "off", "hall", object{"supported_features": 3}),
		newEntity("remote.tv", "TV Remote", "on", "living_room", object{"supported_features": 0}),
		newEntity("update.router", "Router Firmware", "on", "", object{"installed_version": "1.0", "latest_version": "1.1", "skipped_version": nil, "supported_features": 1}),
		newEntity("sensor.electricity", "Electricity Meter", "1200", "", object{"device_class": "energy", "state_class": "total_increasing", "unit_of_measurement": "kWh"}),
	)
	return h
}
