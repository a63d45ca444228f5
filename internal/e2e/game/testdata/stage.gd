# Builds one small scene after another, on the command "stage NAME".
extends Control

var stage
var frames = 0
var fault = ""  # what goes wrong in every frame
var bag = {"keys": [1, 2]}


class Quiet:
	extends Button

	func _pressed():
		print("overridden")


class Watcher:
	extends Node

	func _unhandled_input(event):
		if event is InputEventMouseButton and event.pressed:
			print("button ", event.button_index, " at ", int(get_viewport().get_mouse_position().round().x), " ", int(event.position.round().y),
				" double" if event.get("doubleclick") or event.get("double_click") else "", " shift" if event.get("shift") or event.get("shift_pressed") else "")
		if event is InputEventScreenTouch:
			print("finger ", "down" if event.pressed else "up", " at ", int(event.position.x))
		if event is InputEventKey and event.pressed:
			print("key ", event.as_text().replace("Control", "Ctrl"), " ", event.unicode)


class Card:
	extends ColorRect

	func get_drag_data(_at):
		return str(name)

	func can_drop_data(_at, _data):
		return true

	func drop_data(_at, data):
		print(data, " dropped on ", name)

	func _get_drag_data(at):
		return get_drag_data(at)

	func _can_drop_data(at, data):
		return can_drop_data(at, data)

	func _drop_data(at, data):
		drop_data(at, data)


class Crate:
	extends Area2D

	func _input_event(_viewport, event, _shape):
		if event is InputEventMouseButton and event.pressed:
			print("crate opened")


func _ready():
	mouse_filter = MOUSE_FILTER_IGNORE
	GameTCP.define("stage", "", [{"name": "name"}], self, "build")


func _process(_delta):
	frames += 1
	if fault == "script":
		var nothing = null
		nothing.explode()
	elif fault == "engine":
		push_error("the lamp is out")
	if stage != null and stage.has_node("Late") and frames == 30:
		stage.get_node("Late").disabled = false


func build(title):
	if stage != null:
		stage.free()
	get_tree().paused = false
	frames = 0
	fault = ""
	stage = Control.new()
	stage.name = "Stage"
	stage.mouse_filter = MOUSE_FILTER_IGNORE
	add_child(stage)
	call(title)


func add(node, title, settings = {}, parent = null):
	node.name = title
	(stage if parent == null else parent).add_child(node)
	for key in settings:
		if key == "at":
			node.set_position(Vector2(settings.at[0], settings.at[1]))
			if node is Control:
				node.set_size(Vector2(settings.at[2], settings.at[3]))
		else:
			node.set(key, settings[key])
	return node


func button(text, y, parent = null, x = 0):
	var node = add(Button.new(), text, {"text": text, "at": [x, y, 100, 30]}, parent)
	on(node, "pressed", "heard", [text])
	return node


func on(source, event, method, arguments = []):
	if Engine.get_version_info().major < 4:
		source.call("connect", event, self, method, arguments)
	else:
		source.call("connect", event, get(method).bindv(arguments))


func make(old, new):
	return ClassDB.call("instance", old) if Engine.get_version_info().major < 4 else ClassDB.call("instantiate", new)


func heard(what):
	print("heard ", what)


func buttons():
	add(Quiet.new(), "Quiet", {"text": "Quiet", "at": [0, 0, 100, 30]})
	var group = ButtonGroup.new()
	for i in 2:
		add(CheckBox.new(), "Radio%d" % i, {"text": "Radio %d" % i, "group": group, "button_group": group, "at": [0, 40 + 40 * i, 100, 30]})
	stage.get_node("Radio0").set_pressed(true)
	var choice = add(OptionButton.new(), "Choice", {"at": [0, 120, 100, 30]})
	for text in ["Easy", "Fair", "Hard"]:
		choice.add_item(text)
	choice.select(2)


func sights():
	add(Label.new(), "Plain", {"text": "plain"})
	add(Label.new(), "Faded", {"text": "faded"}, add(Control.new(), "Clear", {"modulate": Color(1, 1, 1, 0)}))
	add(Label.new(), "Ink", {"text": "inkless", "custom_colors/font_color": Color(0, 0, 0, 0), "theme_override_colors/font_color": Color(0, 0, 0, 0)})
	add(Label.new(), "Far", {"text": "far away", "at": [5000, 0, 50, 20]})
	add(Label.new(), "Under", {"text": "painted over", "at": [300, 300, 50, 20]})
	add(ColorRect.new(), "Paint", {"at": [250, 250, 300, 200]})
	add(Label.new(), "Layered", {"text": "layered"}, add(CanvasLayer.new(), "Layer", {}, add(Control.new(), "Hidden", {"visible": false})))
	add(Label.new(), "Typed", {"text": "typewriter", "visible_characters": 4})
	add(Label.new(), "Spoof", {"text": "[EXCEPTION] is a word"})
	add(make("TextureProgress", "TextureProgressBar"), "Health", {"value": 35, "at": [0, 100, 100, 10]})
	add(LineEdit.new(), "Password", {"text": "hunter2", "secret": true, "at": [0, 200, 100, 30]})


