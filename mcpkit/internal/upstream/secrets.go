package upstream

import (
	"net/url"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

// maxLearned is how many of the credentials that a server was sent are remembered, to hide them.
const maxLearned = 32

// redactors hide a server's secrets. They are never modified.
type redactors struct {
	learned []string
	all     redact.Redactor // everything that may be a secret
	// keys hides only what looks like one. It is for what a client has to act
	// on, where a folder, a port or a base URL must stay.
	keys redact.Redactor
}

func newRedactors(cfg *Config, learned []string) *redactors {
	certain := slices.Concat(namedSecrets(cfg), learned)
	keys := slices.DeleteFunc(values(cfg), func(v string) bool { return !redact.LooksLikeKey(v) })
	return &redactors{learned, redact.New(slices.Concat(certain, values(cfg))...), redact.New(slices.Concat(certain, keys)...)}
}

// learn hides from now on a secret that the config does not have.
func (s *Supervisor) learn(secret string) {
	for secret != "" {
		old := s.redactors.Load()
		if slices.Contains(old.learned, secret) {
			return
		}
		learned := append([]string{secret}, old.learned[:min(len(old.learned), maxLearned-1)]...)
		s.redactors.CompareAndSwap(old, newRedactors(&s.cfg, learned))
	}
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
func (s *Supervisor) Redact(text string) string { return s.redactors.Load().all.String(text) }
