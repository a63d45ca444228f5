# The screen and values in the basic replies, which are those of the addon's
# first release. Transcripts have them word for word, and option numbers too.

const SHOWN = ["", "covered", "off the screen"]


# Returns the items that have numbers. One that a click cannot reach keeps its number.
static func options(screen):
	var found = []
	for item in screen.items:
		if item.kind == "option" and item.unseen in SHOWN and not item.off and not screen.is_behind_modal(item) and not _is_internal(item):
			found.append(item)
	return found


static func lines(screen):
	var found = []
	for item in screen.items:
		var is_label = item.node is Label or item.node is RichTextLabel
		if item.kind == "text" and item.line != "" and (item.unseen == "" or is_label and item.unseen in SHOWN) and not _is_internal(item):
			found.append(item.line)
	var numbered = options(screen)
	for i in numbered.size():
		found.append("%d: %s" % [i, _option(numbered[i])])
	return found


static func value(engine, variant, limit):
	var text = engine.encode_json(variant) if typeof(variant) == TYPE_STRING else str(variant).replace("\n", " ")
	return text if text.length() <= limit else text.substr(0, limit) + "\u2026"


static func _option(item):
	var node = item.node
	if not (node is BaseButton):
		return item.line
	return (item.text if node is Button and node.text != "" else str(node.name)) + (" (on)" if node.toggle_mode and node.is_pressed() else "")


# Reports whether it is a part of one of Godot 4's own controls, outside a dialog.
static func _is_internal(item):
	var node = item.node
	while item.spot.window == null and node.get_parent() != null:
		if not (node in node.get_parent().get_children()):
			return true
		node = node.get_parent()
	return false
