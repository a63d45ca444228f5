package homeassistant

// What can only be read, and has nothing beyond its state.

func init() {
	define("sensor", domain{
		kinds:   "传感器",
		exposed: ofClass("aqi", "carbon_monoxide", "carbon_dioxide", "humidity", "pm10", "pm25", "temperature", "volatile_organic_compounds"),
	})

	opening, sensing := spelt{"open": "on", "closed": "off"}, spelt{"detected": "on", "clear": "off"}
	define("binary_sensor", domain{
		kinds: "传感器", states: onOff, exposed: ofClass("door", "garage_door", "lock", "motion", "opening", "presence", "window"),
		spoken: map[string]spelt{
			"door": opening, "garage_door": opening, "opening": opening, "window": opening,
			"motion": sensing, "occupancy": sensing, "smoke": sensing, "gas": sensing, "carbon_monoxide": sensing, "sound": sensing, "vibration": sensing,
			"lock": {"unlocked": "on", "locked": "off"}, "moisture": {"wet": "on", "dry": "off"}, "presence": {"home": "on", "away": "off"},
			"battery": {"low": "on", "normal": "off"}, "battery_charging": {"charging": "on"}, "connectivity": {"connected": "on", "disconnected": "off"},
		},
	})
	define("person device_tracker", domain{kinds: "people 家人", spoken: map[string]spelt{"": {"away": "not_home"}}})
}
