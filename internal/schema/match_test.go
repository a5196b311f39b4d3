package schema_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// table compiles a schema that is registered nowhere, so that a test can hold several versions.
func table(t *testing.T, body string) *schema.Table {
	compiler := protocompile.Compiler{Resolver: protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		if path == "game.proto" {
			return protocompile.SearchResult{Source: strings.NewReader("syntax = 'proto3'; import 'troupe/troupe.proto';" + body)}, nil
		}
		file, err := protoregistry.GlobalFiles.FindFileByPath(path)
		return protocompile.SearchResult{Desc: file}, err
	})}
	compiled, err := compiler.Compile(t.Context(), "game.proto")
	require.NoError(t, err)
	// The round trip gives the options their generated types.
	data, err := proto.Marshal(protodesc.ToFileDescriptorProto(compiled[0]))
	require.NoError(t, err)
	described := &descriptorpb.FileDescriptorProto{}
	require.NoError(t, proto.Unmarshal(data, described))
	file, err := protodesc.NewFile(described, protoregistry.GlobalFiles)
	require.NoError(t, err)
	classes, err := schema.File(file)
	require.NoError(t, err)
	built, err := schema.NewTable(classes)
	require.NoError(t, err)
	return built
}

const released = `
message Node { int32 n = 1; repeated Node next = 2; }
message Keys { bool up = 1; }
message Shot { float power = 1; }
message Score { uint32 points = 1; }
message Hat { option (troupe.component) = {}; }
message Hero {
  option (troupe.actor) = {kind: PAWN, input: "Keys"};
  int32 health = 2;
  float aim = 3 [(troupe.prop).step = 1];
  Node path = 4;
  map<int32, string> tags = 5;
  troupe.Ref foe = 6;
}
service Calls {
  option (troupe.on) = "Hero";
  rpc Fire(Shot) returns (Score) { option (troupe.call) = {to: SERVER, reliable: true}; }
  rpc Wave(troupe.None) returns (troupe.None) { option (troupe.call) = {to: CLIENT}; }
}`

func changed(t *testing.T, pairs ...string) *schema.Table {
	body := strings.NewReplacer(pairs...).Replace(released)
	require.NotEqual(t, released, body)
	return table(t, body)
}

func TestP12_MatchLinksClassesAndCallsByNameAndFieldsByNumber(t *testing.T) {
	client := table(t, released)
	server := changed(t,
		"int32 health = 2;", "int64 mana = 1; int32 life = 2 [(troupe.prop).condition = OWNER_ONLY];",
		"int32 n = 1;", "int32 n = 1; bool extra = 3;",
		"message Keys", "message Ant { option (troupe.actor) = {}; } message Keys",
		"rpc Fire", "rpc Duck(Shot) returns (troupe.None) { option (troupe.call) = {to: SERVER}; } rpc Fire")
	classes, unknown, err := client.Match(server.Wire)
	require.NoError(t, err)
	require.Len(t, classes, 3)
	ant, hero := classes[0], classes[2]
	assert.Nil(t, ant.Local)
	assert.Same(t, client.Classes[1], hero.Local)
	assert.Equal(t, -1, hero.Fields[hero.FieldIndex(1)].Local)
	assert.Equal(t, "health", hero.Local.Fields[hero.Fields[hero.FieldIndex(2)].Local].Name)
	assert.Nil(t, hero.Calls[0].Local)
	assert.Same(t, hero.Local.Calls[0], hero.Calls[1].Local)
	require.Len(t, unknown, 1)
	assert.Equal(t, []string{"Hero.path", "extra", "extra"}, []string{unknown[0].Class, unknown[0].Name, unknown[0].Remote.GetName()})
	assert.NotEqual(t, client.Fingerprint, server.Fingerprint)
}

