# The game's time and its random numbers. Time is stopped by not returning from
# the addon's frame, so the tree's pause stays the game's own, and input that
# arrives meanwhile is still new when the frame goes on.

const PROBE_MSEC = 100
const WINDOW_MSEC = 50  # between redraws of a window that stands still
const EAGER_MSEC = 200  # how long after a command the next is looked for every millisecond

var lockstep
var stopped  # frames run only while a command needs them

var _engine
var _random  # null outside lockstep, where the number of frames is itself random
var _first_seed
var _starting = []  # the autoloads and the main scene
var _started = 0  # how many of them are ready
var _newcomers = []  # scripted nodes that entered the tree in this frame
var _variables = {}  # by script: those that can hold a generator
var _frames = 0
var _fixed = true
var _rested_at = 0
var _drawn_at = 0
var _catch_up  # the engine's limit of physics steps in a frame, while it is lowered


func _init(engine, in_lockstep, first_seed):
	_engine = engine
	lockstep = in_lockstep
	stopped = in_lockstep
	if first_seed != null:
		seed(first_seed)
	if lockstep:
		_random = RandomNumberGenerator.new()
		_random.seed = first_seed
		_first_seed = first_seed
		for setting in ["navigation/world/map_use_async_iterations", "navigation/world/region_use_async_iterations"]:
			if ProjectSettings.has_setting(setting):  # or paths appear whenever a thread is done
				ProjectSettings.set_setting(setting, false)


# Called for every node that enters the tree.
func admit(node):
	if _random != null and node.get_script() != null and _seed_generators(node):
		_newcomers.append(weakref(node))
	if _random != null and _frames == 0 and node.get_parent() == node.get_tree().root and not (node in _starting):
		_starting.append(node)
		_engine.listen(node, "ready", self, "_undo_randomize")


# Called at the start of each drawn frame.
func tick(delta):
	_frames += 1
	if _catch_up != null:
		Engine.set("max_physics_steps_per_frame", _catch_up)
		_catch_up = null
	if lockstep and _frames == 1:
		OS.delay_msec(PROBE_MSEC)  # a script cannot see --fixed-fps, only that a slow frame is no longer
	elif lockstep and _frames == 2:
		_fixed = delta * 1000 <= 0.8 * PROBE_MSEC * Engine.time_scale
	if _random != null:
		# Anew in each frame, to undo the game's calls of randomize().
		seed(_random.randi())
		for each in _newcomers:
			if each.get_ref() != null:
				_seed_generators(each.get_ref())
		_newcomers = []


# Returns why lockstep cannot be kept, or "".
func fault():
	return "" if _fixed else "--lockstep needs a fixed step: give the engine --fixed-fps %d, before the --" % _engine.physics_rate()


# Called when the game comes to a stand.
func stand():
	_rested_at = _engine.now()
	if not lockstep and _catch_up == null:  # or the next frame would make up for the wait
		_catch_up = Engine.get("max_physics_steps_per_frame")
		Engine.set("max_physics_steps_per_frame", 1)


# Called as a command ends. Drawing sets off a game's on-screen notifiers, so
# that must happen now, and not in whichever of the later redraws comes first.
func show_last_frame():
	if lockstep and not _engine.is_headless():
		_engine.redraw()


# Passes a moment while the game stands still.
func rest():
	var now = _engine.now()
	OS.delay_msec(1 if now - _rested_at < EAGER_MSEC else 10)
	if not _engine.is_headless() and now - max(_drawn_at, _rested_at) > WINDOW_MSEC:
		_engine.serve_window()
		_engine.redraw()
		_drawn_at = _engine.now()


# An autoload often randomizes for a main scene that is made in the same frame.
func _undo_randomize():
	for node in _starting:
		if is_instance_valid(node) and node.get_script() != null:
			_seed_generators(node)
	_started += 1
	seed(hash([_first_seed, _started]))


# Seeds the generators in a node's variables, and reports whether it could hold one.
func _seed_generators(node):
	var source = node.get_script()
	if not _variables.has(source):
		_variables[source] = []
		for property in node.get_property_list():
			if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE and (property.type == TYPE_NIL or str(property["class_name"]) == "RandomNumberGenerator"):
				_variables[source].append(property.name)
	for variable in _variables[source]:
		var value = node.get(variable)
		if typeof(value) == TYPE_OBJECT and is_instance_valid(value) and value is RandomNumberGenerator:
			value.seed = _random.randi()
	return _variables[source].size() > 0
