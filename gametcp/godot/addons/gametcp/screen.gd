# One look at the screen: what a player sees, and what the mouse can reach.

const FAINT = 0.02  # the alpha below which nothing shows
const SPOTS = [  # within a control, in the order that they are tried
	Vector2(0.5, 0.5), Vector2(0.15, 0.5), Vector2(0.85, 0.5), Vector2(0.5, 0.15), Vector2(0.5, 0.85),
	Vector2(0.1, 0.1), Vector2(0.9, 0.1), Vector2(0.1, 0.9), Vector2(0.9, 0.9),
]

# The widgets' items, seen or not, with the root's first and the top window's
# last. Each also has: key, node, spot (the node's), unseen (why, or ""), and
# for an option that can be chosen, number.
var items = []
var options = []

var _engine
var _widgets
var _places
var _root
var _spots = {}  # by node: where it is and how it is drawn
var _catchers = []  # the spots of controls that take the mouse
var _screens = []  # and of those that are opaque
var _windows = []  # the open ones, from the bottom
var _modal = 0  # the rank of the top window that shuts out what is below
var _count = 0


func _init(root, engine, widgets, places):
	_root = root
	_engine = engine
	_widgets = widgets
	_places = places
	var top = _surface(root, {"window": null, "shown": true})
	for child in _engine.children(root):
		_walk(child, top)
	_stack_windows()
	var ranked = []
	for rank in _windows.size() + 1:
		for item in items:
			if _rank(item.spot) == rank:
				ranked.append(item)
	items = ranked
	for item in items:
		if item.unseen == "" and _is_painted_over(item.spot):
			item.unseen = "covered"
		if item.unseen == "" and item.kind == "option" and obstacle(item) == "":
			item.number = options.size()
			options.append(item)


# Returns an item for any node that has a place, or null.
func item_of(node):
	for item in items:
		if item.node == node and item.part == null:
			return item
	if not _spots.has(node):
		return null
	return {"kind": "text", "part": null, "off": false, "node": node, "spot": _spots[node], "unseen": _why_unseen(_spots[node])}


func is_behind_modal(item):
	return _rank(item.spot) < _modal


# Returns why an item cannot be clicked, as a word and maybe " by" something, or "".
func obstacle(item):
	if item.unseen != "":
		return item.unseen
	if item.off:
		return "disabled"
	if is_behind_modal(item):
		return "covered by " + _title(_windows[_modal - 1])
	if item.kind != "text" and not item.node.can_process():
		return "paused by the game"
	if item.part != null or item.spot.rect == null or item.spot.scrolls and not item.spot.clip.has_point(_middle(item.spot.rect)):
		return ""  # a cover shows when it has been scrolled to
	if item.kind != "text" and item.node is Control and item.node.mouse_filter == Control.MOUSE_FILTER_IGNORE and not (item.node is SpinBox):
		return "set to ignore the mouse"
	return "" if free_point(item) != null else "covered by " + _title(cover(item, _middle(_engine.overlap(item.spot.rect, item.spot.clip))))


# Returns a point of the item's viewport at which a click reaches it, or null.
func free_point(item):
	var area = _engine.overlap(item.spot.rect, item.spot.clip) if item.node is Control else item.spot.rect
	for spot in SPOTS:
		if cover(item, area.position + area.size * spot) == null:
			return area.position + area.size * spot
	return null


# Returns the node that would take a click at a point in the item's place, or null.
func cover(item, point):
	var spot = item.spot
	var outer = _places.to_root(spot.viewport, point)
	for rank in range(_windows.size() - 1, _rank(spot) - 1, -1):
		if outer != null and _frame(_windows[rank]).has_point(outer):
			return _windows[rank]
	var top = null
	for other in _catchers:
		if (top == null or other.order > top.order) and other.rect.has_point(point) and other.viewport == spot.viewport and other.window == spot.window and _holds(other, point):
			top = other
	return null if top == null or _lets_through(top, item) else top.node


func _lets_through(top, item):
	var node = top.node
	if item.node is Control and top.order <= item.spot.order:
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


func _rank(spot):
	return _windows.find(spot.window) + 1


# Returns a window's area in the root viewport.
func _frame(window):
	if window is Control:
		return _places.bounds(window)
	if window.get("mouse_passthrough") or window.unfocusable:  # a tooltip
		return Rect2()
	return Rect2(window.position, window.size).grow_individual(0, 0 if window.borderless else window.get_theme_constant("title_height"), 0, 0)


func _stack_windows():
	for window in _engine.window_stack(_root):
		if window in _windows:
			_windows.erase(window)
			_windows.append(window)
	for i in _windows.size():
		if _engine.is_modal(_windows[i]):
			_modal = i + 1
	if _modal > 0 and _windows[_modal - 1] is Control:  # Godot 3 raises it without moving it in the tree
		var top = _windows[_modal - 1]
		_windows.erase(top)
		_windows.append(top)
		_modal = _windows.size()


