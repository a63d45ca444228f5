package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
)

// A module is its path and the packages that others can import.
type module struct {
	path   string
	public []*types.Package
}

// load compiles the module in dir, and reads its types from the export data.
func load(dir string) (module, error) {
	cmd := exec.Command("go", "list", "-export", "-deps", "-f",
		"{{.ImportPath}}\t{{.Name}}\t{{.Export}}\t{{if not .DepOnly}}{{.Module.Path}}{{end}}", "./...")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return module{}, fmt.Errorf("go list: %w", err)
	}
	var m module
	exports := map[string]string{}
	imp := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for line := range strings.Lines(string(out)) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		path, name, export, owner := f[0], f[1], f[2], f[3]
		exports[path] = export
		if owner == "" || export == "" || name == "main" || strings.Contains(path+"/", "/internal/") {
			continue
		}
		pkg, err := imp.Import(path)
		if err != nil {
			return module{}, err
		}
		m.path, m.public = owner, append(m.public, pkg)
	}
	return m, nil
}
