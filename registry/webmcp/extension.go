package webmcp

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

//go:embed extension
var extensionFiles embed.FS

// WriteExtension writes the browser extension to dir, for Chrome's "Load
// unpacked". bridgeURL, such as "http://127.0.0.1:8003/webmcp", is where it
// connects unless its popup is given another address. The token is not written.
//
// Each file that differs is replaced atomically, and nothing is deleted. A
// folder that holds another extension is refused.
func WriteExtension(dir, bridgeURL string) error {
	if err := writeExtension(dir, bridgeURL); err != nil {
		return fmt.Errorf("webmcp.WriteExtension: %w", err)
	}
	return nil
}

func writeExtension(dir, bridgeURL string) error {
	u, err := url.Parse(bridgeURL)
	if err == nil {
		u.Scheme = map[string]string{"http": "ws", "ws": "ws", "https": "wss", "wss": "wss"}[u.Scheme]
	}
	if err != nil || u.Scheme == "" || u.Host == "" {
		return errors.New("the bridge's URL must look like http://127.0.0.1:8003/webmcp")
	}
	entries, _ := extensionFiles.ReadDir("extension") // embedded files are always there
	files := map[string][]byte{}
	for _, e := range entries {
		files[e.Name()], _ = extensionFiles.ReadFile("extension/" + e.Name())
	}
	files["bridge.json"], _ = json.Marshal(map[string]any{"version": 1, "url": u.String()})

	const manifest = "manifest.json"
	existing, _ := os.ReadFile(filepath.Join(dir, manifest)) // a missing or damaged one is replaced
	if old, err := rawjson.Parse(existing); err == nil && old.String("name") != rawjson.Split(files[manifest]).String("name") {
		return fmt.Errorf("%s holds another %s: choose an empty folder", dir, manifest)
	}
	for name, data := range files {
		if name == manifest {
			continue // last, so that it never names a file that is not there
		}
		if err := atomicfile.Replace(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return atomicfile.Replace(filepath.Join(dir, manifest), files[manifest], 0o600)
}
