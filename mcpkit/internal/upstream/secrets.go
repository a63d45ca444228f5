package upstream

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// minSecret keeps values such as "1" from blanking out half of every message.
const minSecret = 4

// newRedactor hides everything in cfg that may be a secret.
func newRedactor(cfg *Config) *strings.Replacer {
	secrets := slices.Clone(cfg.Secrets)
	for _, v := range cfg.Env {
		secrets = append(secrets, v)
	}
	for _, v := range cfg.Headers {
		_, credentials, _ := strings.Cut(v, " ")
		secrets = append(secrets, v, credentials)
	}
	if u, err := url.Parse(cfg.URL); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, u.RawQuery, u.User.String(), u.User.Username(), password)
		for _, values := range u.Query() {
			secrets = append(secrets, values...)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, s := range secrets {
		if len(s) >= minSecret {
			pairs = append(pairs, s, "[hidden]", url.PathEscape(s), "[hidden]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// publicURL drops the parts of a URL that carry credentials.
func publicURL(redact func(string) string, raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return redact(u.String())
}

// Redact removes the server's secrets from text.
func (s *Supervisor) Redact(text string) string { return s.redactor.Replace(text) }
