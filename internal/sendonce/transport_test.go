package sendonce_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/sendonce"
)

type failWith struct{ error }

func (f failWith) RoundTrip(*http.Request) (*http.Response, error) { return nil, f.error }

// A mocking library replaces the default at any time, and its user's calls must not reach the real server.
func TestNilIsTheDefaultTransportOfTheMoment(t *testing.T) {
	wrapped, mocked := sendonce.Wrap(nil), errors.New("mocked")
	defer func(was http.RoundTripper) { http.DefaultTransport = was }(http.DefaultTransport)
	http.DefaultTransport = failWith{mocked}
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1:0", nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := wrapped.RoundTrip(req); !errors.Is(err, mocked) { //nolint:bodyclose // there is no response
		t.Errorf("got %v", err)
	}
}
