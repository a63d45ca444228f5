package redact

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// secretName matches the names under which secrets are usually kept.
var secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIAL|COOKIE|WEBHOOK)S?([^A-Z]|$)|(AUTH|AUTHORIZATION|SIG|SIGNATURE|_DSN|_PAT|_PWD)$`)

// Environ returns the secrets among variables of the form NAME=value.
func Environ(env []string) (secrets []string) {
	for _, v := range env {
		name, value, _ := strings.Cut(v, "=")
		secrets = append(secrets, Named(name, value)...)
	}
	return secrets
}

var withScheme = regexp.MustCompile(`(?i)^\s*(Bearer|Basic|Token) \S+\s*$`)

// Named returns the secrets in a variable or a header: its value if the name says
// so, as API_KEY does, and those inside a URL, credentials or a JSON object.
func Named(name, value string) []string {
	secrets := URL(value)
	if _, notSwitch := strconv.ParseBool(value); notSwitch != nil && secretName.MatchString(name) {
		secrets = append(secrets, value)
	}
	if withScheme.MatchString(value) {
		secrets = append(secrets, Header(value)...)
	}
	members, _ := rawjson.Parse([]byte(value)) // most values are not JSON
	for _, m := range members {
		secrets = append(secrets, Named(m.Key, cmp.Or(rawjson.String(m.Value), string(m.Value)))...)
	}
	return secrets
}

// LooksLikeKey reports whether a value of unknown meaning seems to be made up
// by a machine, and not to be a word, a number, a path or a URL.
func LooksLikeKey(value string) bool {
	value = strings.TrimSpace(value)
	plain := strings.ContainsAny(value, ` \`) || strings.Contains(value, "://") || strings.IndexAny(value, "/.~") == 0
	mixed := strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter)
	return !plain && (len(value) >= 20 || len(value) >= 8 && mixed)
}

// URL returns the credentials in a URL: its userinfo, also as HTTP sends that,
// and the parameters whose names say that they are secret.
func URL(raw string) (secrets []string) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Host == "" {
		return nil
	}
	if u.User != nil {
		password, _ := u.User.Password()
		basic := base64.RawStdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		if secrets = append(secrets, password, basic); password == "" {
			secrets = append(secrets, u.User.Username())
		}
	}
	for name, values := range u.Query() {
		if secretName.MatchString(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// Header returns the secrets in a header's value: all of it, what follows its
// scheme, and the password in Basic credentials.
func Header(value string) []string {
	scheme, credentials, _ := strings.Cut(strings.TrimSpace(value), " ")
	secrets := []string{value, credentials}
	if pair, err := base64.StdEncoding.DecodeString(credentials); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(pair), ":")
		if secrets = append(secrets, password); password == "" {
			secrets = append(secrets, user)
		}
	}
	return secrets
}
