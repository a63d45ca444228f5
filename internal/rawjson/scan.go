package rawjson

import (
	"bytes"
	"slices"
)

// End returns where the object that data starts with ends, by its brackets
// alone. For one that is cut off, that is the end of data.
func End(data []byte) int {
	end, _ := skip(data, 0)
	return min(end, len(data))
}

// LastObject returns where the object that data ends with starts, by its
// brackets alone, or -1.
func LastObject(data []byte) int {
	data = bytes.TrimRight(data, " \t\r\n")
	if !bytes.HasSuffix(data, []byte("}")) {
		return -1
	}
	depth, inString := 0, false
	for i, c := range slices.Backward(data) {
		switch {
		case c == '"':
			if escapes := i - len(bytes.TrimRight(data[:i], `\`)); escapes%2 == 0 {
				inString = !inString
			}
		case inString:
		case c == '}' || c == ']':
			depth++
		case c == '{' || c == '[':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// skip returns the end of the value at i and its depth. It is safe on any bytes.
func skip(data []byte, i int) (end, deepest int) {
	if i < len(data) && data[i] != '{' && data[i] != '[' && data[i] != '"' {
		if n := bytes.IndexAny(data[i:], ",]} \t\r\n"); n >= 0 {
			return i + n, 0
		}
		return len(data), 0
	}
	for depth := 0; i < len(data); {
		switch data[i] {
		case '"':
			i = skipString(data, i) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
		if i++; depth == 0 {
			break
		}
	}
	return i, deepest
}

func skipString(data []byte, i int) int {
	for {
		n := bytes.IndexByte(data[i+1:], '"')
		if n < 0 {
			return len(data)
		}
		i += n + 1
		escapes := 0
		for data[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i + 1
		}
	}
}

func skipSpace(data []byte, i int) int {
	for i < len(data) && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

func skipComma(data []byte, i int) int {
	if i = skipSpace(data, i); data[i] == ',' {
		return skipSpace(data, i+1)
	}
	return i
}

// HasMore reports whether an object or an array has more than n entries. It allocates nothing.
func HasMore(data []byte, n int) bool {
	kind := Kind(data)
	if kind != '{' && kind != '[' {
		return false
	}
	for i := skipSpace(data, skipSpace(data, 0)+1); data[i] != '}' && data[i] != ']'; n-- {
		if n == 0 {
			return true
		}
		if kind == '{' {
			i = skipSpace(data, skipSpace(data, skipString(data, i))+1)
		}
		end, _ := skip(data, i)
		i = skipComma(data, end)
	}
	return false
}

// Depth returns how many objects and arrays are open at the deepest point of a value.
func Depth(data []byte) int {
	_, depth := skip(data, skipSpace(data, 0))
	return depth
}
