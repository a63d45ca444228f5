package gametcp

import (
	"encoding/json"
	"slices"
	"testing"
	"time"
)

func TestOptions(t *testing.T) {
	parse := func(text string) (LauncherOptions, error) {
		var o LauncherOptions
		if err := json.Unmarshal([]byte(text), &o); err != nil {
			return o, err
		}
		return o.resolved()
	}
	o, err := parse(`{"command":["game"],"start_timeout":"2m","commands":[{"name":"jump","params":[{"name":"height","type":"number","minimum":0}]}]}`)
	if err != nil || !slices.Equal(o.Command, []string{"game", "--port={port}"}) || o.StartTimeout != 2*time.Minute || *o.Commands[0].Params[0].Minimum != 0 {
		t.Errorf("got %+v, %v", o, err)
	}
	data, _ := json.Marshal(o)
	if again, err := parse(string(data)); err != nil || len(again.Command) != 2 || again.StartTimeout != o.StartTimeout {
		t.Errorf("%s read back as %+v, %v", data, again, err)
	}
	if o, _ := parse(`{"command":["game"],"env":{"PORT":"{port}"}}`); len(o.Command) != 1 {
		t.Errorf("the port is in env, and the command is %q", o.Command)
	}
	declare := func(commands string) string { return `{"command":["g"],"commands":[` + commands + `]}` }
	for text, want := range map[string]string{
		`{}`:                                   "either command",
		`{"command":["g"],"attach":"h:1"}`:     "either command",
		`{"attach":"9000"}`:                    "host:port",
		`{"attach":"h:1","build":["make"]}`:    "need command",
		`{"command":"game -x"}`:                "command: got string, want a list",
		`{"comand":["g"]}`:                     "comand: unknown field",
		`{"command":["g"],"quit_timeout":5}`:   "quit_timeout",
		`{"command":["g"],"token":"a\nb"}`:     "control characters",
		declare(`{"name":"a b"}`):              "a name is",
		declare(`{"name":"a"},{"name":"a"}`):   "taken",
		declare(`{"name":"game_quit"}`):        "reserved",
		declare(`{"name":"a","parameters":1}`): "commands[0].parameters",

		declare(`{"name":"a","params":[{"name":"p","type":"int"}]}`):               `"int" is none of`,
		declare(`{"name":"a","params":[{"name":"p"},{"name":"p"}]}`):               "twice",
		declare(`{"name":"a","params":[{"name":"p","type":"text"},{"name":"q"}]}`): "only the last",
	} {
		_, err := parse(text)
		wantError(t, err, nil, want)
	}
}

func TestSplitCommand(t *testing.T) {
	for line, want := range map[string][]string{
		` godot  --path . `:                {"godot", "--path", "."},
		`"my game" 'a "b"' c\ d "" x"y z"`: {"my game", `a "b"`, "c d", "", "xy z"},
		`C:\Games\a.exe \\host\share D:\`:  {`C:\Games\a.exe`, `\\host\share`, `D:\`},
		`"C:\My Games\a.exe" "a\"b"`:       {`C:\My Games\a.exe`, `a"b`},
		`a $HOME; b|c *`:                   {"a", "$HOME;", "b|c", "*"},
	} {
		if got, err := SplitCommand(line); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
	for line, want := range map[string]string{" ": "empty", `a "b`: "never closed"} {
		_, err := SplitCommand(line)
		wantError(t, err, nil, want)
	}
}
