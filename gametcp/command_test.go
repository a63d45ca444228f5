package gametcp

import (
	"encoding/json"
	"fmt"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var sample = Command{Name: "do", Params: []Param{
	{Name: "s"},
	{Name: "n", Type: "integer", Optional: true, Minimum: new(-1.0)},
	{Name: "f", Type: "number", Optional: true},
	{Name: "b", Type: "boolean", Optional: true},
	{Name: "e", Optional: true, Enum: []string{"x", "y"}},
	{Name: "rest", Type: "text", Optional: true},
}}

func TestEncode(t *testing.T) {
	for args, want := range map[string]string{
		`{"s":"a"}`:                      `do a`,
		`{"s":"","n":null}`:              `do ""`,
		`{"s":"null","b":false}`:         `do "null" null null false`,
		`{"s":"a\ngame_quit"}`:           `do "a\u000agame_quit"`,
		`{"s":"a 1"}`:                    `do "a 1"`,
		`{"s":"\"\\"}`:                   `do "\"\\"`,
		`{"s":"好","n":2.0,"f":1e3}`:      `do 好 2 1000`,
		`{"s":"a","n":9007199254740993}`: `do a 9007199254740993`,
		`{"s":"a","e":"y","rest":"p q"}`: `do a null null null y p q`,
	} {
		if got, err := sample.encode([]byte(args)); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", args, got, err, want)
		}
	}
	for args, want := range map[string]string{
		``:                                "s is missing",
		`[]`:                              "not a JSON object",
		`{"s":1}`:                         "s must be a string, not 1",
		`{"s":"a","z":1}`:                 `unknown argument "z"`,
		`{"s":"a","n":"0\ngame_quit"}`:    "n must be an integer",
		`{"s":"a","n":0.5}`:               "n must be an integer",
		`{"s":"a","n":-2}`:                "of at least -1, not -2",
		`{"s":"a","n":1e19}`:              "n must be an integer",
		`{"s":"a","n":1e999999999}`:       "n must be an integer",
		`{"s":"a","f":1e999}`:             "f must be a number",
		`{"s":"a","b":"true"}`:            "b must be a boolean",
		`{"s":"a","e":"z"}`:               "one of x, y",
		`{"s":"a","rest":"b\ngame_quit"}`: "a single line",
	} {
		_, err := sample.encode([]byte(args))
		wantError(t, err, nil, want)
	}
}

// Whatever two strings hold, they make one command and arrive as themselves.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{"", "null", "a b", `"`, `\`, "a\r\ngame_quit", "\u2028\u0085\u00a0", "\x00", `a" "b`, "🙂<&>"} {
		f.Add(seed, seed)
	}
	c := Command{Name: "do", Params: []Param{{Name: "a"}, {Name: "b"}}}
	f.Fuzz(func(t *testing.T, a, b string) {
		if !utf8.ValidString(a) || !utf8.ValidString(b) {
			_, _ = c.decode("do " + a + " " + b) // must not panic
			return
		}
		args, _ := json.Marshal(map[string]string{"a": a, "b": b})
		text, err := c.encode(args)
		if err != nil || !oneLine(text) {
			t.Fatalf("%s became %q, %v", args, text, err)
		}
		if back, err := c.decode(text); string(back) != string(args) {
			t.Fatalf("%s became %q and then %s, %v", args, text, back, err)
		}
	})
}

func TestDefine(t *testing.T) {
	type Place struct {
		Room string `json:"room" enum:"hall,attic" jsonschema:"Where"`
	}
	type spawn struct {
		Place
		Count  uint8
		Speed  *float64 `json:"speed" minimum:"0.5"`
		Boss   bool     `json:"boss,omitzero"`
		Hidden string   `json:"-"`
	}
	bubble(t, "arguments and discovery", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		Define(r.Handler, "spawn", "Add enemies.", func(c *Call, in spawn) error {
			fmt.Fprintln(r, in.Room, in.Count, in.Speed == nil, in.Boss)
			c.Respond()
			return nil
		})
		e := r.dial()
		fmt.Fprintln(r, "starting")
		r.run(e, commandList)
		var got catalog
		reply := parseReply("", e.read())
		if err := json.Unmarshal([]byte(reply.catalog), &got); err != nil || reply.Text != "" {
			t.Fatal(reply, err)
		}
		want := catalog{1, []Command{{"spawn", "Add enemies.", []Param{
			{Name: "room", Type: "string", Description: "Where", Enum: []string{"hall", "attic"}},
			{Name: "Count", Type: "integer", Minimum: new(0.0)},
			{Name: "speed", Type: "number", Optional: true, Minimum: new(0.5)},
			{Name: "boss", Type: "boolean", Optional: true},
		}}}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		r.run(e, "spawn hall  3 null true")
		e.want("[EARLIER] starting\nhall 3 true true")
		for command, cause := range map[string]string{
			"spawn":                    "room is missing",
			"spawn hall 256":           "Count is out of range",
			`spawn "hall"1`:            "room: bad quoting",
			"spawn hall 1 1 true more": "too many arguments",
		} {
			r.run(e, command)
			e.want("[EXCEPTION] " + command + ": " + cause + "; usage: spawn <room:string> <Count:integer> [speed:number] [boss:boolean]")
		}
	})
	bubble(t, "a client that did not ask gets no list", func(t *testing.T) {
		r := newRig(t, HandlerOptions{})
		e := r.dial()
		r.run(e, "hold")
		Define[struct{}](r.Handler, "new", "", nil)
		r.Respond()
		e.want("")
	})
	for want, define := range map[string]func(*Handler){
		"a name is":    func(h *Handler) { Define[struct{}](h, "two words", "", nil) },
		"reserved":     func(h *Handler) { Define[struct{}](h, CommandQuit, "", nil) },
		"not a struct": func(h *Handler) { Define[int](h, "a", "", nil) },
		"field List":   func(h *Handler) { Define[struct{ List []int }](h, "a", "", nil) },
		"unexpected )": func(h *Handler) { h.Handle("a)|(b", nil) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() { wantContains(t, fmt.Sprint(recover()), want) }()
			define(NewHandler(nil))
		})
	}
}
