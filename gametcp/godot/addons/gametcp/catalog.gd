# The built-in commands as the agent is told of them: name, description, parameters.

const MODE = {"name": "mode", "enum": ["tap", "press", "release"], "optional": true, "description": "A tap, the default, presses and then releases"}
const TAP = {"name": "frames", "type": "integer", "minimum": 1, "optional": true, "description": "How long a tap lasts, in physics frames; 2 by default"}
const PATIENCE = {"name": "wait", "type": "integer", "minimum": 0, "optional": true, "description": "Frames to wait for the target; 180 by default"}

const COMMANDS = [
	["system_launch_program", "Show the text and the options on screen.", []],
	["game_select_option", "Click a numbered option on screen.", [{"name": "option_index", "type": "integer", "minimum": 0}]],
	["show_screen", "List what a player sees (text, dialogs, fields, bars, tabs, numbered options) and the game's input actions.", []],
	["show_node_tree", "Show the tree of nodes, or a part of it. With class or group, list the nodes that match, such as every enemy.", [
		{"name": "root", "optional": true, "description": "A node's path; . is the current scene"},
		{"name": "depth", "type": "integer", "minimum": 0, "optional": true},
		{"name": "class", "optional": true, "description": "An engine class, a class_name or a script's file name"},
		{"name": "group", "optional": true},
		{"name": "properties", "optional": true, "description": "Such as position,velocity.x; also groups, and screen for the place to click"},
		{"name": "on_screen", "type": "boolean", "optional": true, "description": "List only the visible nodes whose place is on the screen"},
	]],
	["show_node", "Show a node's class, script, groups and script variables, and the properties that differ from their defaults.", [
		{"name": "path", "description": "Such as /root/Main/Player, or Player in the current scene"},
	]],
	["game_click", "Click with the mouse once the target is visible, enabled and uncovered. Like all that acts, it returns what changed on screen: + new, - gone, ~ changed.", [
		{"name": "target", "description": "Visible text, a node's path or name, or x,y. Add @80% or @80%,20% for a place within it, as on a slider"},
		{"name": "button", "enum": ["left", "right", "middle", "double", "hover", "wheel_up", "wheel_down", "touch"], "optional": true},
		PATIENCE,
	]],
	["game_drag", "Drag with the mouse, between two targets as for game_click.", [
		{"name": "from"}, {"name": "to"},
		{"name": "button", "enum": ["left", "right", "middle", "touch", "none"], "optional": true},
		PATIENCE,
	]],
	["game_type", "Type text, in any script, into the field with the focus. A newline is Enter.", [
		{"name": "text"},
		{"name": "target", "optional": true, "description": "A field to click first, whose text is then replaced"},
	]],
	["game_key", "Press a key.", [{"name": "key", "description": "Such as a, Space, Enter, Escape, Left, F1 or Ctrl+S"}, MODE, TAP]],
	["game_input", "Send actions of the game's input map.", [{"name": "action", "description": "Such as ui_accept, or move_right+jump"}, MODE, TAP]],
	["game_sequence", "Run several built-in commands in one call, with no frames between them. It stops at the first that fails.", [
		{"name": "steps", "description": 'Commands without game_, each with its arguments in order (null skips one), such as: click "New game"; input move_right+jump 20; step 10; show_node_tree null null null enemies position'},
	]],
	["game_step", "Run the game for some frames, then stop its time.", [
		{"name": "frames", "type": "integer", "minimum": 1},
		{"name": "physics", "type": "boolean", "optional": true, "description": "Count physics frames, not drawn ones"},
	]],
	["game_pause", "Stop the game's time between commands, or let it run on. The game's own pause is left alone.", [{"name": "paused", "type": "boolean"}]],
	["game_eval", "Evaluate a Godot expression on the current scene, or assign. Needs the game's flag --allow-eval.", [
		{"name": "expression", "description": "Such as $Player.position, get_tree().paused, or score = 10"},
	]],
	["game_wait", "Run the game until an expression, as for game_eval, holds. Needs the game's flag --allow-eval.", [
		{"name": "until", "description": "Such as $Player.is_on_floor()"},
		{"name": "frames", "type": "integer", "minimum": 1, "optional": true, "description": "The most to run; 600 by default"},
	]],
	["game_screenshot", "Take a picture of the game's window.", [
		{"name": "max_width", "type": "integer", "minimum": 16, "optional": true, "description": "In pixels; 1280 by default"},
	]],
]
