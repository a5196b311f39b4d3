package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func contents(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// block returns the README's one block of code in a language.
func block(t *testing.T, language string) string {
	found := regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(contents(t, "../../README.md"), -1)
	require.Len(t, found, 1)
	return found[0][1]
}

func TestTheReadmeShowsTheWholeGame(t *testing.T) {
	for _, file := range []struct {
		language, path string
		lines          int
	}{{"go", "main.go", 60}, {"proto", "doorpb/door.proto", 20}} {
		source := contents(t, file.path)
		assert.Equal(t, source, block(t, file.language), "copy %s into the README", file.path)
		assert.LessOrEqual(t, strings.Count(source, "\n"), file.lines, "the lines of %s", file.path)
	}
}

func TestItPrintsWhatTheReadmeSays(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	stdout, stderr := os.Stdout, os.Stderr
	defer func() { os.Stdout, os.Stderr = stdout, stderr }()
	os.Stdout, os.Stderr = out, out
	main()
	require.NoError(t, out.Close())
	assert.Equal(t, block(t, "console"), "$ go run ./examples/door\n"+contents(t, out.Name()))
}
