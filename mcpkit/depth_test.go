package mcpkit_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp/webmcptest"
)

// nestedSchema returns a schema of the given depth.
func nestedSchema(depth int) string {
	return strings.Repeat(`{"type":"object","not":`, depth-1) + "{}" + strings.Repeat("}", depth-1)
}

func TestOnePagesDeepSchemaBlocksNoOtherSite(t *testing.T) {
	for _, depth := range []int{997, 998, 999, 1000} {
		synctest.Test(t, func(t *testing.T) {
			bridge, err := webmcp.NewBridge("token", nil)
			must(t, err)
			defer bridge.Close()
			hub := newHub(t, nil)
			must(t, hub.Mount("browser", bridge))
			browser, err := webmcptest.Connect(t.Context(), bridge, "token")
			must(t, err)
			defer browser.Close()
			must(t, browser.Open("https://deep.example").Register(webmcptest.Tool{Name: "deep", InputSchema: json.RawMessage(nestedSchema(depth))}))
			must(t, browser.Open("https://shop.example").Register(webmcptest.Tool{Name: "buy"}))
			time.Sleep(time.Second)
			equal(t, fmt.Sprint("tools beside a depth of ", depth), listed(t, hub), webmcp.ToolName("https://shop.example", "buy"))
		})
	}
}
