# One look at the screen: what a player sees, and what the mouse can reach.

const Layout = preload("layout.gd")

const NO_MOUSE = "set to ignore the mouse"
const AIMS = [  # within a control, in the order that they are tried
	Vector2(0.5, 0.5), Vector2(0.15, 0.5), Vector2(0.85, 0.5), Vector2(0.5, 0.15), Vector2(0.5, 0.85),
	Vector2(0.1, 0.1), Vector2(0.9, 0.1), Vector2(0.1, 0.9), Vector2(0.9, 0.9),
]

# The widgets' items, seen or not, with the root's first and the top window's
# last. Each also has: key, node, spot (the node's), unseen (why, or ""), and
# for an option that can be chosen, number.
var items = []
var options = []
var focus  # the control that gets the keys, or null

var _engine
var _places
var _layout


func _init(root, engine, widgets, places):
	_engine = engine
	_places = places
	_layout = Layout.new(root, engine, places)
	focus = _layout.focus_owner()
	var ranks = {}
	for node in _layout.spots:
		var spot = _layout.spots[node]
		for item in widgets.items(node):
			item.node = node
			item.spot = spot
			item.key = "%d %s" % [node.get_instance_id(), item.part]
			item.unseen = _layout.why_unseen(spot)
			if item.unseen == "" and _layout.is_painted_over(spot):
				item.unseen = "covered"
			if not ranks.has(spot.window):
				ranks[spot.window] = []
			ranks[spot.window].append(item)
	for window in [null] + _layout.windows:
		items += ranks.get(window, [])
	_tell_apart()
	for item in items:
		if item.kind == "option" and (obstacle(item) == "" or is_for_keyboard(item)):
			item.number = options.size()
			options.append(item)


# Reports whether it is a button that only the focus and ui_accept can press.
func is_for_keyboard(item):
	return item.node is BaseButton and item.node.focus_mode == Control.FOCUS_ALL and obstacle(item) == NO_MOUSE


# Returns an item for any node that has a place, or null.
func item_of(node):
	for item in items:
		if item.node == node and item.part == null:
			return item
	if not _layout.spots.has(node):
		return null
	return {"kind": "text", "part": null, "off": false, "node": node, "spot": _layout.spots[node], "unseen": _layout.why_unseen(_layout.spots[node])}


func is_behind_modal(item):
	return _layout.rank(item.spot) < _layout.modal


# Returns why an item cannot be clicked, as a word and maybe " by" something, or "".
func obstacle(item):
	if item.unseen != "":
		return item.unseen
	if item.off:
		return "disabled"
	if is_behind_modal(item):
		return "covered by " + _title(_layout.windows[_layout.modal - 1])
	if item.kind != "text" and not item.node.can_process():
		return "paused by the game"
	if item.part != null or item.spot.rect == null or item.spot.scrolls and not item.spot.clip.has_point(_middle(item.spot.rect)):
		return ""  # a cover shows when it has been scrolled to
	if item.kind != "text" and item.node is Control and not _layout.takes_mouse(item.node) and not (item.node is SpinBox):
		return NO_MOUSE
	return "" if free_point(item) != null else "covered by " + _title(cover(item, _middle(_engine.overlap(item.spot.rect, item.spot.clip))))


# Returns a point of the item's viewport at which a click reaches it, or null.
func free_point(item):
	var area = _engine.overlap(item.spot.rect, item.spot.clip) if item.node is Control else item.spot.rect
	for aim in AIMS:
		if cover(item, area.position + area.size * aim) == null:
			return area.position + area.size * aim
	return null


# Returns the node that would take a click at a point in the item's place, or null.
func cover(item, point):
	var spot = item.spot
	var outer = _places.to_root(spot.viewport, point)
	for rank in range(_layout.windows.size() - 1, _layout.rank(spot) - 1, -1):
		if outer != null and _frame(_layout.windows[rank]).has_point(outer):
			return _layout.windows[rank]
	var top = null
	for other in _layout.catchers:
		if (top == null or other.order > top.order) and other.rect.has_point(point) and other.viewport == spot.viewport and other.window == spot.window and _holds(other, point):
			top = other
	return null if top == null or _lets_through(top, item) else top.node


func _lets_through(top, item):
	var node = top.node
	if item.node is CanvasItem and top.order <= item.spot.order:
		return true
	if item.kind == "text" and item.node is Control and (_engine.is_under(node, item.node) or node is BaseButton and node.get_parent() == item.node.get_parent()):
		return true  # a caption or a picture, with its button laid over it
	if item.node is SpinBox and node.get_parent() == item.node:
		return true
	while node is CanvasItem and node != item.node:  # a click rises until a control stops it
		if node is Control and node.mouse_filter == Control.MOUSE_FILTER_STOP:
			return false
		node = node.get_parent()
	return node == item.node or not (item.node is Control) or item.kind == "text"


func _holds(spot, point):
	var local = spot.node.get_global_transform_with_canvas().affine_inverse() * point
	for method in ["_has_point", "has_point"]:
		if spot.node.get_script() != null and spot.node.has_method(method):
			return spot.clip.has_point(point) and spot.node.call(method, local)
	# The engine's own overlays, such as a graph's, take the mouse only in parts.
	var overlay = spot.node.get_parent() is GraphEdit and not (spot.node.is_class("GraphElement") or spot.node is GraphNode)
	return not overlay and spot.clip.has_point(point) and Rect2(Vector2(), spot.node.get_size()).has_point(local)


func _title(node):
	for item in items:
		if item.node == node and item.line.ends_with(":"):
			return "the " + item.line[0].to_lower() + item.line.substr(1).trim_suffix(":")
	return "%s (%s)" % [node.get_path(), node.get_class()]


func _middle(rect):
	return rect.position + rect.size / 2


# Of two bars named Health, it makes Player/Health and Enemy/Health.
func _tell_apart():
	var named = {}
	for item in items:
		if item.has("name") and item.unseen == "":
			named[item.name] = named.get(item.name, []) + [item]
	for title in named:
		for item in named[title]:
			var other = named[title][1 if item.node == named[title][0].node else 0].node if named[title].size() > 1 else null
			var branch = item.node
			while other != null and not _engine.is_under(other, branch.get_parent()):
				branch = branch.get_parent()
			if branch != item.node and not ("@" in str(branch.name)):
				item.alias = "%s/%s" % [branch.name, title]
				var at = item.line.find(" ") + 1
				item.line = item.line.substr(0, at) + item.alias + item.line.substr(at + title.length())


# Returns a window's area in the root viewport.
func _frame(window):
	if window is Control:
		return _places.bounds(window)
	if window.get("mouse_passthrough") or window.unfocusable:  # a tooltip
		return Rect2()
	return Rect2(window.position, window.size).grow_individual(0, 0 if window.borderless else window.get_theme_constant("title_height"), 0, 0)
