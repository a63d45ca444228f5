# The commands that show the tree of nodes, and one node.

const Basic = preload("basic.gd")

const MAX_VALUE = 200  # characters of a property

var _host
var _engine
var _values
var _widgets
var _places


func _init(host, engine, values, widgets, places):
	_host = host
	_engine = engine
	_values = values
	_widgets = widgets
	_places = places


func show_node_tree(path, depth, type, group, properties, on_screen):
	var top = _host.get_tree().root if path == null else _find(path)
	if top == null:
		return
	var query = {"depth": depth, "type": type, "group": group, "properties": [], "found": {}}
	query.basic = _host._builtins.basic and [path, depth, type, group, properties, on_screen].count(null) == 6
	query.on_screen = on_screen == true
	query.flat = type != null or group != null or query.on_screen
	for property in ("" if properties == null else properties).replace(",", " ").split(" ", false):
		query.properties.append(property)
	var lines = []
	_list(top, 0, query, lines)
	if lines.size() == 0:
		lines.append("No node matches.")
	else:
		for property in query.properties:
			if not query.found.has(property):
				lines.append("None of these has a value for %s." % property)
	_host._note(_engine.join(lines, "\n"))


func show_node(path):
	var node = _find(path)
	if node == null:
		return
	var lines = ["%s (%s)" % [node.get_path(), node.get_class()]]
	if node.get_script() != null:
		lines.append("script: " + node.get_script().resource_path)
	for group in _groups(node):
		lines.append("group: " + group)
	var fresh = _engine.new_object(node.get_class())
	for property in node.get_property_list():
		if property.usage & (PROPERTY_USAGE_SCRIPT_VARIABLE | PROPERTY_USAGE_EDITOR) and property.name != "script":
			var value = _show(node.get(property.name))
			if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE or fresh == null or value != _show(fresh.get(property.name)):
				lines.append("%s = %s" % [property.name, value])
	if fresh != null:
		fresh.free()
	_host._note(_engine.join(lines, "\n"))


func _show(value):
	return Basic.value(_engine, value, MAX_VALUE) if _host._builtins.basic else _values.show(value, MAX_VALUE, 6)


func _find(path):
	var node = _values.find(path)
	if node == null:
		_host.fail("no such node; see show_node_tree")
	return node


func _list(node, depth, query, lines):
	var last = query.depth != null and depth == query.depth
	if not query.flat:
		var more = " (+%d below)" % node.get_child_count() if last and node.get_child_count() > 0 else ""
		lines.append("  ".repeat(depth) + _describe(node, str(node.name), query) + more)
	elif _matches(node, query):
		lines.append(_describe(node, _values.path_of(node), query))
	if not last:
		for child in node.get_children():
			_list(child, depth + 1, query, lines)


func _matches(node, query):
	if query.type != null and not _is_a(node, query.type) or query.group != null and not node.is_in_group(query.group):
		return false
	var place = _places.centre(node) if query.on_screen else null
	return not query.on_screen or place != null and node.is_visible_in_tree() and node.get_viewport().get_visible_rect().has_point(place)


func _describe(node, title, query):
	var line = title if query.flat and title.get_file().begins_with("@%s@" % node.get_class()) else "%s (%s)" % [title, node.get_class()]
	if _widgets.text_of(node) != "" and not (query.basic and node is LinkButton):
		line += " " + _values.show(_widgets.text_of(node), MAX_VALUE, 0)
	if (node is CanvasItem or _places.is_3d(node) and not query.basic) and not node.visible:
		line += " hidden"
	for property in query.properties:
		var value = _property(node, property)
		if typeof(value) != TYPE_NIL:
			query.found[property] = true
			line += " %s=%s" % [property, _values.show(value, MAX_VALUE, 2)]
	return line


func _property(node, property):
	if property == "groups" and not (property in node):
		return _groups(node) if _groups(node).size() > 0 else null
	if property == "screen" and not (property in node):
		return _places.to_root(node.get_viewport(), _places.centre(node))
	return node.get_indexed(property.replace(".", ":"))


# A class is the engine's, a class_name, or the name of a script's file.
func _is_a(node, type):
	var source = node.get_script()
	while source != null:
		if type in [_engine.class_name_of(source), source.resource_path.get_file(), source.resource_path.get_file().get_basename()]:
			return true
		source = source.get_base_script()
	return node.is_class(type)


func _groups(node):
	var groups = []
	for each in node.get_groups():
		var group = str(each)
		if not (group.begins_with("_") or group.begins_with("idle_process") or group.begins_with("physics_process") or group.begins_with("root_canvas")):
			groups.append(group)
	groups.sort()  # the engine's order differs from run to run
	return groups
