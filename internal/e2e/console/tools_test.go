package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/console"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestToolsOfRealServers(t *testing.T) {
	screen := filepath.Join(t.TempDir(), "screen.png")
	picture := image.NewGray(image.Rect(0, 0, 1200, 700))
	show := func() {
		var data bytes.Buffer
		if err := errors.Join(png.Encode(&data, picture), atomicfile.Replace(screen, data.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	show()
	config := testenv.ConfigFile(t, object{"mcpServers": object{"everything": npmServer(t, "everything")}})
	server := testenv.Fullstack(t, nil, "-config", config, "-screen", screen, "-analyzer", "none", "-log-payloads", "-vision-interval", "1s")
	p := open(t, server.URL)
	p.AwaitText("#no-model", "MCPKIT_MODEL")
	for _, hint := range []string{"Try first", "HA_TOKEN", "chrome://extensions", "Add an assistant"} {
		p.AwaitText("#welcome", hint)
	}
	p.AwaitText(`[data-server=everything]`, "ready")
	p.fitsAPhone("start")
	p.Click("#welcome a")
	p.AwaitText("#tool h2", "ha_find")

	p.openTool("everything get-sum", "everything__get-sum")
	p.Type(`[data-argument=a]`, "9007199254740993")
	p.Type(`[data-argument=b]`, "two\r")
	p.Await(`document.querySelector("[data-argument=b]").validationMessage`, "Enter a number, such as 0.5.")
	p.Type(`[data-argument=b]`, "\b\b\b.5\r")
	p.AwaitText("#tool .outcome", "The sum of")
	testenv.Eventually(t, "the exact number in the log", func() bool { return strings.Contains(server.Output(), `:9007199254740993,\"b\":0.5}`) })

	p.openTool("everything__echo", "everything__echo")
	p.Type(`[data-argument=message]`, "<b>bold</b>\r")
	p.AwaitText("#tool .outcome", "<b>bold</b>")

	p.openTool("look_screen", "look_screen")
	p.Click("#tool button.primary")
	p.Click("#tool .outcome .picture")
	p.Click("#zoom .picture")
	p.Await(element("#zoom img")+".width", "1200")
	p.Press(kb.Escape)

	p.openTool("turn_on_lamp1", "turn_on_lamp1")
	p.Type(`[data-argument=brightness]`, "999\r")
	p.AwaitText("#tool .outcome", "Failed")
	p.Type(`[data-argument=brightness]`, "\b\r")
	p.Click("#tool .outcome summary")
	p.AwaitText("#tool .outcome", `"simulated": true`)
	p.Shoot("tools")

	p.Type("#search", " nothing has these words")
	p.AwaitText("#tool-list", "No tool matches")

	testenv.Eventually(t, "the first check", func() bool {
		var status struct{ Checks int }
		server.GetJSON(t, "/proactive_vision/status", &status)
		return status.Checks > 0
	})
	draw.Draw(picture, image.Rect(40, 40, 640, 440), image.White, image.Point{}, draw.Src)
	show()
	p.AwaitText("#feed-list", "On the screen")
	p.show("screen")
	p.AwaitText("#notifications", "screen_changed")
	for _, want := range []string{"Paused", "Watching"} {
		p.Click("#pause")
		p.AwaitText("#watching", want)
	}
	p.fitsAPhone("screen")
	if err := os.Remove(screen); err != nil {
		t.Fatal(err)
	}
	p.AwaitText(`[data-server=screen_vision]`, "its checks fail")
	p.AwaitText("#feed-list", "Alert from screen_vision")

	p.Click(`[data-server=everything] a`)
	for _, part := range []string{"Instructions", "simple-prompt", "demo://resource/", "resource templates", "tokens in each request"} {
		p.AwaitText("#detail", part)
	}
	p.fitsAPhone("server")
}

func TestAFormLosesNothing(t *testing.T) {
	release := make(chan struct{})
	url, server := serve(t, nil, mcpkittest.Tool{Name: "other"}, mcpkittest.Tool{
		Name: "edit",
		Definition: `{"name":"edit","inputSchema":{"type":"object","required":["edits"],"properties":{"line":{"type":"integer"},` +
			`"edits":{"type":"array","items":{"$ref":"#/$defs/edit"}}},` +
			`"$defs":{"edit":{"type":"object","properties":{"old":{"type":"string"},"then":{"$ref":"#/$defs/edit"}}}}}}`,
		Handle: func(ctx context.Context, _ *mcpkittest.Call) (string, error) {
			select {
			case <-release:
			case <-ctx.Done():
			}
			return `{"content":[{"type":"text","text":"Edited."}]}`, nil
		},
	})
	p := open(t, url)
	const asJSON, text = "#tool [type=checkbox]", `#tool [aria-label="Arguments as JSON"]`
	write := func(arguments string) {
		p.Eval(element(text) + ".select()")
		p.Press(arguments)
	}
	p.openTool("edit", "s__edit")
	p.Type("[data-argument=old]", "a")
	p.Click(`[aria-label=edits] > .items > .link`)
	p.Press("b")
	p.Type("[data-argument=line]", "12.5")
	p.Click(asJSON)
	p.Await(element("[data-argument=line]")+".validationMessage + "+element(asJSON)+".checked", "Enter a whole number.false")
	p.Type("[data-argument=line]", "\b\b")
	p.Click(asJSON)
	p.Await("JSON.stringify(JSON.parse("+element(text)+".value))", `{"edits":[{"old":"a"},{"old":"b"}],"line":12}`)

	write(`{"edits":[],"unknown":null}`)
	p.Click(asJSON)
	p.Await(element(text)+".validationMessage + "+element(asJSON)+".checked", "The fields cannot hold all of this, so it stays as JSON.true")
	const edited = `{"edits":[{"old":"c","then":{"old":"d"}}],"line":9007199254740993}`
	write(edited)
	p.Click(asJSON)
	p.fitsAPhone("form")
	p.Type("[data-argument=old]", "\r")
	p.AwaitText("#tool .outcome", "Running")

	p.openTool("other", "s__other")
	close(release)
	p.Eval("history.back()")
	p.AwaitText("#tool .outcome", "Edited.")
	p.Await(element("[data-argument=line]")+".value", "9007199254740993")
	wantCalls(t, server, "edit"+edited)
}

// Calls that wait for approval would otherwise take the connection that the approval needs.
func TestFormsLeaveAConnectionFree(t *testing.T) {
	var tools []mcpkittest.Tool
	for i := range 4 {
		tools = append(tools, mcpkittest.Tool{Name: fmt.Sprint("wait", i), Handle: func(ctx context.Context, _ *mcpkittest.Call) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		}})
	}
	url, _ := serve(t, nil, tools...)
	p := open(t, url)
	use := func(tool, button, want string) {
		p.openTool(tool, "s__"+tool)
		p.Type("#tool "+button, "\r")
		p.AwaitText("#tool .outcome", want)
	}
	for _, tool := range tools[:3] {
		use(tool.Name, ".primary", "Running")
	}
	use("wait3", ".primary", "3 calls from forms are running")
	use("wait0", ".outcome button", "You cancelled it")
	use("wait3", ".primary", "Running")
}

func TestASchemaCannotMultiplyItsFields(t *testing.T) {
	properties := object{}
	for i := range 16 {
		properties[fmt.Sprint("p", i)] = object{"$ref": "#"}
	}
	definition, _ := json.Marshal(object{"name": "loop", "inputSchema": object{"type": "object", "properties": properties, "required": slices.Collect(maps.Keys(properties))}})
	url, _ := serve(t, nil, mcpkittest.Tool{Name: "loop", Definition: string(definition)})
	p := open(t, url+"#tools/s__loop")
	p.AwaitText("#tool h2", "s__loop")
	p.Await(`document.querySelectorAll(".field").length < 3000`, "true") // of 69,904
}

func TestTheFormsOfASearchView(t *testing.T) {
	url, _ := serveWith(t, func(hub *mcpkit.Hub) http.Handler { return console.New(hub.Search(), nil) }, mcpkittest.Tool{Name: "toggle"})
	p := open(t, url+"#tools/search_tools")
	p.Type("[data-argument=query]", "toggle\r")
	p.AwaitText("#tool .outcome", "s__toggle")
}

func TestFindingOneOfManyTools(t *testing.T) {
	tools := []mcpkittest.Tool{{Name: "batch_read_file"}, {Name: "cat", Definition: `{"name":"cat","description":"Like read_file."}`}, {Name: "read_file"}}
	for i := range 535 {
		tools = append(tools, mcpkittest.Tool{Name: fmt.Sprint("a_long_name_that_all_of_them_share_up_to_the_number_", i)})
	}
	url, _ := serve(t, nil, tools...)
	p := open(t, url+"#tools")
	p.Do(chromedp.EmulateViewport(1920, 1000))
	p.Await(`document.querySelectorAll("#tool-list a").length`, "538")
	p.Await(`[...document.querySelectorAll("#tool-list a")].filter(a => a.scrollWidth > a.clientWidth).length`, "0")
	p.Shoot("many")

	p.Do(chromedp.EmulateViewport(380, 700))
	p.openTool("read_file", "s__read_file")
	p.reload()
	p.AwaitText("#tool h2", "s__read_file")
	p.Eval("history.back()")
	p.AwaitText("#tool-list", "s__cat")
}
