# Finds what a command names on the screen: by its text, by a node's path or
# name, or as x,y. The suffix #2 picks the second that fits, and @80% or @80%,20%
# a place within it.

const MAX_NAMED = 8  # candidates in an error
const DIGITS = "0123456789"

var _host
var _engine
var _values
var _places


func _init(host, engine, values, places):
	_host = host
	_engine = engine
	_values = values
	_places = places


# Returns {viewport, point}, with the node if there is one; or {menu, index}; or
# {fault}, with final if waiting cannot help. A target can also be an option's
# item, for which it may return {keyboard}, a button to press by the focus.
# Any may have a note for the agent.
func aim(screen, target):
	if target is Dictionary:
		for item in screen.items:
			if item.key == target.key and screen.is_for_keyboard(item):
				return {"keyboard": item.node}
			if item.key == target.key:
				return _aim_at(screen, item, null, _engine.encode_json(target.text))
		return {"fault": "the option has gone"}
	var title = _engine.encode_json(target)
	var within = _fraction(target)
	if within != null:
		target = target.substr(0, target.rfind("@"))
	var point = _numbers(target)
	if point.size() == 2 and _by_text(screen, target, true, true).size() == 0:
		return _aim_at_point(Vector2(point[0], point[1]))
	var found = _find(screen, target)
	var nth = target.substr(target.rfind("#") + 1)
	if found.size() == 0 and "#" in target and str(int(nth)) == nth and int(nth) > 0:
		found = _find(screen, target.substr(0, target.rfind("#")))
		found = [found[int(nth) - 1]] if int(nth) <= found.size() else []
	if found.size() == 0:
		return {"fault": "nothing on the screen has the text, path or name %s; see show_screen" % title}
	if found.size() > 1 and screen.obstacle(found[0]) == "":
		return {"fault": "%s fits %d things; add the # of one, or give its path:%s" % [title, found.size(), _list(found)], "final": true}
	var aim = _aim_at(screen, found[0], within, title)
	if found[0].has("guessed"):
		aim.note = "%s is taken to mean %s." % [title, _values.show(found[0].text, 80, 0)]
	return aim


func _find(screen, target):
	var found = _by_text(screen, target, true, true)
	if found.size() == 0:
		found = _best(screen, _by_node(screen, target))
	if found.size() == 0 or found[0].unseen != "":
		found += _by_text(screen, target, true, false)  # what has that very text may yet appear
	if found.size() == 0:
		found = _by_text(screen, target, false, true)
		for item in found:
			item.guessed = true
	return _best(screen, found)


func _aim_at_point(point):
	var view = _host.get_tree().root.get_visible_rect()
	if view.has_point(point):
		return {"viewport": _host.get_tree().root, "point": point}
	return {"fault": "that is off the screen, which is %d by %d" % [view.size.x, view.size.y], "final": true}


func _aim_at(screen, item, within, title):
	var node = item.node
	var obstacle = screen.obstacle(item)
	if node is Control and obstacle.split(" ")[0] in ["", "covered"] and not screen.is_behind_modal(item) and _places.scroll_to(node):
		return {"fault": title + " is scrolled out of view", "scrolled": true}
	if obstacle != "":
		return {"fault": "%s is %s" % [title, obstacle]}
	if node is PopupMenu and item.part != null:
		return {"menu": node, "index": item.part}
	var point
	if item.part != null:
		point = _places.of_part(node, item.part)
	elif node is Viewport:
		point = node.get_visible_rect().size * (Vector2(0.5, 0.5) if within == null else within)
	elif within != null and node is Control:
		point = node.get_size() * within
	if point != null and node is Control:
		point = node.get_global_transform_with_canvas() * point
		var cover = screen.cover(item, point)
		if cover != null:
			return {"fault": "%s is covered by %s" % [title, _values.path_of(cover)]}
	elif point == null and item.part == null and (not (node is Control) or item.spot.clip.intersects(item.spot.rect)):
		point = screen.free_point(item)
	if point == null:
		return {"fault": title + " is scrolled out of view", "scrolled": true}
	var aim = _places.outward(item.spot.viewport, point)
	aim.node = node
	return aim


