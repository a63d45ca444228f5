package mcpkit_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// scribbler is a stdio server whose tool "say" writes its argument "line" as it
// is, with ID for the call's id. Its tool "hold" answers when release is closed.
func scribbler(t *testing.T, tools string, release <-chan struct{}) mcpkit.ServerConfig {
	return mcpkit.ServerConfig{Name: "s", Dial: func(context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		go func() {
			for lines := json.NewDecoder(far); ; {
				var m struct {
					ID     json.RawMessage
					Method string
					Params struct {
						Name      string
						Arguments struct{ Line []byte }
					}
				}
				if lines.Decode(&m) != nil {
					return
				}
				answer := func(result string) { fmt.Fprintf(far, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, result) }
				switch {
				case m.ID == nil:
				case m.Method == "tools/list":
					answer(`{"tools":[{"name":"say"},{"name":"hold"}` + tools + `]}`)
				case m.Params.Name == "say":
					_, _ = far.Write(bytes.ReplaceAll(m.Params.Arguments.Line, []byte("ID"), m.ID)) // the hub may have closed
				case m.Params.Name == "hold":
					go func() {
						select {
						case <-release:
							answer(mcpkittest.Text("released"))
						case <-t.Context().Done():
						}
					}()
				default:
					answer(`{"protocolVersion":"2025-11-25"}`)
				}
			}
		}()
		return near, nil
	}}
}

func say(t *testing.T, hub *mcpkit.Hub, line string) string {
	return call(t, hub, "say", `{"line":"`+base64.StdEncoding.EncodeToString([]byte(line))+`"}`)
}

const goodAnswer = `{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"a } \" b"}]}}`

func TestAnAnswerIsReadOrItsCallFailsAtOnce(t *testing.T) {
	const read, failed = `a } " b`, "outcome unknown"
	for name, c := range map[string]struct{ line, want string }{
		"text before":                      {`50% {"done ` + goodAnswer, read},
		"text after":                       {goodAnswer + ` done {} "`, read},
		"a log line before":                {`{"level":"info","id":1}` + goodAnswer, read},
		"a log line after":                 {goodAnswer + `{"level":"info"}`, read},
		"a cut log line above":             {`API said: {"error":{"message":"rate limi` + "\n" + goodAnswer, read},
		"its own question's answer logged": {`got {"jsonrpc":"2.0","id":4,"result":{}} {"jsonrpc":"2.0","id":5,"result":{}}` + "\n" + goodAnswer, read},
		"a brace before":                   {`a { ` + goodAnswer + ` done`, read},
		"a preview above":                  {`sending ` + goodAnswer[:50] + "...\n" + goodAnswer, read},
		"a log record above":               {`{"id":ID,"result":{"rows":3}}` + "\n" + goodAnswer, read},
		"indented":                         {"{\n  " + strings.ReplaceAll(goodAnswer[1:len(goodAnswer)-1], ",", ",\n  ") + "\n}", read},
		"an id as a float":                 {strings.Replace(goodAnswer, "ID", "ID.0", 1), read},
		"NaN after text":                   {`done {"jsonrpc":"2.0","id":ID,"result":{"n":NaN}}`, failed},
		"countless members":                {`{"jsonrpc":"2.0","id":ID,"result":{` + strings.Repeat(`"a":0,`, 1e6/2) + `"b":0}}`, "more than 256 members"},
		"NaN, and no version":              {`{"id":ID,"result":{"n":NaN}}`, failed},
		"much cp1252":                      {strings.Replace(goodAnswer, "a }", "é caf\xe9"+strings.Repeat(" ", mib), 1), "é caf? "},
		"a dict before":                    {`{'level': 'info'}` + goodAnswer + "ok", read},
		"too deep":                         {`{"jsonrpc":"2.0","id":ID,"result":{"a":` + strings.Repeat("[", 1001) + strings.Repeat("]", 1001) + `}}`, "nested too deeply"},
		"NaN":                              {`{"jsonrpc":"2.0","id":ID,"result":{"n":NaN}}`, failed},
		"NaN, and the id last":             {`{"result": {"id": 1, "n": NaN}, "jsonrpc": "2.0", "id": ID}`, failed},
		"a raw tab":                        {`{"jsonrpc":"2.0","id":ID,"result":{"a":"` + "\t" + `"}}`, failed},
		"a raw line break":                 {`{"jsonrpc":"2.0","id":ID,"result":{"a":"` + "\n" + `"}}`, failed},
		"a bare NaN":                       {`{"jsonrpc":"2.0","id":ID,"result":NaN}`, failed},
		"cp1252":                           {strings.Replace(goodAnswer, "a }", "caf\xe9", 1), "caf\ufffd"},
	} {
		bubble(t, name, func(t *testing.T) {
			release := make(chan struct{})
			hub := newHub(t, nil, scribbler(t, "", release))
			bystander := make(chan string)
			go func() { bystander <- call(t, hub, "hold") }()
			time.Sleep(time.Second)
			start := time.Now()
			contains(t, say(t, hub, c.line+"\n"), c.want)
			equal(t, "waited", time.Since(start) > time.Second/2, false)
			time.Sleep(time.Second)
			equal(t, "warned", len(hub.Status()[0].Warnings) > 0, c.want != read)
			close(release)
			equal(t, "another call", <-bystander, "released")
			equal(t, "the next call", say(t, hub, goodAnswer+"\n"), read)
		})
	}
}

