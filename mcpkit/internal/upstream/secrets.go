package upstream

import (
	"net/url"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

// newRedactor hides everything in cfg that may be a secret.
func newRedactor(cfg *Config) redact.Redactor {
	return redact.New(slices.Concat(namedSecrets(cfg), values(cfg))...)
}

// newKeyRedactor hides only what looks like a secret. It is for what a client
// has to act on, where a folder, a port or a base URL must stay.
func newKeyRedactor(cfg *Config) redact.Redactor {
	return redact.New(slices.Concat(namedSecrets(cfg), slices.DeleteFunc(values(cfg), func(v string) bool { return !redact.LooksLikeKey(v) }))...)
}

func namedSecrets(cfg *Config) []string {
	secrets := redact.URL(cfg.URL)
	for _, named := range []map[string]string{cfg.Env, cfg.Headers} {
		for name, value := range named {
			secrets = append(secrets, redact.Named(name, value)...)
		}
	}
	return secrets
}

// values returns all that the user has given the server, or had filled in for it.
func values(cfg *Config) []string {
	secrets := slices.Clone(cfg.Secrets)
	for _, v := range cfg.Env {
		secrets = append(secrets, v)
	}
	for _, v := range cfg.Headers {
		secrets = append(secrets, redact.Header(v)...)
	}
	if u, err := url.Parse(cfg.URL); err == nil {
		secrets = append(secrets, u.RawQuery, u.User.Username())
		for _, values := range u.Query() {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// publicURL drops the parts of a URL that carry credentials.
func publicURL(hide func(string) string, raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return hide(u.String())
}

// Redact removes the server's secrets from text. Valid JSON stays valid.
func (s *Supervisor) Redact(text string) string { return s.redactor.String(text) }
