package console

import (
	"cmp"
	"embed"
	"net/http"
	"path"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
)

//go:embed assets
var assets embed.FS

// contentTypes stands in for package mime, which asks the system. Some Windows
// machines call scripts text/plain, and browsers do not run such modules.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("name"), "index.html")
	data, err := assets.ReadFile("assets/" + name)
	if err != nil {
		httpguard.Error(w, http.StatusNotFound, "the console has no such file")
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(data) // the page has left
}
