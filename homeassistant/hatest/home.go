package hatest

import "slices"

// A Home is what a [Server] starts with.
type Home struct {
	Floors   []Floor
	Areas    []Area
	Devices  []Device
	Entities []Entity
	Labels   []Label
	TimeZone string         // such as "Europe/Oslo"; UTC if empty
	Energy   map[string]any // the energy dashboard's settings, as energy/get_prefs gives them
}

// A Label marks devices and areas, and the entities that list it.
type Label struct {
	ID, Name           string
	DeviceIDs, AreaIDs []string
}

// A Floor groups areas.
type Floor struct {
	ID, Name string
	Aliases  []string
}

// An Area is a room.
type Area struct {
	ID, Name, FloorID string
	Aliases           []string
}

// A Device gives its area, or else its parent's, to its entities that have none.
type Device struct {
	ID, Name, AreaID, ParentID string
}

func (h *Home) areaOf(e *Entity) string {
	area, device := e.AreaID, e.DeviceID
	for range 2 { // the device, then its parent
		if i := slices.IndexFunc(h.Devices, func(d Device) bool { return d.ID == device }); area == "" && i >= 0 {
			area, device = h.Devices[i].AreaID, h.Devices[i].ParentID
		}
	}
	return area
}

func newEntity(id, name, state, area string, attributes object, aliases ...string) Entity {
	attributes = cloneObject(attributes)
	attributes["friendly_name"] = name
	return Entity{ID: id, State: state, AreaID: area, Attributes: attributes, Aliases: aliases}
}