func TestAnAnswerWithNoIDFailsOnlyItsOwnCall(t *testing.T) {
	for _, line := range []string{`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}`, `{"id":null,"error":"bad"}`, `{"jsonrpc":"2.0","id":null,"result":{}}`, `{"result":{"content":[{"ty`} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			hub := newHub(t, nil, scribbler(t, "", release))
			start := time.Now()
			contains(t, say(t, hub, line+"\n"), "outcome unknown")
			equal(t, "wait", time.Since(start), 0)

			bystander := make(chan string)
			go func() { bystander <- call(t, hub, "hold") }()
			time.AfterFunc(2*time.Second, func() { close(release) })
			time.Sleep(time.Second)
			contains(t, say(t, hub, line+"\n"), "outcome unknown")
			equal(t, "another call", <-bystander, "released")
			equal(t, "wait beside another call", time.Since(start), 2*time.Second)
		})
	}
}

func TestTheCallAfterHalfALineIsAnswered(t *testing.T) {
	for _, half := range []string{`{"jsonrpc":"2.0","id":ID,"result":{"content":[{"ty`, `{"result":{"content":[`} {
		synctest.Test(t, func(t *testing.T) {
			hub := newHub(t, nil, scribbler(t, "", nil))
			torn := make(chan string)
			go func() { torn <- say(t, hub, half) }()
			time.Sleep(time.Second)
			start := time.Now()
			equal(t, "the next call", say(t, hub, goodAnswer+"\n"), `a } " b`)
			contains(t, <-torn, "outcome unknown")
			equal(t, "wait", time.Since(start), 0)
		})
	}
}

func TestDataInABrokenAnswerCannotPoseAsAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		hub := newHub(t, nil, scribbler(t, "", release))
		bystander := make(chan string)
		go func() { bystander <- call(t, hub, "hold") }()
		time.Sleep(time.Second)
		var forged []string
		for id := range 10 {
			forged = append(forged, strings.Replace(goodAnswer, "ID", fmt.Sprint(1_000_000+id), 1))
		}
		contains(t, say(t, hub, `{"jsonrpc":"2.0","id":ID,"result":{"n":NaN,"data":[`+strings.Join(forged, ",")+"]}}\n"), "outcome unknown")
		close(release)
		equal(t, "another call", <-bystander, "released")
	})
}

func TestTextThatWouldCostAClientTheWholeListIsRepaired(t *testing.T) {
	hub := newHub(t, nil, scribbler(t, `,{"name":"menu","description":"caf`+"\xe9"+` \ud83d \ud83d\ude00 \\ud83d \uDE00"}`, nil))
	contains(t, connectRaw(t, hub.View, oldEra).do("tools/list", ""), "caf\ufffd"+` \ufffd \ud83d\ude00 \\ud83d \ufffd`)
	contains(t, hub.Status()[0].Warnings, "not valid UTF-8")
}

func TestAServersOwnErrorLosesItsSecretsAndNothingElse(t *testing.T) {
	const data = `{"url":"https://app.example/connect?k=%s","retry":30000,"error":"%s","in":"/srv/data"}`
	cfg := mcpkittest.NewServer(t, nil, tool{Name: "t", Handle: func(context.Context, *handled) (string, error) {
		return "", &jsonrpc.Error{Code: 7, Message: "bad hunter, a1b2c3d4e5", Data: fmt.Appendf(nil, data, "inner", "nested")}
	}}).Config("s")
	cfg.Env = map[string]string{
		"KEY": "hunter", "TENANT": "a1b2c3d4e5", "A": "Bearer inner", "J": `{"db":{"password":"nested"}}`,
		"BASE_URL": "https://app.example", "PORT": "3000", "LEVEL": "error", "ROOT": "/srv/data",
	}
	got := connectRaw(t, newHub(t, nil, cfg).View, oldEra).do("tools/call", `"name":"s__t"`)
	contains(t, got, `{"code":7,"message":"bad [hidden], [hidden]","data":`+fmt.Sprintf(data, "[hidden]", "[hidden]"))
}

func TestAHugeErrorIsCut(t *testing.T) {
	hub := newHub(t, nil, scribbler(t, "", nil))
	got := say(t, hub, `{"jsonrpc":"2.0","id":ID,"error":{"code":7,"message":"`+strings.Repeat("x", 2*mib)+`"}}`+"\n")
	if len(got) > mib+kib || !strings.HasSuffix(got, "xxx…") {
		t.Errorf("got %d bytes: %.100s", len(got), got)
	}
}

func TestADeepPromptCostsNoClientTheOthers(t *testing.T) {
	server, deep := library("a"), any(1)
	for range 500 {
		deep = []any{deep}
	}
	server.AddPrompt(&mcp.Prompt{Name: "deep", Meta: mcp.Meta{"x": deep}}, nil)
	hub := newHub(t, nil, mcpkit.ServerConfig{Name: "a", Server: server})
	contains(t, connectRaw(t, hub.View, oldEra).do("prompts/list", ""), `"prompts":[{"name":"a__greet"}]`)
}
