package mcpkit

import (
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/auth"
)

// funcOAuth holds a func, so it is not deeply equal to itself.
type funcOAuth struct {
	auth.OAuthHandler
	f func()
}

// fill gives v a value that is not zero, in place where it has one already.
func fill(t *testing.T, v reflect.Value, n int) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(string(rune('0' + n)))
	case reflect.Bool:
		v.SetBool(n%2 == 1)
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(n))
	case reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		fill(t, v.Index(0), n)
	case reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		value := reflect.New(v.Type().Elem()).Elem()
		fill(t, value, n)
		v.SetMapIndex(reflect.ValueOf("key"), value)
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(t, v.Elem(), n)
	case reflect.Struct:
		for f, field := range v.Fields() {
			if f.IsExported() && f.Type.Kind() != reflect.Interface {
				fill(t, field, n)
			}
		}
	case reflect.Func:
		v.Set(reflect.MakeFunc(v.Type(), nil))
	case reflect.Interface:
		v.Set(reflect.ValueOf(funcOAuth{f: func() {}}))
	default:
		t.Fatalf("teach fill to make a %v", v.Type())
	}
}

// A new field of ServerConfig fails here until edits.go has a rule for it.
func TestEveryFieldIsMerged(t *testing.T) {
	notInAnEntry := []string{"Name", "OAuth", "HTTPClient", "Server", "Dial"}
	for f := range reflect.TypeFor[ServerConfig]().Fields() {
		if !f.IsExported() {
			continue
		}
		field := func(c *ServerConfig) reflect.Value { return reflect.ValueOf(c).Elem().FieldByIndex(f.Index) }
		var zero, set ServerConfig
		fill(t, field(&set), 1)
		if got := mergeServer(zero, set, zero); field(&got).IsZero() || !sameServer(set, got, true) {
			t.Errorf("%s: a reload loses the program's value, or takes it for a change", f.Name)
		}
		if slices.Contains(notInAnEntry, f.Name) {
			continue
		}
		if got := mergeServer(zero, zero, set); !reflect.DeepEqual(got, set) || sameServer(zero, got, true) {
			t.Errorf("%s: a reload ignores the file's value", f.Name)
		}
		clone := cloneServers([]ServerConfig{set})[0]
		if fill(t, field(&set), 2); reflect.DeepEqual(clone, set) {
			t.Errorf("%s: cloneServers shares it", f.Name)
		}
	}
}

func TestChangesOfBothSidesAreMerged(t *testing.T) {
	type list = []string
	type env = map[string]string
	base := ServerConfig{
		Command: "run", Args: list{"old"}, Dir: "old", Roots: list{"a", "b"}, secrets: list{"old"},
		Env: env{"FILE": "old", "GO": "old", "GO_DELETES": "old", "FILE_DELETES": "old"},
	}
	mine := ServerConfig{
		Command: "jail", Args: list{"run", "old", "--safe"}, Dir: "old", Roots: list{"a"}, secrets: list{"old"},
		Env: env{"FILE": "old", "GO": "go", "FILE_DELETES": "old", "EMPTY": ""},
	}
	file := ServerConfig{
		Command: "other", Args: list{"new", "newer"}, Dir: "new", Roots: list{"a", "b", "c"}, secrets: list{"new"}, fault: "bad",
		Env: env{"FILE": "new", "GO": "new", "GO_DELETES": "new", "go": "new"},
	}
	want := ServerConfig{
		Command: "jail", Args: list{"run", "new", "newer", "--safe"}, Dir: "new", Roots: list{"a"}, secrets: list{"old", "new"}, fault: "bad",
		Env: env{"FILE": "new", "GO": "go", "go": "new", "EMPTY": ""},
	}
	if diff := cmp.Diff(want, mergeServer(base, mine, file), cmp.AllowUnexported(ServerConfig{}, origin{})); diff != "" {
		t.Error(diff)
	}
}

func TestACapabilityNeedsTheConsentOfBothSides(t *testing.T) {
	mine, file := ServerConfig{Capabilities: []string{"roots", "apps"}}, ServerConfig{Capabilities: []string{"roots", "tasks"}}
	if got := mergeServer(ServerConfig{}, mine, file).Capabilities; !slices.Equal(got, []string{"roots"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatSignsInIsCarriedFromTheFile(t *testing.T) {
	t.Setenv("CLAUDE_PLUGIN_ROOT", "/plugin")
	cfg, err := ParseConfig("c.json", []byte(`{"mcpServers":{"a":{"url":"http://x",
		"headersHelper":"${CLAUDE_PLUGIN_ROOT}/headers ${UNSET}","oauth":{"client_id":"id","client_secret":"written out"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if c := mergeServer(ServerConfig{}, ServerConfig{}, cfg.Servers[0]); c.headersHelper != "/plugin/headers ${UNSET}" || !slices.Contains(c.secrets, "written out") {
		t.Errorf("got the helper %q and the secrets %q", c.headersHelper, c.secrets)
	}
}