// DefaultHome returns a new copy of a small house. Its entities are:
//
//	living_room  light.living_room (off; colour), light.floor_lamp, media_player.tv,
//	             climate.thermostat, sensor.living_room_temperature, scene.movie_night
//	kitchen      light.kitchen (dimmable), switch.coffee_maker, switch.coffee_maker_led (config)
//	hall         light.hall (on and off only), lock.front_door, binary_sensor.front_door,
//	             alarm_control_panel.house, vacuum.robot
//	garage       cover.garage_door, cover.garage_window, light.garage (unavailable)
//	bedroom      light.bedroom, fan.bedroom, cover.bedroom_blind
//	no area      group.entrance (the hall light and the lock), script.good_night, weather.home,
//	             input_boolean.guest_mode, input_number.watering_minutes, input_select.house_mode,
//	             input_text.note, input_datetime.wake_up, input_button.doorbell
//
// The kitchen's and the bedroom's lights are both named "Ceiling Light". Areas
// have Chinese aliases.
func DefaultHome() *Home {
	type l = []string
	dimmer := func(brightness any) object {
		return object{"supported_color_modes": l{"brightness"}, "brightness": brightness, "supported_features": 32}
	}
	onOff := object{"supported_color_modes": l{"onoff"}, "supported_features": 0}
	coffee := newEntity("switch.coffee_maker", "Café Machine", "off", "", object{"device_class": "outlet"}, "咖啡机")
	led := newEntity("switch.coffee_maker_led", "Café Machine LED", "on", "", nil)
	coffee.DeviceID, led.DeviceID, led.Category = "coffee_socket", "coffee_socket", "config"

	return &Home{
		Floors: []Floor{{"ground", "Ground Floor", l{"downstairs"}}, {"first", "First Floor", l{"upstairs"}}},
		Areas: []Area{
			{"living_room", "Living Room", "ground", l{"lounge", "客厅"}},
			{"kitchen", "Kitchen", "ground", l{"厨房"}},
			{"hall", "Hall", "ground", l{"门厅"}},
			{"garage", "Garage", "ground", l{"车库"}},
			{"bedroom", "Bedroom", "first", l{"卧室"}},
		},
		Devices: []Device{{ID: "power_strip", Name: "Power Strip", AreaID: "kitchen"}, {ID: "coffee_socket", Name: "Socket 1", ParentID: "power_strip"}},
		Entities: []Entity{
			newEntity("light.living_room", "Living Room Lamp", "off", "living_room", object{
				"supported_color_modes": l{"color_temp", "hs"}, "min_color_temp_kelvin": 2000, "max_color_temp_kelvin": 6535,
				"brightness": nil, "effect_list": l{"off", "candle"}, "supported_features": 4 | 32,
			}, "客厅台灯"),
			newEntity("light.floor_lamp", "Floor Lamp", "on", "living_room", dimmer(128), "reading light", "落地灯"),
			newEntity("light.kitchen", "Ceiling Light", "on", "kitchen", dimmer(255)),
			newEntity("light.bedroom", "Ceiling Light", "off", "bedroom", dimmer(nil)),
			newEntity("light.hall", "Hall Light", "off", "hall", onOff),
			newEntity("light.garage", "Garage Light", "unavailable", "garage", onOff),
			coffee, led,
			newEntity("fan.bedroom", "Bedroom Fan", "off", "bedroom", object{
				"percentage": 0, "percentage_step": 1, "oscillating": false, "preset_modes": l{"auto", "sleep"}, "supported_features": 1 | 2 | 8 | 16 | 32,
			}),
			newEntity("cover.bedroom_blind", "Bedroom Blind", "open", "bedroom", object{"device_class": "blind", "current_position": 70, "supported_features": 15}),
			newEntity("cover.garage_door", "Garage Door", "closed", "garage", object{"device_class": "garage", "supported_features": 3}),
			newEntity("cover.garage_window", "Garage Window", "closed", "garage", object{"device_class": "window", "supported_features": 3}),
			newEntity("climate.thermostat", "Thermostat", "heat", "living_room", object{
				"hvac_modes": l{"off", "heat", "cool"}, "min_temp": 7, "max_temp": 35, "target_temp_step": 0.5, "temperature_unit": "°C", "temperature": 20,
				"current_temperature": 19.5, "preset_modes": l{"home", "eco"}, "preset_mode": "home", "supported_features": 1 | 16 | 128 | 256,
			}),
			newEntity("media_player.tv", "TV", "paused", "living_room", object{
				"device_class": "tv", "volume_level": 0.3, "is_volume_muted": false, "source": "HDMI 1", "source_list": l{"HDMI 1", "Radio"},
				"media_title": "Track 1", "media_track": 1, "entity_picture": "/api/media_player_proxy/media_player.tv?token=5f1c9a",
				"supported_features": 1 | 4 | 8 | 16 | 32 | 128 | 256 | 2048 | 4096 | 16384,
			}, "television", "电视"),
			newEntity("lock.front_door", "Front Door", "locked", "hall", object{"supported_features": 0}),
			newEntity("binary_sensor.front_door", "Front Door", "off", "hall", object{"device_class": "door"}),
			newEntity("alarm_control_panel.house", "House Alarm", "disarmed", "hall", object{"supported_features": 7}),
			newEntity("vacuum.robot", "Robot Vacuum", "docked", "hall", object{
				"fan_speed": "medium", "fan_speed_list": l{"quiet", "medium", "max"}, "supported_features": 4 | 8 | 16 | 32 | 512 | 4096 | 8192,
			}),
			newEntity("sensor.living_room_temperature", "Living Room Temperature", "19.5", "living_room", object{"device_class": "temperature", "unit_of_measurement": "°C"}),
			newEntity("weather.home", "Forecast", "cloudy", "", object{"temperature": 11, "temperature_unit": "°C", "supported_features": 1 | 2 | 4}),
			newEntity("group.entrance", "Entrance", "off", "", object{"entity_id": l{"light.hall", "lock.front_door"}}),
			newEntity("scene.movie_night", "Movie Night", "unknown", "living_room", object{"entity_id": l{"light.living_room", "media_player.tv"}}),
			newEntity("script.good_night", "Good Night", "off", "", object{"last_triggered": nil, "mode": "single"}),
			newEntity("input_boolean.guest_mode", "Guest Mode", "off", "", nil),
			newEntity("input_number.watering_minutes", "Watering Minutes", "10.0", "", object{"min": 0, "max": 60, "step": 1}),
			newEntity("input_select.house_mode", "House Mode", "Home", "", object{"options": l{"Home", "Away", "Night"}}),
			newEntity("input_text.note", "Note", "", "", object{"min": 0, "max": 100}),
			newEntity("input_datetime.wake_up", "Wake Up", "07:00:00", "", object{"has_date": false, "has_time": true}),
			newEntity("input_button.doorbell", "Doorbell", "unknown", "", nil),
		},
	}
}
