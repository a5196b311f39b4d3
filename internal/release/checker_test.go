package release

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// change replaces texts of a source, in pairs. It breaks programs if lost names a fact that it takes away.
type change struct {
	name, lost string
	pairs      []string
}

func tryChanges(t *testing.T, source string, list func(t *testing.T, source string, released facts) facts, changes []change) {
	released := list(t, source, nil)
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			changed := strings.NewReplacer(c.pairs...).Replace(source)
			require.NotEqual(t, source, changed)
			if losses := released.lost(list(t, changed, released)); c.lost == "" {
				assert.Empty(t, losses)
			} else {
				assert.Contains(t, strings.Join(losses, "\n"), "- "+c.lost)
			}
		})
	}
}

type onePackage struct{ *types.Package }

func (p onePackage) Import(string) (*types.Package, error) { return p.Package, nil }

// goFacts lists the last of some packages, each of which may import the one before it.
func goFacts(t *testing.T, source string, released facts) facts {
	var pkg *types.Package
	for i, text := range strings.Split(source, "---") {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", text, 0)
		require.NoError(t, err)
		pkg, err = (&types.Config{Importer: onePackage{pkg}}).Check(module+[]string{"/internal/in", "/p"}[i], files, []*ast.File{file}, nil)
		require.NoError(t, err)
	}
	return listGo([]*types.Package{pkg}, released)
}

func TestGoChanges(t *testing.T) {
	const source = `package in
		type Shot struct{ Tick int; Next *Deep }
		type Deep struct{ Level int }
		type Engine struct{ Fuel int }
		func (*Engine) Run() {}
		type Unused struct{ Spare int }
		---
		package p
		import "in"
		type Snapshot = in.Shot
		type Car struct{ *in.Engine }
		type Point struct{ X int "json:\"x\"" }
		func (Point) Len() int { return 0 }
		type Conn interface{ Close() }
		type Part interface{ part() }
		func (Point) part() {}
		const Most = 8
		func Send[T any](data []byte, to ...T) {}`
	tryChanges(t, source, goFacts, []change{
		{"a new function, field and method", "", []string{"const", "func New() {}; func (Car) Stop() {}; const", "X int", "Y int; X int"}},
		{"a first method on the pointer", "", []string{"const", "func (*Point) Set() {}; const"}},
		{"other spellings", "", []string{"[T any](data []byte, to ...T)", "[U interface{}](b []uint8, all ...U)"}},
		{"a new method of a sealed interface", "", []string{"{ part() }", "{ part(); Len() int }"}},
		{"an internal type that is out of reach", "", []string{"Spare", "Other"}},
		{"an internal type renamed behind its alias", "", []string{"Shot", "Still"}},
		{"a type moved behind an alias", "", []string{"type Conn interface{ Close() }", "type Conn = in.Link", "type Unused", "type Link interface{ Close() }; type Unused"}},
		{"a function removed", "p.Send: ", []string{"Send", "send"}},
		{"a parameter retyped", "p.Send: ", []string{"...T", "[]T"}},
		{"a constraint narrowed", "p.Send: ", []string{"T any", "T ~int"}},
		{"a constant changed", "p.Most: ", []string{"8", "9"}},
		{"a new method of an open interface", "p.Conn: needs no more", []string{"Close()", "Close(); Open()"}},
		{"a sealed interface loses a type", "p.Part: takes p.Point", []string{"(Point) part", "(Car) part"}},
		{"a method moved to the pointer", "p.Point.Len: needs no pointer", []string{"(Point) Len", "(*Point) Len"}},
		{"a struct made incomparable", "p.Point: comparable", []string{"X int", "tags []int; X int"}},
		{"a key of JSON changed", `p.Point.X: "x"`, []string{`\"x\"`, `\"east\"`}},
		{"a field behind an alias", "internal/in.Shot.Tick: ", []string{"Tick int", "Tick uint"}},
		{"a field behind a field", "internal/in.Deep.Level: ", []string{"Level", "level"}},
		{"a promoted field", "p.Car.Fuel: ", []string{"Fuel", "fuel"}},
		{"a promoted method", "p.Car.Run: ", []string{"Run()", "Run(int)"}},
	})
}

