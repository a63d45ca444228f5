package redact

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// secretName matches the names under which secrets are usually kept.
var secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIAL|COOKIE|WEBHOOK)S?([^A-Z]|$)|(AUTH|AUTHORIZATION|SIG|SIGNATURE|_DSN|_PAT|_PWD)$`)

// Environ returns the secrets among variables of the form NAME=value: the values
// whose names say so, such as API_KEY, and the credentials of URLs.
func Environ(env []string) (secrets []string) {
	for _, v := range env {
		name, value, _ := strings.Cut(v, "=")
		if _, notSwitch := strconv.ParseBool(value); notSwitch != nil && secretName.MatchString(name) {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, URL(value)...)
	}
	return secrets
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
