package harness

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

const barWidth = 24

// progress is the log that the parent and its children share. On a terminal its
// last line is a bar.
type progress struct {
	// columns is the terminal's width, or 0 if out is no terminal.
	columns int

	mu    sync.Mutex
	out   io.Writer
	label string
	// drawn is the length of the bar's line, which is unfinished.
	drawn int
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		if p.columns, _, _ = term.GetSize(int(f.Fd())); p.columns <= 0 {
			p.columns = 80
		}
	}
	return p
}

// Write writes in place of the bar.
func (p *progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.drawn, "")
		p.drawn = 0
	}
	return p.out.Write(text)
}

func (p *progress) erase() { _, _ = p.Write(nil) }

// say writes a line that stays.
func (p *progress) say(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// stage names what the run does next: beside an empty bar, or else in a line.
func (p *progress) stage(format string, args ...any) {
	p.label = fmt.Sprintf(format, args...)
	if p.show(0); p.columns == 0 {
		p.say("%s", p.label)
	}
}

// show fills a share of the bar.
func (p *progress) show(share float64) {
	if p.columns == 0 {
		return
	}
	share = min(max(share, 0), 1)
	line := fmt.Sprintf("[%-*s] %3.0f%% %s", barWidth, strings.Repeat("#", int(share*barWidth)), 100*share, p.label)
	line = line[:min(len(line), p.columns-1)] // One that wraps cannot be redrawn.
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintf(p.out, "\r%-*s", p.drawn, line)
	p.drawn = len(line)
}
