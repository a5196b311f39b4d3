package harness

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestProgressIsABarOnlyOnATerminal(t *testing.T) {
	const empty, half = "[                        ]   0% measuri", "[############            ]  50% measuri"
	for columns, want := range map[int]string{
		0:  "measuring\nnews\n",
		40: "\r" + empty + "\r" + half + "\r" + strings.Repeat(" ", len(half)) + "\rnews\n",
	} {
		var out strings.Builder
		p := newProgress(&out)
		p.Columns = columns
		p.stage("measuring")
		p.show(0.5)
		p.Say("news")
		p.Erase()
		assert.Equal(t, want, out.String())
	}
}
