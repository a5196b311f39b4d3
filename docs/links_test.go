// Package docs holds the manual, and a test of its links.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// prose returns a page without its blocks of code.
func prose(t *testing.T, path string) string {
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	return codeBlock.ReplaceAllString(string(page), "")
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	seen := map[string]int{}
	for _, m := range heading.FindAllStringSubmatch(page, -1) {
		name := strings.ToLower(link.ReplaceAllString(m[1], ""))
		name = strings.ReplaceAll(punctuation.ReplaceAllString(name, ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name += "-" + strconv.Itoa(seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	for _, pattern := range []string{"../*.md", "*.md"} {
		pages, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, pages)
		for _, page := range pages {
			for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
				if !strings.Contains(m[1], ":") {
					checkLink(t, page, m[1])
				}
			}
		}
	}
}

func checkLink(t *testing.T, page, target string) {
	file, anchor, _ := strings.Cut(target, "#")
	path := page
	if file != "" {
		path = filepath.Join(filepath.Dir(page), file)
	}
	_, err := os.Stat(path)
	if assert.NoError(t, err, "%s links to %s", page, target) && anchor != "" && filepath.Ext(path) == ".md" {
		assert.Contains(t, anchors(prose(t, path)), anchor, "%s links to %s", page, target)
	}
}
