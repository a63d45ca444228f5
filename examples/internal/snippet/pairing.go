package snippet

import (
	"fmt"
	"path/filepath"
)

// Pairing returns the text that says how to load and pair the browser extension.
// It names the token's file, or for "" its variable, but never holds the token:
// desktop clients keep what their servers print.
func Pairing(url, extensionDir, tokenFile string) string {
	token := "the value of MCPKIT_BRIDGE_TOKEN"
	if tokenFile != "" {
		token = `the "token" in the file ` + absolute(tokenFile)
	}
	return fmt.Sprintf(`
To use the tools of browser tabs:
  1. In chrome://extensions turn on Developer mode, choose Load unpacked, and pick %s
  2. In the extension's popup, paste %s
  3. Open %s/demo/

`, absolute(extensionDir), token, url)
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
