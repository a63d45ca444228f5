# Sends input as the engine gets it from a keyboard, a mouse or a finger.
# Properties are set by name, under that of each engine.

const BUTTONS = {"left": 1, "right": 2, "middle": 3, "wheel_up": 4, "wheel_down": 5}
const MODIFIERS = {
	"shift": ["shift", "shift_pressed"], "ctrl": ["control", "ctrl_pressed"],
	"alt": ["alt", "alt_pressed"], "meta": ["meta", "meta_pressed"],
}
const ALIASES = {
	"esc": "escape", "return": "enter", "del": "delete", "control": "ctrl", "cmd": "meta", "command": "meta", "option": "alt",
	"arrowleft": "left", "arrowright": "right", "arrowup": "up", "arrowdown": "down", "spacebar": "space",
	" ": "space", "\n": "enter", "\t": "tab",
}
const SHIFTED = '~!@#$%^&*()_+{}|:"<>?'
const UNSHIFTED = "`1234567890-=[]\\;',./"

var _host
var _engine
var _at = Vector2()  # the pointer, in the window
var _texture  # a weak reference to the viewport that it is in, unless that is the root
var _touching = false
var _mask = 0  # of the mouse buttons that are down
var _modifiers = {}  # those that are down
var _borrowed = []  # [method, argument] of what must come up if the command ends early


func _init(host, engine):
	_host = host
	_engine = engine


# Returns the key of a name such as "a", "Space" or "F1", or null.
func key_named(title):
	title = ALIASES.get(title.to_lower(), title)
	if title.length() == 1:
		return key_of(title)
	var code = _engine.key_code(title)
	if code == 0 and title.to_lower() == "ctrl":
		code = _engine.key_code("control")
	if code == 0:
		return null
	var typed = code if code < 0x7F else 0
	return {"code": code, "unicode": typed, "shift": false, "modifier": title.to_lower() if MODIFIERS.has(title.to_lower()) else ""}


# Returns the key that types a character. Beyond ASCII it has no code, as from an input method.
func key_of(character):
	if ALIASES.has(character):
		return key_named(character)
	var point = _engine.code_point(character)
	var shifted = SHIFTED.find(character)
	var code = _engine.code_point(UNSHIFTED[shifted] if shifted >= 0 else character.to_upper()) if point < 0x7F else 0
	return {"code": code, "unicode": point, "shift": shifted >= 0 or point < 0x7F and character != character.to_lower(), "modifier": ""}


func key(which, pressed):
	_modifiers.erase(which.modifier)  # it does not modify itself
	var event = InputEventKey.new()
	event.pressed = pressed
	for property in ["scancode", "physical_scancode", "keycode", "physical_keycode", "key_label"]:
		event.set(property, which.code)
	if pressed and not (_modifiers.has("ctrl") or _modifiers.has("meta") or _modifiers.has("alt")):
		var capital = _modifiers.has("shift") and which.unicode >= 0x61 and which.unicode <= 0x7A
		event.unicode = which.code if capital else which.unicode
	_send(event, ["shift"] if which.shift else [])
	if which.modifier != "" and pressed:
		_modifiers[which.modifier] = true


func action(title, pressed):
	var event = InputEventAction.new()
	event.action = title
	event.pressed = pressed
	event.strength = 1.0 if pressed else 0.0
	_send(event)


# Moves the pointer to a point of the root viewport, or of one that is shown as a texture.
func move(viewport, point):
	var is_root = viewport == _host.get_tree().root
	var at = _engine.to_window(viewport, point) if is_root else viewport.get_final_transform() * point
	var event = InputEventScreenDrag.new() if _touching else InputEventMouseMotion.new()
	event.relative = at - _at
	for property in ["speed", "velocity"]:
		event.set(property, event.relative * 60)
	event.set("screen_relative", event.relative)
	_at = at
	_texture = null if is_root else weakref(viewport)
	_engine.before_pointing(viewport)
	if is_root and not _engine.is_headless():
		_engine.warp(at)  # a game that polls the position gets the system's
	_send_pointer(event)


func button(title, pressed, double = false):
	if title == "touch":
		var touch = InputEventScreenTouch.new()
		touch.pressed = pressed
		_touching = pressed
		_send_pointer(touch)
		return
	var event = InputEventMouseButton.new()
	event.button_index = BUTTONS[title]
	event.pressed = pressed
	for property in ["doubleclick", "double_click"]:
		event.set(property, double)
	var bit = 1 << (BUTTONS[title] - 1)
	_mask = _mask | bit if pressed else _mask & ~bit
	_send_pointer(event)


# Presses with key, action or button, until give_back.
func borrow(method, argument):
	_borrowed.append([method, argument])
	call(method, argument, true)


func give_back():
	while _borrowed.size() > 0:
		var last = _borrowed.pop_back()
		call(last[0], last[1], false)


func _send_pointer(event):
	event.position = _at
	event.set("global_position", _at)
	event.set("button_mask", _mask)
	if _texture == null:
		_send(event)
	elif _texture.get_ref() != null:  # only the game knows where that is shown
		_engine.push_input(_texture.get_ref(), event)


func _send(event, more_modifiers = []):
	for modifier in _modifiers.keys() + more_modifiers:
		for property in MODIFIERS[modifier]:
			event.set(property, true)
	Input.parse_input_event(event)
	if Input.has_method("flush_buffered_events"):  # now, and not in the next frame
		Input.call("flush_buffered_events")
