package gen

import (
	"bytes"
	"go/format"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/pluginpb"

	"github.com/troupe-net/troupe/proto/troupepb"
)

// byName returns generated files by their base names.
func byName(t *testing.T, source string) map[string]string {
	files, err := generate(t, source)
	require.NoError(t, err)
	named := map[string]string{}
	for path, content := range files {
		named[filepath.Base(path)] = string(content)
	}
	return named
}

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestOutputDependsOnNothingButTheSchema(t *testing.T) {
	source := readFile(t, "../rules/state/statepb/state_rules.proto") + "option go_package = 'example.com/game';"
	first := byName(t, source)
	require.ElementsMatch(t, []string{"game.pb.go", "game.troupe.go"}, slices.Collect(maps.Keys(first)))
	for range 4 { // Each run has another folder.
		assert.Equal(t, first, byName(t, source))
	}
	formatted, err := format.Source([]byte(first["game.troupe.go"]))
	require.NoError(t, err)
	assert.Equal(t, first["game.troupe.go"], string(formatted))
}

func TestAFileFromWindowsGivesTheSameCode(t *testing.T) {
	source := preamble + "// Héros, 英雄.\n// A second line.\nmessage Hero {\n  option (troupe.actor) = {};\n  /* Ça\n va. */\n  int32 n = 1; // Ñ\n}\n"
	want := byName(t, source)
	assert.Contains(t, want["game.pb.go"], "Héros, 英雄.")
	assert.Equal(t, want, byName(t, "\ufeff"+strings.ReplaceAll(source, "\n", "\r\n")))
}

func TestAProgramNamedTroupeBesideTheSchemaHidesNoImport(t *testing.T) {
	dir := module(t, map[string]string{"game.proto": preamble + "message M {}", "troupe": "a binary"})
	_, err := Generate(nil, []string{filepath.Join(dir, "game.proto")})
	assert.NoError(t, err)
}

func TestAFileWithNoClassGetsOnlyItsMessages(t *testing.T) {
	files := byName(t, preamble+"message M {}\nservice Foreign { rpc Get(stream M) returns (M); }")
	assert.Equal(t, []string{"game.pb.go"}, slices.Collect(maps.Keys(files)))
}

func TestAClassMayHaveAsManyFieldsAsTheLimit(t *testing.T) {
	assert.Contains(t, byName(t, preamble+wide(1024))["game.troupe.go"], "GetF1023()")
}

// classCode returns what is generated for a class A.
func classCode(t *testing.T, options string) string {
	return byName(t, preamble+strings.TrimPrefix(actor(options), "!"))["game.troupe.go"]
}

func TestG1_OnlyKindsThatAGameMaySpawnGetASpawnFunction(t *testing.T) {
	for kind := range troupepb.ActorOptions_Kind_value {
		code := classCode(t, "spawn_args: 'M', kind: "+kind)
		assert.Equal(t, kind == "ACTOR" || kind == "PAWN" || kind == "CONTROLLER", strings.Contains(code, "func SpawnA("), kind)
		for _, always := range []string{"func AClass[", "func AsA(", "type ARef struct", "Args *M"} {
			assert.Contains(t, code, always, kind)
		}
	}
}

func TestT5_APredictedPawnHasStepInPlaceOfOnInput(t *testing.T) {
	const signature = "(ctx *actors.Context, input *M)"
	for options, methods := range map[string][2]string{predicted: {"Step", "OnInput"}, "kind: PAWN, input: 'M'": {"OnInput", "Step"}} {
		code := classCode(t, options)
		assert.Contains(t, code, "\n\t"+methods[0]+signature)
		assert.Contains(t, code, "SendInput"+signature)
		assert.NotContains(t, code, methods[1]+"(")
	}
}

func TestACallMayHaveTheNameOfAnotherKindsHook(t *testing.T) {
	for _, name := range []string{"Logout", "LoadLevel", "Corrected", "Step"} {
		_, err := generate(t, preamble+service("kind: CONTROLLER", rpc(name, "to: SERVER")))
		assert.NoError(t, err)
	}
}

func TestGoPackageDecidesWhereFilesGo(t *testing.T) {
	for option, want := range map[string][2]string{
		"":                             {"proto", "proto"},
		"example.com/game/gen":         {"gen", "gen"},
		"example.com/game/gen/v1;gen1": {"gen/v1", "gen1"},
		"./out":                        {"proto/out", "out"},
		"../up;named":                  {"up", "named"},
	} {
		source := preamble + wide(1)
		if option != "" {
			source += "option go_package = '" + option + "';"
		}
		dir := module(t, map[string]string{"proto/game.proto": source})
		files, err := Generate(nil, []string{filepath.Join(dir, "proto", "game.proto")})
		require.NoError(t, err, option)
		for _, name := range []string{"game.pb.go", "game.troupe.go"} {
			assert.Contains(t, string(files[filepath.Join(dir, want[0], name)]), "\npackage "+want[1]+"\n", "%q: %v", option, slices.Collect(maps.Keys(files)))
		}
	}
}

// plugin answers the request that protoc would make for a schema.
func plugin(t *testing.T, source, parameter string) *pluginpb.CodeGeneratorResponse {
	request, err := compile([]string{module(t, map[string]string{"game.proto": source})}, []string{"game.proto"})
	require.NoError(t, err)
	request.Parameter = &parameter
	in, err := proto.Marshal(request)
	require.NoError(t, err)
	var out bytes.Buffer
	require.NoError(t, Plugin(bytes.NewReader(in), &out))
	response := &pluginpb.CodeGeneratorResponse{}
	require.NoError(t, proto.Unmarshal(out.Bytes(), response))
	return response
}

func TestThePluginWritesWhatTheCommandDoes(t *testing.T) {
	source := preamble + "option go_package = 'example.com/game/pb';\n" + service("", rpc("Fire", "to: SERVER"))
	for parameter, name := range map[string]string{"": "example.com/game/pb/", "paths=source_relative": "", "module=example.com/game": "pb/"} {
		response := plugin(t, source, parameter)
		require.Len(t, response.File, 1, "the messages are left to protoc-gen-go")
		assert.Equal(t, name+"game.troupe.go", response.File[0].GetName())
		assert.Equal(t, byName(t, source)["game.troupe.go"], response.File[0].GetContent())
		assert.NotZero(t, response.GetSupportedFeatures()&uint64(pluginpb.CodeGeneratorResponse_FEATURE_PROTO3_OPTIONAL))
	}
}

func TestThePluginPutsFaultsInItsResponse(t *testing.T) {
	response := plugin(t, preamble+"option go_package = 'example.com/game';\n"+service("", rpc("Fire", "")), "")
	assert.Regexp(t, `^game\.proto:8:1: Fire: .*add option`, response.GetError())
	assert.Empty(t, response.File)
	assert.ErrorContains(t, Plugin(strings.NewReader("hello"), &bytes.Buffer{}), "no request from protoc or buf")
}

func TestASchemaAtTheRootOfAModuleOfOneWordIsToldWhereToGo(t *testing.T) {
	dir := module(t, map[string]string{"go.mod": "module game\n", "door.proto": preamble})
	_, err := Generate(nil, []string{filepath.Join(dir, "door.proto")})
	assert.ErrorContains(t, err, "move the schema into a folder")
}