# Returns the spot that a viewport's children start from.
func _surface(viewport, above):
	var view = viewport.get_visible_rect()
	return {
		"node": viewport, "viewport": viewport, "view": view, "clip": view, "rect": null, "window": above.window, "shown": above.shown,
		"alpha": 1.0, "layer": 0, "z": 0, "base": 0, "order": 0, "scrolls": false,
	}


func _walk(node, above):
	if node.is_queued_for_deletion():
		return
	var spot = above
	if node is Viewport:
		spot = _enter_viewport(node, above)
		if not spot.shown:
			return
	elif node is CanvasLayer:
		spot = _surface(above.viewport, above)
		spot.layer = int(clamp(node.layer, -100000, 100000))
	elif node is CanvasItem:
		spot = _enter_item(node, above)
	elif _places.is_3d(node):
		spot = _surface(above.viewport, above)
		spot.node = node
	if spot.node == node:
		_spots[node] = spot
		for item in _widgets.items(node):
			item.node = node
			item.spot = spot
			item.key = "%d %s" % [node.get_instance_id(), item.part]
			item.unseen = _why_unseen(spot)
			items.append(item)
	if node is PopupMenu:  # its own controls are how it draws itself
		for child in node.get_children():
			if child is PopupMenu:
				_walk(child, spot)
		return
	var below = spot
	if node is Control and spot.rect != null and (node.get("clip_contents") or node.get("rect_clip_content")):
		below = spot.duplicate()
		below.clip = _engine.overlap(spot.clip, spot.rect)
		below.scrolls = (spot.scrolls or node is ScrollContainer) and _why_unseen(spot) == ""
	for child in _engine.children(node):
		_walk(child, below)


func _enter_viewport(node, above):
	var spot = _surface(node, above)
	if _engine.is_window(node):
		spot.window = node
		spot.shown = node.visible
		if node.visible:
			_windows.append(node)
	elif _places.is_container(node.get_parent()):
		spot.shown = _why_unseen(above) == ""
	return spot


func _enter_item(node, above):
	_count += 1
	var spot = above.duplicate()
	spot.node = node
	if not (node.get_parent() is CanvasItem) or _engine.is_top_level(node):
		spot.alpha = 1.0
		spot.z = 0
		spot.base = 0
		spot.clip = spot.view
		spot.scrolls = false
	spot.alpha *= node.modulate.a
	spot.z += (node.z_index if "z_index" in node else 0) - int(node.show_behind_parent)
	spot.rect = null
	if node is Control and node.is_visible_in_tree():
		if _engine.is_window(node):
			spot.window = node
			_windows.append(node)
		if spot.base == 0:  # the engine gives the mouse to whole trees of controls, the last first
			spot.base = _count
		spot.order = ((spot.layer + 100000) * 1000000 + spot.base) * 1000000 + _count
		spot.rect = _places.bounds(node)
		if node.mouse_filter != Control.MOUSE_FILTER_IGNORE:
			_catchers.append(spot)
		if spot.alpha * node.self_modulate.a > 1 - FAINT and _is_opaque(node):
			_screens.append(spot)
	return spot


func _why_unseen(spot):
	var node = spot.node
	if node is Viewport:
		return ""
	if not node.is_visible_in_tree():
		return "not visible"
	if _alpha(spot) < FAINT:
		return "transparent"
	if node is Control:
		var flat = node.get_global_transform_with_canvas()
		return "" if flat.x.cross(flat.y) != 0 and (spot.scrolls or spot.clip.intersects(spot.rect)) else "off the screen"
	var point = _places.centre(node)
	spot.rect = null if point == null else Rect2(point, Vector2())
	return "" if point != null and spot.view.has_point(point) else "off the screen"


func _alpha(spot):
	var node = spot.node
	if not (node is CanvasItem):
		return node.modulate.a if node.is_class("Label3D") else 1.0
	if not (node is Label or node is RichTextLabel):
		return spot.alpha  # a button with no face of its own still takes clicks
	var color = _engine.theme_color(node, "font_color" if node is Label else "default_color")
	return spot.alpha * node.self_modulate.a * (color if node.get("label_settings") == null else node.label_settings.font_color).a


func _is_opaque(node):
	if not (node is ColorRect or node is Panel or node is PanelContainer) or node.material != null or node.get_global_transform().x.y != 0:
		return false
	if node is ColorRect:
		return node.color.a > 1 - FAINT
	var box = _engine.theme_box(node, "panel")
	return box is StyleBoxFlat and box.draw_center and box.bg_color.a > 1 - FAINT


func _is_painted_over(spot):
	if not (spot.node is Control) or not spot.clip.intersects(spot.rect):
		return false
	var area = _engine.overlap(spot.rect, spot.clip).grow(-0.5)
	for other in _screens:
		var later = other.layer > spot.layer or other.layer == spot.layer and other.z >= spot.z and other.order > spot.order
		if later and other.viewport == spot.viewport and other.window == spot.window and _engine.overlap(other.rect, other.clip).encloses(area):
			return true
	return false
