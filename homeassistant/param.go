package homeassistant

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

type paramKind int

const (
	kindNumber paramKind = iota
	kindWhole
	kindText
	kindFlag
	kindRGB
	kindObject
	kindList // of strings, or one string
	kindDuration
	kindAny
)

// A param is a field that an action accepts. Home Assistant drops some
// unsupported fields in silence, so they are checked here.
type param struct {
	name      string
	aliases   []string
	kind      paramKind
	required  bool
	quiet     bool               // accepted, but not advertised
	spare     bool               // an entity among others does without it, if it has to
	supported func(*record) bool // nil if always

	low, high         float64 // the range, if they differ, unless
	lowFrom, highFrom string  // these attributes hold it
	choices           string  // the attribute that lists its values
	among             []string
	like              string // the form of a text

	observed  string // the value that should come to equal it
	tolerance float64
}

func choice(name, observed, from string) param {
	return param{name: name, kind: kindText, required: true, observed: observed, choices: from}
}

func oneOf(name string, values ...string) param {
	return param{name: name, kind: kindText, required: true, observed: name, among: values}
}

func freeText(name string) param { return param{name: name, kind: kindText, required: true} }

func percent(name, observed string) param {
	return param{name: name, kind: kindWhole, required: true, observed: observed, high: 100, tolerance: 2}
}

func flag(name, observed string) param {
	return param{name: name, kind: kindFlag, required: true, observed: observed}
}

func (p param) optional(feature int) param {
	p.required, p.supported = false, hasFeature(feature)
	return p
}

func (p param) offeredBy(r *record) bool { return p.supported == nil || p.supported(r) }

func (p param) bounds(r *record) (low, high float64, ok bool) {
	low, hasLow := r.number(p.lowFrom)
	high, hasHigh := r.number(p.highFrom)
	if hasLow && hasHigh {
		return low, high, true
	}
	return p.low, p.high, p.low != p.high
}

func (p param) options(r *record) []string { return append(r.list(p.choices), p.among...) }

const maxChoices = 20

// describe says what values p takes for r, if its name does not.
func (p param) describe(r *record) string {
	switch p.kind {
	case kindNumber, kindWhole:
		if low, high, ok := p.bounds(r); ok {
			if low < 0 {
				return show(low) + " to " + show(high)
			}
			return show(low) + "-" + show(high)
		}
	case kindText:
		return cmp.Or(p.like, clip(joinSome(p.options(r), "|", maxChoices), maxReason))
	case kindList:
		return "[" + cmp.Or(p.like, "…") + "]"
	case kindDuration:
		return "HH:MM:SS"
	case kindFlag:
		return "true|false"
	case kindRGB:
		return "[r,g,b]"
	}
	return ""
}

func describeParams(r *record, params []param) string {
	var parts []string
	for _, p := range params {
		if p.offeredBy(r) && !p.quiet {
			parts = append(parts, strings.TrimSpace(p.name+" "+p.describe(r)))
		}
	}
	if parts == nil {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// read checks a value, and returns it as Home Assistant spells it.
func (p param) read(r *record, v any) (any, error) {
	want := p.describe(r)
	switch p.kind {
	case kindNumber, kindWhole:
		n, ok := toNumber(v)
		if low, high, bounded := p.bounds(r); ok && (!bounded || low <= n && n <= high) {
			if p.kind == kindNumber || n == math.Trunc(n) {
				return n, nil
			}
			want += " and whole"
		}
		want = strings.TrimSpace("a number " + want)
	case kindText:
		text, ok := v.(string)
		if n, isNumber := v.(float64); isNumber {
			text, ok = show(n), true
		}
		options := p.options(r)
		if ok && (options == nil || slices.Contains(options, text)) {
			return text, nil
		}
		if options = slices.DeleteFunc(options, func(o string) bool { return key(o) != key(text) }); ok && key(text) != "" && len(options) == 1 {
			return options[0], nil
		}
		if want == "" {
			return nil, fmt.Errorf("%s must be a string", p.name) // it may be a code, so it is not shown
		}
	case kindFlag:
		if b, err := strconv.ParseBool(show(v)); err == nil {
			return b, nil
		}
	case kindRGB:
		if rgb, ok := toRGB(v); ok {
			return []any{rgb[0], rgb[1], rgb[2]}, nil
		}
		want += ", each 0-255"
	case kindObject:
		if _, ok := v.(object); ok {
			return v, nil
		}
	case kindList:
		items, isList := v.([]any)
		if !isList {
			items = []any{v}
		}
		if len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool { _, ok := item.(string); return !ok || absent(item) }) {
			return items, nil
		}
		want = "a list of strings"
	case kindDuration:
		if d, ok := toDuration(v); ok {
			return d.Round(time.Second).Seconds(), nil
		}
		want += `, seconds, or like "1h30m"`
	case kindAny:
		return v, nil
	}
	return nil, errors.New(p.name + " must be " + cmp.Or(want, "an object") + ", not " + show(v))
}

// toNumber reads a number, which states and some models give as a string.
func toNumber(v any) (float64, bool) {
	if s, ok := v.(string); ok {
		n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
		return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	}
	n, ok := v.(float64)
	return n, ok
}

func toRGB(v any) (rgb [3]float64, ok bool) {
	list, _ := v.([]any)
	if len(list) != len(rgb) {
		return rgb, false
	}
	for i, c := range list {
		if rgb[i], ok = toNumber(c); !ok || rgb[i] < 0 || rgb[i] > 255 {
			return rgb, false
		}
		rgb[i] = math.Round(rgb[i])
	}
	return rgb, true
}
