package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A place is where a file's entries stand, which gives their relative paths a meaning.
type place struct {
	dir       string // the file's own folder
	workspace string // the same, or the one above if that is a client's own, such as .vscode
	// project is where the file's client would start its servers. It is empty if
	// the file belongs to no project, as a client's global one does not.
	project string
}

var clientFolders = strings.Fields(`.vscode .cursor .roo .zed .gemini .codex .opencode .kiro .kilocode .continue .claude .claude-plugin`)

func placeOf(path string) place {
	dir, name := filepath.Dir(path), strings.ToLower(filepath.Base(path))
	p := place{dir: dir, workspace: dir}
	inProject := slices.Contains([]string{".mcp.json", "opencode.json", "opencode.jsonc"}, name) && filepath.Base(dir) != "opencode"
	for _, folder := range []string{filepath.Dir(dir), dir} { // Kiro and Continue go one deeper
		if slices.Contains(clientFolders, filepath.Base(folder)) && (folder == dir || slices.Contains([]string{"settings", "mcpServers"}, filepath.Base(dir))) {
			p.workspace, inProject = filepath.Dir(folder), filepath.Ext(name) != ""
		}
	}
	if inProject && !isHome(p.workspace) && !exists(filepath.Join(p.workspace, ".claude-plugin")) { // a plugin's servers run in the user's project
		p.project = p.workspace
	}
	return p
}

// resolve makes a path absolute as the file's client would: from the project or,
// for a client's global file, from the working folder. What lies beside the file
// comes first, since files that were written for the hub rely on that.
func (p place) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	beside := filepath.Join(p.dir, path)
	if p.project == "" && p.workspace == p.dir || beside != p.dir && exists(beside) {
		return beside
	}
	return filepath.Join(p.startFolder(), path)
}

func (p place) startFolder() string {
	if p.project != "" {
		return p.project
	}
	dir, _ := os.Getwd() // without one, a path stays relative
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isHome(dir string) bool {
	home, _ := os.UserHomeDir() // "" is no folder
	return sameFolder(dir, home)
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
