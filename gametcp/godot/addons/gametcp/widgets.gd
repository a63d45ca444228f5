# What each kind of node says to a player. A node yields items, each with:
#   text    what it can be found by
#   line    how it is listed
#   kind    "text", "option" (numbered) or "control"
#   part    its index or TreeItem within the node, or null
#   name    for a field, a slider or a bar: what it is listed as
#   off     whether it is disabled
# Classes are named as strings, since each engine lacks some of the other's.

const MAX_PARTS = 200  # of one list, tree or menu
const MAX_FIELD = 1000  # characters

var _engine
var _readers = {}  # by class: the method that reads it, or ""


func _init(engine):
	_engine = engine


func items(node):
	var type = node.get_class()
	if not _readers.has(type):
		_readers[type] = _reader(node)
	return [] if _readers[type] == "" else call(_readers[type], node)


# Returns the whole text of a label or a button, or "".
func text_of(node):
	if node is RichTextLabel and node.has_method("get_parsed_text"):
		return node.call("get_parsed_text")
	if node is Label or node is RichTextLabel or node is Button or node is LinkButton or node.is_class("Label3D"):
		return _translate(node, node.text)
	return ""


func _reader(node):
	for pair in [
		["BaseButton", "_button"], ["Label", "_label"], ["RichTextLabel", "_label"], ["Label3D", "_label"],
		["LineEdit", "_field"], ["TextEdit", "_field"], ["ScrollBar", ""], ["Range", "_range"],
		["TabBar", "_tabs"], ["Tabs", "_tabs"], ["TabContainer", "_tab_container"], ["ItemList", "_list"], ["Tree", "_tree"],
		["PopupMenu", "_menu"], ["MenuBar", "_menu_bar"], ["Window", "_window"], ["WindowDialog", "_window"],
		["FoldableContainer", "_section"], ["GraphNode", "_titled"],
	]:
		if node.is_class(pair[0]):
			return pair[1]
	return ""


func _item(kind, text, line, part = null, off = false):
	return {"kind": kind, "text": text, "line": line, "part": part, "off": off}


func _translate(node, text):
	return str(node.call("atr" if node.has_method("atr") else "tr", text))


# The engine makes up the names that have an @.
func _name(node):
	var title = str(node.name)
	return node.get_class() if "@" in title else title


func _named(node, item):
	item.name = _name(node)
	return [item]


func _label(node):
	var text = text_of(node)
	var shown = node.get("visible_characters")
	if shown != null and shown >= 0 and shown < node.get_total_character_count():
		var ratio = float(shown) / node.get_total_character_count()  # Godot 3 counts no spaces
		text = text.substr(0, int(round(ratio * text.length())))
	return [] if text.strip_edges() == "" else [_item("text", text, text)]


func _button(node):
	var text = text_of(node)
	if node is TextureButton and "@" in str(node.name) and node.get_parent() is AcceptDialog:
		return []  # Godot 3's cross, beside buttons that do the same
	if text == "" and "@" in str(node.name):
		var tip = node.get("tooltip_text") if "tooltip_text" in node else node.get("hint_tooltip")
		text = "Close" if node.get_parent().is_class("WindowDialog") and node is TextureButton else _translate(node, tip)
	if text == "":
		text = _name(node)
	var state = " (on)" if node.toggle_mode and node.is_pressed() else ""
	if node is OptionButton or node is MenuButton:
		state = " (menu)"
	return [_item("option", text, text + state, null, node.disabled)]


func _field(node):
	if node.get_parent() is SpinBox:
		return []
	var text = "*".repeat(node.text.length()) if node.get("secret") else node.text
	var line = "field %s: %s" % [_name(node), _engine.encode_json(text.substr(0, MAX_FIELD)) + ("\u2026" if text.length() > MAX_FIELD else "")]
	var hint = _translate(node, node.placeholder_text) if "placeholder_text" in node else ""
	if text == "" and hint != "":
		line += " (%s)" % hint
	if node.get("readonly") or "editable" in node and not node.editable:
		line += " (read-only)"
	return _named(node, _item("control", hint if text == "" else text, line))


