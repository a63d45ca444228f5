# Puts the screen into words: all of it, or what has changed since it was last told.

const SHORT = 40  # characters of an old line that is worth repeating
const MAX_GONE = 8  # lines that are named as gone
const RENUMBERED = "The options have new numbers."

var has_told = false

var _engine
var _told = {}  # by an item's key: [its line, its number or -1, the key of its window's heading or ""]
var _told_focus = ""


func _init(engine):
	_engine = engine


func whole(screen):
	_remember(screen)
	var lines = []
	var options = []  # they follow the rest of their window
	var window = null
	for item in _listed(screen):
		if item.spot.window != window:
			window = item.spot.window
			lines += options
			options = []
		if item.has("number"):
			options.append(_numbered(item))
		elif item.kind != "option" or item.off:
			lines.append(_line(item))
		elif not screen.is_behind_modal(item):
			lines.append("%s (%s)" % [item.line, screen.obstacle(item).split(" by ")[0]])
	return lines + options


# A line is marked + if it is new, - if it has gone, and ~ if it has changed.
func changes(screen):
	var before = _told
	_remember(screen)
	var gone = {}  # a node that is made anew with the same line is no change
	for key in before:
		if not _told.has(key):
			gone[before[key][0]] = gone.get(before[key][0], []) + [before[key]]
	var lines = []
	var kept = 0
	var renumbered = false
	for item in _listed(screen):
		var line = _line(item)
		var old = before.get(item.key)
		if old == null and gone.get(line, []).size() > 0:
			old = gone[line].pop_front()
		if old == null:
			lines.append("+ " + _flat(_numbered(item)))
			continue
		kept += 1
		if old[0] != line:
			lines.append("~ " + _flat(_difference(old[0], item)))
		elif item.has("number") and old[1] >= 0 and old[1] != item.number:
			renumbered = true
	if kept == 0 and before.size() > 1 and lines.size() > 0:
		return ["A new screen:"] + whole(screen)
	var removed = []
	for line in gone:
		for each in gone[line]:
			if each[2] == "" or _told.has(each[2]):  # the heading of a closed window stands for it all
				removed.append("- " + _flat(line if line.length() <= SHORT else line.substr(0, SHORT) + "\u2026"))
	if removed.size() > MAX_GONE + 1:
		var more = removed.size() - MAX_GONE
		removed.resize(MAX_GONE)
		removed.append("- \u2026 %d more" % more)
	return removed + lines + ([RENUMBERED] if renumbered else [])


# Returns a line that names the control with the keyboard, if that is news or always.
func focus(screen, always):
	var control = screen.focus
	var item = null if control == null else screen.item_of(control)
	var title = ""
	if item != null and item.unseen == "":
		title = item.text if item.kind == "option" else control.get_class() if "@" in str(control.name) else str(control.name)
	var news = title != _told_focus
	_told_focus = title
	return ["Focus: " + _flat(title)] if title != "" and (news or always) else []


func _listed(screen):
	var listed = []
	for item in screen.items:
		if item.unseen == "" and item.line != "":
			listed.append(item)
	return listed


func _remember(screen):
	has_told = true
	_told = {}
	var headings = {}  # by window
	for item in _listed(screen):
		_told[item.key] = [_line(item), item.get("number", -1), headings.get(item.spot.window, "")]
		if item.node == item.spot.window and item.part == null:
			headings[item.node] = item.key


func _line(item):
	return item.line + (" (disabled)" if item.off else "")


func _numbered(item):
	return "%d: %s" % [item.number, item.line] if item.has("number") else _line(item)


func _difference(old, item):
	if item.kind != "text" or item.text == "":
		return _numbered(item)
	if old.length() <= SHORT:
		return "%s -> %s" % [old, item.line]
	return "\u2026" + item.line.trim_prefix(old) if item.line.begins_with(old) else item.line


func _flat(line):
	return _engine.join(line.strip_edges().split("\n", false), " ")
