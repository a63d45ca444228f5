package gametcp

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
)

const (
	addonDir    = "addons/gametcp"
	addonScript = "res://" + addonDir + "/gametcp.gd"
)

//go:embed godot/addons/gametcp/*.gd
var addon embed.FS

var (
	autoloadSection = regexp.MustCompile(`(?m)^\[autoload\][ \t]*(?:(?:\r?\n)+|\z)`)
	nextSection     = regexp.MustCompile(`(?m)^\[`)
	addonAutoload   = regexp.MustCompile(`(?m)^GameTCP[ \t]*=[ \t]*"\*?([^"]*)".*\n?`)
)

// InstallAddon copies the addon into the Godot project in dir, and makes it the
// first autoload, GameTCP. It replaces the addon's files if they are there, and
// leaves the rest of the project as it is.
func InstallAddon(dir string) error { return wrap("InstallAddon", installAddon(dir)) }

func installAddon(dir string) error {
	file, err := filepath.EvalSymlinks(filepath.Join(dir, projectFile))
	if err != nil {
		return fmt.Errorf("want the folder that has a game's %s: %w", projectFile, err)
	}
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	settings, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	uid, _ := os.ReadFile(filepath.Join(dir, addonDir, "gametcp.gd.uid")) // the editor's own name for it, if any
	edited, err := withAutoload(string(settings), strings.TrimSpace(string(uid)))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, addonDir), 0o777); err != nil {
		return err
	}
	scripts, _ := fs.Glob(addon, "godot/"+addonDir+"/*") // the pattern is valid
	for _, name := range scripts {
		code, _ := addon.ReadFile(name) // it is embedded
		if err := os.WriteFile(filepath.Join(dir, addonDir, path.Base(name)), code, 0o666); err != nil {
			return err
		}
	}
	return atomicfile.Replace(file, []byte(edited), info.Mode().Perm())
}

// withAutoload puts the addon first, so that it is there for the other
// autoloads and sees their errors.
func withAutoload(settings, uid string) (string, error) {
	newline := "\n"
	if strings.Contains(settings, "\r\n") {
		newline = "\r\n"
	}
	line := `GameTCP="*` + addonScript + `"` + newline
	if !strings.HasSuffix(settings, "\n") {
		settings += newline
	}
	heading := autoloadSection.FindStringIndex(settings)
	if heading == nil {
		return settings + newline + "[autoload]" + newline + newline + line, nil
	}
	start, end := heading[1], len(settings)
	if next := nextSection.FindStringIndex(settings[start:]); next != nil {
		end = start + next[0]
	}
	others := settings[start:end]
	if old := addonAutoload.FindStringSubmatch(others); old != nil {
		if old[1] != addonScript && (uid == "" || old[1] != uid) {
			return "", errors.New("the project has another autoload named GameTCP, " + old[1] + ": remove or rename it")
		}
		others = strings.Replace(others, old[0], "", 1)
	}
	return settings[:start] + line + others + settings[end:], nil
}