func _range(node):
	var numbers = []
	for value in [node.value, node.min_value, node.max_value]:
		numbers.append(("%.2f" % value).rstrip("0").rstrip("."))
	if node is Slider or node is SpinBox:
		var line = "%s %s: %s (%s to %s)" % (["slider" if node is Slider else "number", _name(node)] + numbers)
		return _named(node, _item("control", "", line, null, not node.editable))
	return _named(node, _item("text", "", "bar %s: %s/%s" % [_name(node), numbers[0], numbers[2]]))


func _tab_container(node):
	return _tabs(node) if node.tabs_visible and not ClassDB.class_exists("TabBar") else []  # Godot 4's has a TabBar inside


func _tabs(node):
	var tabs = []
	for i in node.get_tab_count():
		if not (node.has_method("is_tab_hidden") and node.is_tab_hidden(i)):
			var text = _translate(node, node.get_tab_title(i))
			var off = node.call("is_tab_disabled" if node.has_method("is_tab_disabled") else "get_tab_disabled", i)
			tabs.append(_item("control", text, "tab " + text + (" (selected)" if i == node.current_tab else ""), i, off))
	return tabs


func _list(node):
	var rows = []
	for i in node.get_item_count():
		var text = _translate(node, node.get_item_text(i))
		rows.append(_item("control", text, "item " + text + (" (selected)" if node.is_selected(i) else ""), i, node.is_item_disabled(i)))
	return _bounded(rows)


func _tree(node):
	var rows = []
	if node.get_root() != null:
		_add_rows(node, _engine.first_child(node.get_root()) if node.hide_root else node.get_root(), "", rows)
	return _bounded(rows)


func _add_rows(tree, row, indent, rows):
	while row != null:
		if row.get("visible") != false:
			var cells = []
			for column in tree.columns:
				var mode = row.get_cell_mode(column)
				var cell = str(row.get_range(column)) if mode == TreeItem.CELL_MODE_RANGE else _translate(tree, row.get_text(column))
				cells.append(cell + (" (on)" if mode == TreeItem.CELL_MODE_CHECK and row.is_checked(column) else ""))
			var first = _engine.first_child(row)
			var state = (" (folded)" if row.collapsed and first != null else "") + (" (selected)" if row.is_selected(0) else "")
			rows.append(_item("control", _translate(tree, row.get_text(0)), indent + "item " + _engine.join(cells, " | ") + state, row))
			if not row.collapsed:
				_add_rows(tree, first, indent + "  ", rows)
		row = row.get_next()


func _menu(node):
	var rows = []
	for i in node.get_item_count():
		if not node.is_item_separator(i):
			var text = _translate(node, node.get_item_text(i))
			var state = (" (on)" if node.is_item_checked(i) else "") + (" (menu)" if node.get_item_submenu(i) != "" else "")
			rows.append(_item("option", text, text + state, i, node.is_item_disabled(i)))
	return [_item("text", "", "Menu:")] + _bounded(rows)


func _menu_bar(node):
	var menus = []
	for i in node.get_menu_count():
		if not node.is_menu_hidden(i):
			var text = _translate(node, node.get_menu_title(i))
			menus.append(_item("control", text, "menu " + text, i, node.is_menu_disabled(i)))
	return menus


func _window(node):
	if node.get("borderless"):
		return []
	var title = _translate(node, node.title if "title" in node else node.window_title)
	var heading = [_item("text", "", "Dialog:" if title == "" else "Dialog %s:" % _engine.encode_json(title))]
	return heading if node is AcceptDialog or node is Control else heading + [_item("option", "Close", "Close", 0)]


func _section(node):
	var text = _translate(node, node.title)
	return [_item("control", text, "section " + text + (" (folded)" if node.folded else ""), 0)]


func _titled(node):
	return [] if node.title == "" or node.has_method("get_titlebar_hbox") else [_item("text", node.title, node.title)]


# Those beyond the bound are not listed, and can still be clicked by their text.
func _bounded(rows):
	for i in range(MAX_PARTS, rows.size()):
		rows[i].kind = "control"
		rows[i].line = "\u2026 %d more" % (rows.size() - MAX_PARTS) if i == MAX_PARTS else ""
	return rows
