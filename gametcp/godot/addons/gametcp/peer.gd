# One connection. It is no inner class, since a game's class_name could clash with that.

var stream  # null once it is dropped
var input  # bytes, of which those before offset have been used
var offset = 0
var input_since = 0  # when the frame at offset began
var fresh = true  # it has sent no frame
var output = []  # chunks of bytes
var output_size = 0
var output_since = 0  # when it last took some
var asked_at = -1  # when it sent the command that awaits a reply


func _init(connection, no_bytes):
	stream = connection
	input = no_bytes
