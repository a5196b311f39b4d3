//go:build !race

package release

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers is the table of docs/architecture.md, with a place for each package that it only sums up.
// A package may import those of its own row and of later ones. "/..." takes in all below a folder.
var layers = []string{
	"cmd/... docs examples/... bench bench/internal/... internal/compat internal/conformance/... internal/demo internal/gen/... " +
		"internal/inspect/showcase internal/release/... internal/rules/... internal/scenario/... internal/sim/... internal/starter/...",
	"bench/load",
	"world/cluster",
	"world/host/serve",
	"world/host",
	"world/host/internal/... internal/fleet",
	"world/worldtest",
	"world world/client",
	"internal/drive",
	"internal/inspect",
	"world/gameplay world/gameplay/gameplaypb",
	"actors/impl",
	"internal/convert",
	"actors",
	"internal/cell",
	"connection",
	"internal/link",
	"connection/emulate connection/netcode connection/websocket connection/webtransport connection/internal/...",
	"connection/transport",
	"internal/cli internal/codec internal/figure internal/frame internal/grid internal/hidden internal/hugepage internal/keypair " +
		"internal/limits internal/prefetch internal/report internal/sched internal/schema internal/textfile internal/usage " +
		"internal/clusterpb internal/mailpb internal/wirepb",
	"actors/geom actors/reasons world/limits",
	"proto proto/troupepb",
}

// apart says what some packages must not link, however indirectly.
var apart = []struct{ rule, packages, unlinked string }{
	{"a connection knows no game code", "connection/... internal/link", "actors actors/impl internal/cell world world/gameplay/..."},
	{"actors know no packets", "actors/... internal/cell", "connection/... internal/link"},
	{"gameplay builds on actors alone", "world/gameplay/...", "world world/client world/host/... world/worldtest connection internal/link"},
	{"a host alone links no cluster", "world/host/...", "world/cluster internal/clusterpb go.etcd.io/... google.golang.org/grpc/..."},
	{"a client links no host", "world/client bench/load", "world world/host/... world/cluster"},
}

func matches(patterns, pkg string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		folder, tree := strings.CutSuffix(pattern, "/...")
		return short(pkg) == folder || tree && under(short(pkg), folder)
	})
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return matches(layer, pkg) })
}

func TestImportsPointOneWay(t *testing.T) {
	root := checkout(t)
	for _, system := range []string{"linux", "darwin", "windows"} {
		t.Setenv("GOOS", system)
		packages, err := list(t.Context(), root, "./...")
		require.NoError(t, err)
		for _, p := range packages {
			checkImports(t, p)
		}
		named := slices.Clone(layers)
		for _, a := range apart {
			named = append(named, a.packages, a.unlinked)
		}
		for pattern := range strings.FieldsSeq(strings.Join(named, " ")) {
			exists := func(p listed) bool {
				return matches(pattern, p.ImportPath) || slices.ContainsFunc(p.Deps, func(dep string) bool { return matches(pattern, dep) })
			}
			assert.True(t, slices.ContainsFunc(packages, exists), "there is no package %s; correct this file", pattern)
		}
		if t.Failed() {
			return
		}
	}
}

func checkImports(t *testing.T, p listed) {
	name, layer := short(p.ImportPath), layerOf(p.ImportPath)
	if layer < 0 {
		t.Errorf("%s has no place; give it one in layers, and in docs/architecture.md", name)
	}
	for _, imported := range p.Imports {
		if other := layerOf(imported); under(imported, module) && other >= 0 && other < layer {
			t.Errorf("%s imports %s, which stands above it; move what both need down, or pass it in", name, short(imported))
		}
	}
	for _, a := range apart {
		i := slices.IndexFunc(p.Deps, func(dep string) bool { return matches(a.unlinked, dep) })
		if matches(a.packages, p.ImportPath) && i >= 0 {
			t.Errorf("%s, but %s links %s; remove the import that leads there", a.rule, name, short(p.Deps[i]))
		}
	}
}
