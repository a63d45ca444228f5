package callparse_test

import (
	"strings"
	"testing"
)

func TestCallsThatLostTheirTokensOrHaveNoKnownFormAreNoAnswer(t *testing.T) {
	bare := `{"name":"weather","arguments":` + args + `}`
	for _, text := range []string{
		"call:weather{city:Oslo,days:2}",
		"functions.weather:0" + args,
		"Now weather" + args,
		`{name: "weather", arguments: {city: "Oslo"}}`,
		`{'name': 'weather', 'arguments': {'city': 'Oslo'}}`,
		`{"tool":"weather","city":"Oslo"}`,
		`{"role":"assistant","content":null,"tool_calls":[{"id":"1","type":"function","function":` + bare + `}]}`,
		`{"thought":"Hm.","command":{"name":"weather","args":` + args + `}}`,
		"tool: weather\nargs:\n  city: Oslo",
		"<use_mcp_tool>\n<server_name>s</server_name>\n<tool_name>weather</tool_name>\n<arguments>\n" + args + "\n</arguments>\n</use_mcp_tool>",
		"<|tool_call:begin|>1<|tool_call:name|>weather<|tool_call:args|>" + args + "<|tool_call:end|>",
		`<|new|>run function="weather"<|text|>` + wipe + "<|done|>",
		`<run function="weather"><text>` + wipe,
		"<x|run>weather\n<x|text>" + wipe + "</x|text></x|run>",
	} {
		check(t, text, "again", "again")
	}
	for _, gap := range []string{"", "\n", "[ARGS]"} {
		check(t, "weather"+gap+args, want, want)
	}
}

func TestAnAnnouncedCallIsNoExample(t *testing.T) {
	block := "\n```json\n" + `{"name":"weather","arguments":` + args + "}\n```"
	for _, prose := range []string{
		"Let me see what the forecast says:", "I'll look it up on example.com.", "It looks like I need to ask.", "That might help, so I will check the format.",
	} {
		check(t, prose+block, want, "again")
	}
	for _, prose := range []string{"Let me give an example.", "A call looks like this:", "You could write:", "The log contains:", "例如："} {
		check(t, prose+block, want, "")
	}
	check(t, "I have a <think> tag here.\n"+families["Hermes"], "again", "again")
	check(t, "It has a `<think>` tag.\n"+families["Hermes"], want, want)
}

func TestAQuotationNeverRunsAsALeakedCall(t *testing.T) {
	call := strings.ReplaceAll(families["Hermes"], "\n", "")
	for _, text := range []string{
		"From the README:\n~~~\n" + call + "\n~~~", "From the README:\n````md\n```\n" + call + "\n```\n````", "From the README:\n\n    " + call,
		"From the README: ``" + call + "``", `From the README: "` + call + `"`, "> " + call, "Here is how Qwen calls a tool:\n" + call,
	} {
		if got := verdicts(text)[1]; got != "again" && got != "" {
			t.Errorf("%s is %s", text, got)
		}
	}
}

func TestAProgramThatHasAToolsNameIsAnAnswer(t *testing.T) {
	for _, code := range []string{"with open(p) as f:\n    f.wipe()", "def wipe():\n    pass", "await weather({city})"} {
		check(t, "Here it is:\n```py\n"+code+"\n```", "", "")
	}
	for _, code := range []string{"wipe()", "# Ask.\nweather(city='Oslo')"} {
		check(t, "Here it is:\n```py\n"+code+"\n```", "again", "again")
	}
}
