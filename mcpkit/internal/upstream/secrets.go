package upstream

import (
	"net/url"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

// newRedactor hides everything in cfg that may be a secret.
func newRedactor(cfg *Config) redact.Redactor {
	secrets := slices.Concat(cfg.Secrets, redact.URL(cfg.URL))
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
	return redact.New(secrets...)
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
