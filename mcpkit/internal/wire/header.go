package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// ParamHeaders returns the HTTP headers in which a 2026-07-28 request repeats
// the arguments that the tool's definition marks with x-mcp-header (SEP-2243).
// A marked argument that is absent has an entry with no values.
func ParamHeaders(tool, args json.RawMessage) http.Header {
	if !bytes.Contains(tool, []byte("x-mcp-header")) {
		return nil
	}
	h := http.Header{}
	addParams(h, rawjson.Split(tool).Object("inputSchema"), rawjson.Split(args))
	return h
}

func addParams(h http.Header, schema, args rawjson.Object) {
	for _, p := range schema.Object("properties") {
		prop, value := rawjson.Split(p.Value), args.Get(p.Key)
		addParams(h, prop, rawjson.Split(value))
		name := prop.String("x-mcp-header")
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }) {
			continue
		}
		key := http.CanonicalHeaderKey(protocol.HeaderParam + name)
		h[key] = nil
		switch rawjson.Kind(value) {
		case '"':
			h.Set(key, EncodeHeader(rawjson.String(value)))
		case 't', 'f':
			h.Set(key, string(value))
		default:
			if n, err := strconv.ParseFloat(string(value), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
				h.Set(key, strconv.FormatInt(int64(n), 10))
			}
		}
	}
}

const encodedPrefix, encodedSuffix = "=?base64?", "?="

// EncodeHeader makes s safe as a header's value.
func EncodeHeader(s string) string {
	if s == strings.TrimSpace(s) && DecodeHeader(s) == s && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(s)) + encodedSuffix
}

// DecodeHeader undoes [EncodeHeader]. Bad Base64 gives a text that no header equals.
func DecodeHeader(s string) string {
	inner, hasPrefix := strings.CutPrefix(s, encodedPrefix)
	inner, hasSuffix := strings.CutSuffix(inner, encodedSuffix)
	if !hasPrefix || !hasSuffix {
		return s
	}
	data, err := base64.StdEncoding.DecodeString(inner)
	if err != nil {
		return "\xff" + s
	}
	return string(data)
}
