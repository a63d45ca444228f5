# The lines of the next reply: what the game has printed, and the addon's own.

const Capture = preload("capture.gd")
const LogHook = preload("log_hook.gd")
const LogReader = preload("log_reader.gd")
const LogText = preload("log_text.gd")

const MAX_REPLY = 65536
const BUSY = "\u6b63\u5fd9"

var broken = false  # a script has failed since the command began
var parse_error  # the lines of the first, or null

var _reader
var _running = false
var _lines = Capture.new(MAX_REPLY, "")
var _earlier = Capture.new(MAX_REPLY >> 2, "[EARLIER] ")


func _init(engine, greeting):
	_reader = LogHook.new(self, greeting) if OS.has_method("add_logger") else LogReader.new(engine, greeting)
	if _reader.warning() != "":
		note("[WARN] " + _reader.warning())


func read():
	_reader.read(self)


func close():
	_reader.close()


func say(text):
	if not _reader.say(text):
		note(text)


# Adds the addon's own text, in order with what the game has printed.
func note(text):
	read()
	for line in str(text).split("\n"):
		add_line(line)


func begin():
	read()
	_running = true
	broken = false


# Ends the command, and returns its reply's lines.
func end():
	_reader.flush(self)
	_running = false
	return _earlier.drain() + _lines.drain()


# Ends the command without a reply. Its lines wait for the next one.
func abandon():
	read()
	_running = false
	for line in _lines.drain():
		add_line(line)


func add_error(lines):
	lines = LogText.without_frames_in(get_script().resource_path.get_base_dir(), lines)
	if LogText.is_exception(lines):
		if parse_error == null and LogText.is_parse_error(lines):
			parse_error = lines.duplicate()
		broken = true
		lines[0] = "[EXCEPTION] " + lines[0]
	(_lines if _running else _earlier).add_error(lines)


func add_line(line, cut = 0):
	if not _running:
		_earlier.add(line, cut)
	elif line == BUSY or line.begins_with("[IMAGE]") or line.begins_with("[COMMANDS]"):
		_lines.add(" " + line, cut)  # text, however much it looks like the protocol
	else:
		_lines.add(line, cut)
