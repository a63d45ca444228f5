# Reads what the game has printed, errors included, back from a file: the one
# that the launcher made its stdout and stderr, or else the engine's own log.
# That is for engines before 4.5, which have no hook for their log.

const LogText = preload("log_text.gd")

const CHUNK = 65536
const NEWLINE = 10
const ERROR_MARKS = ["**SCRIPT ERROR", "SCRIPT ERROR", "USER ERROR: ", "**ERROR**: ", "ERROR: ", "USER WARNING: ", "**WARNING**: ", "WARNING: "]

var _engine
var _file
var _position = 0
var _long  # the start of a line that outgrew a chunk, or null
var _long_cut = 0
var _buffered = false  # stdout reaches the file late


# Prints greeting, and takes the first file that shows it at once. That rules
# out a stale log and another game's. If stdout is buffered, stderr still tells
# of errors.
func _init(engine, greeting):
	_engine = engine
	var files = []
	for path in [OS.get_environment("GAMETCP_LOG"), engine.log_path()]:
		var file = engine.open_file(path) if path else null
		if file != null:
			files.append([file, engine.file_length(file)])
	print(greeting)
	if not _take_file(files, greeting) and files.size() > 0:
		printerr(greeting)
		_buffered = _take_file(files, greeting)


func _take_file(files, greeting):
	for candidate in files:
		var file = candidate[0]
		var end = _engine.file_length(file)
		file.seek(candidate[1])
		if end > candidate[1] and greeting in file.get_buffer(end - candidate[1]).get_string_from_utf8():
			_file = file
			_position = end
			return true
	return false


# Returns what replies will lack, or "".
func warning():
	if _file == null:
		return "gametcp cannot read the game's log, so replies lack print() and script errors. Turn on file logging in the project settings."
	return "the game's output is buffered, so print() comes late. Turn on flush_stdout_on_print in the project settings." if _buffered else ""


# Prints text, and reports whether read will find it.
func say(text):
	if _buffered:
		printerr(text)
	else:
		print(text)
	return _file != null


func flush(output):
	read(output)


func close():
	_file = null


# Gives output each whole line that the file has gained.
func read(output):
	if _file == null:
		return
	var end = _engine.file_length(_file)
	if end < _position:
		output.add_line("[WARN] the log outgrew its limit and was emptied; lines may be missing")
		_position = 0
		_long = null
	while _position < end:
		_file.seek(_position)
		var bytes = _file.get_buffer(int(min(CHUNK, end - _position)))
		var used = _skip_long(output, bytes) if _long != null else _take_lines(output, bytes)
		if used == 0:
			return
		_position += used


func _take_lines(output, bytes):
	var last = bytes.size() - 1
	while last >= 0 and bytes[last] != NEWLINE:
		last -= 1
	if last < 0:
		return _begin_long(bytes) if bytes.size() == CHUNK else 0
	var lines = LogText.lines(_engine.slice(bytes, 0, last).get_string_from_utf8())
	var i = 0
	while i < lines.size():
		var end = i + 1
		var start = _error_start(lines, i)
		if start < 0:
			output.add_line(lines[i])
		else:
			if start > 0:
				output.add_line(lines[i].substr(0, start))
			var error = [lines[i].substr(start)]
			while end < lines.size() and lines[end].begins_with("   "):
				error.append(lines[end])
				end += 1
			output.add_error(error)
		i = end
	return last + 1


# Returns where an error starts in line i, or -1. After printraw that is in mid-line.
func _error_start(lines, i):
	var has_place = i + 1 < lines.size() and lines[i + 1].begins_with("   ") and lines[i + 1].strip_edges().to_lower().begins_with("at")
	for mark in ERROR_MARKS:
		var at = lines[i].find(mark)
		if at == 0 or at > 0 and has_place:
			return at
	return -1


func _begin_long(bytes):
	var end = CHUNK - 1
	while end > CHUNK - 4 and (bytes[end] & 0xC0) == 0x80:  # inside a character
		end -= 1
	_long = _engine.slice(bytes, 0, end).get_string_from_utf8()
	_long_cut = 0
	return end


func _skip_long(output, bytes):
	var end = Array(bytes).find(NEWLINE)
	if end < 0:
		_long_cut += bytes.size()
		return bytes.size()
	output.add_line(_long, _long_cut + end)
	_long = null
	return end + 1
