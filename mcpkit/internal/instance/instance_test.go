package instance

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newInstance(t *testing.T, dir string, s Settings) *Instance {
	t.Helper()
	in, err := New(dir, func() (Settings, error) { return s, nil })
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func serve(t *testing.T, h http.Handler) (addr string) {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func host(t *testing.T, dir string, s Settings) (addr string) {
	return serve(t, newInstance(t, dir, s).Prove(http.NotFoundHandler(), func() Settings { return s }))
}

func TestSettingsAreComparedOnceForEachHost(t *testing.T) {
	dir, own := t.TempDir(), Settings{"policy": "open", "url": "a", "only here": "x"}
	relay, first := newInstance(t, dir, own), host(t, dir, Settings{"policy": "open", "url": "a", "only there": "y"})
	if err := relay.Check(t.Context(), first); err != nil {
		t.Fatal(err)
	}
	own["policy"] = "strict"
	if err := relay.Check(t.Context(), first); err != nil {
		t.Errorf("an edit cut the relay off: %v", err)
	}
	err := relay.Check(t.Context(), host(t, dir, Settings{"policy": "open", "url": "a"}))
	if err == nil || !strings.Contains(err.Error(), "other settings (policy)") {
		t.Errorf("the next host has the old policy: got %v", err)
	}
}

func TestOnlyAHostWithTheFolderGetsAConnection(t *testing.T) {
	dir := t.TempDir()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host(t, dir, nil)})
	for name, addr := range map[string]string{
		"another program":              serve(t, http.NotFoundHandler()),
		"a host with another folder":   host(t, t.TempDir(), nil),
		"a proxy to a host, elsewhere": serve(t, proxy),
	} {
		if conn, err := newInstance(t, dir, nil).Dial(t.Context(), addr); err == nil {
			t.Errorf("%s was trusted", name)
			conn.Close()
		} else if name == "another program" && !errors.Is(err, ErrUnproven) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnUnprovenPeerLearnsNothingOfTheSettings(t *testing.T) {
	dir := t.TempDir()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, URL(host(t, dir, Settings{"policy": "open"}))+"/healthz", nil)
	req.Header.Set(challengeHeader, "abc")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); strings.Contains(string(body), "policy") || resp.Header.Get(hostHeader) != "" {
		t.Errorf("got %v %s", resp.Header, body)
	}
	if got := resp.Header.Get(proofHeader); got != sign(newInstance(t, dir, nil).key, "abc") {
		t.Errorf("a relay of the first release gets the proof %q", got)
	}
}
