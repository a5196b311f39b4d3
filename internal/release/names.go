package release

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/types"
	"path/filepath"
	"regexp"
	"strings"
)

// results has the types that commands print with --json.
var results = []struct{ command, pkg, name string }{
	{"troupe demo", "internal/demo", "Result"},
	{"troupe bench", "bench/internal/harness", "Result"},
	{"troupe bench capacity", "bench/internal/harness", "Capacity"},
	{"troupe bench soak", "bench/internal/soak", "Result"},
}

var (
	routePattern = regexp.MustCompile(`^([A-Z]+ /|/v1/)\S*$`)
	snakeCase    = regexp.MustCompile(`^[a-z]+(_[a-z]+)*$`)
	etcdFolder   = regexp.MustCompile(`^/[a-z]+/$`)
)

// names lists the texts that no short run brings out, such as the routes of a cluster and
// the reasons for rare failures. It reads them from the constants and types of the code.
func (t *tree) names(facts) (facts, error) {
	f := facts{}
	for _, p := range t.packages {
		if under(short(p.ImportPath), "actors/reasons", "world/host", "world/cluster", "internal/fleet", "connection", "bench/load") {
			if err := t.addNames(f, p); err != nil {
				return nil, err
			}
		}
	}
	for _, r := range results {
		pkg, err := t.importer.Import(module + "/" + r.pkg)
		if err != nil || pkg.Scope().Lookup(r.name) == nil {
			return nil, fmt.Errorf("%s has no %s; say in internal/release/names.go what %q prints now", r.pkg, r.name, r.command)
		}
		f.addKeys(r.command+" --json", "", pkg.Scope().Lookup(r.name).Type())
	}
	return f, nil
}

// addKeys lists the keys in the JSON of a type.
func (f facts) addKeys(subject, path string, t types.Type) {
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		f.addKeys(subject, path, t.Elem())
	case *types.Struct:
		for i := range t.NumFields() {
			if key := jsonKey(t.Tag(i)); key != "" && key != "-" {
				f.add(subject, "has %s.%s", path, key)
				f.addKeys(subject, path+"."+key, t.Field(i).Type())
			} else if key == "" && t.Field(i).Embedded() {
				f.addKeys(subject, path, t.Field(i).Type())
			}
		}
	}
}

func (t *tree) addNames(f facts, p listed) error {
	var files []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(t.files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	s := scanner{f, short(p.ImportPath), &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}}
	if _, err := (&types.Config{Importer: t.importer}).Check(p.ImportPath, t.files, files, s.info); err != nil {
		return err
	}
	for i, file := range files {
		if !strings.HasPrefix(p.GoFiles[i], "inspect") { // What the inspector's page asks for is no promise.
			ast.Inspect(file, s.visit)
		}
	}
	return nil
}

// scanner finds the names in one package.
type scanner struct {
	facts facts
	pkg   string
	info  *types.Info
}

// text returns the value of a constant string, or nothing.
func (s scanner) text(e ast.Expr) string {
	if v := s.info.Types[e].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v)
	}
	return ""
}

func (s scanner) visit(node ast.Node) bool {
	if e, ok := node.(ast.Expr); ok && s.text(e) != "" {
		s.constant(s.text(e), s.info.TypeOf(e))
	}
	switch node := node.(type) {
	case *ast.Field:
		if node.Tag != nil && under(s.pkg, "world/host", "internal/fleet") {
			if key := jsonKey(strings.Trim(node.Tag.Value, "`")); key != "" && key != "-" {
				s.facts.add("routes", "field %s", key)
			}
		}
	case *ast.CallExpr:
		s.parameter(node)
		s.problem(node.Args)
	case *ast.CompositeLit:
		s.problem(node.Elts)
	case *ast.AssignStmt:
		s.problem(node.Rhs)
	case *ast.KeyValueExpr:
		s.drop(node.Key, node.Value)
	case *ast.ValueSpec:
		for i := range min(len(node.Names), len(node.Values)) {
			s.drop(node.Names[i], node.Values[i])
		}
	}
	return true
}

func (s scanner) constant(text string, t types.Type) {
	switch {
	case types.Unalias(t).String() == module+"/actors/reasons.Reason":
		s.facts.add("reasons", "%s", text)
	case under(s.pkg, "world/host") && routePattern.MatchString(text) && !strings.Contains(text, "/inspect/"):
		s.facts.add("routes", "%s", text)
	case s.pkg == "world/cluster" && etcdFolder.MatchString(text):
		s.facts.add("etcd", "keys in %s", text)
	case s.pkg == "bench/load" && strings.HasPrefix(text, "TROUPE_") && !strings.Contains(text, " "):
		s.facts.add("a load test", "variable %s", text)
	}
}

// parameter finds what a route reads from its query.
func (s scanner) parameter(call *ast.CallExpr) {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) != 1 || s.text(call.Args[0]) == "" || !under(s.pkg, "world/host") {
		return
	}
	if receiver := s.info.Types[method.X].Type; receiver != nil && receiver.String() == "net/url.Values" {
		s.facts.add("routes", "parameter %s", s.text(call.Args[0]))
	}
}

// problem finds the reason of an HTTP error, which follows its status.
func (s scanner) problem(list []ast.Expr) {
	for i := 1; i < len(list); i++ {
		if reason := s.text(list[i]); strings.HasPrefix(types.ExprString(list[i-1]), "http.Status") && snakeCase.MatchString(reason) {
			s.facts.add("reasons", "%s", reason)
		}
	}
}

// drop finds the reasons for which transports drop packets, whose constants all start with that word.
func (s scanner) drop(name, value ast.Expr) {
	if reason := s.text(value); strings.HasPrefix(strings.ToLower(types.ExprString(name)), "drop") && snakeCase.MatchString(reason) {
		s.facts.add("reasons", "%s", reason)
	}
}
