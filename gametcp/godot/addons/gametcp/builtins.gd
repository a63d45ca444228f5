# The commands that every game gets. A game replaces one by defining its name.
# Each is a method of that name here or in nodes.gd, and may add to the timeline.

const Basic = preload("basic.gd")
const Catalog = preload("catalog.gd")
const Expressions = preload("expressions.gd")
const Gestures = preload("gestures.gd")
const Hands = preload("hands.gd")
const Nodes = preload("nodes.gd")
const Places = preload("places.gd")
const Report = preload("report.gd")
const Screen = preload("screen.gd")
const Sequence = preload("sequence.gd")
const Targets = preload("targets.gd")
const Values = preload("values.gd")
const Widgets = preload("widgets.gd")

const SETTLE_FRAMES = 2  # for deferred calls and scene changes
const MAX_FRAMES = 36000
const TAP_FRAMES = 2
const TARGET_FRAMES = 180
const WAIT_FRAMES = 600
const MAX_VALUE = 8000  # characters of an expression's value
const DEFAULT_WIDTH = 1280
const BASIC_COMMANDS = ["system_launch_program", "game_select_option", "show_node_tree", "show_node", "game_input", "game_screenshot", "game_pause", "game_step"]

var hands
var basic  # whether the replies are those of basic.gd

var _host
var _engine
var _timeline
var _allow_eval
var _expressions
var _gestures
var _nodes
var _places
var _report
var _sequence
var _values
var _widgets
var _unsettled = false  # the game has had input, and no frame since


func _init(host, engine, timeline, params, allow_eval):
	_host = host
	_engine = engine
	_timeline = timeline
	_allow_eval = allow_eval
	basic = not host._clock.lockstep
	hands = Hands.new(host, engine)
	_expressions = Expressions.new(host)
	_places = Places.new(host, engine)
	_report = Report.new(engine)
	_sequence = Sequence.new(engine, params)
	_values = Values.new(host, engine)
	_widgets = Widgets.new(engine)
	_nodes = Nodes.new(host, engine, _values, _widgets, _places)
	_gestures = Gestures.new(host, engine, timeline, hands, Targets.new(host, engine, _values, _places), _places)
	for command in Catalog.COMMANDS:
		host.define(command[0], command[1], command[2], _owner(command[0]), command[0])


func owns(target):
	return target == self or target == _nodes


func start(command, arguments):
	if basic and not (command in BASIC_COMMANDS):
		basic = false
		var screen = look()
		if command != "show_screen" and Basic.options(screen).size() != screen.options.size():
			_host._note(Report.RENUMBERED)
	var fault = _check(command, arguments)
	if fault != "":
		_host.fail(fault)
		return
	_unsettled = false
	_timeline.then(_owner(command), command, arguments)
	_timeline.then(self, "_settle")


func look():
	return Screen.new(_host.get_tree().root, _engine, _widgets, _places)


# Tells of the screen: "whole", or its "changes".
func describe(how):
	if basic and how == "changes":
		return
	var screen = look()
	var focus = _report.focus(screen, false)
	if how == "whole":
		var lines = _report.whole(screen)  # which later changes are told against
		_tell(Basic.lines(screen) if basic else lines)
	else:
		_tell(_report.changes(screen) + (focus if _host._call.keyboard else []))


func system_launch_program():
	_host._call.describe = "whole"
	_timeline.frames(SETTLE_FRAMES)
	_timeline.then(_host, "_check_launch")


func show_screen():
	var screen = look()
	var lines = _report.whole(screen) + _report.focus(screen, true)
	if lines.size() == 0:
		lines.append("There is no text on the screen.")
	if _host.get_tree().paused:
		lines.append("The game has paused itself.")
	if _actions(false).size() > 0:
		lines.append("Actions: " + _engine.join(_actions(false), ", "))
	_tell(lines)


func game_select_option(index):
	var options = Basic.options(look()) if basic else look().options
	if index >= options.size():
		_host.fail("the options are 0 to %d" % (options.size() - 1) if options.size() > 0 else "there are no options")
		return
	_acts()
	_host._call.describe = "whole"  # the numbers are what the next call needs
	_gestures.click(options[index], "left", 0)


func game_click(target, button, patience):
	_acts()
	_gestures.click(target, _or(button, "left"), _or(patience, TARGET_FRAMES))


func game_drag(from, to, button, patience):
	_acts()
	_gestures.drag(from, to, _or(button, "left"), _or(patience, TARGET_FRAMES))


func game_type(text, target):
	_acts()
	if target != null:
		_gestures.click(target, "left", TARGET_FRAMES)
	_timeline.then(_gestures, "type", [text, target])


func game_key(title, mode, frames):
	var keys = []
	for each in _chord(title):
		keys.append(hands.key_named(each))
	if keys.size() > 1 or title.length() == 1 and title.to_lower() != title.to_upper():
		keys[-1] = hands.key_named(_chord(title).back().to_lower())  # W is the key, and Ctrl+S has no Shift
	_push("key", keys, mode, frames)


func game_input(action, mode, frames):
	_push("action", [action] if InputMap.has_action(action) else _chord(action), mode, frames)


func game_sequence(text):
	var steps = _sequence.parse(text)
	if steps is String:
		_host.fail(steps + "; nothing was run")
		return
	for i in steps.size():
		steps[i].title = "step %d of %d (%s)" % [i + 1, steps.size(), steps[i].text.substr(0, 80)]
		var fault = _check(steps[i].command, steps[i].arguments)
		if fault != "":
			_host.fail("%s: %s; nothing was run" % [steps[i].title, fault])
			return
	for step in steps:
		_timeline.then(self, "_take", [step])