func _by_text(screen, target, whole, seen):
	var wanted = _plain(target)
	var found = []
	for item in screen.items:
		if (item.unseen == "") == seen and wanted != "":
			var text = _plain(item.text)
			if wanted in [text, _plain(item.line), _plain(item.get("name", "")), _plain(item.get("alias", ""))] if whole else _has_words(text, wanted):
				found.append(_button_around(screen, item))
	var exact = []
	for item in found:
		if target.strip_edges() in [item.get("text", "").strip_edges(), item.get("name")]:
			exact.append(item)
	return exact if exact.size() > 0 and _grade(screen, _best(screen, exact)[0]) >= _grade(screen, _best(screen, found)[0]) else found


func _by_node(screen, target):
	var node = _values.find(target)
	var nodes = [node]
	if node == null:
		nodes = []
		_collect(_host.get_tree().root, target, nodes)
	var found = []
	for each in nodes:
		var item = screen.item_of(each)
		if item == null and (each is CanvasItem or _engine.is_window(each)):  # in a closed window
			item = {"kind": "text", "part": null, "node": each, "unseen": "not visible"}
		if item != null:
			found.append(item)
	return found


func _collect(node, title, nodes):
	if str(node.name) == title.get_file() and str(node.get_path()).ends_with("/" + title):
		nodes.append(node)
	for child in _engine.children(node):
		_collect(child, title, nodes)


# A label inside a button is that button's caption.
func _button_around(screen, item):
	var node = item.node
	while item.kind == "text" and node is Control:
		if node is BaseButton:
			return screen.item_of(node)
		node = node.get_parent()
	return item


# Keeps the items that a player most likely means: a control before a caption,
# even a disabled one, and of those one that works.
func _best(screen, items):
	var best = []
	var top = -1
	for item in items:
		var grade = _grade(screen, item)
		if grade > top:
			top = grade
			best = []
		if grade == top and not (best.size() > 0 and best.back().node == item.node and str(best.back().part) == str(item.part)):
			best.append(item)
	return best


func _grade(screen, item):
	if item.unseen != "":
		return 0
	return 1 + 6 * int(not screen.is_behind_modal(item)) + 2 * ["text", "control", "option"].find(item.kind) + int(screen.obstacle(item) == "")


func _list(items):
	var text = ""
	for i in int(min(items.size(), MAX_NAMED)):
		text += "\n#%d %s %s" % [i + 1, _values.path_of(items[i].node), _values.show(items[i].get("text", ""), 40, 0)]
	return text


# Whole words only, or Lock would find Unlock, and "Slot 1" would find "Slot 10".
func _has_words(text, words):
	var padded = " %s " % text
	var at = padded.find(words)
	while at >= 0:
		if not (_joins(padded[at - 1], words[0]) or _joins(padded[at + words.length()], words[words.length() - 1])):
			return true
		at = padded.find(words, at + 1)
	return false


# Scripts without capitals, many of which have no spaces, can be cut anywhere.
func _joins(a, b):
	return (a != a.to_upper() or a in DIGITS) and (b != b.to_upper() or b in DIGITS)


func _plain(text):
	return _engine.join(text.replace("\n", " ").replace("\u00a0", " ").split(" ", false), " ").to_lower()


func _numbers(text):
	var numbers = []
	for word in text.strip_edges().trim_prefix("(").trim_suffix(")").split(","):
		if not word.strip_edges().is_valid_float():
			return []
		numbers.append(float(word.strip_edges()))
	return numbers


func _fraction(target):
	var numbers = _numbers(target.substr(target.rfind("@") + 1).replace("%", "")) if target.ends_with("%") and "@" in target else []
	if numbers.size() == 0 or numbers.size() > 2:
		return null
	return Vector2(clamp(numbers[0], 0.1, 99.9), clamp(numbers[1], 0.1, 99.9) if numbers.size() == 2 else 50) / 100
