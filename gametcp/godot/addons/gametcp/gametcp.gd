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

const Builtins = preload("builtins.gd")
const Clock = preload("clock.gd")
const Commands = preload("commands.gd")
const Compat = preload("compat.gd")
const Output = preload("output.gd")
const Params = preload("params.gd")
const Server = preload("server.gd")
const Timeline = preload("timeline.gd")

const MAX_IMAGES = 24 * 1024 * 1024
const ENDED = "The game ended."
const MAX_HELD_FRAMES = 36000  # in lockstep, where they cost no time
const CLOSE_REQUEST = 1006  # the notification, which the engines name differently

# Seconds after which a held command ends with an exception. 0 waits for ever.
var deadline = 0.0
# Whether the game outlives its client. --keep-running sets it.
var keep_running = false

var _engine
var _server  # null while the addon is inert
var _output
var _params
var _builtins
var _clock
var _timeline = Timeline.new()
var _commands
var _call  # the running command, or null
var _tickets = 0
var _played = false  # the client has sent a command that the game knows
var _quitting = false
var _closing = false  # the user has closed the window, and the engine needs a frame for that
var _launched = false


# Adds a command, or replaces one, even a built-in one. params is a list such as
# [{"name": "amount", "type": "integer"}], and target's method gets one argument
# for each. The reply is what it prints until it returns, unless it calls hold().
# When target is freed the command goes away, or is the built-in one again.
func define(command, description, params, target, method):
	var fault = "" if _server == null else _commands.define(command, description, params, target, method)
	if fault != "":
		push_error("GameTCP.define(%s): %s" % [command, fault])


# Keeps the running command open until respond() or fail(), and returns its ticket.
func hold():
	if _call == null:
		return -1
	_call.game_holds = true
	return _call.ticket


# Marks a response point: the running command, if any, gets its reply. With a
# ticket, only that command does.
func respond(ticket = null):
	if _is_running(ticket):
		_call.game_holds = false
		if not _call.builtin:  # which first ends its input, and lets the layout settle
			_finish()


# Ends the running command with an exception.
func fail(cause, ticket = null):
	if _is_running(ticket):
		_note("[EXCEPTION] %s: %s" % [_call.text.substr(0, 200) if _call.step == "" else _call.step, cause])
		_finish()


# Like print(), but it reaches the reply even where the addon cannot read the log.
func say(text):
	if _server == null:
		print(text)
	else:
		_output.say(text)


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
	var port = Compat.flag(args, "--port")
	if port == null:
		return
	_engine = Compat.new_shim()
	_params = Params.new(_engine)
	keep_running = "--keep-running" in args
	var lockstep = "--lockstep" in args
	var first_seed = Compat.flag(args, "--seed", "0" if lockstep else null)
	var server = Server.new(_engine, OS.get_environment("GAMETCP_TOKEN"), "--line-framing" in args)
	_quitting = true
	if lockstep and not _params.is_integer(first_seed):
		push_error("gametcp: --seed takes an integer, not " + first_seed)
		return
	if str(int(port)) != port or int(port) < 1 or int(port) > 65535 or not server.listen(int(port)):
		push_error("gametcp: cannot listen on 127.0.0.1:%s; it is in use, or not a port" % port)
		return
	_quitting = false
	_server = server
	_output = Output.new(_engine, "gametcp: listening on 127.0.0.1:" + port)
	_commands = Commands.new(_engine, _params)
	_clock = Clock.new(_engine, lockstep, int(first_seed) if first_seed != null and _params.is_integer(first_seed) else null)
	_builtins = Builtins.new(self, _engine, _timeline, _params, "--allow-eval" in args)
	_commands.keep_as_defaults()


func _enter_tree():
	if _server != null:
		_engine.prepare(get_tree().root)
		_engine.listen(get_tree(), "node_added", _clock, "admit")


func _ready():
	set_process(_server != null)
	set_physics_process(_server != null)
	if _server != null:
		_engine.run_while_paused(self)
		for property in ["process_priority", "process_physics_priority"]:
			set(property, -1000000)  # first, so that commands start and end between whole frames
	elif _quitting:
		get_tree().quit(1)


func _process(delta):
	_closing = false
	_clock.tick(delta)
	_timeline.tick(false)
	_output.read()
	if _call != null:
		_call.frames += 1
		if _clock.fault() != "":
			_give_up(_clock.fault())
		elif _output.broken and not _call.builtin:
			_finish()  # the script that would have responded may be the one that failed
		elif deadline > 0 and _call.game_holds and _engine.now() - _call.since > deadline * 1000:
			fail("no response within %ss; it may still take effect" % deadline)
		elif _clock.lockstep and _call.game_holds and _call.frames > MAX_HELD_FRAMES:
			fail("no response within %d frames; it may still take effect" % MAX_HELD_FRAMES)
	_finish_builtin()
	_server.poll(self)
	_stand_still()


