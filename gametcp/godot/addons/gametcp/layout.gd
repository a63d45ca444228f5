# Where each node is drawn, over what, and whether it shows. A node's spot has:
#   viewport, window, view   what it is in, and that viewport's area
#   rect, clip               its area, if it is visible, and what its parents leave of the view
#   scrolls                  whether scrolling can bring it into that
#   alpha, layer, z          how it is drawn
#   base, order              its place in the queue for the mouse, where the highest is first

const FAINT = 0.02  # the alpha below which nothing shows

var spots = {}  # by node, in the order of the tree
var catchers = []  # the spots of controls that take the mouse
var windows = []  # the open ones, from the bottom
var modal = 0  # the rank of the top window that shuts out what is below

var _engine
var _places
var _root
var _screens = []  # the spots of controls that are opaque
var _focused = []  # and of those that have a focus
var _count = 0


func _init(root, engine, places):
	_root = root
	_engine = engine
	_places = places
	var top = _surface(root, {"window": null, "shown": true})
	for child in _engine.children(root):
		_walk(child, top)
	_stack_windows()


# Returns 0 for the root, and from 1 for the windows above it.
func rank(spot):
	return windows.find(spot.window) + 1


# Returns the control that gets the keys, or null. In Godot 4 each window has one.
func focus_owner():
	var found = null
	for spot in _focused:
		if spot.window == null and found == null or spot.window != null and (spot.window is Control or spot.window.has_focus()):
			found = spot.node
	return found


func takes_mouse(control):
	var method = "get_mouse_filter_with_override" if control.has_method("get_mouse_filter_with_override") else "get_mouse_filter"
	return control.call(method) != Control.MOUSE_FILTER_IGNORE


func _stack_windows():
	for window in _engine.window_stack(_root):
		if window in windows:
			windows.erase(window)
			windows.append(window)
	for i in windows.size():
		if _engine.is_modal(windows[i]):
			modal = i + 1
	if modal > 0 and windows[modal - 1] is Control:  # Godot 3 raises it without moving it in the tree
		var top = windows[modal - 1]
		windows.erase(top)
		windows.append(top)
		modal = windows.size()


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
		spots[node] = spot
	if node is PopupMenu:  # its own controls are how it draws itself
		for child in node.get_children():
			if child is PopupMenu:
				_walk(child, spot)
		return
	var below = spot
	if node is Control and spot.rect != null and (node.get("clip_contents") or node.get("rect_clip_content")):
		below = spot.duplicate()
		below.clip = _engine.overlap(spot.clip, spot.rect)
		below.scrolls = (spot.scrolls or node is ScrollContainer) and why_unseen(spot) == ""
	for child in _engine.children(node):
		_walk(child, below)


func _enter_viewport(node, above):
	var spot = _surface(node, above)
	if _engine.is_window(node):
		spot.window = node
		spot.shown = node.visible
		if node.visible:
			windows.append(node)
	elif _places.is_container(node.get_parent()):
		spot.shown = why_unseen(above) == ""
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
	var base = spot.base if spot.base != 0 else _count  # the engine gives the mouse to whole trees of controls, the last first
	spot.order = ((spot.layer + 100000) * 1000000 + base) * 1000000 + _count
	if node is Control and node.is_visible_in_tree():
		if _engine.is_window(node):
			spot.window = node
			windows.append(node)
		spot.base = base
		spot.rect = _places.bounds(node)
		if node.has_focus():
			_focused.append(spot)
		if takes_mouse(node):
			catchers.append(spot)
		if spot.alpha * node.self_modulate.a > 1 - FAINT and _is_opaque(node):
			_screens.append(spot)
	return spot


func why_unseen(spot):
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


func is_painted_over(spot):
	if not (spot.node is Control) or not spot.clip.intersects(spot.rect):
		return false
	var area = _engine.overlap(spot.rect, spot.clip).grow(-0.5)
	for other in _screens:
		var later = other.layer > spot.layer or other.layer == spot.layer and other.z >= spot.z and other.order > spot.order
		if later and other.viewport == spot.viewport and other.window == spot.window and _engine.overlap(other.rect, other.clip).encloses(area):
			return true
	return false
