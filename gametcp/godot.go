package gametcp

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const projectFile = "project.godot"

var (
	godot4Project = regexp.MustCompile(`(?m)^config_version=[5-9]`)
	physicsRate   = regexp.MustCompile(`(?m)^common/physics_(?:ticks_per_second|fps)=(\d+)`)
	importedFile  = regexp.MustCompile(`"res://(\.(?:godot/imported|import)/[^"]+)"`)
)

// A godotRun is a command that runs a Godot project from its sources. It needs
// two things done that the addon cannot do from inside.
type godotRun struct {
	engine, rest []string // the command, cut where the engine takes more flags
	dir          string
	settings     []byte
}

// findGodot returns nil for any other command.
func findGodot(o *LauncherOptions) *godotRun {
	cut, dir := 1, "."
	if i := slices.Index(o.Command, "--path"); i > 0 && i+1 < len(o.Command) {
		cut, dir = i+2, o.Command[i+1]
	} else if !strings.Contains(strings.ToLower(filepath.Base(o.Command[0])), "godot") {
		return nil
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(cmp.Or(o.Dir, "."), dir)
	}
	settings, err := os.ReadFile(filepath.Join(dir, projectFile))
	if err != nil {
		return nil
	}
	return &godotRun{o.Command[:cut], o.Command[cut:], dir, settings}
}

// command gives lockstep its fixed step: one physics frame to a drawn one.
func (g *godotRun) command() []string {
	var flags []string
	if slices.Contains(g.rest, "--lockstep") && !slices.Contains(slices.Concat(g.engine, g.rest), "--fixed-fps") {
		flags = []string{"--fixed-fps", "60"}
		if m := physicsRate.FindSubmatch(g.settings); m != nil {
			flags[1] = string(m[1])
		}
	}
	return slices.Concat(g.engine, flags, g.rest)
}

// importCommand returns nil if the project has what the editor makes of its assets.
func (g *godotRun) importCommand() []string {
	if godot4Project.Match(g.settings) {
		if !g.has(".godot/global_script_class_cache.cfg") || g.lacksAnAsset() {
			return slices.Concat(g.engine, []string{"--headless", "--import"})
		}
	} else if g.lacksAnAsset() {
		// Godot 3 has no flag for it. It imports before an export, which then fails for want of that preset.
		return slices.Concat(g.engine, []string{"--no-window", "--export-pack", "gametcp-import-only", os.DevNull})
	}
	return nil
}

func (g *godotRun) has(name string) bool {
	_, err := os.Stat(filepath.Join(g.dir, name))
	return err == nil
}

// lacksAnAsset also notices an import that was cut short, and assets that came with a pull.
func (g *godotRun) lacksAnAsset() (lacks bool) {
	files := os.DirFS(g.dir)
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // the engine reports what cannot be read
		if err != nil || name == "." {
			return nil
		}
		if entry.IsDir() && (entry.Name()[0] == '.' || g.has(name+"/.gdignore") || g.has(name+"/"+projectFile)) {
			return fs.SkipDir
		}
		if source, ok := strings.CutSuffix(name, ".import"); ok && g.has(source) {
			text, _ := fs.ReadFile(files, name)
			if m := importedFile.FindSubmatch(text); m != nil && !g.has(string(m[1])) {
				lacks = true
				return fs.SkipAll
			}
		}
		return nil
	})
	return lacks
}
