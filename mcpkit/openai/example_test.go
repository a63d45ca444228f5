package openai_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

func Example() {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Hello."}}]}`)
	}))
	defer endpoint.Close()

	model, err := openai.NewClient("qwen3", &openai.Options{BaseURL: endpoint.URL, Params: map[string]any{"temperature": 0}})
	if err != nil {
		panic(err)
	}
	answer, err := (&agent.Agent{Model: model}).Run(context.Background(), "Hi")
	fmt.Println(answer.Text(), err)
	// Output: Hello. <nil>
}
