package gen

import (
	"encoding/binary"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const accented = "// Héros.\n" + preamble + "/* \"Ça\" / va */\nmessage Hero {\n  option (troupe.actor) = {};\n" +
	"  string name = 1 [(troupe.prop).default = \"'Zoé\u00a0\\\" // /*'\"]; // l'été\n}\n"

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestASchemaGivesTheSameCodeHoweverItWasSaved(t *testing.T) {
	want := byName(t, accented)
	require.Contains(t, want["game.pb.go"], `Zoé\u00a0`, "a string is left as it is")
	for name, source := range map[string]string{
		"carriage returns alone": strings.ReplaceAll(accented, "\n", "\r"),
		"mixed line ends":        strings.Replace(accented, "\n", "\r\n", 3),
		"PowerShell's UTF-16":    inUTF16(binary.LittleEndian, strings.ReplaceAll(accented, "\n", "\r\n")),
		"big-endian UTF-16":      inUTF16(binary.BigEndian, accented),
		"no-break spaces":        strings.ReplaceAll(accented, "\n  ", "\n\u00a0\u00a0"),
		"a mark in a comment":    strings.Replace(accented, "/ va", "/\ufeffva", 1),
		"a mark in the middle":   strings.Replace(accented, "message", "\ufeffmessage", 1),
	} {
		assert.Equal(t, want, byName(t, source), name)
	}
}

func TestCommentsMayBeInAnotherEncoding(t *testing.T) {
	files := byName(t, preamble+"// H\xe9ros\n"+wide(1))
	assert.Contains(t, files["game.pb.go"], "// H\ufffdros\n")
	assert.Contains(t, files["game.troupe.go"], "func SpawnA(")
}

func TestFaultsOfPlainProtobufNameFileLineAndFix(t *testing.T) {
	in := func(line string) string { return "message A {\nint32 a_b = 1;\n!" + line + "\n}" }
	for source, fix := range map[string]string{
		in("int32 santé = 2;"):                     "spell names with ASCII letters",
		in("int32 b = 2;\x00"):                     "remove the character",
		in("int32 b = 1;"):                         "a number from 1 up",
		in("int32 b = 0;"):                         "a number from 1 up",
		in("int32 b;"):                             "give it a number",
		in("int b = 2;"):                           "such as int32",
		in("Foo b = 2;"):                           "declare or import it",
		in("int32 aB = 2;"):                        "rename one of them",
		in("int32 a_b = 2;"):                       "rename one of them",
		in("int32 b = 2 int32 c = 3;"):             "with a semicolon",
		in("int32 b = = 2;"):                       "missing or stray",
		in("required int32 b = 2;"):                "remove the label",
		in("int32 b = 2 [default = 1];"):           "write [(troupe.prop).default",
		in("int32 b = 2 [(mine) = 1];"):            "import the file that declares it",
		in("/* open"):                              "close it with */",
		field("int32 f", "default: 100"):           "put the value in quotes",
		field("float f", "step: '1'"):              "with no quotes",
		field("int32 f", "default: “1”"):           `type " instead`,
		field("string f", "default: \"'Zo\xe9'\""): "save the file in that encoding",
		field("int32 f", "default: '1"):            "close the string",
		field("int32 f", "notify: ALL"):            "the choices are NOBODY, CLIENTS, EVERYWHERE",
		field("int32 f", "notifies: CLIENTS"):      "the choices are condition, notify, ",
		actor("kind: PAWN, kind: PAWN"):            "keep one",
		call("too: SERVER"):                        "the choices are to, reliable, ",
		"!enum E { ONE = 1; }":                     "a value that is 0",
		"!enum E {}":                               "add one",
		"!message A {":                             "add the missing }",
		"!import 'game.proto';":                    "into a third",
		"message hero {}\n!message Hero {}":        "and so does the message game.hero; rename one of them",
		"enum E { Z = 0; }\n" + service("", "!rpc F(E) returns (M);"): "name a message here",
	} {
		t.Run(fix, func(t *testing.T) { expectFault(t, preamble+source, fix) })
	}
	expectFault(t, "! \n", "the file is empty; start it with")
	expectFault(t, "message A {\n!int32 a = 1; }", `start the file with syntax = "proto3";`)
	expectFault(t, "!syntax = 'proto 3';", `write syntax = "proto3";`)
	expectFault(t, "syntax = 'proto3';\n!message A { troupe.Ref r = 1; }", `has import "troupe/troupe.proto"`)
}

func TestAFaultKeepsItsLineInAnyEncoding(t *testing.T) {
	source := accented + "message B { int b = 1; }"
	for _, saved := range []string{strings.ReplaceAll(source, "\n", "\r"), inUTF16(binary.LittleEndian, strings.ReplaceAll(source, "\n", "\r\n"))} {
		_, err := generate(t, saved)
		assert.ErrorContains(t, err, "game.proto:10:13: ")
	}
}

func TestCodeThatGoWouldNotBuildIsNotWritten(t *testing.T) {
	for file, c := range map[string][2]string{
		"robot_arm.proto":    {"", "rename the schema"},
		"_draft.proto":       {"", "rename the schema"},
		"a,b.proto":          {"", "rename the file or its folder"},
		"my game/game.proto": {"", "rename the folder, or name another with option go_package"},
		"game.proto":         {"option go_package = 'example.com/game;func';", "change what follows the semicolon"},
	} {
		_, err := Generate(nil, []string{filepath.Join(module(t, map[string]string{file: preamble + c[0]}), file)})
		assert.ErrorContains(t, err, filepath.Base(file)+": ")
		assert.ErrorContains(t, err, c[1])
	}
}

func TestAFolderMayBeNamedLikeAGoKeyword(t *testing.T) {
	dir := module(t, map[string]string{"map/func.proto": preamble + wide(1)})
	files, err := Generate(nil, []string{filepath.Join(dir, "map", "func.proto")})
	require.NoError(t, err)
	assert.Contains(t, string(files[filepath.Join(dir, "map", "func.troupe.go")]), "\npackage _map\n")
}
