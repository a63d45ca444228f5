# Lets an agent play the game over TCP, in Godot 3 and Godot 4. Add this script
# as an autoload named GameTCP, above the others. Without --port=N on the
# command line it does nothing, and its methods are still safe to call.
#
# Call its methods from the main thread. print() works from any.
extends Node

signal client_connected
signal client_disconnected
# What is printed in answer to this is the reply to game_quit.
signal quitting

const Compat = preload("compat.gd")
const Server = preload("server.gd")
const LogReader = preload("log_reader.gd")
const Capture = preload("capture.gd")
const Params = preload("params.gd")
const Builtins = preload("builtins.gd")

const MAX_REPLY = 65536
const MAX_IMAGES = 24 * 1024 * 1024
const BUSY = "\u6b63\u5fd9"
const RESERVED = ["game_quit", "system_auth", "system_list_commands"]

# Seconds after which a held command ends with an exception. 0 waits for ever.
var deadline = 0.0
# Whether the game outlives its client. --keep-running sets it.
var keep_running = false

var _engine
var _server  # null while the addon is inert
var _reader
var _params
var _builtins
var _lines = Capture.new(MAX_REPLY, "")
var _earlier = Capture.new(MAX_REPLY >> 2, "[EARLIER] ")
var _commands = {}
var _defaults = {}  # the built-in ones
var _call  # the running command, or null
var _tickets = 0
var _played = false  # the client has sent a command that the game knows
var _listed = false  # it has asked for the commands
var _stale = false  # and they have changed since
var _quitting = false


# Adds a command, or replaces one, even a built-in one. params is a list such as
# [{"name": "amount", "type": "integer"}], and target's method gets one argument
# for each. The reply is what it prints until it returns, unless it calls hold().
# When target is freed the command goes away, or is the built-in one again.
func define(command, description, params, target, method):
	if _server == null:
		return
	var fault = _params.check(command, params)
	if command in RESERVED:
		fault = "the name is reserved"
	elif not target.has_method(method):
		fault = "its target has no method " + method
	if fault != "":
		push_error("GameTCP.define(%s): %s" % [command, fault])
		return
	_commands[command] = {"description": description, "params": params.duplicate(true), "target": weakref(target), "method": method}
	_stale = _listed


# Keeps the running command open until respond() or fail(), and returns its ticket.
func hold():
	if _call == null:
		return -1
	_call.held = true
	_call.game_holds = true
	return _call.ticket


# Marks a response point: the running command, if any, gets its reply. With a
# ticket, only that command does.
func respond(ticket = null):
	if ticket == null and _call != null and _call.timed:
		_call.game_holds = false
	elif _is_running(ticket):
		if _call.describe:
			_builtins.describe_screen()
		_finish()


# Ends the running command with an exception.
func fail(cause, ticket = null):
	if _is_running(ticket):
		_note("[EXCEPTION] %s: %s" % [_call.text.substr(0, 200), cause])
		_finish()


# Like print(), but it reaches the reply even where the addon cannot read the log.
func say(text):
	print(text)
	if _server != null and not _reader.is_open():
		_note(text)


# Adds an Image to the reply.
func add_image(image):
	if _call == null:
		return
	var line = "[IMAGE] image/png " + Marshalls.raw_to_base64(image.save_png_to_buffer())
	_call.image_size += line.length()
	if _call.image_size > MAX_IMAGES:
		fail("a reply's images may take 24 MiB: scale it down")
	else:
		_call.images.append(line)


# This is _init, not _ready, so that errors in loading the main scene are caught.
func _init():
	var args = Compat.arguments()
	var port = null
	for i in args.size():
		if args[i].begins_with("--port="):
			port = args[i].trim_prefix("--port=")
		elif args[i] == "--port" and i + 1 < args.size():
			port = args[i + 1]
	if port == null:
		return
	_engine = Compat.new_shim()
	keep_running = "--keep-running" in args
	var server = Server.new(_engine, OS.get_environment("GAMETCP_TOKEN"), "--line-framing" in args)
	if str(int(port)) != port or int(port) < 1 or int(port) > 65535 or not server.listen(int(port)):
		push_error("gametcp: cannot listen on 127.0.0.1:%s; it is in use, or not a port" % port)
		_quitting = true
		return
	_server = server
	_reader = LogReader.new(_engine, "gametcp: listening on 127.0.0.1:" + port)
	_params = Params.new(_engine)
	_builtins = Builtins.new(self, _engine)
	_defaults = _commands.duplicate()
	if not _reader.is_open():
		_note("[WARN] gametcp cannot read the game's log, so replies lack print() and script errors. Turn on file logging in the project settings.")