func game_step(frames, physics):
	_runs()
	_host._clock.stopped = true
	_timeline.frames(frames, physics == true)
	if _host._call.step == "":
		_timeline.then(_host, "_note", ["Paused after %d frames." % frames])


func game_pause(paused):
	_host._clock.stopped = paused
	_host._note("Paused." if paused else "Running.")


func game_eval(text):
	_reports()
	var value = _expressions.evaluate(text)
	if _expressions.error != "":
		_host.fail(_expressions.error)
	else:
		_host._note(_values.show(value, MAX_VALUE, 6))


func game_wait(text, frames):
	_runs()
	_poll(_expressions.parse(text), 0, _or(frames, WAIT_FRAMES))


func game_screenshot(max_width):
	_engine.redraw()
	var image = _engine.screenshot(_host.get_viewport())
	var width = _or(max_width, DEFAULT_WIDTH)
	if image.get_width() > width:
		image.resize(width, int(max(1, image.get_height() * width / float(image.get_width()))))
	_host.add_image(image)


# Returns why a command cannot run, as far as that is known beforehand, or "".
func _check(command, arguments):
	if command in ["game_step", "game_wait", "game_input", "game_key", "game_click", "game_drag"]:
		for argument in arguments:
			if argument is int and argument > MAX_FRAMES:
				return "the limit is %d frames" % MAX_FRAMES
	if command in ["game_eval", "game_wait"] and not _allow_eval:
		return "it runs code, so the game must be started with --allow-eval"
	if command == "game_wait" and _expressions.parse(arguments[0]) == null:
		return _expressions.error
	if command == "game_pause" and _host._clock.lockstep and not arguments[0]:
		return "in lockstep the game runs only during commands; use game_step"
	if command == "game_screenshot" and _engine.is_headless():
		return "a headless engine draws nothing; run the game with a window"
	if command == "game_input" and not InputMap.has_action(arguments[0]):
		for action in _chord(arguments[0]):
			if not InputMap.has_action(action):
				return "no such action; the input map has " + _engine.join(_every_action() if basic else _actions(false) + _actions(true), ", ")
	if command == "game_key":
		for key in _chord(arguments[0]):
			if hands.key_named(key) == null:
				return "there is no key %s; keys have names such as a, Space, Enter, Escape, Left, F1 and Ctrl+S" % _engine.encode_json(key)
	return ""


func _owner(command):
	return _nodes if _nodes.has_method(command) else self


func _or(value, fallback):
	return fallback if value == null else value


# Splits at +, which can itself be the last part.
func _chord(text):
	var parts = []
	for part in text.trim_suffix("+").split("+", false):
		parts.append(part if part == " " else part.strip_edges())
	return parts + ["+"] if text.ends_with("+") else parts if parts.size() > 0 else [""]


# Returns the engine's own actions that a menu needs, or else the game's.
func _actions(builtin):
	var actions = []
	for each in InputMap.get_actions():
		var action = str(each)
		if action.begins_with("ui_") == builtin and not (builtin and action.count("_") > 1 and not ("_focus_" in action or "_page_" in action)):
			actions.append(action)
	actions.sort()
	return actions


func _every_action():
	var actions = []
	for each in InputMap.get_actions():
		actions.insert(actions.size() if str(each).begins_with("ui_") else 0, str(each))  # the game's own first
	return actions


# Adds text from the screen, which must not pass for an exception.
func _tell(lines):
	if lines.size() > 0:
		_host._note(("\n" + _engine.join(lines, "\n")).replace("\n[EXCEPTION]", "\n [EXCEPTION]").substr(1))


func _acts():
	_unsettled = true
	_reports()


func _reports():
	if not _report.has_told:
		_report.whole(look())  # something to compare with
	_host._call.describe = _or(_host._call.describe, "changes")


func _runs():
	_acts()
	_unsettled = false


func _push(method, things, mode, frames):
	_acts()
	_host._call.keyboard = true
	_gestures.push(method, things, _or(mode, "tap"), _or(frames, TAP_FRAMES))
	if _or(mode, "tap") != "tap" and _host._clock.stopped:
		_unsettled = false  # so that press, game_step N, release holds it for N frames
		_timeline.then(self, "_await_response")


func _take(step):
	_host._call.step = "game_sequence, " + step.title
	if step.command == "game_click" and step.arguments[1] != null and not step.rest.begins_with('"'):
		for item in look().items:  # in `click Turn right`, the last word may be the text's and not the mouse's
			if item.unseen == "" and item.text.to_lower() == step.rest.to_lower():
				step.arguments = [step.rest, null, null]
	_timeline.then(_owner(step.command), step.command, step.arguments)
	if step.command in ["game_click", "game_drag", "game_type", "game_select_option"]:
		_timeline.then(self, "_settle")


func _settle():
	if _unsettled:
		_unsettled = false
		_timeline.frames(SETTLE_FRAMES)
		_timeline.then(self, "_await_response")


# If the game has held the command, the response point is the game's.
func _await_response():
	if _host._call.game_holds and not _host._output.broken:
		_timeline.frames(1)
		_timeline.then(self, "_await_response")


func _poll(parsed, waited, frames):
	var value = _expressions.run(parsed)
	if _expressions.error == "" and value:
		_host._note("It holds after %d frames." % waited)
	elif waited == frames:
		_host.fail("it does not hold after %d frames: %s" % [frames, _expressions.error if _expressions.error != "" else "it is " + _values.show(value, 200, 6)])
	else:
		_host._pass(1)
		_timeline.then(self, "_poll", [parsed, waited + 1, frames])
