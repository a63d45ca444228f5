package main

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

const promoted = " (promoted)"

// A lister writes features such that a compatible change only adds lines, and
// any other removes one.
type lister struct {
	module
	names  map[*types.TypeName]string // of the module's own types, as users know them
	queue  []*types.Named             // those of them that have yet to be listed
	sealed []*types.Named             // interfaces with an unexported method
	lines  []string
}

// features returns the module's API, sorted. Each line starts with the name that
// it is about. The released lines only decide between several names of one type.
func features(m module, released []string) []string {
	l := &lister{module: m, names: map[*types.TypeName]string{}}
	var exported []types.Object
	for _, pkg := range m.public {
		for _, name := range pkg.Scope().Names() {
			if obj := pkg.Scope().Lookup(name); obj.Exported() {
				exported = append(exported, obj)
			}
		}
	}
	l.nameTypes(exported, released)
	for _, obj := range exported {
		l.object(obj)
	}
	for i := 0; i < len(l.queue); i++ { // it grows
		l.named(l.queue[i])
	}
	for _, t := range l.queue {
		l.implements(t)
	}
	slices.Sort(l.lines)
	return slices.Compact(l.lines)
}

func (l *lister) add(name, format string, args ...any) {
	l.lines = append(l.lines, name+" "+fmt.Sprintf(format, args...))
}

// nameTypes lets a type keep its name when it moves and leaves an alias behind.
func (l *lister) nameTypes(exported []types.Object, released []string) {
	for _, fits := range []func(*types.TypeName) bool{
		func(obj *types.TypeName) bool {
			prefix := l.qualified(obj) + " type"
			return slices.ContainsFunc(released, func(line string) bool { return strings.HasPrefix(line, prefix) })
		},
		func(obj *types.TypeName) bool { return !obj.IsAlias() },
		func(*types.TypeName) bool { return true },
	} {
		for _, obj := range exported {
			name, isType := obj.(*types.TypeName)
			t, isNamed := types.Unalias(obj.Type()).(*types.Named)
			if isType && isNamed && t.TypeArgs() == nil && l.owns(t.Obj()) && l.names[t.Obj()] == "" && fits(name) {
				l.names[t.Obj()], l.queue = l.qualified(obj), append(l.queue, t)
			}
		}
	}
}

func (l *lister) object(obj types.Object) {
	name := l.qualified(obj)
	switch obj := obj.(type) {
	case *types.Const:
		l.add(name, "const %s = %s", l.spell(obj.Type()), obj.Val().ExactString())
	case *types.Var:
		l.add(name, "var %s", l.spell(obj.Type()))
	case *types.Func:
		l.add(name, "%s", l.spell(obj.Type()))
	case *types.TypeName:
		var params *types.TypeParamList
		if alias, ok := obj.Type().(*types.Alias); ok {
			params = alias.TypeParams()
		}
		if target := l.spell(obj.Type()); target != name {
			l.add(name, "alias%s %s", l.typeParams(params), target)
		}
	}
}

func (l *lister) named(t *types.Named) {
	name, kind := l.names[t.Obj()], ""
	switch u := t.Underlying().(type) {
	case *types.Struct:
		kind = "struct"
		l.fields(name, t)
	case *types.Interface:
		// Users may implement an open interface, so one line holds all of it.
		if slices.ContainsFunc(slices.Collect(u.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			kind, l.sealed = "sealed interface", append(l.sealed, t)
			break
		}
		l.add(name, "type%s %s", l.typeParams(t.TypeParams()), l.spell(u))
		return
	default:
		kind = l.spell(u)
	}
	l.add(name, "type%s %s", l.typeParams(t.TypeParams()), kind)
	if !types.IsInterface(t) && types.Comparable(t) {
		l.add(name, "comparable")
	}
	values := types.NewMethodSet(t)
	for m := range values.Methods() {
		l.method(name, "method", m)
	}
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if values.Lookup(m.Obj().Pkg(), m.Obj().Name()) == nil {
			l.method(name, "pointer method", m)
		}
	}
}

func (l *lister) method(owner, kind string, m *types.Selection) {
	if m.Obj().Exported() {
		l.add(owner+"."+m.Obj().Name(), "%s%s", kind, l.signature(m.Type().(*types.Signature)))
	}
}

// fields lists what a selector reaches in t, through embedded structs too.
func (l *lister) fields(name string, t *types.Named) {
	seen := map[*types.Struct]bool{}
	var walk func(types.Type, string)
	walk = func(inner types.Type, suffix string) {
		if p, ok := inner.Underlying().(*types.Pointer); ok {
			inner = p.Elem()
		}
		s, ok := inner.Underlying().(*types.Struct)
		if !ok || seen[s] {
			return
		}
		seen[s] = true
		for i := range s.NumFields() {
			f := s.Field(i)
			if found, _, _ := types.LookupFieldOrMethod(t, true, f.Pkg(), f.Name()); f.Exported() && found == f {
				l.add(name+"."+f.Name(), "field %s%s", l.field(s, i), suffix)
			}
			if f.Embedded() {
				walk(f.Type(), promoted)
			}
		}
	}
	walk(t, "")
}

func (l *lister) field(s *types.Struct, i int) string {
	text := l.spell(s.Field(i).Type())
	if s.Field(i).Embedded() {
		text += " embedded"
	}
	if tag, ok := reflect.StructTag(s.Tag(i)).Lookup("json"); ok {
		text += fmt.Sprintf(" json:%q", tag)
	}
	return text
}

// implements lists what no method's line shows: the sealed interfaces that t satisfies.
func (l *lister) implements(t *types.Named) {
	for _, sealed := range l.sealed {
		switch iface := sealed.Underlying().(*types.Interface); {
		case t == sealed || t.TypeParams() != nil:
		case types.Implements(t, iface):
			l.add(l.names[t.Obj()], "implements %s", l.spell(sealed))
		case types.Implements(types.NewPointer(t), iface):
			l.add(l.names[t.Obj()], "pointer implements %s", l.spell(sealed))
		}
	}
}
