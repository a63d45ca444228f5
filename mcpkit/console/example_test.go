package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/console"
)

func Example() {
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	page := console.New(hub.View, &console.Options{Title: "My agent"}) // set Agent.Model to chat

	mux := http.NewServeMux()
	mux.Handle("/", hub.Handler())
	mux.Handle("GET /{$}", page)
	mux.Handle("/console/", page)
	web := httptest.NewServer(mcpkit.Guard(mux, &mcpkit.GuardOptions{Token: "secret", Public: []string{"/", "/console/assets/*"}}))
	defer web.Close()

	for _, path := range []string{"/", "/console/api/state"} {
		resp, err := http.Get(web.URL + path)
		if err != nil {
			panic(err)
		}
		resp.Body.Close()
		fmt.Println(path, resp.Status)
	}
	// Output:
	// / 200 OK
	// /console/api/state 401 Unauthorized
}
