# Keeps the first and the last of any number of lines, in about limit characters.

const MAX_ERRORS = 256  # different ones that are counted

var _half
var _prefix  # put before each line
var _head = []
var _head_size = 0
var _tail = []
var _tail_size = 0
var _first = 0  # the index of the oldest line of _tail that is still kept
var _dropped = 0
var _errors = {}  # by its whole text: [its first line as it was kept, how often it came]
var _exception = ""  # the first among the dropped: a flood must not hide a failure


func _init(limit, prefix):
	_prefix = prefix
	_half = limit >> 1


# Takes the lines of an error. One that has come before is only counted.
func add_error(lines):
	var key = str(lines)
	if _errors.has(key):
		_errors[key][1] += 1
		return
	if _errors.size() < MAX_ERRORS:
		_errors[key] = [_shorten(lines[0], 0), 1]
	for line in lines:
		add(line, 0)


# Takes one line, of which cut bytes have been left out already.
func add(line, cut):
	_keep(_shorten(line, cut))


func _shorten(line, cut):
	line = _prefix + line
	var kept = _half - 64
	if line.length() > kept or cut > 0:
		var rest = StreamPeerBuffer.new()  # counts bytes in either engine
		rest.put_utf8_string(line.substr(min(kept, line.length()), line.length()))
		line = "%s\u2026 (%d more bytes)" % [line.substr(0, kept), cut + rest.get_size() - 4]
	return line


func _keep(line):
	var size = line.length() + 1
	if _tail_size == 0 and _head_size + size <= _half:
		_head.append(line)
		_head_size += size
		return
	_tail.append(line)
	_tail_size += size
	while _tail_size > _half and _first < _tail.size() - 1:
		var oldest = _tail[_first]
		if _exception == "" and oldest.begins_with(_prefix + "[EXCEPTION]"):
			_exception = oldest
		_tail_size -= oldest.length() + 1
		_first += 1
		_dropped += 1
	if _first * 2 > _tail.size():
		_compact()


# Returns what was kept, and starts afresh.
func drain():
	var lines = _head
	if _exception != "":
		lines.append(_exception)
		_dropped -= 1
	if _dropped > 0:
		lines.append("%s[DROPPED] %d lines" % [_prefix, _dropped])
	_compact()
	lines += _tail
	_add_counts(lines)
	_head = []
	_tail = []
	_head_size = 0
	_tail_size = 0
	_dropped = 0
	_exception = ""
	return lines


func _add_counts(lines):
	var from = {}  # errors from different places can start with the same line
	for error in _errors.values():
		var at = lines.find(error[0], from.get(error[0], 0))
		if at >= 0:
			from[error[0]] = at + 1
			if error[1] > 1:
				lines[at] += " (%d times)" % error[1]
	_errors = {}


func _compact():
	var kept = []
	for i in range(_first, _tail.size()):
		kept.append(_tail[i])
	_tail = kept
	_first = 0
