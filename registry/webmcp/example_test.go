package webmcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp/webmcptest"
)

// A page's tool reaches an MCP client. The browser here is a stand-in.
func Example() {
	ctx, token := context.Background(), "a long random secret"
	server := mcp.NewServer(&mcp.Implementation{Name: "mine"}, nil)
	mux := http.NewServeMux()

	bridge, err := webmcp.NewBridge(token, &webmcp.Options{AllowedOrigins: []string{"https://shop.example"}})
	if err != nil {
		log.Fatal(err)
	}
	defer bridge.Close()
	bridge.AddTools(server)
	mux.Handle("/webmcp", bridge)

	web := httptest.NewServer(mux)
	defer web.Close()
	client, changed := connect(ctx, server)
	defer client.Close()

	browser, err := webmcptest.Dial(ctx, web.URL+"/webmcp", token)
	check(err)
	defer browser.Close()
	check(browser.Open("https://shop.example").Register(webmcptest.Tool{
		Name:    "count_cart",
		Execute: func(context.Context, json.RawMessage) (any, error) { return "3 items", nil },
	}))

	var list *mcp.ListToolsResult
	for list == nil || len(list.Tools) == 0 {
		<-changed
		list, err = client.ListTools(ctx, nil)
		check(err)
	}
	res, err := client.CallTool(ctx, &mcp.CallToolParams{Name: list.Tools[0].Name})
	check(err)
	fmt.Println(list.Tools[0].Name+":", res.Content[0].(*mcp.TextContent).Text)
	// Output: shop_example__count_cart: 3 items
}

func ExampleToolName() {
	fmt.Println(webmcp.ToolName("https://mail.example.com", "search"))
	fmt.Println(webmcp.ToolName("http://localhost:3000", "search"))
	fmt.Println(webmcp.ToolName("http://127.0.0.1:8003", "search"))
	// Output:
	// mail_example_com__search
	// localhost_3000__search
	// ip_127_0_0_1_8003__search
}

// connect returns a client of server, and a channel with its list changes.
func connect(ctx context.Context, server *mcp.Server) (*mcp.ClientSession, chan struct{}) {
	changed := make(chan struct{}, 1000)
	near, far := mcp.NewInMemoryTransports()
	_, err := server.Connect(ctx, far, nil)
	check(err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
	}).Connect(ctx, near, nil)
	check(err)
	return session, changed
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
