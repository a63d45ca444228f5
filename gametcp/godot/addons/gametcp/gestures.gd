# Clicks, drags, taps and typing, laid out over frames.

const RETRY_FRAMES = 5  # between the first looks for a target; each walks the whole tree
const DRAG_FRAMES = 10
const MENU_STEP = 4  # pixels

var _host
var _engine
var _timeline
var _hands
var _targets
var _places
var _aimed = []  # the results of the running gesture's seeks


func _init(host, engine, timeline, hands, targets, places):
	_host = host
	_engine = engine
	_timeline = timeline
	_hands = hands
	_targets = targets
	_places = places


# how is a button of the mouse, "double" or "hover".
func click(target, how, patience):
	_aimed = []
	_timeline.then(self, "_seek", [target, patience, 0])
	_timeline.then(self, "_click", [how, target is Dictionary])


func drag(from, to, how, patience):
	_aimed = []
	_timeline.then(self, "_seek", [from, patience, 0])
	_timeline.then(self, "_seek", [to, patience, 0])
	_timeline.then(self, "_drag", [how])


# Presses or releases keys or actions, or holds them for some frames.
func push(method, things, mode, frames):
	for thing in things:
		if mode == "tap":
			_timeline.then(_hands, "borrow", [method, thing])
		else:
			_timeline.then(_hands, method, [thing, mode == "press"])
	if mode == "tap":
		_host._pass(frames)
		_timeline.then(_hands, "give_back")


# With a target, which has just been clicked, the text replaces that field's.
func type(text, target):
	var field = _host._look().focus
	var is_field = field is LineEdit or field is TextEdit
	if target != null and not (is_field and _aimed_at(field)):
		_host.fail("%s was clicked, but is no field, so nothing was typed" % _engine.encode_json(target))
		return
	if is_field:
		if field.get("readonly") or "editable" in field and not field.editable:
			_host.fail("the field with the focus is read-only")
			return
		if field.has_method("is_editing") and not field.is_editing():  # as after Enter
			field.edit()
		if target != null:
			field.select_all()
			push("key", [_hands.key_named("backspace")], "tap", 1)
	else:
		_host._note("No field has the focus, so the keys go to the game itself.")
	for character in text.replace("\r\n", "\n"):
		push("key", [_hands.key_of(character)], "tap", 1)


# Reports whether the last click was meant for a control, or was at a bare place.
func _aimed_at(control):
	var node = _aimed[0].get("node")
	return node == null or is_instance_valid(node) and _engine.is_under(control, node)


func _seek(target, patience, waited):
	var aim = _targets.aim(_host._look(), target)
	if not aim.has("fault"):
		_aimed.append(aim)
		if aim.has("note"):
			_host._note(aim.note)
	elif aim.has("final") or waited >= patience + (RETRY_FRAMES if aim.has("scrolled") else 0):
		_host.fail(aim.fault + (" (waited %d frames)" % waited if waited > 0 else ""))
	else:
		var frames = 1 if aim.has("scrolled") else int(min(max(RETRY_FRAMES, waited >> 2), patience - waited))
		_host._pass(frames)
		_timeline.then(self, "_seek", [target, patience, waited + frames])


# Moves the pointer onto what was aimed at, and reports whether it is there.
func _point_at(aim):
	if aim.has("point"):
		_hands.move(aim.viewport, aim.point)
		return true
	# A menu tells only which item is under the pointer.
	var menu = aim.menu
	if menu.has_method("scroll_to_item"):
		menu.scroll_to_item(aim.index)
	var area = _places.bounds(menu) if menu is Control else menu.get_visible_rect()
	var hits = 0
	for y in range(area.position.y + MENU_STEP, area.end.y, MENU_STEP):
		var place = _places.outward(menu.get_viewport(), Vector2(area.position.x + area.size.x / 2, y))
		aim.viewport = place.viewport
		aim.point = place.point
		_hands.move(aim.viewport, aim.point)
		hits += int(_engine.hovered_item(menu) == aim.index)
		if hits == 3:  # well inside it, whichever item the menu opened on
			if _is_really_over(menu, aim):
				return true
			hits = 0
	_host.fail("the pointer cannot reach that item of the menu; use the arrow keys")
	return false


# An item that a menu opens on counts as hovered until the pointer finds another.
func _is_really_over(menu, aim):
	if not menu.has_method("set_focused_item"):
		return true
	menu.set_focused_item(-1)
	_hands.move(aim.viewport, aim.point + Vector2(1, 0))
	return _engine.hovered_item(menu) == aim.index


func _click(how, as_option):
	var aim = _aimed[0]
	if aim.has("keyboard"):
		aim.keyboard.grab_focus()
		push("action", ["ui_accept"], "tap", 1)
		return
	if not _point_at(aim) or how == "hover":
		return
	var button = "left" if how == "double" else how
	# In a game that does not use the focus, an option must not start to take ui_accept.
	var node = aim.get("node") if as_option and _host._look().focus == null else null
	var mode = node.focus_mode if node is BaseButton else null
	if mode != null:
		node.focus_mode = Control.FOCUS_NONE
	_hands.borrow("button", button)
	if mode != null and is_instance_valid(node):
		node.focus_mode = mode
	_host._pass(1)
	_timeline.then(_hands, "give_back")
	if how == "double":
		_timeline.then(_hands, "button", [button, true, true])
		_timeline.then(_hands, "button", [button, false])


func _drag(how):
	if not _aimed[1].has("point") or _aimed[1].viewport != _aimed[0].get("viewport", _aimed[1].viewport):
		_host.fail("a drag cannot end in a menu, or cross the edge of a viewport that is shown as a texture")
		return
	if not _point_at(_aimed[0]):
		return
	if how != "none":
		_hands.borrow("button", how)
	for i in DRAG_FRAMES:
		_host._pass(1)
		_timeline.then(_hands, "move", [_aimed[0].viewport, _aimed[0].point + (_aimed[1].point - _aimed[0].point) * (i + 1) / DRAG_FRAMES])
	_host._pass(1)
	_timeline.then(_hands, "give_back")
