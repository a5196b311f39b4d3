package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"
)

// Screen is a command's log. On a terminal its last line can show progress, and makes
// way for whatever else is written. It is safe for concurrent use.
type Screen struct {
	// Columns is the terminal's width, or 0 if the output is no terminal.
	Columns int

	mu  sync.Mutex
	out io.Writer
	// drawn is the length of the line of progress, which is unfinished.
	drawn int
}

// NewScreen returns a screen that writes to out.
func NewScreen(out io.Writer) *Screen {
	s := &Screen{out: out}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		if s.Columns, _, _ = term.GetSize(int(f.Fd())); s.Columns <= 0 {
			s.Columns = 80
		}
	}
	return s
}

// Write writes in place of the line of progress.
func (s *Screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drawn > 0 {
		fmt.Fprintf(s.out, "\r%*s\r", s.drawn, "")
		s.drawn = 0
	}
	return s.out.Write(text)
}

// Say writes a line that stays.
func (s *Screen) Say(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// Show replaces the line of progress on a terminal, and adds a line elsewhere.
func (s *Screen) Show(line string) {
	if s.Columns == 0 {
		s.Say("%s", line)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	line = line[:min(len(line), s.Columns-1)] // One that wraps cannot be redrawn.
	fmt.Fprintf(s.out, "\r%-*s", s.drawn, line)
	s.drawn = len(line)
}

// Erase removes the line of progress.
func (s *Screen) Erase() { _, _ = s.Write(nil) }

// Logger returns a log of warnings and errors, which shows each message only so
// often, however many clients have it.
func (s *Screen) Logger(repeats int) *zap.Logger {
	const never = math.MaxInt64 / 2 // When the counts start again. The sampler adds it to the present time.
	core := zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig()), zapcore.AddSync(s), zap.WarnLevel)
	return zap.New(zapcore.NewSamplerWithOptions(core, never, repeats, 0))
}
