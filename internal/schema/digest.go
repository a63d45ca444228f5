package schema

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

// Digest hashes a valid definition of a tool in a form that all its spellings share.
func Digest(def json.RawMessage) [sha256.Size]byte {
	tool, _ := Decode(def).(map[string]any)
	for _, key := range []string{"inputSchema", "outputSchema"} {
		if s, ok := tool[key]; ok {
			tool[key] = Rewrite(s, booleanForm)
		}
	}
	data, _ := json.Marshal(exactNumbers(tool)) // sorts keys; decoded JSON always encodes
	return sha256.Sum256(data)
}

// booleanForm follows *jsonschema.Schema, which writes {} as true and {"not":{}} as false.
func booleanForm(s map[string]any) any {
	if len(s) == 0 || len(s) == 1 && s["not"] == true {
		return len(s) == 0
	}
	return s
}

func exactNumbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = exactNumbers(item)
		}
	case []any:
		for i, item := range v {
			v[i] = exactNumbers(item)
		}
	case json.Number:
		return scientific(v)
	}
	return v
}

// scientific writes n as significant digits and an exponent, with no rounding.
func scientific(n json.Number) json.Number {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(string(n)), "e")
	exp, err := strconv.ParseInt(cmp.Or(exponent, "0"), 10, 32)
	if err != nil {
		return n
	}
	sign := ""
	if mantissa[0] == '-' {
		sign, mantissa = "-", mantissa[1:]
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	all := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(all, "0")
	if digits == "" {
		return "0"
	}
	return json.Number(sign + digits + "e" + strconv.FormatInt(exp+int64(len(all)-len(digits)-len(fraction)), 10))
}

// Equal reports whether two valid JSON values are the same but for their spelling.
func Equal(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || reflect.DeepEqual(exactNumbers(Decode(a)), exactNumbers(Decode(b)))
}
