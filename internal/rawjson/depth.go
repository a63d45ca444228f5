package rawjson

// Depth returns how many objects and arrays are open at the deepest point of a value.
func Depth(data []byte) int {
	_, depth := skip(data, skipSpace(data, 0))
	return depth
}
