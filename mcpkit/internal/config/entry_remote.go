package config

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
)

// OAuth is how the hub presents itself when it signs in.
type OAuth struct {
	ID, Secret   string
	Scopes       []string
	CallbackPort int
	Grant        string
}

func readRemote(f *fields, vars *expander, cfg *Entry) {
	urlKeys := []string{"httpUrl", "url", "serverUrl", "endpoint", "uri"}
	kind := f.text("type", "transportType", "transport")
	f.skip("transportType") // Cline writes both
	switch fold(kind) {
	case "", "remote":
		if f.has("httpUrl") {
			cfg.Transport = "http"
		}
	case "stdio", "local":
		if cfg.Command == "" {
			f.fail("type %q needs a command", kind)
		}
		return
	case "http", "streamablehttp":
		cfg.Transport = "http"
	case "sse":
		cfg.Transport = "sse"
	default:
		f.fail("unknown type %q: use stdio, http or sse", kind)
	}
	if cfg.URL = strings.TrimSpace(vars.value(f.text(urlKeys...))); cfg.URL == "" {
		if cfg.Transport != "" {
			f.fail("type %q needs a url", cfg.Transport)
		}
		return
	}
	readHeaders(f, vars, cfg)
	readOAuth(f, vars, &cfg.OAuth)
}

func readHeaders(f *fields, vars *expander, cfg *Entry) {
	headers := map[string]string{}
	named := func(variable string) string { return vars.value("${" + variable + "}") }
	if f.kind("requestOptions") == '{' { // Continue's
		options := f.nested("requestOptions")
		options.table(headers, vars.value, "headers")
		options.finish()
	}
	f.table(headers, vars.value, "headers", "http_headers")
	f.table(headers, named, "env_http_headers")
	if variable := f.text("bearer_token_env_var"); variable != "" {
		headers["Authorization"] = "Bearer " + named(variable)
	}
	for name, value := range headers {
		headers[name] = strings.TrimSpace(value) // tokens come with stray line breaks
		if strings.Contains(headers[name], "\u00a0") {
			f.warn("the header %s has a no-break space, as text from a web page may: type a plain one", name)
		}
	}
	if len(headers) > 0 {
		cfg.Headers = headers
	}
	// Any other variable is the shell's to fill in, which keeps its value from being run.
	cfg.HeadersHelper = strings.TrimSpace(f.text("headersHelper"))
	for _, name := range []string{"CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"} {
		folder, _ := vars.builtin(name)
		cfg.HeadersHelper = strings.ReplaceAll(cfg.HeadersHelper, "${"+name+"}", folder)
	}
}

func readOAuth(f *fields, vars *expander, client *OAuth) {
	client.Scopes = readScopes(f, vars) // Codex has them beside the rest
	for key, usual := range map[string]string{"auth": "oauth", "authProviderType": "dynamic_discovery"} {
		if f.object.String(key) == usual {
			f.skip(key)
		}
	}
	if kind := f.kind("oauth"); kind == 't' || kind == 'f' { // the hub signs in only when it is told to
		f.skip("oauth")
		return
	} else if kind != 0 && kind != '{' {
		f.fail("oauth must be an object")
	}
	if f.kind("oauth", "auth") != '{' {
		return
	}
	o := f.nested("oauth", "auth")
	if !o.flag("enabled", true) {
		return
	}
	setting := func(keys ...string) string {
		key, value := o.find(keys...)
		return strings.TrimSpace(vars.value(o.scalar(key, value)))
	}
	client.ID = setting("client_id", "clientId", "CLIENT_ID")
	if client.Secret = setting("client_secret", "clientSecret", "CLIENT_SECRET"); client.Secret != "" {
		vars.secrets = append(vars.secrets, client.Secret)
	}
	client.Grant = setting("grant_type", "grantType")
	client.Scopes = append(client.Scopes, readScopes(o, vars)...)
	port := setting("callback_port", "callbackPort")
	if key, _ := o.peek("redirectUri", "redirect_uri"); key != "" && port == "" {
		if u, err := url.Parse(setting(key)); err == nil && httpguard.IsLoopback(u.Hostname()) {
			port = u.Port()
			o.warn("of %s only the port is used: the address and the path are the hub's own", o.path+key)
		} else {
			o.warn("the key %q is ignored: the hub's callback is on this machine", o.path+key)
		}
	}
	client.CallbackPort = o.port("callback_port", port)
	o.finish()
}

// port reads the text of a key as a port, or as none.
func (f *fields) port(key, text string) int {
	n, err := strconv.Atoi(strings.TrimSuffix(cmp.Or(text, "0"), ".0"))
	if err != nil {
		f.fail("%s must be a whole number", f.path+key)
	}
	return n
}

// readScopes takes a list, or one string with spaces or commas between them.
func readScopes(f *fields, vars *expander) []string {
	var text string
	if f.kind("scopes", "scope") == '[' {
		text = strings.Join(f.list(vars.value, "scopes", "scope"), " ")
	} else {
		text = vars.value(f.text("scopes", "scope"))
	}
	return append([]string(nil), strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
}
