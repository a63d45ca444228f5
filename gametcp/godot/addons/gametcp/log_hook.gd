# Takes what the game prints from the engine's own hook, which Godot has from
# 4.5. Unlike a file, that does not depend on who started the game, or on buffers.

const Compat = preload("compat.gd")
const LogText = preload("log_text.gd")

const MAX_PARTIAL = 65536

# The engine calls it from any thread. An entry is a text, or an error in a list.
const LOGGER = """
extends Logger

const BATCH = 1000
const MAX_ENTRIES = 100000
const KINDS = ['ERROR', 'WARNING', 'SCRIPT ERROR', 'SHADER ERROR']

var drain
var _lock = Mutex.new()
var _entries = []
var _dropped = 0

func _log_message(message, _is_error):
	_add(message)

func _log_error(function, file, line, code, rationale, _notify, type, traces):
	var indent = KINDS[type].length() - 2
	var text = '%s: %s\\n%sat: %s (%s:%d)' % [KINDS[type], rationale if rationale else code, ' '.repeat(indent), function, file, line]
	for trace in traces:
		if not trace.is_empty():
			text += '\\n' + trace.format(indent)
	_add([text])

func _add(entry):
	_lock.lock()
	var count = _entries.size()
	if count < MAX_ENTRIES:
		_entries.append(entry)
	else:
		_dropped += 1
	_lock.unlock()
	if count >= BATCH and OS.get_thread_caller_id() == OS.get_main_thread_id():
		drain.call()

func take():
	_lock.lock()
	var entries = _entries
	if _dropped > 0:
		entries.append('[DROPPED] %d lines\\n' % _dropped)
	_entries = []
	_dropped = 0
	_lock.unlock()
	return entries
"""

var _logger = Compat.compile(LOGGER, "logger")
var _partial = ""  # a line that printraw has begun


func _init(output, greeting):
	print(greeting)
	_logger.drain = output.get("read")
	OS.call("add_logger", _logger)


func warning():
	return ""


# Prints text, and reports whether read will find it.
func say(text):
	print(text)
	return true


# Gives output each whole line that has been printed.
func read(output):
	for entry in _logger.take():
		if entry is Array:
			_end_line(output)
			output.add_error(LogText.lines(entry[0]))
			continue
		var lines = LogText.lines(_partial + entry)
		_partial = lines.pop_back()
		for line in lines:
			output.add_line(line)
		if _partial.length() > MAX_PARTIAL:
			_end_line(output)


# Like read, with an unfinished line too.
func flush(output):
	read(output)
	_end_line(output)


func close():
	OS.call("remove_logger", _logger)


func _end_line(output):
	if _partial != "":
		output.add_line(_partial)
		_partial = ""
