package harness

import (
	"fmt"
	"io"
	"strings"

	"github.com/troupe-net/troupe/internal/cli"
)

const barWidth = 24

// progress is the log that the parent and its children share. On a terminal its
// last line is a bar, which only the parent draws.
type progress struct {
	*cli.Screen
	label string
}

func newProgress(out io.Writer) *progress { return &progress{Screen: cli.NewScreen(out)} }

// stage names what the run does next: beside an empty bar, or else in a line.
func (p *progress) stage(format string, args ...any) {
	p.label = fmt.Sprintf(format, args...)
	if p.show(0); p.Columns == 0 {
		p.Say("%s", p.label)
	}
}

// show fills a share of the bar.
func (p *progress) show(share float64) {
	if p.Columns > 0 {
		share = min(max(share, 0), 1)
		p.Show(fmt.Sprintf("[%-*s] %3.0f%% %s", barWidth, strings.Repeat("#", int(share*barWidth)), 100*share, p.label))
	}
}
