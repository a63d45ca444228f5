package access_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestRulesOnArguments(t *testing.T) {
	b := newBed(t, `{}`, nil)
	for rule, calls := range map[string][]string{ // those that start with "!" do not match
		`{"action":"open*"}`: {
			`{"action":"open_cover"}`, `{"action":" OPEN\n"}`, `{"action":"\u006fpen"}`, `{"action":"open/a\nb"}`, `{"Action":"open"}`, `{"action":"open","action":"close"}`,
			`{"action":["close","open"]}`, `{"action":[]}`, `{"action":[["close"]]}`, `{"action":{"do":"close"}}`, `{"action":null}`, `{"action":1}`, `{"action":true}`,
			`!{"action":"close"}`, `!{"action":"reopen"}`, `!{"action":["close"]}`, `!{}`, `!{"other":"open"}`,
		},
		`{"path":"/etc/*"}`:           {`{"path":"/etc/a/b"}`, `{"path":"/tmp/../etc/a"}`, `{"path":"//etc/a"}`, `!{"path":"/tmp/etc/a"}`},
		`{"path":"C:\\Users\\*"}`:     {`{"path":"c:/users/a"}`, `{"path":"C:\\Users\\a"}`, `!{"path":"C:\\Temp"}`},
		`{"a":"[x|y].?"}`:             {`{"a":"[x|y].é"}`, `!{"a":"x.z"}`},
		`{"id":9007199254740993}`:     {`{"id":9007199254740993.0}`, `{"id":"1"}`, `!{"id":9007199254740992}`},
		`{"force":true,"a":["x",""]}`: {`{"force":true,"a":""}`, `{"force":"no","a":"x"}`, `!{"force":false,"a":"x"}`, `!{"force":true,"a":"y"}`},
		`{"params":{"to":"*@*"}}`:     {`{"params":{"to":"a@b"}}`, `{"params":"{}"}`, `{"params":[{"to":"@"}]}`, `!{"params":{"to":"a"}}`},
	} {
		b.set(`{"deny":[{"tool":"door__*","arguments":` + rule + `}]}`)
		b.has(b.list(b.hub), "door__control")
		for _, args := range calls {
			args, passes := strings.CutPrefix(args, "!")
			direct, searched := call(t.Context(), b.hub, "control", args), call(t.Context(), b.hub.Search(), "call_tool", `{"name":"door__control","arguments":`+args+`}`)
			if want := map[bool]string{true: "ok", false: "refused"}[passes]; !strings.HasPrefix(direct, want) || !strings.HasPrefix(searched, want) {
				t.Errorf("%s on %s: got %s and %s, want %s", rule, args, direct, searched, want)
			}
		}
	}
}

func TestARuleIsNotLostToAName(t *testing.T) {
	b, long := newBed(t, `{}`, nil), strings.Repeat("very_", 14)
	b.door.SetTools(mcpkittest.Tool{Name: long + "delete"}, mcpkittest.Tool{Name: "control", Definition: `{"name":"control","inputSchema":{"type":"object","properties":{"action":{}}}}`})
	b.eventually("the new tool", func() bool { return strings.Contains(b.list(b.hub), "very") })
	b.set(fmt.Sprintf(`{"deny":["door__%sdelete",{"tool":"door__control","arguments":{"acton":"open"}}]}`, long))
	b.has(b.list(b.hub), "!very")
	b.has(call(t.Context(), b.hub, "control", `{"action":"open"}`), "refused")
	b.has(b.Warnings(), "an argument that the tool does not have")
}

func TestAnArgumentThatIsLeftOutHasItsDefault(t *testing.T) {
	b := newBed(t, `{}`, nil)
	b.door.SetTools(mcpkittest.Tool{Name: "move", Reply: "moved", Definition: `{"name":"move","inputSchema":{"type":"object","properties":{
		"action":{"default":"open"},"code":{"default":null},"tell":{"default":[]}}}}`})
	b.eventually("the new tool", func() bool { return strings.Contains(b.list(b.hub), "move") })
	b.set(`{"deny":[{"tool":"*move","arguments":{"action":"open"}},{"tool":"*move","arguments":{"code":"1*"}},{"tool":"*move","arguments":{"tell":"all"}}]}`)
	for args, want := range map[string]string{`{}`: "refused", `{"Action":"close"}`: "refused", `{"action":"close"}`: "ok: moved"} {
		b.has(call(t.Context(), b.hub, "move", args), want)
	}
}