func _physics_process(_delta):
	_timeline.tick(true)
	if _finish_builtin():
		_stand_still()


func _notification(what):
	if what == CLOSE_REQUEST:
		_closing = true
	elif what == NOTIFICATION_PREDELETE and _output != null:
		_output.close()


func _exit_tree():
	if _server != null:
		_end_with_reply()


func _stand_still():
	if _clock.stopped and _call == null:
		_clock.stand()
	while _clock.stopped and _call == null and not _quitting and not _closing:
		_clock.rest()
		_output.read()
		_server.poll(self)


# Answers the running command, if any, as the game's last words.
func _end_with_reply():
	if _call != null:
		_call.describe = null
		_call.last = true
		_finish()
	_server.close()


func _check_launch():
	_output.read()
	if _output.parse_error != null and not _launched:
		_give_up("the game does not load. Its first error:\n" + _engine.join(_output.parse_error, "\n"))
	_launched = true


# A game that cannot be played as it was asked to is better not left running.
func _give_up(cause):
	_output.end()  # the errors that followed would bury the cause
	_output.begin()
	_note("[EXCEPTION] %s: %s" % [_call.text.substr(0, 200), cause])
	_end_with_reply()
	_quitting = true
	get_tree().quit(1)


func _note(text):
	_output.note(text)


func _look():
	return _builtins.look()


# Adds frames of the game's time. Outside lockstep only physics frames have a fixed length.
func _pass(frames):
	_timeline.frames(frames, not _clock.lockstep)


func _on_connect():
	emit_signal("client_connected")


func _on_disconnect():
	_abandon()
	emit_signal("client_disconnected")
	if _played and not keep_running:
		_quit()
	_played = false
	_commands.listed = false
	_commands.stale = false


func _on_command(text):
	var word = text.split(" ", true, 1)[0]
	if text == "game_quit":
		_abandon()
		_begin(word, text)
		_quit()
		_finish()
		_server.close()
	elif _call != null:
		_server.send(Output.BUSY)
	elif word == "system_auth":
		_server.send("ok")
	elif text == "system_list_commands":
		_played = true
		_server.send(_commands.announce())
	elif _commands.find(word) != null and _server.is_one_line(text):
		_run(word, text)
	else:
		_server.send('[EXCEPTION] unknown command "%s"' % text.substr(0, 200).c_escape())


func _begin(word, text):
	_timeline.clear()  # of what a step added after its command had failed
	_output.begin()
	_played = true
	_tickets += 1
	_call = {
		"text": text, "ticket": _tickets, "since": _engine.now(), "images": [], "image_size": 0,
		"frames": 0,
		"builtin": word == "game_quit",  # the game's response points do not end it
		"game_holds": false,  # the game has yet to respond
		"describe": null,  # how its reply tells of the screen
		"keyboard": false,  # and whether of the focus
		"step": "",  # of a sequence, for an error
		"last": false,  # the game is ending
	}


func _run(word, text):
	_begin(word, text)
	var command = _commands.find(word)
	var target = command.target.get_ref()
	var args = _params.parse(command.params, text.trim_prefix(word))
	if typeof(args) == TYPE_STRING:
		fail("%s; usage: %s" % [args, _params.usage(word, command.params)])
	elif _builtins.owns(target):
		_call.builtin = true
		_builtins.start(word, args)
		_timeline.run()
		_finish_builtin()
	else:
		# A script error aborts the method and comes back here. The result is left
		# alone: Godot 4 forbids using that of a coroutine.
		target.callv(command.method, args)
		if _call != null and not _call.game_holds:
			_finish()


# Reports whether there was one to finish.
func _finish_builtin():
	var done = _call != null and _call.builtin and _timeline.is_done()
	if done:
		_finish()
	return done


func _quit():
	if not _quitting:
		_quitting = true
		emit_signal("quitting")
		get_tree().quit()


func _is_running(ticket):
	return _call != null and (ticket == null or ticket == _call.ticket)


func _finish():
	if _call == null or _call.has("finishing"):
		return
	_call.finishing = true  # the game may respond or fail as its keys come up
	_drop_input()
	if _call.builtin and not _call.last:
		_clock.show_last_frame()
	if _call.describe != null:
		_builtins.describe(_call.describe)
	var lines = _output.end() + _call.images + ([ENDED] if _call.last else [])
	_call = null
	_commands.forget_freed()
	if _commands.stale:
		lines.append(_commands.announce())
	_server.send(_engine.join(lines, "\n"))


# Ends the running command without a reply.
func _abandon():
	_call = null
	_output.abandon()
	_drop_input()


func _drop_input():
	_timeline.clear()
	_builtins.hands.give_back()
