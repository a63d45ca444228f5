# What the engine's output means, however it was captured.


static func lines(text):
	var pieces = text.replace("\r", "").split("\u001b[")
	var plain = pieces[0]
	for i in range(1, pieces.size()):  # each starts with a colour
		plain += pieces[i].lstrip("0123456789;").trim_prefix("m")
	return Array(plain.split("\n"))


# Reports whether an error aborted a function of the game. A C# exception
# arrives as a push_error, with its type first and then its stack.
static func is_exception(error):
	var first = error[0]
	if first.trim_prefix("**").begins_with("SCRIPT ERROR") or "Error calling method from 'callv'" in first:
		return true
	if "WARNING" in first.substr(0, 12):
		return false
	return "Exception:" in first or first.ends_with("Exception") or error.size() > 1 and ".cs:line " in error[1]


static func is_parse_error(error):
	return "Parse Error" in error[0] or "Compile Error" in error[0]


static func without_frames_in(folder, error):
	var kept = []
	for line in error:
		if not ("(" + folder + "/" in line and line.strip_edges().begins_with("[")):
			kept.append(line)
	if kept.back().ends_with("(most recent call first):"):
		kept.pop_back()
	return kept