func protoFacts(t *testing.T, source string, _ facts) facts {
	resolver := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{"a.proto": source})}
	f, err := listProto(t.Context(), resolver, []string{"a.proto"})
	require.NoError(t, err)
	return f
}

func TestProtoChanges(t *testing.T) {
	const source = `syntax = "proto3"; package a; import "google/protobuf/descriptor.proto"; option go_package = "x/apb";
		extend google.protobuf.FieldOptions { Prop prop = 51701; }
		message Prop { double step = 1; }
		message M { int32 n = 2; float f = 3 [(prop).step = 0.5]; enum E { A = 0; B = 4; } }`
	tryChanges(t, source, protoFacts, []change{
		{"a new field, value and message", "", []string{"int32", "message N {} N more = 9; int32", "B = 4;", "B = 4; C = 5;"}},
		{"a field deprecated", "", []string{"n = 2", "n = 2 [deprecated = true]"}},
		{"a field removed", "a.M.n: ", []string{"int32 n = 2;", "reserved 2;"}},
		{"a field renumbered", "a.M.n: ", []string{"n = 2", "n = 7"}},
		{"a field retyped", "a.M.n: ", []string{"int32", "sint32"}},
		{"a field repeated", "a.M.n: ", []string{"int32", "repeated int32"}},
		{"a field moved into a oneof", "a.M.n: ", []string{"int32 n = 2;", "oneof o { int32 n = 2; }"}},
		{"a value renumbered", "a.M.B: ", []string{"B = 4", "B = 5"}},
		{"an option's value changed", "a.M.f: ", []string{"0.5", "0.25"}},
		{"an option given", "a.M.n: ", []string{"n = 2", "n = 2 [(prop).step = 1]"}},
		{"an option renumbered", "a.prop: ", []string{"51701", "51702"}},
		{"the package renamed", "a.proto: proto3", []string{"package a", "package b"}},
		{"the Go package moved", "a.proto: option go_package", []string{"x/apb", "y/apb"}},
	})
}

func TestALossShowsWhatTookItsPlace(t *testing.T) {
	released, now := facts{"a: 1": true, "a: kept": true, "b: 1": true}, facts{"a: 2": true, "a: kept": true, "c: 1": true}
	assert.Equal(t, []string{"- a: 1\n+ a: 2", "- b: 1"}, released.lost(now))
}

// sealedRecord returns the one record of a new checkout.
func sealedRecord(t *testing.T) (root, record string) {
	root = t.TempDir()
	record = filepath.Join(root, records, "v1")
	require.NoError(t, os.MkdirAll(record, 0o777))
	require.NoError(t, facts{"a: 1": true}.write(filepath.Join(record, "go.txt")))
	require.NoError(t, seal(record))
	require.NoError(t, checkSeal(record))
	return root, record
}

func TestASealShowsAnyChange(t *testing.T) {
	for want, spoil := range map[string]func(record string) error{
		"differs in go.txt;":   func(record string) error { return facts{"a: 2": true}.write(filepath.Join(record, "go.txt")) },
		"differs in more.txt;": func(record string) error { return facts{}.write(filepath.Join(record, "more.txt")) },
		"in go.txt; restore":   func(record string) error { return os.Remove(filepath.Join(record, "go.txt")) },
		sealSuffix:             func(record string) error { return os.Remove(record + sealSuffix) },
	} {
		_, record := sealedRecord(t)
		require.NoError(t, spoil(record))
		assert.ErrorContains(t, checkSeal(record), want)
	}
}

func TestARecordIsNeverReplaced(t *testing.T) {
	root, record := sealedRecord(t)
	assert.ErrorContains(t, Record(t.Context(), root, "v1"), "v1 has been recorded")
	assert.ErrorContains(t, Record(t.Context(), root, "../v1"), "no release's name")
	require.NoError(t, checkSeal(record))
	require.NoError(t, os.RemoveAll(record))
	assert.ErrorContains(t, Record(t.Context(), root, "v1"), "v1 has been recorded", "its seal is still there")
}
