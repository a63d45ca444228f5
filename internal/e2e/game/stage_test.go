package game

import (
	"errors"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

func stageProject(t *testing.T) string {
	dir := sample("form")(t)
	writeFiles(t, dir, map[string]string{
		"main.gd":   readFile(t, "testdata/stage.gd"),
		"main.tscn": "[gd_scene load_steps=2 format=2]\n[ext_resource path=\"res://main.gd\" type=\"Script\" id=1]\n[node name=\"Main\" type=\"Control\"]\nscript = ExtResource( 1 )\n",
	})
	return dir
}

func TestStages(t *testing.T) {
	eachGodot(t, stageProject, func(t *testing.T, e engine) {
		l := e.launch(t, "--lockstep", "--allow-eval").Launcher
		for _, stage := range stages {
			if (stage.name == "signs" || stage.name == "menu_bar") && !e.isGodot4() {
				continue // Godot 3.2 has no Label3D, MenuBar or Window
			}
			t.Run(stage.name, func(t *testing.T) {
				p := player{l, t}
				p.does("stage " + stage.name)
				p.does("game_step 2")
				stage.test(p)
			})
		}
	})
}

// stages are the scenes of testdata/stage.gd.
var stages = []struct {
	name string
	test func(player)
}{
	{"buttons", func(p player) {
		p.does("game_select_option 0", "overridden")
		p.does("game_select_option 1", "1: Radio 0 (on)\n2: Radio 1\n")
		p.does("game_select_option 2", "1: Radio 0\n2: Radio 1 (on)\n")
		p.want("game_select_option 3", "Menu:", "0: Easy", "1: Fair", "2: Hard (on)")
		p.does("game_select_option 2", "3: Hard (menu)")
		p.does(`game_sequence "click Hard; click Easy"`, "~ 3: Easy (menu)")
	}},
	{"sights", func(p player) {
		p.want("show_screen", "plain", "layered", "type", " [EXCEPTION] is a word", "bar Health: 35/100", `field Password: "*******"`)
		p.fails("game_click faded null 0", "is transparent")
		p.fails(`game_click "far away" null 0`, "is off the screen")
		p.fails("game_click 900,10", "off the screen, which is 640 by 480")
	}},
	{"signs", func(p player) { p.want("show_screen", "ahead") }},
	{"menu_bar", func(p player) {
		p.want("show_screen", "menu File", "menu Preferences", "menu Help", `Dialog "Atlas":`, "0: Close")
		p.does(`game_sequence "click Help; click Entry; click Preferences; click Entry; click Close"`, "heard 2\nheard 1\nheard close")
	}},
	{"obstacles", func(p player) {
		p.does("show_screen", "Late (disabled)\nBeneath (covered)\n")
		p.fails("game_click Late null 10", `"Late" is disabled (waited 10 frames)`)
		p.does("game_click Late", "heard Late")
		p.fails("game_click Gone null 0", "is not visible")
		p.fails("game_click Beneath null 0", "is covered by /root/Main/Stage/Veil")
		p.fails("game_click Nothing null 0", "nothing on the screen")
		p.want("game_click Half", "heard Half")
		p.fails("game_click Buy", "fits 2 things", "#2 Stage/Twin1")
		p.want("game_click Buy#2", "heard 1")
		p.want("game_click /root/Main/Stage/Twin0", "heard 0")
		p.want("game_click 250,55", "heard 1")
		p.want(`game_click "open THE map"`, "heard Map")
		p.want(`game_click "the map"`, `"the map" is taken to mean "Map".`, "heard Map")
		p.fails("game_click pen null 0", "nothing on the screen")
		p.fails(`game_sequence "click Half; click Gone left 0; click Half"`, "heard Half\n[EXCEPTION]", "step 2 of 3")
		p.fails(`game_sequence "click Half; key Warp"`, "there is no key", "nothing was run")
	}},
	{"out_of_reach", func(p player) {
		p.want("show_screen", "bar Hero/Health: 4/100", "bar Ogre/Health: 4/100", "0: Keyed", "1: Terminal")
		p.fails("game_click Keyed null 0", "set to ignore the mouse")
		p.does("game_select_option 0", "heard Keyed")
		p.does("game_click Terminal", "heard Terminal")
	}},
	{"paused", func(p player) {
		p.want("show_screen", "Attack (paused)", "The game has paused itself.")
		p.fails("game_click Attack null 0", "paused by the game")
	}},
	{"lists", func(p player) {
		p.does(`game_click "Row 25"`, "heard Row 25")
		p.does("game_select_option 1", "heard Row 1")
		p.does(`game_click "Item 27"`, "~ item Item 27 (selected)")
		p.does(`game_click "Leaf 22"`, "item Leaf 22 (selected)")
		p.does(`game_click "Leaf 0"`, "item Leaf 0 (selected)")
		p.does(`game_sequence "click File; click Recent; click Old save"`, "heard 7")
	}},
	{"world", func(p player) {
		p.want("game_click 200,400 right", "button 2 at 200 400")
		p.want("game_click 200,400 double", "button 1 at 200 400", "button 1 at 200 400 double")
		p.want(`game_sequence "key Shift press; click 10,400 wheel_up; key Shift release"`, "key Shift 0", "button 4 at 10 400 shift")
		p.want("game_key W", "key W 119")
		p.does("game_key Ctrl+S", "key Ctrl+S 0")
		p.does("game_type A!", "No field has the focus", "key Shift+A 65\nkey Shift+1 33")
		p.does("game_drag 100,400 150,400 touch", "finger down at 100", "finger up at 150")
		p.does("game_click Crate", "crate opened")
		p.want("game_drag Card0 Card1", "Card0 dropped on Card1")
		p.does("game_click Inner", "heard Inner")
		p.does("game_type hi Chat", `field Chat: "hi"`)
	}},
	{"world", func(p player) {
		p.want("show_node_tree . 1", "Main (Control)", "  Stage (Control) (+5 below)")
		p.want("show_node_tree null null ColorRect null screen,color.r", "Stage/Card0 (ColorRect) screen=(25, 25) color.r=1", "Stage/Card1 (ColorRect) screen=(125, 25) color.r=1")
		p.want("show_node_tree null null main null frames,speed", "/root/Main (Control) frames=2", "None of these has a value for speed.")
		p.does(`game_eval "$Stage/Card1.set_position(Vector2(-99, 0))"`)
		p.want("show_node_tree null null ColorRect null null true", "Stage/Card0 (ColorRect)")
		p.want("show_node_tree null null null dragons", "No node matches.")

		p.want(`game_eval "$Stage/Crate.position.x += 2 * 3"`, "306")
		p.want(`game_eval "bag['keys'][1] = 'a = $b'"`, `"a = $b"`)
		p.want("game_eval bag", `{"keys": [1, "a = $b"]}`)
		p.want(`game_eval "GameTCP.deadline = 90"`, "90")
		p.want(`game_eval "[Engine.time_scale == 1, $Nobody == null, $Stage/Crate]"`, "[true, true, <Area2D Stage/Crate>]")
		p.fails(`game_eval "$Stage/Crate.position = 3"`, "did not take that value")
		p.want("game_eval $Stage/Crate.position", "(306, 300)")
		p.fails(`game_eval "speed = 3"`, "there is no property speed")
		p.fails("game_eval $Nobody.name", "no node Nobody")
		p.fails(`game_eval "1 +"`)

		p.want(`game_wait "frames == 12"`, "It holds after 10 frames.")
		p.fails(`game_wait "frames < 0" 5`, "does not hold after 5 frames: it is false")
		p.fails(`game_wait "frames = 0"`, "compare with ==")
		p.want("game_eval frames", "17")
	}},
}

func TestErrorsOfTheGame(t *testing.T) {
	eachGodot(t, stageProject, func(t *testing.T, e engine) {
		p := e.launch(t, "--lockstep")
		p.does("stage script_errors")
		if text := p.fails("game_step 60", "(60 times)", "Paused after 60 frames."); strings.Count(text, "SCRIPT ERROR") != 1 {
			t.Errorf("got\n%s", text)
		}
		p.does("stage engine_errors")
		if text := p.does("game_step 60", "the lamp is out (60 times)"); strings.Count(text, "the lamp is out") != 1 {
			t.Errorf("got\n%s", text)
		}
		p.fails("stage csharp_exception", "NullReferenceException", "Door.cs:line 12")
		p.fails("stage half_a_line", "Loading... \n[EXCEPTION]", "explode")
		p.does("stage bad_exit")
		_, err := p.Send(t.Context(), "game_step 5")
		if exit, ok := errors.AsType[*gametcp.ExitError](err); !ok || exit.Code != 3 {
			t.Errorf("got %v", err)
		}
	})
}
