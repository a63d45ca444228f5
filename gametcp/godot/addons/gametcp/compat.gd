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
func children(node): return node.get_children()
func is_under(node, ancestor): return node == ancestor or ancestor.is_a_parent_of(node)
func is_top_level(item): return item.is_set_as_toplevel()
func overlap(a, b): return a.clip(b)
func code_point(character): return ord(character)
func key_code(name): return OS.find_scancode_from_string(name)
func camera(viewport): return viewport.get_camera()
func theme_color(control, name): return control.get_color(name)
func theme_box(control, name): return control.get_stylebox(name)
func hovered_item(menu): return menu.get_current_index()
func first_child(item): return item.get_children()
func physics_rate(): return Engine.iterations_per_second
func is_headless(): return OS.get_name() == 'Server'
func listen(source, event, target, method): source.connect(event, target, method)
func prepare(_root): pass
func before_pointing(_viewport): pass
func push_input(viewport, event): viewport.input(event)
func warp(at): Input.warp_mouse_position(at)
func redraw(): VisualServer.force_draw()
func serve_window(): pass
func is_window(node): return node is Popup
func window_stack(_root): return []
func is_modal(window): return window.get_viewport().get_modal_stack_top() == window

func to_window(root, point):
	var view = root.get_visible_rect().size
	var scale = OS.window_size / view
	if ProjectSettings.get_setting('display/window/stretch/aspect') != 'ignore':
		scale = Vector2.ONE * min(scale.x, scale.y)
	return point * scale + (OS.window_size - view * scale) / 2

func class_name_of(script):
	if ProjectSettings.has_setting('_global_script_classes'):
		for each in ProjectSettings.get_setting('_global_script_classes'):
			if each.path == script.resource_path:
				return each['class']
	return ''

func is_open(stream):
	return stream.get_status() == StreamPeerTCP.STATUS_CONNECTED

func open_file(path):
	var file = File.new()
	return file if file.open(path, File.READ) == OK else null

func screenshot(viewport):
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
func children(node): return node.get_children(true)
func is_under(node, ancestor): return node == ancestor or ancestor.is_ancestor_of(node)
func is_top_level(item): return item.top_level
func overlap(a, b): return a.intersection(b)
func code_point(character): return character.unicode_at(0)
func key_code(name): return OS.find_keycode_from_string(name)
func camera(viewport): return viewport.get_camera_3d()
func theme_color(control, name): return control.get_theme_color(name)
func theme_box(control, name): return control.get_theme_stylebox(name)
func hovered_item(menu): return menu.get_focused_item()
func first_child(item): return item.get_first_child()
func physics_rate(): return Engine.physics_ticks_per_second
func is_headless(): return DisplayServer.get_name() == 'headless'
func listen(source, event, target, method): source.connect(event, Callable(target, method))
func push_input(viewport, event): viewport.push_input(event)
func warp(at): Input.warp_mouse(at)
func redraw(): RenderingServer.force_draw()
func screenshot(viewport): return viewport.get_texture().get_image()
func is_window(node): return node is Window
func window_stack(root): return root.get_embedded_subwindows() if root.has_method('get_embedded_subwindows') else []
func is_modal(window): return window.exclusive or window.popup_window
func to_window(root, point): return root.get_final_transform() * point
func class_name_of(script): return str(script.get_global_name()) if script.has_method('get_global_name') else ''

func prepare(root):
	root.gui_embed_subwindows = true  # so that one window takes all input, and is the whole picture
	if is_headless():  # it starts at 64 by 64
		var size = Vector2i(ProjectSettings.get_setting('display/window/size/window_width_override'), ProjectSettings.get_setting('display/window/size/window_height_override'))
		root.size = size if size.x > 0 and size.y > 0 else root.content_scale_size

func before_pointing(viewport):
	if not viewport.has_method('gui_get_hovered_control') or viewport.gui_get_hovered_control() == null:
		viewport.notification(Node.NOTIFICATION_VP_MOUSE_ENTER)

func serve_window():
	if DisplayServer.get_name() in ['Windows', 'macOS']:
		DisplayServer.force_process_and_drop_events()
	else:
		DisplayServer.process_events()

func decode_json(text):
	var json = JSON.new()
	return json.data if json.parse(text) == OK else null

func is_open(stream):
	stream.poll()
	return stream.get_status() == StreamPeerTCP.STATUS_CONNECTED
"""


static func new_shim():
	return compile(GODOT3 if Engine.get_version_info().major < 4 else GODOT4, "shim")


# A path among the addons spares the code the project's warnings, which may be errors.
static func compile(code, title):
	var source = GDScript.new()
	source.source_code = code
	source.resource_path = "res://addons/gametcp/%s.compiled.gd" % title
	source.reload()
	return source.new()


# Returns the value of --name=value or --name value, the last if there are several.
static func flag(args, title, fallback = null):
	var value = fallback
	for i in args.size():
		if args[i].begins_with(title + "="):
			value = args[i].trim_prefix(title + "=")
		elif args[i] == title and i + 1 < args.size():
			value = args[i + 1]
	return value


# Godot 4 keeps the arguments after "--" apart.
static func arguments():
	var args = Array(OS.get_cmdline_args())
	if OS.has_method("get_cmdline_user_args"):
		args += Array(OS.call("get_cmdline_user_args"))
	return args
