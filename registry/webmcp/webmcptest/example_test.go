package webmcptest_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp/webmcptest"
)

// A tab registers the same tool twice, and the bridge's log says what changed.
func Example() {
	changes := slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key != slog.MessageKey && a.Key != "changed" {
			return slog.Attr{}
		}
		return a
	}})
	bridge, err := webmcp.NewBridge("secret", &webmcp.Options{Logger: slog.New(changes)})
	if err != nil {
		log.Fatal(err)
	}
	defer bridge.Close()
	browser, err := webmcptest.Connect(context.Background(), bridge, "secret")
	if err != nil {
		panic(err)
	}
	defer browser.Close()

	tab := browser.Open("https://shop.example")
	for range 2 {
		if err := tab.Register(webmcptest.Tool{Name: "search"}); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// msg="browser connected"
	// msg="tab registered tools" changed=true
	// msg="tab registered tools" changed=false
	// msg="browser disconnected"
}
