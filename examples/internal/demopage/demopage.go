// Package demopage is a to-do list that registers six WebMCP tools.
package demopage

import (
	"embed"
	"net/http"
	"path"
	"strings"
)

//go:embed files
var files embed.FS

// Serve serves the page under any path that ends in a slash.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	if strings.HasSuffix(r.URL.Path, "/") {
		name = "index.html"
	}
	if path.Ext(name) == ".js" { // some Windows machines call it text/plain
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'")
	http.ServeFileFS(w, r, files, "files/"+name)
}
