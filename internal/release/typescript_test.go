//go:build node && !race

package release

import "testing"

func TestReleasedTypeScriptKeepsWorking(t *testing.T) {
	holdTo(t, []surface{typeScript}, []sample{typeScriptSample})
}
