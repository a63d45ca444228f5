# Checks a command's parameters, and reads its arguments. It uses no RegEx:
# builds can leave that out, and Debian's 3.2 prints an error for each search.

const TYPES = ["string", "integer", "number", "boolean"]
const DIGITS = "0123456789"
const NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_-"
const MAX_INT = "9223372036854775807"

var _engine


func _init(engine):
	_engine = engine


# Returns what is wrong with a definition, or "".
func check(command, params):
	if not _is_name(command):
		return "a name is 1 to 64 letters, digits, _ and -"
	for param in params:
		if typeof(param) != TYPE_DICTIONARY or not _is_name(str(param.get("name", ""))):
			return "a parameter is a dictionary with a name"
		if not (param.get("type", "string") in TYPES):
			return "the type of %s is none of %s" % [param.name, _engine.join(TYPES, ", ")]
	return ""


func usage(command, params):
	for param in params:
		command += (" [%s:%s]" if param.get("optional", false) else " <%s:%s>") % [param.name, param.get("type", "string")]
	return command


# Returns a value for each parameter, null if absent, or else a String that says what is wrong.
func parse(params, rest):
	var values = []
	for param in params:
		rest = rest.lstrip(" ")
		var word = "null"
		if rest != "":
			word = _first_word(rest)
			if word == "":
				return param.name + ": bad quoting"
			rest = rest.trim_prefix(word)
		if word == "null" and not param.get("optional", false):
			return param.name + " is missing"
		var value = null if word == "null" else _value(param, word)
		if value == null and word != "null":
			return "%s must be %s, not %s" % [param.name, _wanted(param), word.substr(0, 80)]
		values.append(value)
	if rest != "":
		return "too many arguments"
	return values


func is_integer(word):
	return _value({"type": "integer"}, word) != null


func _is_name(text):
	return text != "" and text.length() <= 64 and text.to_lower().lstrip(NAME_CHARACTERS) == ""


# Returns "" if its quotes are wrong.
func _first_word(text):
	if not text.begins_with('"'):
		return text.split(" ", true, 1)[0]
	var end = 1
	while end < text.length() and text[end] != '"':
		end += 2 if text[end] == "\\" else 1
	var closed = end < text.length() and (end == text.length() - 1 or text[end + 1] == " ")
	return text.substr(0, end + 1) if closed else ""


func _value(param, word):
	var value = null
	match param.get("type", "string"):
		"string":
			value = _engine.decode_json(word) if word.begins_with('"') else word
			return value if not param.has("enum") or value in param["enum"] else null
		"boolean":
			return {"true": true, "false": false}.get(word)
		"integer":
			var digits = word.trim_prefix("-")
			var fits = digits.length() < MAX_INT.length() or digits.length() == MAX_INT.length() and digits <= MAX_INT
			if digits != "" and digits.lstrip(DIGITS) == "" and fits:
				value = int(word)
		"number":
			if word.is_valid_float() and not is_inf(float(word)):
				value = float(word)
	return value if value == null or value >= param.get("minimum", value) else null


func _wanted(param):
	if param.has("enum"):
		return "one of " + _engine.join(param["enum"], ", ")
	var type = param.get("type", "string")
	var wanted = "an integer" if type == "integer" else "a " + type
	return wanted + (" of at least %s" % param.minimum if param.has("minimum") else "")