func TestP12_MatchSaysWhatDiffers(t *testing.T) {
	client := table(t, released)
	for _, c := range [][3]string{
		{"int32 health", "sint32 health", "Hero.health is sint32 on the server and int32 on the client"},
		{"int32 health", "optional int32 health", "Hero.health is optional int32"},
		{"int32 health", "repeated int32 health", "Hero.health is repeated int32"},
		{".step = 1", ".step = 2", "Hero.aim is float with step 2 on the server and float with step 1"},
		{".step = 1", " = {step: 1, angle: true}", "as an angle"},
		{"kind: PAWN", "kind: PAWN, position_step: 1", "Hero.(x) is"},
		{"kind: PAWN", "kind: PAWN, predicted: true", "Hero is predicted on the server and not predicted on the client"},
		{"int32 n", "string n", "Hero.path.n is string"},
		{"map<int32", "map<string", "Hero.tags is map<string, string>"},
		{"troupe.Ref foe", "Score foe", "Hero.foe is"},
		{"bool up", "float up", "Hero.input.up is float"},
		{"float power", "double power", "Hero.Fire.power is double"},
		{"uint32 points", "string points", "Hero.Fire.reply.points is string"},
		{"returns (Score)", "returns (troupe.None)", "Hero.Fire is reliable SERVER on the server and reliable SERVER with a reply"},
		{"to: CLIENT", "to: SERVER", "Hero.Wave is unreliable SERVER"},
		{"to: CLIENT", "to: CLIENT, ordered: true", "Hero.Wave is unreliable ordered CLIENT"},
		{"troupe.component", "troupe.actor", "Hat is an actor on the server and a component on the client"},
	} {
		_, _, err := client.Match(changed(t, c[0], c[1]).Wire)
		assert.ErrorContains(t, err, c[2])
	}
}

func TestP12_APredictingClientRefusesAServerThatDoesNotPredict(t *testing.T) {
	client, server := changed(t, "kind: PAWN", "kind: PAWN, predicted: true, position_step: 0.01"), table(t, released)
	assert.NotEqual(t, client.Fingerprint, server.Fingerprint)
	_, _, err := client.Match(server.Wire)
	assert.EqualError(t, err, "Hero is not predicted on the server and predicted on the client")
}

func TestMatchRefusesAnActorWithoutItsBuiltInFields(t *testing.T) {
	client := table(t, released)
	for _, kept := range []int{0, schema.Spawns} {
		server := table(t, released).Wire
		hero := server.Classes[1]
		hero.Fields = slices.Delete(hero.Fields, kept, schema.Builtins)
		_, _, err := client.Match(server)
		assert.ErrorContains(t, err, "built-in fields")
	}
}

func TestTheFingerprintLeavesOutWhatOnlyTheServerNeeds(t *testing.T) {
	server := changed(t, "kind: PAWN", "kind: PAWN, cull_distance: 9", "message Keys",
		"message A { option (troupe.actor) = {kind: GAME_MODE}; } message B { option (troupe.actor) = {kind: GAME_INSTANCE}; } message Keys")
	assert.Equal(t, table(t, released).Fingerprint, server.Fingerprint)
}

func TestMatchRefusesAMalformedTable(t *testing.T) {
	client := table(t, released)
	for _, fields := range [][]*wirepb.Field{{{Blob: true}, {}}, {{Wrap: 1 << 63}}, slices.Repeat([]*wirepb.Field{{}}, 2000)} {
		_, _, err := client.Match(&wirepb.Table{Classes: []*wirepb.Class{{Name: "Hero", Fields: fields}}})
		assert.ErrorContains(t, err, `class "Hero" is malformed`)
	}
}

// A table can nest a recursive message as deeply as it has room for, with names of any length.
func TestWhatMatchMakesOfATableIsInProportionToIt(t *testing.T) {
	const depth = 1000
	client, server := table(t, released), table(t, released).Wire
	hero, long := server.Classes[1], strings.Repeat("x", 100)
	hero.Fields[slices.IndexFunc(hero.Fields, func(f *wirepb.Field) bool { return f.Name == "path" })].Message = uint32(len(server.Messages) + 1)
	for range depth {
		server.Messages = append(server.Messages, &wirepb.Message{Fields: []*wirepb.Field{
			{Number: 1, Name: "n", Type: "string"},
			{Number: 2, Name: long, Type: "repeated message", Message: uint32(len(server.Messages) + 2)},
			{Number: 3, Name: "extra", Type: "bool"},
		}})
	}
	_, unknown, err := client.Match(server)
	require.Len(t, unknown, depth)
	assert.Less(t, len(unknown[depth-1].Class), 1000, "the path of the deepest")
	var differences schema.Differences
	require.ErrorAs(t, err, &differences)
	assert.Len(t, differences, depth)
	require.Less(t, len(err.Error()), 10_000)
	assert.Regexp(t, `^Hero.path.n is string on the server .*; and 992 more$`, err.Error())
}
