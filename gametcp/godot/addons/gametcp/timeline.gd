# What a built-in command has yet to do, spread over frames. It stands in for
# coroutines, which Godot 3 and Godot 4 spell differently.

var _steps = []  # the next is the last
var _added = []  # by the step that is running; they come before the rest
var _ticks = 0  # until the next step
var _physics = false  # the kind of frame that counts
var _in_physics = false  # the kind of frame that is starting


# Adds a call of target's method.
func then(target, method, arguments = []):
	_added.append([target, method, arguments])


# Lets the game run for some frames.
func frames(count, physics = false):
	then(null, "", [count, physics])


func is_done():
	return _ticks == 0 and _steps.size() == 0 and _added.size() == 0


func clear():
	_steps = []
	_added = []
	_ticks = 0


# Called before the game's own nodes in each frame of either kind.
func tick(physics):
	_in_physics = physics
	if _ticks > 0 and physics == _physics:
		_ticks -= 1
		run()


# Takes steps until one has to wait.
func run():
	while _ticks == 0 and not is_done():
		while _added.size() > 0:
			_steps.append(_added.pop_back())
		var step = _steps.pop_back()
		if step[0] != null:
			step[0].callv(step[1], step[2])
		elif step[2][0] > 0:
			_physics = step[2][1]
			# The frame that is starting is the first, if it is of that kind.
			_ticks = step[2][0] + int(_physics != _in_physics)
