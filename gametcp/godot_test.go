package gametcp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func projectOf(t *testing.T, files map[string]string) string {
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestGodotCommands(t *testing.T) {
	const (
		cache   = "game/.godot/global_script_class_cache.cfg"
		sidecar = `path="res://.godot/imported/a.ctex"`
		four    = "config_version=5\r\n"
	)
	for name, tc := range map[string]struct {
		files                 map[string]string
		command, run, imports string
	}{
		"another program": {map[string]string{"game/project.godot": four}, "./game --lockstep", "", ""},
		"no project":      {nil, "godot --path game -- --lockstep", "", ""},
		"a fresh clone, behind a wrapper": {
			map[string]string{"game/project.godot": four}, "xvfb-run engine --path game -- --lockstep",
			"xvfb-run engine --path game --fixed-fps 60 -- --lockstep", "xvfb-run engine --path game --headless --import",
		},
		"in its folder, with its own rate": {
			map[string]string{"project.godot": "config_version=4\n[physics]\ncommon/physics_fps=120\n"}, "Godot_v3 --lockstep",
			"Godot_v3 --fixed-fps 120 --lockstep", "",
		},
		"imported, with the user's step": {
			map[string]string{
				"game/project.godot": four, cache: "", "game/a.png": "", "game/a.png.import": sidecar, "game/.godot/imported/a.ctex": "",
				"game/deleted.png.import": `"res://.godot/imported/b.ctex"`,
				"game/art/.gdignore":      "", "game/art/c.png": "", "game/art/c.png.import": `"res://.godot/imported/c.ctex"`,
			},
			"godot --fixed-fps 30 --path game -- --lockstep", "godot --fixed-fps 30 --path game -- --lockstep", "",
		},
		"an import that was cut short": {
			map[string]string{"game/project.godot": four, cache: "", "game/art/a.png": "", "game/art/a.png.import": sidecar},
			"godot --path game", "godot --path game", "godot --path game --headless --import",
		},
	} {
		var run, imports string
		if g := findGodot(&LauncherOptions{Command: strings.Fields(tc.command), Dir: projectOf(t, tc.files)}); g != nil {
			run, imports = strings.Join(g.command(), " "), strings.Join(g.importCommand(), " ")
		}
		if run != tc.run || imports != tc.imports {
			t.Errorf("%s: runs %q after %q", name, run, imports)
		}
	}
}

func TestInstallAddon(t *testing.T) {
	const ours = `GameTCP="*res://addons/gametcp/gametcp.gd"`
	for before, after := range map[string]string{
		"config_version=5": "config_version=5\n\n[autoload]\n\n" + ours + "\n",
		"[autoload]":       "[autoload]\n" + ours + "\n",
		"\uFEFF; é\r\n[autoload]\r\n\r\nA=\"a\"\r\n\r\n[b]\r\n": "\uFEFF; é\r\n[autoload]\r\n\r\n" + ours + "\r\nA=\"a\"\r\n\r\n[b]\r\n",
		"[autoload]\n\nA=\"a\"\n" + ours + "\n":                 "[autoload]\n\n" + ours + "\nA=\"a\"\n",
		"[autoload]\n\nGameTCP=\"*uid://abc\"\n":                "[autoload]\n\n" + ours + "\n",
		"[autoload]\n\n[input]\nGameTCP=\"x\"\n":                "[autoload]\n\n" + ours + "\n[input]\nGameTCP=\"x\"\n",
	} {
		dir := projectOf(t, map[string]string{projectFile: before, addonDir + "/gametcp.gd": "old", addonDir + "/gametcp.gd.uid": "uid://abc\n"})
		for range 2 {
			if err := InstallAddon(dir); err != nil {
				t.Fatal(err)
			}
			if got := readFile(t, filepath.Join(dir, projectFile)); got != after {
				t.Errorf("%q became %q", before, got)
			}
		}
		wantContains(t, readFile(t, filepath.Join(dir, addonDir, "gametcp.gd")), "func define(")
	}

	wantError(t, InstallAddon(t.TempDir()), os.ErrNotExist, "the folder that has a game's project.godot")
	dir := projectOf(t, map[string]string{projectFile: "[autoload]\nGameTCP=\"*res://mine.gd\"\n"})
	wantError(t, InstallAddon(dir), nil, "another autoload named GameTCP, res://mine.gd")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("a refused installation left %v", entries)
	}
}

func TestRunningTime(t *testing.T) {
	for command, frames := range map[string]time.Duration{
		"game_step 2400":                 2400,
		"game_step 10 true":              10,
		"game_step 99999999999999999999": maxFrames,
		"game_input jump tap 30":         30,
		`game_wait "score > 900" 70`:     70,
		`game_wait "score > 900"`:        0,
		"game_select_option 500":         0,
		"step 500":                       0,
		`game_sequence "step 5; key a 7\u000agame_step 100; type abc"`: 112 + time.Duration(len("type abc")),
	} {
		if got := runningTime(command); got != frames*frameAllowance {
			t.Errorf("%s: got %v", command, got)
		}
	}
}
