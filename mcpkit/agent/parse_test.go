package agent_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

const (
	on  = `{"action":"call_tool","tool":"on","args":{"n":9007199254740993}}`
	off = `{"action":"call_tool","tool":"off","args":{}}`

	wantOn, wantOff = `on{"n":9007199254740993}`, `off{}`
)

func fenced(s string) string { return "```json\n" + s + "\n```" }

// replies maps what a model wrote to its calls, or to "error: " and a part of the error.
var replies = map[string]string{
	"Sure.\n" + fenced(on) + "\nDone?":                    wantOn,
	"I will call " + on + " now.":                         wantOn,
	fenced(on) + " then " + fenced(off):                   wantOn + wantOff,
	"[" + on + ",\n" + off + ",]":                         wantOn + wantOff,
	"<think>Maybe " + off + "</think>" + on:               wantOn,
	"<think>Maybe {\"action\":\"call_to</think>" + on:     wantOn,
	"Maybe " + off + "</think>" + on:                      wantOn,
	"if (a) { b(); }, {x}, it's {{ \"a\": 1 }} and " + on: wantOn,

	`{"action":"call_tool","tool":"off"}`:                                 wantOff,
	`{"args":null,"tool":"off","action":"call_tool"}`:                     wantOff,
	`{"action":"call_tool","tool":"t","arguments":{"a":1}}`:               `t{"a":1}`,
	`{"tool":"t","parameters":{"a":1}}`:                                   `t{"a":1}`,
	`{"name":"t","arguments":"{\"a\":1}"}`:                                `t{"a":1}`,
	`{"type":"function","function":{"name":"t","arguments":"{\"a\":1}"}}`: `t{"a":1}`,
	`<tool_call>{"name":"t","arguments":{"a":1}}</tool_call>`:             `t{"a":1}`,
	"<tool_call>\n{\"name\":\"off\"}\n":                                   wantOff,
	`{"action":"call_tool","tool":"t","args":{"a":[1,],},}`:               `t{"a":[1 ] }`,
	`{“action”:“call_tool”,“tool”:“t”,“args”:{“a”:“say “hi” twice”}}`:     `t{"a":"say “hi” twice"}`,
	`{"action":"call_tool","tool":"t","args":{"a":"“x”: ,}",}}`:           `t{"a":"“x”: ,}" }`,
	"{\"tool\":\"t\",\"args\":{\"a\":\"two\nlines\"}}":                    `t{"a":"two\nlines"}`,

	// What parses is kept as it is, and nothing inside a string is a boundary.
	fenced(`{"tool":"t","args":{"a":"` + "```" + ` }}, ] “q” <think>"}}`):            `t{"a":"` + "```" + ` }}, ] “q” <think>"}`,
	`<tool_call>{"name":"t","arguments":{"a":"</tool_call></think>\""}}</tool_call>`: `t{"a":"</tool_call></think>\""}`,
	`{"tool":"t","args":{"inner":` + off + `}}`:                                      `t{"inner":` + off + `}`,

	"": "", "The lamp is on.": "", "Use call_tool, or a <tool_call> tag. }{": "",
	`{"name":"Bob","age":3}`: "", `{"tool":"hammer"}`: "", `{"name":"ls","args":["-l"]}`: "", `{"name": "Bob", ...}`: "", `{"temperature": 2`: "",
	`{"action":"reply","tool":"t","args":{}}`: "", `{"example":` + on + `}`: "", `<think>No tool needed.</think>Hello`: "",
	`{"name":"t","description":"d","parameters":{}}`: "", `{"name":"t","parameters":{"type":"object","properties":{}}}`: "",

	"<think>" + on + "</think>It is on.":                        "error: inside <think>",
	"<think>" + on:                                              "error: inside <think>",
	"```json\n" + on[:50]:                                       "error: cut off",
	`{"action":"call_t`:                                         "error: cut off",
	`{"name":"t","arguments":{"a":`:                             "error: cut off",
	fenced(on[:len(on)-1]):                                      "error: lacks a closing",
	off + `{"action":"call_tool","tool":"t","args":{"a":b}}`:    "error: not valid JSON",
	`{'action':'call_tool','tool':'t','args':{'a':'}'}}`:        "error: not valid JSON",
	`{"action":"call_tool","tool":"t","args":{,}}`:              "error: not valid JSON",
	`{"action":"call_tool","tool":"t","args":"{\"a\":"}`:        "error: not a JSON object",
	`{"action":"call_tool","tool":"t","args":""}`:               "error: not a JSON object",
	`{"action":"call_tool","tool":"t","args":[1]}`:              "error: not a JSON object",
	`{"action":"call_tool","tool":"t","brightness":1}`:          `error: belong in "args"`,
	`{"action":"call_tool","tool":"t","args":{},"arguments":1}`: "error: has both",
	`{"action":"call_tool","args":{}}`:                          "error: does not name its tool",
	"<tool_call>":                                               "error: does not hold",
	"<tool_call>on(1)</tool_call>":                              "error: does not hold",
}

func TestParseCalls(t *testing.T) {
	for text, want := range replies {
		calls, err := agent.ParseCalls(text)
		var got strings.Builder
		for _, c := range calls {
			fmt.Fprintf(&got, "%s%s", c.Name, c.Args)
		}
		part, wantErr := strings.CutPrefix(want, "error: ")
		if wantErr && (calls != nil || !strings.Contains(fmt.Sprint(err), part)) || !wantErr && (err != nil || got.String() != want) {
			t.Errorf("%s\n got %s, %v\nwant %s", text, &got, err, want)
		}
	}
}

func FuzzParseCalls(f *testing.F) {
	for text := range replies {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		calls, err := agent.ParseCalls(text)
		for _, c := range calls {
			if err != nil || c.Name == "" || !json.Valid(c.Args) || c.Args[0] != '{' {
				t.Fatalf("%q gives %q %s, %v", text, c.Name, c.Args, err)
			}
		}
		// Any text survives as an argument.
		args, _ := json.Marshal(map[string]string{"a": text})
		if calls, err = agent.ParseCalls(fenced(`{"tool":"t","args":` + string(args) + `}`)); len(calls) != 1 || string(calls[0].Args) != string(args) {
			t.Fatalf("%s came back as %v, %v", args, calls, err)
		}
	})
}

// BenchmarkParseCalls reports the time for 10 MB of each worst case over ten
// times that for 1 MB: about 1 if the parser is linear, and 10 if it is quadratic.
func BenchmarkParseCalls(b *testing.B) {
	for _, unit := range []string{`{`, `{ `, `{"a":`, `{"a":1}`, `{"a`, "{\"a\"`", `{“a” `, `<think>`, `<think>{"a</think>`, `</think>`, `<tool_call>`, `<tool_call> `, "<tool_call>``", on} {
		b.Run(unit[:min(len(unit), 20)], func(b *testing.B) {
			var took [2]time.Duration
			for b.Loop() {
				for i, size := range []int{1 << 20, 10 << 20} {
					text := strings.Repeat(unit, size/len(unit))
					start := time.Now()
					_, _ = agent.ParseCalls(text)
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[1])/float64(10*took[0]), "growth")
		})
	}
}
