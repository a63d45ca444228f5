# Where things are: in their own viewport, and in the root one.

const PROBE_STEP = 4  # pixels; less than any row is high

var _host
var _engine


func _init(host, engine):
	_host = host
	_engine = engine


func is_3d(node):
	return node.is_class("Node3D") or node.is_class("Spatial")


# Returns the upright rectangle around a control, in its viewport.
func bounds(control):
	var transform = control.get_global_transform_with_canvas()
	var size = control.get_size()
	return Rect2(transform.origin, Vector2()).expand(transform * size).expand(transform * Vector2(size.x, 0)).expand(transform * Vector2(0, size.y))


# Returns a node's place in its viewport, or null if it has none.
func centre(node):
	if node is CanvasItem:
		return node.get_global_transform_with_canvas() * (node.get_size() / 2 if node is Control else Vector2())
	var camera = _engine.camera(node.get_viewport()) if is_3d(node) else null
	if camera == null or camera == node or camera.is_position_behind(node.global_transform.origin):
		return null
	return camera.unproject_position(node.global_transform.origin)


# Returns null for a viewport that is shown as a texture.
func to_root(viewport, point):
	var place = outward(viewport, point)
	return place.point if place.viewport == _host.get_tree().root else null


# Returns {viewport, point} in the outermost viewport that passes input on to this one.
func outward(viewport, point):
	while point != null and viewport != _host.get_tree().root:
		var parent = viewport.get_parent()
		var inner = viewport.get_final_transform() * point
		if viewport.is_class("Window"):
			point = inner + Vector2(viewport.position)
			viewport = parent.get_viewport()
			while not viewport.gui_embed_subwindows and viewport.get_parent() != null:
				viewport = viewport.get_parent().get_viewport()
		elif is_container(parent):
			point = parent.get_global_transform_with_canvas() * (inner * (parent.stretch_shrink if parent.stretch else 1))
			viewport = parent.get_viewport()
		else:
			break
	return {"viewport": viewport, "point": point}


func is_container(node):
	return node.is_class("SubViewportContainer") or node.is_class("ViewportContainer")


# Scrolls a control into view, and reports whether anything moved.
func scroll_to(control):
	var wanted = bounds(control)
	var box = control.get_parent()
	while box is Control:
		if box is ScrollContainer:
			var view = bounds(box)
			if not view.has_point(wanted.position + wanted.size / 2):
				var shift = box.get_global_transform_with_canvas().affine_inverse().basis_xform(wanted.position + wanted.size / 2 - view.position - view.size / 2)
				var before = Vector2(box.scroll_horizontal, box.scroll_vertical)
				box.scroll_horizontal += int(shift.x)
				box.scroll_vertical += int(shift.y)
				if before != Vector2(box.scroll_horizontal, box.scroll_vertical):
					return true
		box = box.get_parent()
	return false


# Returns the place of a tab, a row or a title within its node, or null.
# It may scroll the node, so a null is worth another try in the next frame.
func of_part(node, part):
	if node is ItemList or node is Tree:
		return _of_row(node, part)
	if node.has_method("get_tab_rect"):
		node.ensure_tab_visible(part)
		return node.get_tab_rect(part).position + node.get_tab_rect(part).size / 2
	if node.is_class("Window"):
		var icon = node.get_theme_icon("close").get_size()
		return Vector2(node.size.x - node.get_theme_constant("close_h_offset"), -node.get_theme_constant("close_v_offset")) + icon / 2
	if node is TabContainer:
		return _of_old_tab(node, part)
	if node.is_class("MenuBar"):
		return _of_menu_title(node, part)
	return Vector2(12, 12 if node.title_position == 0 else node.get_size().y - 12)  # a FoldableContainer


# The engines tell which row is at a place, but not the reverse.
func _of_row(node, row):
	var bar
	for child in _engine.children(node):
		if child is VScrollBar:
			bar = child
	var before = bar.value
	var offsets = [before]
	for page in int(ceil(bar.max_value / max(bar.page, 1))) if bar.visible else 0:
		offsets.append(page * bar.page)
	for offset in offsets:
		bar.value = offset
		var found = _probe_rows(node, row)
		if found != null:
			return found if offset == before else null  # clicks follow a scroll only once it is drawn
	bar.value = before
	return null


func _probe_rows(node, row):
	var size = node.get_size()
	var columns = [min(size.x, node.get_column_width(0)) * 0.7] if node is Tree else range(16, int(max(17, size.x - 16)), 16)
	for x in columns:
		var hits = []
		for y in range(PROBE_STEP, int(size.y) - PROBE_STEP, PROBE_STEP):
			if row == (node.get_item_at_position(Vector2(x, y)) if node is Tree else node.get_item_at_position(Vector2(x, y), true)):
				hits.append(y)
		if hits.size() > 0:
			return Vector2(x, hits[hits.size() >> 1])
	return null


# Godot 3's TabContainer draws its tabs itself.
func _of_old_tab(node, index):
	var font = node.get_font("font")
	var edges = [0]
	for i in node.get_tab_count():
		var style = "tab_disabled" if node.get_tab_disabled(i) else "tab_fg" if i == node.current_tab else "tab_bg"
		var width = font.get_string_size(node.tr(node.get_tab_title(i))).x + node.get_stylebox(style).get_minimum_size().x
		if node.get_tab_icon(i) != null:
			width += node.get_tab_icon(i).get_width() + node.get_constant("hseparation")
		edges.append(edges[i] + width)
	var margin = node.get_constant("side_margin")
	var spare = node.get_size().x - 2 * margin - edges.back()
	if spare < 0:
		return null  # it shows some of them, and does not say which
	return Vector2(margin + spare * node.tab_align / 2 + (edges[index] + edges[index + 1]) / 2, font.get_height() / 2 + 2)


func _of_menu_title(bar, index):
	var x = 0
	for i in index + 1:
		if not bar.is_menu_hidden(i):
			var width = bar.get_theme_font("font").get_string_size(bar.tr(bar.get_menu_title(i)), 0, -1, bar.get_theme_font_size("font_size")).x
			width += bar.get_theme_stylebox("normal").get_minimum_size().x
			x += width / 2 if i == index else width + bar.get_theme_constant("h_separation")
	return Vector2(bar.get_size().x - x if bar.is_layout_rtl() else x, bar.get_size().y / 2)
