package openai_test

import (
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

func TestARefusalHoldsNoSecret(t *testing.T) {
	for name, body := range map[string]string{
		"escaped":           "bad key sk%2Dsecret%2Dkey",
		"where it is cut":   strings.Repeat(".", 491) + "sk-secret-key",
		"the URL's key":     `{"error":"bad key other-secret"}`,
		"the URL's account": "bad Basic YW5uOnNlc2FtZQ==",
	} {
		c, _ := connect(t, "http://ann:sesame@127.0.0.1/v1?key=other-secret", answer{401, "", body})
		_, err := c.Chat(t.Context(), &agent.Request{})
		if err == nil || !strings.Contains(err.Error(), "[hidden]") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
