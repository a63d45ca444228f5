# The game of the contract suite, as fixture_test.go is in Go.
extends Node

var frames = 0
var physics_frames = 0
var due = 0
var ticket
var afterwards = false
var thread


func _ready():
	if "--deadline" in OS.get_cmdline_args():
		GameTCP.deadline = 0.3
	var count = [{"name": "count", "type": "integer", "minimum": 0}]
	GameTCP.define("echo", "Print the arguments.", [
		{"name": "text", "type": "string", "description": "Any text"},
		{"name": "count", "type": "integer", "optional": true},
		{"name": "ratio", "type": "number", "optional": true},
		{"name": "flag", "type": "boolean", "optional": true},
		{"name": "side", "type": "string", "optional": true, "enum": ["left", "right"]},
	], self, "echo")
	for command in ["wait", "flood", "long"]:
		GameTCP.define(command, "", count, self, command)
	for command in ["hang", "boom", "boom_later", "later", "threaded", "picture", "learn", "usurp", "forget", "clock"]:
		GameTCP.define(command, "", [], self, command)
	if Engine.get_version_info().major < 4:
		GameTCP.call("connect", "quitting", self, "farewell")
	else:
		GameTCP.call("connect", "quitting", get("farewell"))


func _process(_delta):
	frames += 1
	if afterwards:
		afterwards = false
		print("afterwards")
	if due > 0:
		due -= 1
		if due == 0 and ticket == null:
			boom()
		elif due == 0:
			print("done")
			GameTCP.respond(ticket)


func _physics_process(_delta):
	physics_frames += 1


func _input(event):
	if event.is_action("ui_cancel"):
		print("cancel")
		GameTCP.respond()
	if event.is_action("ui_accept"):
		print("accept ", "down" if event.is_pressed() else "up", " ", int(Input.is_action_pressed("ui_accept")))


func farewell():
	print("bye")


func echo(text, count, ratio, flag, side):
	print(text)
	for value in [count, ratio, flag, side]:
		if value != null:
			print(str(value).to_lower())


func wait(count):
	print("waiting")
	due = count
	ticket = GameTCP.hold()


func flood(count):
	for i in count:
		print("line ", i)


func long(count):
	print("é".repeat(count))
	print("next")


func hang():
	print("hanging")
	GameTCP.hold()


func boom():
	print("before")
	var nothing = null
	nothing.explode()


func boom_later():
	due = 3
	ticket = null
	GameTCP.hold()


func later():
	afterwards = true


func threaded():
	print("first")
	thread = Thread.new()
	if Engine.get_version_info().major < 4:
		thread.call("start", self, "work")
	else:
		thread.call("start", get("work"))
	thread.wait_to_finish()
	print("third")


func work(_argument = null):
	print("second")


func picture():
	var image = Image.new()
	image.load_png_from_buffer(Marshalls.base64_to_raw(OS.get_environment("FIXTURE_PNG")))
	GameTCP.add_image(image)
	print("drawn")


class Teacher:
	func learnt():
		pass

var teacher


func learn():
	teacher = Teacher.new()
	GameTCP.define("learnt", "", [], teacher, "learnt")


func usurp():
	GameTCP.define("show_node_tree", "", [], teacher, "learnt")


func forget():
	teacher = null


func clock():
	print(frames, " ", physics_frames)
