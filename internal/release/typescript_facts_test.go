//go:build node && !race

package release

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each change is a module, in which «old→new» marks what changes. The package exports it under its name.
var (
	compatibleTypeScript = map[string]string{
		"member":       `export class C { a = 1; «→b(): void {}» }`,
		"resultField":  `interface Result { a: number; «→b: number» } export declare function f(): Result`,
		"hookField":    `interface News { a: number; «→b: number» } export class C { hook?(news: News): void }`,
		"option":       `interface Options { a: number; «→b?: string» } export function f(o: Options) {}`,
		"inlineOption": `export function f(o: Partial<{ a: number; «→b: string» }>) {}`,
		"parameter":    `export class C { constructor(a: number«→, b = 1») {} m(f: (a: 1«→, b?: 2») => void) {} }`,
		"choice":       `export type R = "a" | "b"«→ | "c"»; export declare function f(k: "x"«→ | "y"»): Set<R | undefined>`,
		"overload":     `export declare function f(): void; «→export declare function f(a: number): number»`,
		"initializer":  `export function f(«a?: boolean→a = false») {}`,
		"renamed":      `export function f(«a→b»: («x→y»: number) => void) {}`,
		"recursive":    `export interface I { next?: Partial<I>; «→b?: 1» }`,
		"insides":      "export class C { private «a→b» = 1; #«c→d» = 1;\n/** @internal */\n«e→f» = 1 }",
	}
	// Each of these comes with a line that it takes away.
	incompatibleTypeScript = map[string][2]string{
		"field":    {`interface O { «a→b»?: number } export function f(o: O) {}`, `O.a: optional property number`},
		"required": {`interface P { a: 1; «→b: 1» } export function f(p: P) {}`, `P: requires no more than {a}`},
		"answer":   {`interface Q { a: 1; «→b: 1» } export function f(get: () => Promise<Q>) {}`, `Q: requires no more than {a}`},
		"hook":     {`export abstract class C { «→abstract m(): void» }`, `hook.C: requires no more than {}`},
		"argument": {`export class C { m(«→a: number») {} }`, `argument.C.m(): needs 0 of its arguments`},
		"fewer":    {`export function f(«a?: number→») {}`, `fewer.f(1): takes number`},
		"swapped":  {`export class C { constructor(«a: 1, b: 2→b: 2, a: 1») {} }`, `new typeof swapped.C(1): takes 1`},
		"result":   {`export declare function f(): «Set→Array»<string>`, `result.f(): returns Set<string>`},
		"retyped":  {`export interface I { a: «number→bigint» }`, `retyped.I.a: property number`},
		"absent":   {`export interface I { a«→?»: number }`, `absent.I.a: property number`},
		"frozen":   {`export class C { get a() { return 1 } «set a(_) {}→» }`, `frozen.C.a: is writable`},
		"choice":   {`export type R = "a" | "b"« | "c"→»`, `choice.R: may be "c"`},
		"closed":   {`export class C { «→private »constructor() {} }`, `new typeof closed.C(): needs no subclass`},
		"typeOnly": {`class C {} export «→type »{ C }`, `typeOnly.C: exports a value of object`},
	}
)

func TestCompatibleTypeScriptKeepsEveryFact(t *testing.T) {
	before, after := aroundChanges(t, compatibleTypeScript)
	assert.Empty(t, before.lost(after))
	assert.Greater(t, len(after), len(before))
}

func TestIncompatibleTypeScriptLosesAFact(t *testing.T) {
	modules := map[string]string{}
	for name, change := range incompatibleTypeScript {
		modules[name] = change[0]
	}
	before, after := aroundChanges(t, modules)
	for name, change := range incompatibleTypeScript {
		assert.Contains(t, before, change[1], name)
		assert.NotContains(t, after, change[1], name)
	}
}

// aroundChanges returns the facts of a package of some modules, without their changes and with them.
func aroundChanges(t *testing.T, modules map[string]string) (before, after facts) {
	tree := &tree{ctx: t.Context(), root: checkout(t)}
	mark := regexp.MustCompile(`«(.*?)→(.*?)»`)
	read := func(side string) facts {
		files := fstest.MapFS{
			"package.json":        {Data: []byte(`{"exports": {".": {"types": "./dist/index.d.ts"}}}`)},
			"tsconfig.build.json": {Data: []byte(`{"compilerOptions": {"strict": true, "lib": ["ES2023"]}}`)},
			"src/index.ts":        {},
		}
		for _, name := range slices.Sorted(maps.Keys(modules)) {
			files["src/"+name+".ts"] = &fstest.MapFile{Data: []byte(mark.ReplaceAllString(modules[name], side))}
			index := files["src/index.ts"]
			index.Data = fmt.Appendf(index.Data, "export * as %s from \"./%[1]s.js\";\n", name)
		}
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, files))
		f, err := tree.packageAPI(dir)
		require.NoError(t, err)
		return f
	}
	return read("$1"), read("$2")
}
