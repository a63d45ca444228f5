# All that differs between Godot 3 and Godot 4. Neither can parse the other's
# half, so each is a string, and the one that fits is compiled at run time.

const GODOT3 = """
func now(): return OS.get_ticks_msec()
func new_listener(): return TCP_Server.new()
func new_object(type): return ClassDB.instance(type) if ClassDB.can_instance(type) else null
func run_while_paused(node): node.pause_mode = Node.PAUSE_MODE_PROCESS
func encode(text): return text.to_utf8()
func slice(bytes, from, to): return bytes.subarray(from, to - 1) if to > from else PoolByteArray()
func to_bytes(list): return PoolByteArray(list)
func join(list, separator): return PoolStringArray(list).join(separator)
func encode_json(value): return JSON.print(value)
func decode_json(text): return JSON.parse(text).result if validate_json(text) == '' else null
func file_length(file): return file.get_len()
func log_path(): return ProjectSettings.get_setting('logging/file_logging/log_path')

func is_open(stream):
	return stream.get_status() == StreamPeerTCP.STATUS_CONNECTED

func open_file(path):
	var file = File.new()
	return file if file.open(path, File.READ) == OK else null

func screenshot(viewport):
	if OS.get_name() == 'Server':
		return null
	var image = viewport.get_texture().get_data()
	image.flip_y()
	return image
"""

const GODOT4 = """
func now(): return Time.get_ticks_msec()
func new_listener(): return TCPServer.new()
func new_object(type): return ClassDB.instantiate(type) if ClassDB.can_instantiate(type) else null
func run_while_paused(node): node.process_mode = Node.PROCESS_MODE_ALWAYS
func encode(text): return text.to_utf8_buffer()
func slice(bytes, from, to): return bytes.slice(from, to)
func to_bytes(list): return PackedByteArray(list)
func join(list, separator): return separator.join(PackedStringArray(list))
func encode_json(value): return JSON.stringify(value)
func file_length(file): return file.get_length()
func log_path(): return ProjectSettings.get_setting('debug/file_logging/log_path')
func open_file(path): return FileAccess.open(path, FileAccess.READ)

func decode_json(text):
	var json = JSON.new()
	return json.data if json.parse(text) == OK else null

func is_open(stream):
	stream.poll()
	return stream.get_status() == StreamPeerTCP.STATUS_CONNECTED

func screenshot(viewport):
	if DisplayServer.get_name() == 'headless':
		return null
	return viewport.get_texture().get_image()
"""


static func new_shim():
	var source = GDScript.new()
	source.source_code = GODOT3 if Engine.get_version_info().major < 4 else GODOT4
	source.reload()
	return source.new()


# Godot 4 keeps the arguments after "--" apart.
static func arguments():
	var args = Array(OS.get_cmdline_args())
	if OS.has_method("get_cmdline_user_args"):
		args += Array(OS.call("get_cmdline_user_args"))
	return args
