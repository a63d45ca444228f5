package redact

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const pem = "-----BEGIN KEY-----\nTUlJRXZRSUJBREFO\nQmdrcWhraUc5dzBC\n-----END KEY-----\n"

func TestEverySpellingIsHidden(t *testing.T) {
	for name, c := range map[string]struct{ secret, text, want string }{
		"as it is":             {"tok-123", "a tok-123 b tok-123", "a [hidden] b [hidden]"},
		"trimmed":              {"tok-123\r\n", "bad tok-123.", "bad [hidden]."},
		"too short":            {"abc\n", "abc\n", "abc\n"},
		"all lines":            {pem, "key " + pem, "key [hidden]\n"},
		"one line":             {pem, "line 3: QmdrcWhraUc5dzBC?", "line 3: [hidden]?"},
		"kept on one line":     {strings.ReplaceAll(pem, "\n", `\n`), "> TUlJRXZRSUJBREFO", "> [hidden]"},
		"Go's JSON":            {`a<b"c\d`, `got a\u003cb\"c\\d!`, "got [hidden]!"},
		"PHP's JSON":           {"ab/cd", `got ab\/cd!`, "got [hidden]!"},
		"Python's JSON":        {"clé🔑", `got cl\u00E9\ud83d\udd11!`, "got [hidden]!"},
		"Python's bytes":       {"clé's", `b'cl\xc3\xa9\'s'`, "b'[hidden]'"},
		"JSON in JSON":         {`ab"cd`, `got ab\\\"cd!`, "got [hidden]!"},
		"query":                {"a+b/c d=", "?k=a%2Bb%2fc+d%3D&x", "?k=[hidden]&x"},
		"path":                 {"a+b/c d=", "/a+b/c%20d=/", "/[hidden]/"},
		"query in JSON":        {"a/b&c", `got a\/b%26c!`, "got [hidden]!"},
		"looks like an escape": {`a%41\tb`, `got a%41\\tb!`, "got [hidden]!"},
		"a URL's password":     {"postgres://ann:p%40ssw@db/x", "ann, p@ssw", "ann, [hidden]"},
		"a URL as Basic":       {"http://ann:p%40ssw@db/x", "Basic YW5uOnBAc3N3", "Basic [hidden]"},
		"no secret":            {"tok-123", `100% \q \u12 %4`, `100% \q \u12 %4`},
		"in a JSON string":     {`ab"cd`, `{"a":"x ab\"cd y"}`, `{"a":"x [hidden] y"}`},
		"in a JSON number":     {"123456", `[-1234567.5,1]`, `["[hidden]",1]`},
		"a JSON word":          {"true", `{"a":true,"b":"true"}`, `{"a":true,"b":"[hidden]"}`},
		"after a backslash":    {"nope", `["\nope"]`, `["[hidden]"]`},
		"itself JSON":          {`{"id":"x1"}`, `[{"id":"x1"}]`, `[{"[hidden]":"[hidden]"}]`},
	} {
		if got := New(c.secret).String(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if got := New("abcdef", "defghi").String("<abcdefghi>"); got != "<[hidden]>" {
		t.Errorf("secrets that overlap: got %q", got)
	}
}

func TestAnExcerptShowsNoPartOfASecret(t *testing.T) {
	r, stream := New("WXYZ/QRST"), "a WXYZ/QRST b WXYZ%2FQRST c"
	for cut := range len(stream) {
		if got := r.Excerpt(stream, 0, cut) + r.Excerpt(stream, cut, len(stream)); strings.ContainsAny(got, "WXYZQRST") {
			t.Errorf("cut at %d: %q", cut, got)
		}
	}
	for _, half := range []string{"WXYZ/QR", "WXYZ%2FQ", "WXYZ%2", `WXYZ\u00`} {
		if got := r.Excerpt("a "+half, 0, 2+len(half)); got != "a [hidden]" {
			t.Errorf("a stream that ends in %s: %q", half, got)
		}
	}
}

func TestSecretsAreFoundWhereTheyAreKept(t *testing.T) {
	got := Environ([]string{
		"OPENAI_API_KEY=one", "PGPASSWORD=two", "AWS_SECRET_ACCESS_KEY=three", "GH_TOKEN_2=four", "API=https://h/?api-key=five&v=1",
		"PWD=/home", "XAUTHORITY=/x", "KEYBOARD=us", "USE_AUTH=true", "PROXY=http://h:1",
	})
	if want := []string{"one", "two", "three", "four", "five"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := New(Header("Basic YW5uOnBAc3N3")...).String("YW5uOnBAc3N3 is ann, p@ssw"); got != "[hidden] is ann, [hidden]" {
		t.Errorf("a Basic header: got %q", got)
	}
}

func FuzzJSONStaysValid(f *testing.F) {
	f.Add(`0e9"`, `{"a":"\u00e9","b":[1e10,null]}`)
	f.Add("dd11", `"\ud83d\udd11"`)
	f.Fuzz(func(t *testing.T, secret, text string) {
		if got := New(secret).String(text); json.Valid([]byte(text)) && !json.Valid([]byte(got)) {
			t.Errorf("%q without %q is %q", text, secret, got)
		}
	})
}
