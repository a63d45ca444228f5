# The port: connections, framing, the token and the choice of one client.
# Nothing here waits for the network.

const PeerScript = preload("peer.gd")

const MAX_COMMAND = 65536
const MAX_UNSENT = 32 * 1024 * 1024
const MAX_PEERS = 8  # that have yet to send a command
const STALL_MSEC = 5000
const CHUNK = 65536
const HTTP_METHODS = ["GET ", "POST ", "HEAD ", "PUT ", "DELETE ", "OPTIONS ", "PATCH ", "CONNECT ", "TRACE ", "PRI "]

var _engine
var _token
var _line_framing
var _listener
var _peers = []
var _client  # the first peer to send a command, so a silent one locks nobody out


func _init(engine, token, line_framing):
	_engine = engine
	_token = token
	_line_framing = line_framing


func listen(port):
	_listener = _engine.new_listener()
	return _listener.listen(port, "127.0.0.1") == OK


func is_one_line(text):
	var previous = 0
	for byte in _engine.encode(text):
		if byte < 0x20 or byte == 0x7F or previous == 0xC2 and byte < 0xA0:
			return false
		previous = byte
	return not ("\u2028" in text or "\u2029" in text)


# Calls the host's _on_connect, _on_command and _on_disconnect.
func poll(host):
	for peer in _peers.duplicate():
		_serve(peer, host)
	if _client != null and _client.stream == null:
		_client = null
		host._on_disconnect()
	for _i in MAX_PEERS:
		if _listener == null or not _listener.is_connection_available():
			break
		_admit(_listener.take_connection())


func send(reply):
	if _client != null:
		_send(_client, reply)


# Delivers what has been answered, for at most STALL_MSEC, and closes the port.
func close():
	var until = _engine.now() + STALL_MSEC
	while _client != null and _client.stream != null and _client.output_size > 0 and _engine.now() < until:
		OS.delay_msec(1)
		_flush(_client)
	for peer in _peers.duplicate():
		_drop(peer)
	if _listener != null:
		_listener.stop()
		_listener = null


func _admit(stream):
	if stream == null:
		return
	if _client != null:
		stream.disconnect_from_host()
		return
	if _peers.size() == MAX_PEERS:
		_drop(_peers[0])
	stream.set_no_delay(true)
	_peers.append(PeerScript.new(stream, _engine.to_bytes([])))


func _drop(peer):
	if peer.stream != null:
		peer.stream.disconnect_from_host()
		peer.stream = null
		_peers.erase(peer)


func _serve(peer, host):
	_flush(peer)
	if peer.stream == null:
		return
	var available = peer.stream.get_available_bytes()
	if available > 0:
		if peer.offset == peer.input.size():
			peer.input_since = _engine.now()
		peer.input = _engine.slice(peer.input, peer.offset, peer.input.size()) + peer.stream.get_partial_data(int(min(available, CHUNK)))[1]
		peer.offset = 0
		while peer.stream != null and _take_frame(peer, host):
			peer.input_since = _engine.now()
	elif peer.offset < peer.input.size() and _engine.now() - peer.input_since > STALL_MSEC:
		_drop(peer)
	elif _line_framing and peer.asked_at >= 0 and _engine.now() - peer.asked_at < STALL_MSEC:
		pass  # `echo command | nc` stops sending and still reads; is_open would hang up on it
	elif not _engine.is_open(peer.stream):
		_drop(peer)


# Reports whether a whole frame was there.
func _take_frame(peer, host):
	var span = _find_line(peer) if _line_framing else _find_frame(peer)
	if span[1] - span[0] > MAX_COMMAND or peer.fresh and _starts_http(peer.input):
		_drop(peer)
		return false
	if span[2] > peer.input.size():
		return false
	peer.offset = span[2]
	peer.fresh = false
	var bytes = _engine.slice(peer.input, span[0], span[1])
	var text = bytes.get_string_from_utf8()
	if _engine.encode(text) != bytes:
		text = "(not UTF-8)\n."  # which is no command
	text = text.strip_edges()
	if text != "" and (peer == _client or _promote(peer, text, host)):
		peer.asked_at = _engine.now()
		host._on_command(text)
	return true


# These return where the text starts and ends, and where the frame ends. That is
# beyond the input if it is incomplete.

func _find_frame(peer):
	var size = 0
	for i in range(peer.offset, peer.input.size()):
		if i - peer.offset == 5:
			return [0, MAX_COMMAND + 1, 0]
		size |= (peer.input[i] & 0x7F) << (7 * (i - peer.offset))
		if peer.input[i] < 0x80:
			return [i + 1, i + 1 + size, i + 1 + size]
	return [0, 0, peer.input.size() + 1]


func _find_line(peer):
	var end = peer.offset
	while end < peer.input.size() and peer.input[end] != 10:
		end += 1
	return [peer.offset, end, end + 1]


# Any web page can send a request to a loopback port, with frames in its body.
func _starts_http(bytes):
	for method in HTTP_METHODS:
		if bytes.size() >= method.length() and _engine.slice(bytes, 0, method.length()) == _engine.encode(method):
			return true
	return false


func _promote(peer, text, host):
	if not is_one_line(text):
		_drop(peer)
		return false
	# Comparing hashes tells a guesser nothing by the time it takes.
	if _token != "" and text.sha256_text() != ("system_auth " + _token).sha256_text():
		_send(peer, "[EXCEPTION] wrong or missing token")
		_drop(peer)
		return false
	for other in _peers.duplicate():
		if other != peer:
			_drop(other)
	_client = peer
	host._on_connect()
	return true


func _send(peer, reply):
	if peer.output_size > MAX_UNSENT:
		_drop(peer)
	if peer.stream == null:
		return
	var frame = _frame(reply)
	if peer.output_size == 0:
		peer.output_since = _engine.now()
	for from in range(0, frame.size(), CHUNK):
		peer.output.append(_engine.slice(frame, from, int(min(from + CHUNK, frame.size()))))
	peer.output_size += frame.size()
	peer.asked_at = -1
	_flush(peer)


func _frame(reply):
	if _line_framing:
		var stuffed = ("\n" + reply).replace("\n.", "\n..").trim_prefix("\n")
		return _engine.encode(stuffed + ("\n.\n" if reply != "" else ".\n"))
	var bytes = _engine.encode(reply)
	var prefix = []
	var size = bytes.size()
	while size >= 0x80:
		prefix.append((size & 0x7F) | 0x80)
		size >>= 7
	return _engine.to_bytes(prefix + [size]) + bytes


func _flush(peer):
	while peer.stream != null and peer.output_size > 0:
		var chunk = peer.output[0]
		var result = peer.stream.put_partial_data(chunk)
		if result[0] != OK or result[1] == 0 and _engine.now() - peer.output_since > STALL_MSEC:
			_drop(peer)
		if result[0] != OK or result[1] == 0:
			return
		peer.output_since = _engine.now()
		peer.output_size -= result[1]
		if result[1] == chunk.size():
			peer.output.pop_front()
		else:
			peer.output[0] = _engine.slice(chunk, result[1], chunk.size())