func signs():
	add(make("", "Camera3D"), "Camera")
	for z in [-3, 3]:
		add(make("", "Label3D"), "Sign%d" % z, {"text": "ahead" if z < 0 else "behind", "position": Vector3(0, 0, z)})


func menu_bar():
	var bar = add(make("", "MenuBar"), "Bar", {"at": [0, 0, 400, 30]})
	for i in 3:
		var menu = add(PopupMenu.new(), ["File", "Preferences", "Help"][i], {}, bar)
		menu.add_item("Entry", i)
		on(menu, "id_pressed", "heard")
	var window = add(make("", "Window"), "Atlas", {"title": "Atlas", "position": Vector2(300, 200), "size": Vector2(200, 100)})
	on(window, "close_requested", "heard", ["close"])


func obstacles():
	button("Late", 0).disabled = true
	button("Gone", 40).hide()
	button("Beneath", 80)
	add(Control.new(), "Veil", {"at": [0, 75, 120, 40]})
	button("Half", 120)
	add(Control.new(), "Strip", {"at": [30, 115, 100, 40]})
	for i in 2:
		var twin = add(Button.new(), "Twin%d" % i, {"text": "Buy", "at": [200, 40 * i, 100, 30]})
		on(twin, "pressed", "heard", [i])
	add(Label.new(), "Caption", {"text": "Open the map"}, button("Map", 200))


func paused():
	button("Attack", 0)
	get_tree().paused = true


func lists():
	var column = add(VBoxContainer.new(), "Column", {}, add(ScrollContainer.new(), "Scroll", {"at": [0, 0, 150, 100]}))
	for i in 30:
		button("Row %d" % i, 0, column)
	var list = add(ItemList.new(), "List", {"at": [200, 0, 150, 100]})
	var tree = add(Tree.new(), "Tree", {"at": [400, 0, 200, 100]})
	var top = tree.create_item()
	top.set_text(0, "Top")
	for i in 30:
		list.add_item("Item %d" % i)
		tree.create_item(top).set_text(0, "Leaf %d" % i)
	var menu = add(MenuButton.new(), "File", {"text": "File", "at": [0, 200, 100, 30]}).get_popup()
	add(PopupMenu.new(), "Recent", {}, menu).add_item("Old save", 7)
	menu.add_item("New")
	menu.add_separator()
	menu.add_submenu_item("Recent", "Recent")
	on(menu.get_node("Recent"), "id_pressed", "heard")


func world():
	get_viewport().physics_object_picking = true
	add(Watcher.new(), "Watcher")
	for i in 2:
		add(Card.new(), "Card%d" % i, {"at": [100 * i, 0, 50, 50]})
	add(CollisionShape2D.new(), "Shape", {"shape": CircleShape2D.new()}, add(Crate.new(), "Crate", {"at": [300, 300]}))
	var frame = add(make("ViewportContainer", "SubViewportContainer"), "Frame", {"stretch": true, "stretch_shrink": 2, "at": [400, 100, 240, 120]})
	button("Inner", 20, add(make("Viewport", "SubViewport"), "View", {"size": Vector2(120, 60), "handle_input_locally": false}, frame), 10)
	add(LineEdit.new(), "Chat", {"at": [0, -15, 100, 20]}, frame.get_node("View"))


func out_of_reach():
	button("Keyed", 0).mouse_filter = MOUSE_FILTER_IGNORE
	button("Terminal", 20, add(make("Viewport", "SubViewport"), "Texture", {"size": Vector2(120, 60)}), 10)
	for side in ["Hero", "Ogre"]:
		add(ProgressBar.new(), "Health", {"value": side.length(), "at": [0, 100, 100, 10]}, add(Control.new(), side))


func crowd():
	for i in 10000:
		stage.add_child(Node2D.new())
	for i in 300:
		add(Button.new(), "B%d" % i, {"text": str(i), "at": [i % 15 * 42, i / 15 * 24, 10, 10]})


func script_errors():
	fault = "script"


func engine_errors():
	fault = "engine"


func csharp_exception():
	push_error("System.NullReferenceException: Object reference not set to an instance of an object.\n   at Door.Open() in /game/Door.cs:line 12")


func half_a_line():
	printraw("Loading... ")
	var nothing = null
	nothing.explode()


func bad_exit():
	get_tree().quit(3)
