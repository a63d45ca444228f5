package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joho/godotenv"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// An Entry is one server of a file, with its variables filled in.
type Entry struct {
	Name string

	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	URL       string
	Transport string
	Headers   map[string]string

	Prefix                     *string
	IncludeTools, ExcludeTools []string
	Roots                      []string
	Timeout                    time.Duration
	Disabled                   bool

	Secrets []string // values that variables were expanded to
	Fault   string   // why it could not be read
}

// readEntry reads one entry in the spelling of any client. Keys that mean
// nothing to the hub are other clients' business, and are ignored.
func readEntry(name string, entry json.RawMessage, dir string) Entry {
	f := &Fields{Entry: rawjson.Split(entry)}
	if f.Entry == nil {
		return Entry{Name: name, Fault: "the entry is not an object"}
	}
	if nested := f.Entry.Object("command"); nested != nil { // Zed's earlier form
		f.Entry = slices.Concat(f.Entry, nested).Set("command", nested.Get("path"))
	}
	cfg := Entry{Name: name, Disabled: f.Bool("disabled", false) || !f.Bool("enabled", true)}
	if f.Err == nil && cfg.Disabled {
		return cfg // its variables need not be set
	}
	vars := &Expander{Dir: dir}
	readEnv(f, vars)
	if _, command := f.Find("command"); command != nil {
		readCommand(f, vars, &cfg)
	}
	readRemote(f, vars, &cfg)
	if f.Has("prefix") {
		cfg.Prefix = new(f.String("prefix"))
	}
	literal := func(s string) string { return s }
	cfg.IncludeTools = f.List(literal, "includeTools", "enabled_tools")
	cfg.ExcludeTools = slices.Concat(f.List(literal, "excludeTools", "disabled_tools"), f.List(literal, "disabledTools"))
	cfg.Roots = f.List(vars.Path, "roots")
	cfg.Timeout = readTimeout(f)
	cfg.Secrets = slices.Compact(slices.Sorted(slices.Values(vars.Secrets)))
	if err := cmp.Or(f.Err, vars.Err); err != nil {
		return Entry{Name: name, Fault: err.Error()}
	}
	return cfg
}

// readEnv leaves the entry's own variables in vars.Env, where its other fields can use them.
func readEnv(f *Fields, vars *Expander) {
	vars.Env = map[string]string{}
	if path := vars.Path(f.String("envFile")); path != "" {
		data, err := ReadText(path)
		if err != nil {
			f.Fail("envFile: %v", err)
		} else if vars.Env, err = godotenv.UnmarshalBytes(data); err != nil {
			f.Fail("envFile %s is not made of NAME=value lines", path) // the parser's error would quote it
		}
	}
	env := map[string]string{}
	maps.Copy(env, vars.Env)
	for _, name := range f.List(strings.TrimSpace, "env_vars") {
		if value, set := os.LookupEnv(name); set {
			env[name] = value
		}
	}
	f.Map(env, vars.Expand, "env", "environment")
	vars.Env = env
}

func readCommand(f *Fields, vars *Expander, cfg *Entry) {
	expand := func(s string) string { return vars.ExpandArg(Home(s)) }
	var words []string
	if rawjson.Kind(f.Entry.Get("command")) == '[' {
		words = f.List(expand, "command")
	} else {
		words = []string{strings.TrimSpace(expand(f.String("command")))}
	}
	if words = append(words, f.List(expand, "args")...); len(words) > 0 {
		cfg.Command, cfg.Args = words[0], words[1:]
	}
	cfg.Dir = vars.Path(f.String("cwd"))
	if len(vars.Env) > 0 {
		cfg.Env = vars.Env
	}
}

func readRemote(f *Fields, vars *Expander, cfg *Entry) {
	cfg.URL = strings.TrimSpace(vars.Expand(f.String("httpUrl", "url", "serverUrl", "endpoint")))
	kind := f.String("type", "transportType", "transport")
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "", " ", "").Replace(kind)) {
	case "", "remote":
		if f.Has("httpUrl") {
			cfg.Transport = "http"
		}
	case "stdio", "local":
		if cfg.URL = ""; cfg.Command == "" {
			f.Fail("type %q needs a command", kind)
		}
	case "http", "streamablehttp":
		cfg.Transport = "http"
	case "sse":
		cfg.Transport = "sse"
	default:
		f.Fail("unknown type %q: use stdio, http or sse", kind)
	}
	if cfg.URL == "" {
		if cfg.Transport != "" {
			f.Fail("type %q needs a url", cfg.Transport)
		}
		return
	}
	headers := map[string]string{}
	named := func(variable string) string { return vars.Expand("${" + variable + "}") }
	f.Map(headers, vars.Expand, "headers", "http_headers")
	f.Map(headers, named, "env_http_headers")
	if variable := f.String("bearer_token_env_var"); variable != "" {
		headers["Authorization"] = "Bearer " + named(variable)
	}
	for name, value := range headers {
		headers[name] = strings.TrimSpace(value) // tokens come with stray line breaks
	}
	if len(headers) > 0 {
		cfg.Headers = headers
	}
}

func readTimeout(f *Fields) time.Duration {
	key, value := f.Find("tool_timeout_sec", "timeout")
	if value == nil {
		return 0
	}
	text := strings.TrimSpace(strings.Trim(string(value), `"`))
	if d, err := time.ParseDuration(text); err == nil {
		return d
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n >= 0 && n < 1e9) {
		f.Fail(`%s must be a number of seconds, or a duration such as "90s"`, key)
	}
	// Cline counts seconds and Gemini CLI milliseconds, under the same root and key.
	cline := f.Has("disabled", "transportType", "autoApprove", "alwaysAllow", "disabledTools")
	gemini := f.Has("httpUrl", "trust", "includeTools", "excludeTools")
	if key == "timeout" && (n > 3600 || !cline && (n >= 1000 || gemini && n > 100)) {
		n /= 1000
	}
	return time.Duration(n * float64(time.Second))
}
