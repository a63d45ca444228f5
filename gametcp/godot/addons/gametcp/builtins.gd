# The commands that every game gets. A game replaces one by defining its name.

const SETTLE_FRAMES = 2  # for deferred calls and scene changes
const MAX_FRAMES = 36000
const MAX_VALUE = 200  # characters of a property
const DEFAULT_WIDTH = 1280

var _host
var _engine
var _wait  # a command that finishes in a later frame, or null


func _init(host, engine):
	_host = host
	_engine = engine
	_define("system_launch_program", "Show the text and the options on screen.", [])
	_define("game_select_option", "Press a button on screen.", [{"name": "option_index", "type": "integer", "minimum": 0}])
	_define("show_node_tree", "Show the tree of nodes.", [])
	_define("show_node", "Show a node's class, script, groups and script variables, and the properties that differ from their defaults.", [
		{"name": "path", "description": "Such as /root/Main/Player, from show_node_tree"},
	])
	_define("game_input", "Send an action of the game's input map.", [
		{"name": "action", "description": "Such as ui_accept"},
		{"name": "mode", "enum": ["tap", "press", "release"], "optional": true, "description": "A tap, the default, presses and then releases"},
		{"name": "frames", "type": "integer", "minimum": 1, "optional": true, "description": "How long a tap lasts, in physics frames; 2 by default"},
	])
	_define("game_screenshot", "Take a picture of the game's window.", [
		{"name": "max_width", "type": "integer", "minimum": 16, "optional": true, "description": "In pixels; 1280 by default"},
	])
	_define("game_pause", "Pause the game, or let it run on.", [{"name": "paused", "type": "boolean"}])
	_define("game_step", "Run the game for some frames, then pause it.", [
		{"name": "frames", "type": "integer", "minimum": 1},
		{"name": "physics", "type": "boolean", "optional": true, "description": "Count physics frames, not drawn ones"},
	])


func _define(command, description, params):
	_host.define(command, description, params, self, command)


func system_launch_program():
	_host._call.describe = true
	_after(SETTLE_FRAMES, false, "_respond")


func game_select_option(index):
	var buttons = _screen()[1]
	if index >= buttons.size():
		_host.fail("the options are 0 to %d" % (buttons.size() - 1) if buttons.size() > 0 else "there are no options")
		return
	var button = buttons[index]
	if not button.can_process():
		_host.fail("the game is paused")
		return
	_host._call.describe = true
	button.emit_signal("button_down")
	if button.toggle_mode:
		button.set_pressed(not button.is_pressed())
	button.emit_signal("pressed")
	if is_instance_valid(button):
		button.emit_signal("button_up")
	_after(SETTLE_FRAMES, false, "_respond")


func show_node_tree():
	var lines = []
	_list(_host.get_tree().root, "", lines)
	_host._note(_engine.join(lines, "\n"))


func show_node(path):
	var node = _host.get_tree().root.get_node_or_null(path)
	if node == null:
		_host.fail("no such node; see show_node_tree")
		return
	var lines = ["%s (%s)" % [node.get_path(), node.get_class()]]
	if node.get_script() != null:
		lines.append("script: " + node.get_script().resource_path)
	for group in node.get_groups():
		if not _is_engine_group(str(group)):
			lines.append("group: %s" % group)
	var fresh = _engine.new_object(node.get_class())
	for property in node.get_property_list():
		if property.usage & (PROPERTY_USAGE_SCRIPT_VARIABLE | PROPERTY_USAGE_EDITOR) and property.name != "script":
			var value = _show(node.get(property.name))
			if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE or fresh == null or value != _show(fresh.get(property.name)):
				lines.append("%s = %s" % [property.name, value])
	if fresh != null:
		fresh.free()
	_host._note(_engine.join(lines, "\n"))


func game_input(action, mode, frames):
	if not InputMap.has_action(action):
		var known = []
		for each in InputMap.get_actions():
			known.insert(known.size() if str(each).begins_with("ui_") else 0, str(each))  # the game's own first
		_host.fail("no such action; the input map has " + _engine.join(known, ", "))
	elif _host.get_tree().paused and (mode == null or mode == "tap"):
		_host.fail("the game is paused and would miss a tap: press, game_step, then release")
	elif mode != null and mode != "tap":
		if _after(SETTLE_FRAMES, false, "_respond"):
			_send_action(action, mode == "press")
	elif _after(2 if frames == null else frames, true, "_release", action):
		_send_action(action, true)


