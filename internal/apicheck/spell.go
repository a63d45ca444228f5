package main

import (
	"fmt"
	"go/types"
	"iter"
	"strings"
)

// spell differs from [types.TypeString] in that identical types read the same:
// aliases are resolved, and parameters have no names.
func (l *lister) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Kind() == types.Byte {
			return "byte"
		}
		return types.Typ[t.Kind()].String()
	case *types.Named:
		return l.typeName(t.Origin()) + bracket(join(t.TypeArgs().Types(), ", ", l.spell))
	case *types.TypeParam:
		return fmt.Sprint("$", t.Index())
	case *types.Pointer:
		return "*" + l.spell(t.Elem())
	case *types.Slice:
		return "[]" + l.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.spell(t.Elem()))
	case *types.Map:
		return "map[" + l.spell(t.Key()) + "]" + l.spell(t.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + l.spell(t.Elem())
	case *types.Signature:
		return "func" + l.typeParams(t.TypeParams()) + l.signature(t)
	case *types.Struct:
		var fields []string
		for i := range t.NumFields() {
			fields = append(fields, t.Field(i).Name()+" "+l.field(t, i))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
		body := join(t.Methods(), "; ", func(m *types.Func) string { return m.Name() + l.signature(m.Signature()) })
		if !t.IsMethodSet() {
			body = strings.TrimSuffix(join(t.EmbeddedTypes(), "; ", l.spell)+"; "+body, "; ")
		}
		return "interface{" + body + "}"
	case *types.Union:
		return join(t.Terms(), " | ", func(term *types.Term) string {
			if term.Tilde() {
				return "~" + l.spell(term.Type())
			}
			return l.spell(term.Type())
		})
	default:
		panic(fmt.Sprintf("apicheck: cannot spell a %T", t))
	}
}

func (l *lister) signature(s *types.Signature) string {
	spell := func(v *types.Var) string {
		if s.Variadic() && v == s.Params().At(s.Params().Len()-1) {
			return "..." + strings.TrimPrefix(l.spell(v.Type()), "[]")
		}
		return l.spell(v.Type())
	}
	params, results := join(s.Params().Variables(), ", ", spell), join(s.Results().Variables(), ", ", spell)
	if s.Results().Len() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace("(" + params + ") " + results)
}

func (l *lister) typeParams(list *types.TypeParamList) string {
	return bracket(join(list.TypeParams(), ", ", func(p *types.TypeParam) string { return l.spell(p) + " " + l.spell(p.Constraint()) }))
}

// typeName has a type of the module listed even if users cannot name it, for
// they can still use a value of it.
func (l *lister) typeName(t *types.Named) string {
	obj := t.Obj()
	if !l.owns(obj) {
		return l.qualified(obj)
	}
	if l.names[obj] == "" {
		l.names[obj], l.queue = l.qualified(obj), append(l.queue, t)
	}
	return l.names[obj]
}

func (m module) owns(obj types.Object) bool {
	return obj.Pkg() != nil && strings.HasPrefix(obj.Pkg().Path()+"/", m.path+"/")
}

func (m module) qualified(obj types.Object) string {
	if obj.Pkg() == nil {
		return obj.Name()
	}
	return strings.TrimPrefix(obj.Pkg().Path(), m.path+"/") + "." + obj.Name()
}

func join[T any](items iter.Seq[T], separator string, text func(T) string) string {
	var texts []string
	for item := range items {
		texts = append(texts, text(item))
	}
	return strings.Join(texts, separator)
}

func bracket(list string) string {
	if list == "" {
		return ""
	}
	return "[" + list + "]"
}
