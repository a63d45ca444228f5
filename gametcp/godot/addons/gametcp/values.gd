# Writes values briefly, alike in both engines, and without the ids of objects,
# which differ from run to run.

const MAX_DEPTH = 4
const MAX_ELEMENTS = 200

var _host
var _engine


func _init(host, engine):
	_host = host
	_engine = engine


# Returns at most limit characters, with numbers rounded to that many decimals.
func show(value, limit, digits):
	var text = _write(value, digits, 0)
	return text if text.length() <= limit else text.substr(0, limit) + "\u2026"


# Returns the shortest path that find resolves.
func path_of(node):
	var scene = _host.get_tree().current_scene
	if not node.is_inside_tree():
		return str(node.name)
	return str(scene.get_path_to(node) if scene != null and node != scene and _engine.is_under(node, scene) else node.get_path())


# Returns the node at a path from the current scene or from the root, or null.
func find(path):
	var tree = _host.get_tree()
	for base in [tree.current_scene, tree.root]:
		var node = base.get_node_or_null(path.trim_prefix("$")) if base != null and path != "" and not (":" in path) else null
		if node != null:
			return node
	return null


func _write(value, digits, depth):
	if typeof(value) == TYPE_NIL:
		return "null"
	if typeof(value) == TYPE_OBJECT:
		return _write_object(value)
	if value is bool:
		return "true" if value else "false"
	if value is float:
		var text = "%.*f" % [digits, value]
		text = text.rstrip("0").rstrip(".") if "." in text else text
		return "0" if text == "-0" else text
	if value is String:
		return _engine.encode_json(value)
	if value is Vector2:
		return "(%s)" % _write_all([value.x, value.y], digits, 0)
	if value is Vector3:
		return "(%s)" % _write_all([value.x, value.y, value.z], digits, 0)
	if value is Dictionary:
		return "{%s}" % _write_all(value, digits, depth + 1)
	if typeof(value) >= TYPE_ARRAY:  # the packed ones follow it
		return "[%s]" % _write_all(value, digits, depth + 1)
	return str(value).replace("\n", " ")


func _write_all(values, digits, depth):
	if depth > MAX_DEPTH:
		return "\u2026"
	var parts = []
	for each in values:
		if parts.size() == MAX_ELEMENTS:
			parts.append("\u2026 %d more" % (values.size() - MAX_ELEMENTS))
			break
		parts.append(_write(each, digits, depth) + (": " + _write(values[each], digits, depth) if values is Dictionary else ""))
	return _engine.join(parts, ", ")


func _write_object(object):
	if not is_instance_valid(object):
		return "null"
	if object is Node:
		return "<%s %s>" % [object.get_class(), path_of(object)]
	if object is InputEvent:
		return "<%s %s>" % [object.get_class(), object.as_text()]
	return "<%s>" % ("%s %s" % [object.get_class(), object.resource_path if object is Resource else ""]).strip_edges()
