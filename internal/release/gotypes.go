package release

import (
	"fmt"
	"go/types"
	"iter"
	"slices"
	"strings"
)

// text writes a type in one way for all of its spellings and for every version of Go:
// without aliases, and without the names of parameters.
func (l *goLister) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].Name() // So byte is uint8.
	case *types.Named:
		return l.reach(t.Obj()) + enclose("[", each(t.TypeArgs().Types(), l.text), "]")
	case *types.TypeParam:
		return fmt.Sprint("T", t.Index())
	case *types.Pointer:
		return "*" + l.text(t.Elem())
	case *types.Slice:
		return "[]" + l.text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.text(t.Elem()))
	case *types.Map:
		return "map[" + l.text(t.Key()) + "]" + l.text(t.Elem())
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + l.text(t.Elem())
	case *types.Signature:
		return l.signature(t)
	case *types.Struct:
		fields := each(t.Fields(), func(f *types.Var) string { return f.Name() + " " + l.text(f.Type()) })
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		return l.methodsAndTerms(t)
	case *types.Union:
		terms := each(t.Terms(), func(term *types.Term) string {
			if term.Tilde() {
				return "~" + l.text(term.Type())
			}
			return l.text(term.Type())
		})
		slices.Sort(terms)
		return strings.Join(terms, " | ")
	default:
		return t.String()
	}
}

func (l *goLister) signature(s *types.Signature) string {
	typeOf := func(v *types.Var) string { return l.text(v.Type()) }
	params := each(s.Params().Variables(), typeOf)
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	return "func" + l.typeParams(s.TypeParams()) + "(" + strings.Join(params, ", ") + ")" + enclose(" (", each(s.Results().Variables(), typeOf), ")")
}

func (l *goLister) methodsAndTerms(i *types.Interface) string {
	parts := each(i.Methods(), func(m *types.Func) string { return m.Name() + strings.TrimPrefix(l.text(m.Type()), "func") })
	for embedded := range i.EmbeddedTypes() {
		if inner, ok := embedded.Underlying().(*types.Interface); !ok || !inner.IsMethodSet() {
			parts = append(parts, l.text(embedded))
		}
	}
	if len(parts) == 0 {
		return "any"
	}
	slices.Sort(parts)
	return "interface{" + strings.Join(parts, "; ") + "}"
}

func (l *goLister) typeParams(list *types.TypeParamList) string {
	return enclose("[", each(list.TypeParams(), func(p *types.TypeParam) string { return l.text(p) + " " + l.text(p.Constraint()) }), "]")
}

func each[T any](items iter.Seq[T], text func(T) string) (texts []string) {
	for item := range items {
		texts = append(texts, text(item))
	}
	return texts
}

// enclose writes a list between brackets, or nothing for an empty one.
func enclose(open string, texts []string, end string) string {
	if len(texts) == 0 {
		return ""
	}
	return open + strings.Join(texts, ", ") + end
}
