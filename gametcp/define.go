package gametcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A catalog is what follows the mark in a list of commands.
type catalog struct {
	Version  int       `json:"version"`
	Commands []Command `json:"commands"`
}

const catalogVersion = 1

// Define registers a command with typed arguments, or replaces the one of that
// name. A [Launcher] with Discover set offers it as a tool, even if it is
// defined in mid-game. f runs as for [Handler.Handle], and only for arguments
// that fit.
//
// In is a struct whose fields are the arguments, in order: strings, integers,
// floats, bools, or pointers to those. Tags describe them:
//
//	json:"name"            its name; with omitempty or omitzero it is optional, as a pointer is
//	jsonschema:"…"         its description
//	enum:"left,right"      the values of a string
//	minimum:"1"            the least value of a number
//
// Define panics if the name or In is not valid.
func Define[In any](h *Handler, name, description string, f func(*Call, In) error) {
	params, err := paramsOf(reflect.TypeFor[In]())
	command := &Command{Name: name, Description: description, Params: params}
	if err = cmp.Or(err, command.validate()); err != nil {
		panic(fmt.Sprintf("gametcp.Define(%q): %v", name, err))
	}
	r := &route{command: command, run: func(c *Call) error {
		var in In
		args, err := command.decode(c.Command)
		if err == nil {
			err = json.Unmarshal(args, &in)
		}
		if te, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s is out of range", te.Field)
		}
		if err != nil {
			return fmt.Errorf("%w; usage: %s", err, command.usage())
		}
		return f(c, in)
	}}

	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.IndexFunc(h.routes, func(r *route) bool { return r.command != nil && r.command.Name == name }); i >= 0 {
		h.routes[i] = r
	} else {
		h.routes = append(h.routes, r)
	}
	if h.client != nil {
		h.client.stale = h.client.listed
	}
}

func paramsOf(t reflect.Type) ([]Param, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the arguments are a %v, not a struct", t)
	}
	var params []Param
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !f.IsExported() || name == "-" || f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct {
			continue
		}
		p := Param{Name: cmp.Or(name, f.Name), Description: f.Tag.Get("jsonschema"), Optional: strings.Contains(options, "omit")}
		if f.Type.Kind() == reflect.Pointer {
			f.Type, p.Optional = f.Type.Elem(), true
		}
		switch v := reflect.Zero(f.Type); {
		case v.Kind() == reflect.String:
			p.Type = "string"
		case v.Kind() == reflect.Bool:
			p.Type = "boolean"
		case v.CanInt():
			p.Type = "integer"
		case v.CanUint():
			p.Type, p.Minimum = "integer", new(0.0)
		case v.CanFloat():
			p.Type = "number"
		default:
			return nil, fmt.Errorf("field %s is a %v, not a string, a number or a bool", f.Name, f.Type)
		}
		if enum := f.Tag.Get("enum"); enum != "" {
			p.Enum = strings.Split(enum, ",")
		}
		if tag := f.Tag.Get("minimum"); tag != "" {
			least, err := strconv.ParseFloat(tag, 64)
			if err != nil || !numberPattern.MatchString(tag) {
				return nil, fmt.Errorf("field %s: the minimum %q is not a number", f.Name, tag)
			}
			p.Minimum = &least
		}
		params = append(params, p)
	}
	return params, nil
}

// list answers the discovery command.
func (h *Handler) list(c *Call) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.call == c {
		c.listing, c.peer.listed, c.peer.stale = true, true, true
		h.respond()
	}
	return nil
}

// catalog returns the line that lists the defined commands. It needs h.mu.
func (h *Handler) catalog() string {
	list := catalog{Version: catalogVersion, Commands: []Command{}}
	for _, r := range h.routes {
		if r.command != nil {
			list.Commands = append(list.Commands, *r.command)
		}
	}
	data, _ := json.Marshal(list) // strings and finite numbers
	return markCommands + " " + string(data)
}
