package catalogue_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/openai"
)

func TestEveryToolMeetsTheProvidersRules(t *testing.T) {
	var sent struct {
		Tools []struct {
			Function struct {
				Name       string
				Parameters map[string]any
			}
		}
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
			t.Error(err)
		}
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Hello."},"finish_reason":"stop"}]}`)
	}))
	defer web.Close()
	model, err := openai.NewClient("any", &openai.Options{BaseURL: web.URL})
	if err == nil {
		_, err = (&agent.Agent{Model: model, Tools: catalogue(t), MaxTools: 1000}).Run(t.Context(), "Hello")
	}
	if err != nil {
		t.Fatal(err)
	}

	var check func(path string, v any)
	check = func(path string, v any) {
		s, _ := v.(map[string]any)
		if s["$ref"] != nil || s["type"] == "object" && s["properties"] == nil || s["type"] == "array" && s["items"] == nil {
			t.Errorf("%s: %v", path, s)
		}
		properties, _ := s["properties"].(map[string]any)
		for name, sub := range properties {
			check(path+"."+name, sub)
		}
		for _, key := range []string{"items", "additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems", "not"} {
			subs, isList := s[key].([]any)
			if !isList && s[key] != nil {
				subs = []any{s[key]}
			}
			for _, sub := range subs {
				check(path+"/"+key, sub)
			}
		}
	}
	valid, names := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`), map[string]bool{}
	for _, tool := range sent.Tools {
		f := tool.Function
		if root := f.Parameters; !valid.MatchString(f.Name) || root["type"] != "object" || root["anyOf"] != nil || root["oneOf"] != nil || root["allOf"] != nil {
			t.Errorf("%s: %v", f.Name, root)
		}
		check(f.Name, f.Parameters)
		names[f.Name] = true
	}
	if len(names) != 527 {
		t.Errorf("%d different names were sent, want 527", len(names))
	}
}
