package homeassistant

import (
	"os"
	"path/filepath"
	"testing"
)

func TestATokenFileAsWindowsSavesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	for _, content := range []string{"\xff\xfea\x00b\x00\r\x00\n\x00", "\xfe\xff\x00a\x00b", "\ufeffab\r\n"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := readTokenFile(path); got != "ab" {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
}
