# Evaluates expressions on the current scene. To the engine's Expression it adds
# $Path, the autoloads and singletons, and assignment.

const WORD = "abcdefghijklmnopqrstuvwxyz0123456789_"

var error = ""  # of the last call

var _host


func _init(host):
	_host = host


# Returns what run takes, or null.
func parse(text):
	error = ""
	var needed = []
	text = _expand_paths(text, needed)
	var plain = _mask(text)
	var names = []
	var objects = []
	for word in _words(plain):
		var object = Engine.get_singleton(word) if Engine.has_singleton(word) else null
		if ProjectSettings.has_setting("autoload/" + word):
			object = _host.get_tree().root.get_node_or_null(word)
		if object != null:
			names.append(word)
			objects.append(object)
	var expression = Expression.new()
	if _assignment(plain) >= 0:
		error = "only game_eval can assign, once; compare with =="
	elif expression.parse(text, names) != OK:
		error = expression.get_error_text()
	return [expression, objects, needed] if error == "" else null


func run(parsed):
	if not _has_nodes(parsed[2]):
		return null
	var value = parsed[0].execute(parsed[1], _scene(), false)
	error = parsed[0].get_error_text() if parsed[0].has_execute_failed() else ""
	return value


# Returns the value of an expression, or after an assignment what its target then holds.
func evaluate(text):
	var at = _assignment(_mask(text))
	if at < 0:
		var parsed = parse(text)
		return null if parsed == null else run(parsed)
	var target = text.substr(0, at).strip_edges()
	var source = text.substr(at + 1)
	if target != "" and target[target.length() - 1] in "+-*/":
		source = "%s (%s)" % [target, source]
		target = target.substr(0, target.length() - 1).strip_edges()
	var parsed = parse(source)
	var value = null if parsed == null else run(parsed)
	if error != "":
		return null
	var needed = []
	target = _expand_paths(target, needed)
	if not _has_nodes(needed):
		return null
	return _set_element(target, value) if target.ends_with("]") else _set_property(target, value)


func _scene():
	var tree = _host.get_tree()
	return tree.root if tree.current_scene == null else tree.current_scene


# A release build crashes on a member of null.
func _has_nodes(paths):
	for path in paths:
		if _scene().get_node_or_null(path) == null:
			error = "the current scene has no node " + path
			return false
	return true


func _set_element(target, value):
	var open = _outer(_mask(target)).rfind("[")
	var parts = evaluate("[%s, %s" % [target.substr(0, open), target.substr(open + 1)])
	if error != "":
		return null
	if parts[0] is Dictionary or parts[0] is Array and parts[1] is int and parts[1] < parts[0].size() and parts[1] >= -parts[0].size():
		parts[0][parts[1]] = value
		return parts[0][parts[1]]
	error = "%s is no element of a dictionary or an array" % target
	return null


# In a.b().c.d it evaluates a.b(), and sets c:d of the last object on the way.
func _set_property(target, value):
	var plain = _outer(_mask(target))
	var end = int(max(plain.rfind(")"), plain.rfind("]"))) + 1
	var names = Array(target.substr(end).split(".", false))
	var holder = _scene()
	if end > 0:
		holder = evaluate(target.substr(0, end))
	elif names.size() > 1:
		holder = evaluate(names.pop_front())
		if error == "" and typeof(holder) != TYPE_OBJECT:  # a copy, such as a vector
			holder = _scene()
			names = Array(target.split(".", false))
	if error != "":
		return null
	while names.size() > 1 and typeof(holder) == TYPE_OBJECT and is_instance_valid(holder) and typeof(holder.get(names[0])) == TYPE_OBJECT:
		holder = holder.get(names.pop_front())
	if typeof(holder) != TYPE_OBJECT or not is_instance_valid(holder) or names.size() == 0 or not (names[0] in holder):
		error = "there is no property " + target
		return null
	var path = names.pop_front()
	for each in names:
		path += ":" + each
	var before = holder.get_indexed(path)
	holder.set_indexed(path, value)
	var after = holder.get_indexed(path)
	var numbers = (value is int or value is float) and (after is int or after is float)
	# Godot 4 makes a zero of what it cannot convert, and Godot 3 ignores it.
	if typeof(after) != typeof(value) and not numbers and str(after) != str(value) and (typeof(value) <= TYPE_STRING or str(after) == str(before)):
		holder.set_indexed(path, before)
		error = "%s did not take that value; check its name and type" % path.replace(":", ".")
	return after


# Returns where the = of an assignment is, or -1.
func _assignment(plain):
	for i in range(1, plain.length()):
		if plain[i] == "=" and not (plain[i - 1] in "=!<>") and plain.substr(i + 1, 1) != "=":
			return i
	return -1


# Returns text with spaces in place of what its strings hold.
func _mask(text):
	var plain = ""
	var quote = ""
	var escaped = false
	for character in text:
		var inside = quote != ""
		if inside and not escaped and character == quote:
			quote = ""
			inside = false
		elif not inside and character in "\"'":
			quote = character
		escaped = inside and not escaped and character == "\\"
		plain += " " if inside else character
	return plain


# Returns masked text with spaces in place of what its outermost brackets hold.
func _outer(plain):
	var outer = ""
	var depth = 0
	for character in plain:
		depth -= int(character in ")]}")
		outer += character if depth == 0 else " "
		depth += int(character in "([{")
	return outer


func _is_word(character):
	return character.to_lower() in WORD


# Returns the names that do not follow a dot.
func _words(plain):
	var words = {}
	var word = ""
	for character in plain + " ":
		if _is_word(character):
			word += character
			continue
		if word != "" and not word.begins_with("."):
			words[word] = true
		word = "." if character == "." else ""
	return words.keys()


# Rewrites $A/B and $"A B", and adds to needed the paths whose members are used.
func _expand_paths(text, needed):
	var plain = _mask(text)
	var at = plain.rfind("$")
	if at < 0 or at == text.length() - 1:
		return text
	var end = at + 1
	if plain[end] in "\"'":
		end = int(max(end, plain.find(plain[end], end + 1))) + 1
	else:
		while end < text.length() and (_is_word(plain[end]) or plain[end] in "/@%"):
			end += 1
	var path = text.substr(at + 1, end - at - 1).lstrip("\"'").rstrip("\"'")
	if text.substr(end).begins_with("."):
		needed.append(path)
	return _expand_paths(text.substr(0, at), needed) + 'get_node_or_null("%s")' % path + text.substr(end)
