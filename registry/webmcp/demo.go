package webmcp

import (
	"embed"
	"net/http"
	"path"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
)

//go:embed demo
var demoFiles embed.FS

// DemoHandler serves a to-do list that registers six tools. Mount it at a path
// that ends in a slash, such as "/demo/".
func DemoHandler() http.Handler {
	return httpguard.Default(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		if strings.HasSuffix(r.URL.Path, "/") {
			name = "index.html"
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'")
		http.ServeFileFS(w, r, demoFiles, "demo/"+name)
	}))
}
