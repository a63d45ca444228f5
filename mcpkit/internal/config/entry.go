package config

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// An Entry is one server of a file, with its variables filled in.
type Entry struct {
	Name string

	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	URL           string
	Transport     string
	Headers       map[string]string
	HeadersHelper string
	OAuth         OAuth

	Prefix                     *string
	IncludeTools, ExcludeTools []string
	Withheld                   []string // patterns that the rest of the file excludes, and that need not match
	Roots                      []string
	Capabilities               []string
	Timeout                    time.Duration
	Disabled                   bool

	Secrets  []string // values that variables were expanded to
	Warnings []string
	Fault    error // why it could not be read
}

// clientsOwn are the keys that only label an entry, or spare a client's user a question.
var clientsOwn = strings.Fields(`name displayName display_name title version source gallery icon iconPath bundled
	autoApprove alwaysAllow trust alwaysLoad required supports_parallel_tool_calls`)

// readEntry reads one entry in the spelling of any client.
func readEntry(name string, entry json.RawMessage, from source) Entry {
	f := &fields{report: new(report), object: rawjson.Split(entry)}
	if f.object == nil {
		f.fail("the entry is not an object")
	}
	if nested := f.object.Object("command"); nested != nil { // Zed's earlier form
		f.object = slices.Concat(f.object, nested.Without("path")).Set("command", nested.Get("path"))
	}
	disabled, enabled := f.flag("disabled", false), f.flag("enabled", true)
	cfg := Entry{Name: name, Disabled: disabled || !enabled}
	if f.err == nil && cfg.Disabled {
		return cfg // its variables need not be set
	}
	vars := &expander{report: f.report, source: from}
	readEnv(f, vars)
	if f.has("command", "cmd") {
		readCommand(f, vars, &cfg)
	}
	readRemote(f, vars, &cfg)
	if cfg.Command != "" || cfg.HeadersHelper != "" {
		cfg.Dir = cmp.Or(vars.resolve(vars.arg(f.text("cwd"))), from.project)
		if len(vars.env) > 0 {
			cfg.Env = vars.env
		}
	}
	if f.has("prefix") {
		cfg.Prefix = new(f.text("prefix"))
	}
	readTools(f, &cfg)
	readConfinement(f)
	cfg.Roots = f.list(vars.besideFile, "roots")
	cfg.Capabilities = readCapabilities(f)
	cfg.Timeout = readTimeout(f, from)
	f.skip(clientsOwn...)
	f.finish()
	if f.err != nil {
		return Entry{Name: name, Fault: f.err, Warnings: f.warnings}
	}
	cfg.Secrets, cfg.Warnings = slices.Compact(slices.Sorted(slices.Values(vars.secrets))), f.warnings
	return cfg
}

func readCommand(f *fields, vars *expander, cfg *Entry) {
	var words []string
	if f.kind("command") == '[' {
		words = f.list(vars.arg, "command")
	} else {
		words = []string{strings.TrimSpace(vars.arg(f.text("command", "cmd")))}
	}
	if words = append(words, f.list(vars.arg, "args")...); len(words) > 0 {
		cfg.Command, cfg.Args = words[0], words[1:]
	}
}

func readTimeout(f *fields, from source) time.Duration {
	key, value := f.find("tool_timeout_sec", "timeout")
	if value == nil {
		return 0
	}
	text := strings.TrimSpace(strings.Trim(string(value), `"`))
	if d, err := time.ParseDuration(text); err == nil {
		return d
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n >= 0 && n < 1e9) {
		f.fail(`%s must be a number of seconds, or a duration such as "90s"`, key)
	}
	// Cline counts seconds, up to 3600, and Gemini CLI milliseconds, under the same root and key.
	d := time.Duration(n * float64(time.Second))
	switch {
	case key != "timeout" || n < 1000:
		return d
	case n > 3600:
		return d / 1000
	case from.key != "context_servers" && from.key != "extensions" && !f.has("disabled", "transportType", "autoApprove", "alwaysAllow", "disabledTools"):
		d /= 1000
	}
	f.warn(`the timeout %[1]s could be seconds or milliseconds, and was read as %[2]v: write "%[1]ss" or "%[1]sms"`, text, d)
	return d
}
