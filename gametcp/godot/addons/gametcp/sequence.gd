# Reads the steps of game_sequence: built-in commands, with ; or a newline between them.

const Catalog = preload("catalog.gd")

const MAX_STEPS = 1000
const BARRED = ["system_launch_program", "game_sequence"]

var _engine
var _params


func _init(engine, params):
	_engine = engine
	_params = params


# Returns a list of {text, rest, command, arguments}, or else a String that says what is wrong.
func parse(text):
	var steps = []
	for line in _split(text):
		var step = _parse_step(line)
		if step is String:
			return "step %d (%s): %s" % [steps.size() + 1, line.substr(0, 80), step]
		steps.append(step)
	if steps.size() == 0 or steps.size() > MAX_STEPS:
		return "a sequence has 1 to %d steps" % MAX_STEPS
	return steps


func _parse_step(line):
	var word = line.split(" ", true, 1)[0]
	var rest = line.trim_prefix(word).strip_edges()
	for command in Catalog.COMMANDS:
		if command[0] in [word, "game_" + word] and not (command[0] in BARRED):
			var arguments = _params.parse(command[2], _in_full(command, rest))
			if arguments is String:
				return "%s; usage: %s" % [arguments, _params.usage(word, command[2])]
			return {"text": line, "rest": rest, "command": command[0], "arguments": arguments}
	return "there is no such built-in command"


# Spells out the short forms: a tap without its mode, and a text without its quotes.
func _in_full(command, rest):
	var words = rest.split(" ", false)
	var last = words[words.size() - 1] if words.size() > 1 else ""
	var head = rest.trim_suffix(last).strip_edges()
	if command[0] in ["game_input", "game_key"]:
		return head + " tap " + last if words.size() == 2 and _params.is_integer(last) else rest
	if rest == "" or rest.begins_with('"'):
		return rest
	if command[0] == "game_wait" and _params.is_integer(last) and not (head[head.length() - 1] in "<>=+-*/%"):
		return _engine.encode_json(head) + " " + last
	if command[0] in ["game_type", "game_eval", "game_wait"] or command[0] == "game_click" and _params.parse(command[2], rest) is String:
		return _engine.encode_json(rest)
	return rest


func _split(text):
	var lines = []
	var line = ""
	var quoted = false
	var escaped = false
	for character in text:
		if not quoted and character in ";\n":
			lines.append(line)
			line = ""
			continue
		quoted = quoted != (character == '"' and not escaped)
		escaped = quoted and not escaped and character == "\\"
		line += character
	var kept = []
	for each in lines + [line]:
		if each.strip_edges() != "":
			kept.append(each.strip_edges())
	return kept