func _ready():
	set_process(_server != null)
	set_physics_process(_server != null)
	if _server != null:
		_engine.run_while_paused(self)
		set_process_priority(-1000000)  # first, so that game_step counts whole frames
	elif _quitting:
		get_tree().quit(1)


func _process(_delta):
	_builtins.tick(false)
	_read_log()
	if _call != null and _call.broken:
		_finish()  # the script that would have responded may be the one that failed
	elif _call != null and deadline > 0 and _engine.now() - _call.since > deadline * 1000:
		fail("no response within %ss; it may still take effect" % deadline)
	_server.poll(self)


func _physics_process(_delta):
	_builtins.tick(true)


func _exit_tree():
	if _server != null:
		_server.close()


func _on_connect():
	emit_signal("client_connected")


func _on_disconnect():
	_abandon()
	emit_signal("client_disconnected")
	if _played and not keep_running:
		_quit()
	_played = false
	_listed = false
	_stale = false


func _on_command(text):
	_forget_freed()
	var word = text.split(" ", true, 1)[0]
	if text == "game_quit":
		_abandon()
		_begin(word, text)
		_quit()
		_finish()
		_server.close()
	elif _call != null:
		_server.send(BUSY)
	elif word == "system_auth":
		_server.send("ok")
	elif text == "system_list_commands":
		_played = true
		_listed = true
		_server.send(_catalog())
	elif _commands.has(word) and _server.is_one_line(text):
		_run(word, text)
	else:
		_server.send('[EXCEPTION] unknown command "%s"' % text.substr(0, 200).c_escape())


func _begin(word, text):
	_read_log()
	_played = true
	_tickets += 1
	_call = {
		"text": text, "ticket": _tickets, "since": _engine.now(), "images": [], "image_size": 0,
		"held": false,  # it outlasts its method
		"game_holds": false,  # and it was the game that said so
		"timed": word == "game_quit",  # the game's response points do not end it
		"describe": false,  # its reply ends with what is on screen
		"broken": false,  # a script has failed since it began
	}


func _run(word, text):
	_begin(word, text)
	var command = _commands[word]
	var args = _params.parse(command.params, text.trim_prefix(word))
	if typeof(args) == TYPE_STRING:
		fail("%s; usage: %s" % [args, _params.usage(word, command.params)])
		return
	# A script error aborts the method and comes back here. The result is left
	# alone: Godot 4 forbids using that of a coroutine.
	command.target.get_ref().callv(command.method, args)
	if _call != null and not _call.held:
		respond()


func _quit():
	if not _quitting:
		_quitting = true
		emit_signal("quitting")
		get_tree().quit()


func _is_running(ticket):
	return _call != null and (ticket == null or ticket == _call.ticket)


func _finish():
	if _call == null:
		return
	_read_log()
	var lines = _earlier.drain() + _lines.drain() + _call.images
	_call = null
	_forget_freed()
	if _stale:
		lines.append(_catalog())
	_server.send(_engine.join(lines, "\n"))


# Ends the running command without a reply. Its lines wait for the next one.
func _abandon():
	_read_log()
	_call = null
	for line in _lines.drain():
		_add_line(line)


func _forget_freed():
	for word in _commands.keys():
		if _commands[word].target.get_ref() == null:
			_stale = _listed
			_commands.erase(word)
			if _defaults.has(word):
				_commands[word] = _defaults[word]


func _catalog():
	var list = []
	for word in _commands:
		list.append({"name": word, "description": _commands[word].description, "params": _commands[word].params})
	_stale = false
	return "[COMMANDS] " + _engine.encode_json({"version": 1, "commands": list})


func _read_log():
	_reader.read(self)


# Adds the addon's own text, in order with what the game has printed.
func _note(text):
	_read_log()
	for line in str(text).split("\n"):
		_add_line(line)


func _add_script_error(line):
	if _call != null:
		_call.broken = true
	_add_line("[EXCEPTION] " + line)


func _add_line(line, cut = 0):
	if _call == null:
		_earlier.add(line, cut)
	elif line == BUSY or line.begins_with("[IMAGE]") or line.begins_with("[COMMANDS]"):
		_lines.add(" " + line, cut)  # text, however much it looks like the protocol
	else:
		_lines.add(line, cut)
