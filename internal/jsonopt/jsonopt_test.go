package jsonopt_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
)

type rule struct {
	Cooldown time.Duration `json:"cooldown"`
}

type options struct {
	Name    string         `json:"name,omitempty"`
	Retries *int           `json:"retries,omitempty"`
	Rules   []rule         `json:"rules"`
	Env     map[string]int `json:"env,omitempty"`
	Secret  string
}

func TestRoundTrip(t *testing.T) {
	const text = `{"name":"kept","retries":0,"rules":[{"cooldown":"1m30s"}]}`
	got := options{Name: "kept"}
	if err := jsonopt.Unmarshal([]byte(`{"name":null,"retries":0,"rules":[{"cooldown":"90s"}]}`), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(options{Name: "kept", Retries: new(0), Rules: []rule{{90 * time.Second}}}, got); diff != "" {
		t.Error(diff)
	}
	if data, err := jsonopt.Marshal(got); string(data) != text || err != nil {
		t.Errorf("Marshal = %s, %v; want %s", data, err, text)
	}
}

func TestErrorsNameTheField(t *testing.T) {
	for in, want := range map[string]string{
		`{"rules":[{},{"cooldown":30}]}`: `rules[1].cooldown: got 30, want a duration such as "30s"`,
		`{"rules":[{"cooldown":"-1s"}]}`: `rules[0].cooldown: got "-1s", want a duration such as "30s"`,
		`{"Secret":"x"}`:                 `Secret: unknown field; the fields are env, name, retries, rules`,
		`{"retries":"2"}`:                `retries: got string, want a whole number`,
		`{"rules":{}}`:                   `rules: got object, want a list`,
		`{"env":{"A":"1","A":"2"}}`:      `env.A: it appears twice: keep one, or join the two`,
		`[]`:                             `got array, want an object`,
	} {
		if err := jsonopt.Unmarshal([]byte(in), new(options)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", in, err, want)
		}
	}
}
