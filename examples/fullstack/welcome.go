package main

// What the console says on an empty start. Each part adds its own.
const (
	tryFirst = `# Try first
- [Read the home](#tools/ha_find), or [switch something in it](#tools/ha_control).
- [Look at the screen](#tools/look_screen).
- [Start the game](#tools/system_launch_program), whose commands then become tools.
- Add any MCP server: pass a desktop client's config file as ` + "`-config FILE`.\n"

	addAHome = "\n# Add your home\nThis one is simulated. In Home Assistant, make a long-lived token under your profile, Security. Then start again with:\n" +
		"```\nHA_URL=http://homeassistant.local:8123\nHA_TOKEN=…\n```\n"

	addTheExtension = "\n# Add the browser extension\n"

	addAnAssistant = "\n# Add an assistant\nIt lasts, and events and the clock wake it. With a model, put this into the `-config` file:\n" +
		"```\n{\"assistant\": {\"servers\": [\"home\"]}}\n```\n"
)
