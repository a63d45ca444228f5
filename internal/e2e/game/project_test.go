package game

import (
	"bytes"
	"fmt"
	"image/png"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

// rewrite gives the form sample another main script, and adds to its settings.
func (e engine) rewrite(t *testing.T, script, settings string) {
	text := readFile(t, filepath.Join(e.project(), "project.godot")) + settings
	if e.isGodot4() {
		text = strings.Replace(text, "config_version=4", "config_version=5", 1)
	}
	writeFiles(t, e.project(), map[string]string{"project.godot": text, "main.gd": "extends Control\n" + script})
}

func TestAFreshCloneIsImported(t *testing.T) {
	eachGodot(t, sample("form"), func(t *testing.T, e engine) {
		var picture bytes.Buffer
		if err := png.Encode(&picture, testPicture()); err != nil {
			t.Fatal(err)
		}
		files := map[string]string{"flag.png": picture.String()}
		script := "func _ready() -> void:\n\t$Status.text = load('res://flag.png').get_class()\n"
		if e.isGodot4() {
			// It takes every name that the addon has for a script, and Peer; and its warnings are errors.
			names := "const Peer = preload"
			scripts, _ := filepath.Glob(filepath.Join(e.project(), "addons", "gametcp", "*.gd"))
			for _, path := range scripts {
				names += "\n" + readFile(t, path)
			}
			for _, m := range regexp.MustCompile(`(?m)^(?:const (\w+) = preload|class (\w+))`).FindAllStringSubmatch(names, -1) {
				files[m[1]+m[2]+".gd"] = fmt.Sprintf("class_name %s\nextends Node\n", m[1]+m[2])
			}
			script += "\tadd_child(Peer.new())\n"
		} else {
			files["flag.png.import"] = "[remap]\nimporter=\"texture\"\ntype=\"StreamTexture\"\npath=\"res://.import/flag.png-0.stex\"\n"
		}
		writeFiles(t, e.project(), files)
		e.rewrite(t, script, "\n[debug]\ngdscript/warnings/untyped_declaration=2\n")
		p := e.player(t, gametcp.LauncherOptions{})
		if text := p.does(gametcp.CommandLaunch, "Texture"); strings.Contains(text, "SCRIPT ERROR") {
			t.Errorf("got\n%s", text)
		}
		p.does("game_click Pack", "tab Pack (selected)")
	})
}

func TestAGameThatDoesNotParse(t *testing.T) {
	eachGodot(t, sample("form"), func(t *testing.T, e engine) {
		good := readFile(t, filepath.Join(e.project(), "main.gd"))
		writeFiles(t, e.project(), map[string]string{"main.gd": "extends Control\n\nfunc _ready():\n\tfirst_typo()\n" + strings.Repeat("\tlater_typo()\n", 200)})
		p := e.player(t, gametcp.LauncherOptions{})
		text := p.fails(gametcp.CommandLaunch, "does not load", "first_typo", "main.gd:4")
		if len(text) > 500 {
			t.Errorf("%d bytes:\n%s", len(text), text)
		}
		writeFiles(t, e.project(), map[string]string{"main.gd": good})
		p.does(gametcp.CommandLaunch, "Join the guild.")
	})
}

func TestAnErrorBehindABufferedStdout(t *testing.T) {
	eachGodot(t, stageProject, func(t *testing.T, e engine) {
		path := filepath.Join(e.project(), "project.godot")
		settings := strings.Replace(readFile(t, path), "[application]\n", "[application]\nrun/flush_stdout_on_print=false\nrun/flush_stdout_on_print.debug=false\n", 1)
		writeFiles(t, e.project(), map[string]string{"project.godot": settings})
		e.launch(t).fails("stage half_a_line", "explode")
	})
}

// Games often randomize in an autoload, and make their level in the main scene.
func TestAnAutoloadThatRandomizes(t *testing.T) {
	eachGodot(t, sample("form"), func(t *testing.T, e engine) {
		writeFiles(t, e.project(), map[string]string{
			"dice.gd": "extends Node\nvar rng = RandomNumberGenerator.new()\nfunc _ready():\n\trandomize()\n\trng.randomize()\n",
		})
		e.rewrite(t, "func _ready():\n\t$Status.text = 'level %d %d' % [randi(), get_node('/root/Dice').rng.randi()]\n", "\n[autoload]\nDice=\"*res://dice.gd\"\n")
		level := func(seed string) string {
			p := e.player(t, gametcp.LauncherOptions{}, "--lockstep", seed)
			defer p.Close()
			return p.does(gametcp.CommandLaunch, "level ")
		}
		if first, again, other := level("--seed=1"), level("--seed=1"), level("--seed=2"); first != again || first == other {
			t.Errorf("seed 1 gave\n%s\nand then\n%s\nand seed 2\n%s", first, again, other)
		}
	})
}

func TestATextThatEndsLikeAMouseButton(t *testing.T) {
	eachGodot(t, stageProject, func(t *testing.T, e engine) {
		e.rewrite(t, `func _ready():
	for text in ["Turn", "Turn left"]:
		var button = Button.new()
		button.text = text
		button.toggle_mode = true
		button.set_position(Vector2(0, 50 * get_child_count()))
		add_child(button)
`, "")
		p := e.launch(t, "--lockstep")
		p.want(`game_sequence "click Turn left"`, "~ 1: Turn left (on)")
		p.want(`game_sequence "click \"Turn\" left"`, "~ 0: Turn (on)")
	})
}
