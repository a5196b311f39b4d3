package release

import (
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// notForGames has the packages that are public for generated code alone. Their own declarations are
// listed, but not the insides of the internal types that they name: the released game shows which of those it needs.
var notForGames = map[string]bool{module + "/actors/impl": true}

// goLister lists what programs can reach through public packages, which includes internal and unexported types.
type goLister struct {
	facts facts
	// former has the released name of each type that has since moved.
	former map[*types.TypeName]string
	// reached has the module's types in the order in which they were met.
	reached []*types.TypeName
	// opaque is set while it lists one of notForGames.
	opaque bool
	// checking is set if the list is to be compared with a release's, and not recorded.
	checking bool
}

func (t *tree) goAPI(released facts) (facts, error) {
	var public []*types.Package
	for _, p := range t.packages {
		if p.public() {
			pkg, err := t.importer.Import(p.ImportPath)
			if err != nil {
				return nil, err
			}
			public = append(public, pkg)
		}
	}
	return listGo(public, released), nil
}

func listGo(public []*types.Package, released facts) facts {
	l := &goLister{facts: facts{}, former: map[*types.TypeName]string{}, checking: released != nil}
	var exported []types.Object
	for _, pkg := range public {
		l.facts.add(short(pkg.Path()), "package %s", pkg.Name())
		for _, name := range pkg.Scope().Names() {
			if o := pkg.Scope().Lookup(name); o.Exported() {
				exported = append(exported, o)
			}
		}
	}
	l.findMoves(exported, released)
	for _, o := range exported {
		l.opaque = notForGames[o.Pkg().Path()]
		l.declaration(o)
	}
	for i := 0; i < len(l.reached); i++ {
		l.opaque = notForGames[l.reached[i].Pkg().Path()]
		l.definition(l.reached[i])
	}
	l.implementations()
	return l.facts
}

func qualified(o types.Object) string { return short(o.Pkg().Path()) + "." + o.Name() }

// findMoves follows today's aliases to the types that a release declared in their place, or kept inside under another name.
func (l *goLister) findMoves(exported []types.Object, released facts) {
	was := map[string]string{}
	for line := range released {
		if subject, _, ok := strings.Cut(line, ": type"); ok {
			was[subject] = subject
		} else if subject, target, ok := strings.Cut(line, ": alias of "); ok && isInternal(target) {
			was[subject] = target
		}
	}
	for _, o := range exported {
		name, isType := o.(*types.TypeName)
		if target, ok := types.Unalias(o.Type()).(*types.Named); ok && isType && name.IsAlias() && was[qualified(o)] != "" {
			l.former[target.Obj()] = was[qualified(o)]
		}
	}
}

func (l *goLister) declaration(o types.Object) {
	switch name := qualified(o); o := o.(type) {
	case *types.Const:
		l.facts.add(name, "const %s = %s", l.text(o.Type()), o.Val().ExactString())
	case *types.Var:
		l.facts.add(name, "var %s", l.text(o.Type()))
	case *types.Func:
		l.facts.add(name, "%s", l.text(o.Type()))
	case *types.TypeName:
		if o.IsAlias() {
			l.facts.add(name, "alias of %s", l.text(o.Type()))
		} else {
			l.reach(o)
		}
	}
}

// reach returns a type's name, and sees that it is listed if it is the module's.
func (l *goLister) reach(o *types.TypeName) string {
	if o.Pkg() == nil {
		return o.Name()
	}
	path := o.Pkg().Path()
	if under(path, module) && (!l.opaque || !isInternal(path)) && !slices.Contains(l.reached, o) {
		l.reached = append(l.reached, o)
	}
	if name, moved := l.former[o]; moved {
		return name
	}
	return qualified(o)
}

func (l *goLister) definition(o *types.TypeName) {
	name, named := l.reach(o), o.Type().(*types.Named)
	head := "type" + l.typeParams(named.TypeParams())
	values, pointers := types.NewMethodSet(named), types.NewMethodSet(types.NewPointer(named))
	switch u := named.Underlying().(type) {
	case *types.Struct:
		l.facts.add(name, "%s struct", head)
		l.fields(name, named, u)
		// Programs compare the pointers to a type that was released with methods on them, and not its values.
		if types.Comparable(named) && (l.checking || values.Len() == pointers.Len()) {
			l.facts.add(name, "comparable")
		}
	case *types.Interface:
		l.facts.add(name, "%s interface", head)
		if pointers = values; !sealed(u) {
			l.facts.add(name, "needs no more than %s", l.text(u))
		}
	default:
		l.facts.add(name, "%s %s", head, l.text(u))
	}
	for method := range pointers.Methods() {
		if m := method.Obj(); m.Exported() {
			l.facts.add(name+"."+m.Name(), "method %s", l.text(m.Type()))
			if !types.IsInterface(named) && values.Lookup(nil, m.Name()) != nil {
				l.facts.add(name+"."+m.Name(), "needs no pointer")
			}
		}
	}
}

// sealed reports whether only its own package can implement an interface, which may therefore grow.
func sealed(i *types.Interface) bool {
	return slices.ContainsFunc(slices.Collect(i.Methods()), func(m *types.Func) bool { return !m.Exported() })
}

func (l *goLister) fields(name string, named *types.Named, s *types.Struct) {
	for _, field := range slices.Sorted(maps.Keys(fieldNames(s, map[*types.Struct]bool{}))) {
		o, index, _ := types.LookupFieldOrMethod(named, true, nil, field)
		if _, ok := o.(*types.Var); !ok {
			continue // A method or another field hides it.
		}
		if len(index) > 1 {
			l.facts.add(name+"."+field, "promoted field %s", l.text(o.Type()))
			continue
		}
		l.facts.add(name+"."+field, "field %s", l.text(o.Type()))
		if key := jsonKey(s.Tag(index[0])); key != "" {
			l.facts.add(name+"."+field, "%q in JSON", key)
		}
	}
}

func jsonKey(tag string) string {
	key, _, _ := strings.Cut(reflect.StructTag(tag).Get("json"), ",")
	return key
}

// fieldNames returns the exported fields of a struct, and of all that it embeds.
func fieldNames(s *types.Struct, seen map[*types.Struct]bool) map[string]bool {
	names := map[string]bool{}
	seen[s] = true
	for f := range s.Fields() {
		if f.Exported() {
			names[f.Name()] = true
		}
		inner := f.Type().Underlying()
		if p, ok := inner.(*types.Pointer); ok {
			inner = p.Elem().Underlying()
		}
		if embedded, ok := inner.(*types.Struct); ok && f.Embedded() && !seen[embedded] {
			maps.Copy(names, fieldNames(embedded, seen))
		}
	}
	return names
}

// implementations lists what satisfies each sealed interface, which no exported method shows.
func (l *goLister) implementations() {
	plain := slices.DeleteFunc(slices.Clone(l.reached), func(o *types.TypeName) bool { return o.Type().(*types.Named).TypeParams().Len() > 0 })
	for _, want := range plain {
		i, ok := want.Type().Underlying().(*types.Interface)
		if !ok || !sealed(i) {
			continue
		}
		for _, o := range plain {
			for _, t := range []types.Type{o.Type(), types.NewPointer(o.Type())} {
				if o != want && types.Implements(t, i) {
					l.facts.add(l.reach(want), "takes %s", l.text(t))
				}
			}
		}
	}
}
