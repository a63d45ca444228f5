# The commands that the game knows, and what the client has been told of them.

const RESERVED = ["game_quit", "system_auth", "system_list_commands"]

var listed = false  # the client has asked for them
var stale = false  # and they have changed since

var _engine
var _params
var _commands = {}
var _defaults = {}  # the built-in ones


func _init(engine, params):
	_engine = engine
	_params = params


# Returns what is wrong with the definition, or "".
func define(command, description, params, target, method):
	if command in RESERVED:
		return "the name is reserved"
	if not target.has_method(method):
		return "its target has no method " + method
	var fault = _params.check(command, params)
	if fault == "":
		_commands[command] = {"description": description, "params": params.duplicate(true), "target": weakref(target), "method": method}
		stale = listed
	return fault


# Makes the present commands those that return when a replacement's target is freed.
func keep_as_defaults():
	_defaults = _commands.duplicate()


func find(word):
	forget_freed()
	return _commands.get(word)


func forget_freed():
	for word in _commands.keys():
		if _commands[word].target.get_ref() == null:
			stale = listed
			_commands.erase(word)
			if _defaults.has(word):
				_commands[word] = _defaults[word]


# Returns the line that lists them.
func announce():
	forget_freed()
	var list = []
	for word in _commands:
		list.append({"name": word, "description": _commands[word].description, "params": _commands[word].params})
	listed = true
	stale = false
	return "[COMMANDS] " + _engine.encode_json({"version": 1, "commands": list})
