# Reads what the game has printed, errors included, back from a file: the one
# that the launcher made its stdout and stderr, or else the engine's own log.
# Before 4.5 the engine has no hook for its log, and this works in all versions.

const CHUNK = 65536
const NEWLINE = 10

var _engine
var _file
var _position = 0
var _long  # the start of a line that outgrew a chunk, or null
var _long_cut = 0
var _own_folder = "(" + get_script().resource_path.get_base_dir() + "/"


# Prints greeting, and takes the first file that shows it at once. That rules
# out a stale log, another game's, and a build that buffers its output.
func _init(engine, greeting):
	_engine = engine
	var files = []
	for path in [OS.get_environment("GAMETCP_LOG"), engine.log_path()]:
		var file = engine.open_file(path) if path else null
		if file != null:
			files.append([file, engine.file_length(file)])
	print(greeting)
	for candidate in files:
		var file = candidate[0]
		var end = engine.file_length(file)
		file.seek(candidate[1])
		if end > candidate[1] and greeting in file.get_buffer(end - candidate[1]).get_string_from_utf8():
			_file = file
			_position = end
			return


func is_open():
	return _file != null


# Gives the host each whole line that the file has gained.
func read(host):
	if _file == null:
		return
	var end = _engine.file_length(_file)
	if end < _position:
		host._add_line("[WARN] the log outgrew its limit and was emptied; lines may be missing")
		_position = 0
		_long = null
	while _position < end:
		_file.seek(_position)
		var bytes = _file.get_buffer(int(min(CHUNK, end - _position)))
		var used = _skip_long(host, bytes) if _long != null else _take_lines(host, bytes)
		if used == 0:
			return
		_position += used


func _take_lines(host, bytes):
	var last = bytes.size() - 1
	while last >= 0 and bytes[last] != NEWLINE:
		last -= 1
	if last < 0:
		return _begin_long(bytes) if bytes.size() == CHUNK else 0
	var text = _without_colours(_engine.slice(bytes, 0, last).get_string_from_utf8())
	for line in text.replace("\r", "").split("\n"):
		if line.begins_with("SCRIPT ERROR") or line.begins_with("**SCRIPT ERROR") or "Error calling method from 'callv'" in line:
			host._add_script_error(line)
		elif not (_own_folder in line and line.strip_edges().begins_with("[")):  # the addon's part of a backtrace
			host._add_line(line)
	return last + 1


func _without_colours(text):
	var pieces = Array(text.split("\u001b["))
	for i in range(1, pieces.size()):
		var rest = pieces[i].lstrip("0123456789;")
		pieces[i] = rest.trim_prefix("m")
	return _engine.join(pieces, "")


func _begin_long(bytes):
	var end = CHUNK - 1
	while end > CHUNK - 4 and (bytes[end] & 0xC0) == 0x80:  # inside a character
		end -= 1
	_long = _engine.slice(bytes, 0, end).get_string_from_utf8()
	_long_cut = 0
	return end


func _skip_long(host, bytes):
	var end = Array(bytes).find(NEWLINE)
	if end < 0:
		_long_cut += bytes.size()
		return bytes.size()
	host._add_line(_long, _long_cut + end)
	_long = null
	return end + 1
