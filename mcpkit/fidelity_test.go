package mcpkit_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestBytesArriveAsSent(t *testing.T) {
	const (
		schema = `"x-new":{"b":1,"a":1.50},"inputSchema":{"type":"object","oneOf":[{"$ref":"#/$defs/n"}],"$defs":{"n":{"maximum":9007199254740993}}}}`
		args   = `"arguments":{"z":9007199254740993,"a":"<é>"}`
		result = `{"x-new":true,"content":[{"type":"hologram","z":1,"a":2}],"structuredContent":{"n":9007199254740993},"_meta":{"n":9007199254740993`
	)
	for _, fast := range []bool{true, false} {
		forEras(t, func(t *testing.T, era string, opts *quirks) {
			var arrived string
			hub := newHub(t, nil, mcpkittest.NewServer(t, opts,
				tool{Definition: `{"name":"t",` + schema, Handle: func(_ context.Context, c *handled) (string, error) {
					arrived = string(c.Params)
					return result + "}}", nil
				}},
				tool{Name: "fails", Handle: func(context.Context, *handled) (string, error) {
					return "", &jsonrpc.Error{Code: 7, Message: "no", Data: []byte(`{"n":9007199254740993}`)}
				}},
			).Config("s"))
			if !fast {
				hub.WithoutFastPath()
			}
			client := connectRaw(t, hub.View, era)
			contains(t, client.do("tools/list", ""), `{"name":"s__t",`+schema)
			got := client.do("tools/call", `"name":"s__t",`+args, `"trace":9007199254740993`)
			contains(t, got, `"result":`+result)
			contains(t, arrived, `"name":"t",`+args, `"trace":9007199254740993`)
			equal(t, "version sent upstream", strings.Contains(arrived, "protocolVersion"), opts.NewEra)
			equal(t, "resultType in the result", strings.Contains(got, "resultType"), era == newEra)
			equal(t, "the server's identity in the result", strings.Contains(got, "mcpkittest"), false)
			contains(t, client.do("tools/call", `"name":"s__t","x-param":[1.0]`), "hologram")
			contains(t, arrived, `"x-param":[1.0]`)
			contains(t, client.do("tools/call", `"name":"s__fails"`), `"error":{"code":7,"message":"no","data":{"n":9007199254740993}}`)
			contains(t, call(t, hub, "t"), `{"type":"hologram","z":1,"a":2}`)
		})
	}
}

func TestABrokenToolHarmsNoOther(t *testing.T) {
	forEras(t, func(t *testing.T, era string, opts *quirks) {
		hub := newHub(t, nil, mcpkittest.NewServer(t, opts, ping,
			tool{Definition: `{"name":"no_schema"}`},
			tool{Definition: `{"name":"string_schema","inputSchema":{"type":"string"}}`},
			tool{Definition: `{"name":"list","outputSchema":{"type":"array"}}`, Result: `{"content":[],"structuredContent":[1]}`},
			tool{Definition: `7`},
		).Config("s"))
		client := connectRaw(t, hub.View, era)
		equal(t, "tools", listed(t, connect(t, hub.Transport(), era, nil)), "s__list s__no_schema s__ping")
		contains(t, hub.Status()[0].Warnings, `left out tool "string_schema"`, "not a JSON object")
		// Only the new era has outputs that are not objects.
		equal(t, "outputSchema listed", strings.Contains(client.do("tools/list", ""), "outputSchema"), era == newEra)
		contains(t, client.do("tools/call", `"name":"s__list"`), map[string]string{oldEra: `"text":"[1]"}]}`, newEra: `"structuredContent":[1]`}[era])
	})
}

func TestLargeMessages(t *testing.T) {
	t.Parallel()
	sized := func(name string, size int) tool {
		return tool{Name: name, Result: `{"content":[{"type":"text","text":"` + strings.Repeat("x", size) + `"}]}`}
	}
	release := make(chan struct{})
	server := mcpkittest.NewServer(t, nil, sized("large", 12<<20), sized("huge", 64<<20), blocking("bystander", release))
	hub := newHub(t, nil, server.Config("s"))
	bystander := make(chan string)
	go func() { bystander <- call(t, hub, "bystander") }()
	client := connectRaw(t, hub.View, oldEra)
	if got := client.do("tools/call", `"name":"s__large"`); strings.Count(got, "x") < 12<<20 {
		t.Errorf("got %.200s", got)
	}
	contains(t, client.do("tools/call", `"name":"s__huge"`), "outcome unknown", "limit of 64 MiB")
	contains(t, client.do("tools/call", fmt.Sprintf(`"name":"s__large","arguments":{"a":"%s"}`, strings.Repeat("x", 16<<20))), `"id":1,"error"`, "limit of 16 MiB")
	close(release)
	equal(t, "a call in flight meanwhile", <-bystander, "released")
	equal(t, "restarts", hub.Status()[0].Restarts, 0)
}

func TestMalformedLinesAreRefused(t *testing.T) {
	client := connectRaw(t, newHub(t, nil, mcpkittest.NewServer(t, nil, ping).Config("s")).View, oldEra)
	for line, want := range map[string]string{
		`hello`:                   `"id":null,"error":{"code":-32700`,
		strings.Repeat("[", 5000): `nested too deeply`,
		`{"id":5}`:                `"id":5,"error":{"code":-32600`,
		`{"id":5,"method":"tools/call","params":{"name":"s__ping"}}`:                                `"id":5,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"s__ping","arguments":[]}}`: `not an object`,
		`{"jsonrpc":"2.0","id":99999999999999999999,"method":"ping"}`:                               `"id":99999999999999999999,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":5,"method":"nothing"}`:                                               `"id":5,"error":{"code":-32601`,
	} {
		client.write(line)
		contains(t, client.read(), want)
	}
	contains(t, client.do("tools/call", `"name":"s__ping"`), "pong")
}
