package gen

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/textfile"
)

// FuzzNormalise requires that a schema's text is refused at a place, or becomes UTF-8 with every line where it was.
func FuzzNormalise(f *testing.F) {
	for _, text := range []string{
		"", preamble, "\ufeffa\r\nb\rc\u00a0d", "\xff\xfea\x00\n\x00", "\xfe\xff\x00a\xd8\x00", "// \xff\n/* “x” */ 'é\\'' \"\x00\"", "/*/ é */ “",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := normalise("f", data)
		if err != nil {
			require.Regexp(t, `^f:\d+:\d+: `, err.Error())
			return
		}
		require.True(t, utf8.ValidString(text))
		require.False(t, strings.ContainsAny(text, "\r\x00"))
		require.Equal(t, strings.Count(textfile.Decode(data), "\n"), strings.Count(text, "\n"))
		if again, err := normalise("f", []byte(text)); strings.TrimSpace(text) != "" {
			require.NoError(t, err)
			require.Equal(t, text, again)
		}
	})
}

// FuzzGenerate requires that a schema is refused with its file's name, or gives Go that parses.
func FuzzGenerate(f *testing.F) {
	for _, source := range []string{
		actor(predicted), actor("receives: 'M', answers: {ask: 'M', reply: 'M'}, cull_distance: 9"),
		field("float f", "step: 0.1, min: 0, max: 9, default: '3', notify: CLIENTS"), field("map<string, M> m", "condition: OWNER_ONLY"),
		field("repeated int32 list", "default: '[1, 2]'"), field("optional troupe.Ref r", "notify: EVERYWHERE"),
		call("to: SERVER, reliable: true, validate: true, rate: 2"),
		"message C { option (troupe.component) = {}; enum E { X = 0; } oneof o { E e = 1; bytes b = 2; } }",
	} {
		f.Add(strings.ReplaceAll(source, "!", ""))
	}
	f.Fuzz(func(t *testing.T, source string) {
		if strings.Contains(source, "import") {
			return // It could name any file of the machine.
		}
		files, err := generate(t, preamble+source)
		if err != nil {
			require.Contains(t, err.Error(), "game.proto")
			require.NotContains(t, err.Error(), "unparsable Go")
		}
		for path, code := range files {
			_, err := parser.ParseFile(token.NewFileSet(), path, code, parser.SkipObjectResolution)
			require.NoError(t, err)
		}
	})
}