func game_screenshot(max_width):
	_after(SETTLE_FRAMES, false, "_capture", DEFAULT_WIDTH if max_width == null else max_width)


func game_pause(paused):
	_host.get_tree().paused = paused
	_host._note("Paused." if paused else "Running.")


func game_step(frames, physics):
	if _after(frames, physics == true, "_end_step", frames):
		_host.get_tree().paused = false


func describe_screen():
	var screen = _screen()
	var lines = screen[0]
	for i in screen[1].size():
		var button = screen[1][i]
		var state = " (on)" if button.toggle_mode and button.is_pressed() else ""
		lines.append("%d: %s%s" % [i, _text(button) if _text(button) != "" else button.name, state])
	if lines.size() > 0:
		_host._note(_engine.join(lines, "\n"))


# Called before the game's own nodes in each frame of either kind.
func tick(physics):
	if _wait != null and _wait.physics == physics:
		_wait.frames -= 1
		if _wait.frames == 0:
			_end_wait()


# Calls method once the game has run for that many frames, and reports whether it will.
func _after(frames, physics, method, argument = null):
	if frames > MAX_FRAMES:
		_host.fail("the limit is %d frames" % MAX_FRAMES)
		return false
	while _wait != null:  # its command ended early; its key must still come up
		_end_wait()
	if _host._call == null:  # the game has responded already
		return false
	# A command starts a drawn frame, but comes between two physics frames.
	_wait = {"frames": frames + int(physics), "physics": physics, "method": method, "argument": argument, "ticket": _host._call.ticket}
	_host._call.held = true
	_host._call.timed = method != "_respond"
	return true


func _end_wait():
	var wait = _wait
	_wait = null
	call(wait.method, wait.ticket, wait.argument)


# If the game has held the command, the response point is the game's.
func _respond(ticket, _argument):
	if _host._is_running(ticket) and not _host._call.game_holds:
		_host.respond(ticket)


func _release(ticket, action):
	_send_action(action, false)
	if _host._is_running(ticket):
		_host._call.timed = false
	_wait = {"frames": SETTLE_FRAMES, "physics": false, "method": "_respond", "argument": null, "ticket": ticket}


func _end_step(ticket, frames):
	_host.get_tree().paused = true
	if _host._is_running(ticket):
		_host._note("Paused after %d frames." % frames)
		_host.respond(ticket)


func _capture(ticket, max_width):
	if not _host._is_running(ticket):
		return
	var image = _engine.screenshot(_host.get_viewport())
	if image == null:
		_host.fail("a headless engine draws nothing; run the game with a window")
		return
	if image.get_width() > max_width:
		image.resize(max_width, int(max(1, image.get_height() * max_width / float(image.get_width()))))
	_host.add_image(image)
	_host.respond(ticket)


func _send_action(action, pressed):
	var event = InputEventAction.new()
	event.action = action
	event.pressed = pressed
	event.strength = 1.0 if pressed else 0.0
	Input.parse_input_event(event)
	if Input.has_method("flush_buffered_events"):  # a headless 3.6 never does it
		Input.call("flush_buffered_events")


# Returns the visible texts and the buttons that can be pressed, in tree order.
func _screen():
	var screen = [[], []]
	_scan(_host.get_tree().root, screen)
	return screen


func _scan(node, screen):
	if node.is_queued_for_deletion() or node.get("visible") is bool and not node.get("visible") and node != _host.get_tree().root:
		return
	if node is BaseButton:
		if not node.disabled:
			screen[1].append(node)
	elif _text(node) != "":
		screen[0].append(_text(node))
	for child in node.get_children():
		_scan(child, screen)


func _text(node):
	if node is RichTextLabel and node.has_method("get_parsed_text"):
		return node.call("get_parsed_text")
	return node.tr(node.text) if node is Label or node is RichTextLabel or node is Button else ""


func _list(node, indent, lines):
	var line = "%s%s (%s)" % [indent, node.name, node.get_class()]
	if _text(node) != "":
		line += " " + _show(_text(node))
	if node is CanvasItem and not node.visible:
		line += " hidden"
	lines.append(line)
	for child in node.get_children():
		_list(child, indent + "  ", lines)


func _is_engine_group(group):
	return group.begins_with("_") or group.begins_with("idle_process") or group.begins_with("physics_process") or group.begins_with("root_canvas")


func _show(value):
	var text = _engine.encode_json(value) if typeof(value) == TYPE_STRING else str(value).replace("\n", " ")
	return text if text.length() <= MAX_VALUE else text.substr(0, MAX_VALUE) + "\u2026"
