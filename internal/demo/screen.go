package demo

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"
)

// maxRepeats is how often one warning is shown, however many clients have it.
const maxRepeats = 5

// screen shows progress, with the log in between. It is safe for concurrent use.
type screen struct {
	// columns is the terminal's width, or 0 if out is no terminal.
	columns int

	mu  sync.Mutex
	out io.Writer
	// drawn is the length of the unfinished line on a terminal.
	drawn int
}

func newScreen(out io.Writer) *screen {
	s := &screen{out: out}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		if s.columns, _, _ = term.GetSize(int(f.Fd())); s.columns <= 0 {
			s.columns = 80
		}
	}
	return s
}

// logger returns a log of warnings and errors on the screen.
func (s *screen) logger() *zap.Logger {
	core := zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig()), zapcore.AddSync(s), zap.WarnLevel)
	return zap.New(zapcore.NewSamplerWithOptions(core, maxDuration, maxRepeats, 0))
}

// Write writes whole lines in place of the progress line.
func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drawn > 0 {
		_, _ = fmt.Fprintf(s.out, "\r%s\r", strings.Repeat(" ", s.drawn))
		s.drawn = 0
	}
	return s.out.Write(p)
}

func (s *screen) println(line string) { _, _ = s.Write([]byte(line + "\n")) }

// show replaces the progress line on a terminal, and adds a line elsewhere.
func (s *screen) show(line string) {
	if s.columns == 0 {
		s.println(line)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	line = line[:min(len(line), s.columns-1)] // One that wraps cannot be redrawn.
	_, _ = fmt.Fprintf(s.out, "\r%-*s", s.drawn, line)
	s.drawn = len(line)
}

// follow prints the news as it comes, and below it shows what describe returns,
// with the time, until stop is called.
func (s *screen) follow(news func() []string, describe func() string) (stop func()) {
	interval := time.Second
	if s.columns > 0 {
		interval /= 10
	}
	start, ticker, done := time.Now(), time.NewTicker(interval), make(chan struct{})
	report := func() {
		for _, line := range news() {
			s.println("         " + line)
		}
	}
	var showing sync.WaitGroup
	showing.Go(func() {
		for {
			select {
			case <-ticker.C:
				report()
				s.show(fmt.Sprintf("%5.1f s  %s", time.Since(start).Seconds(), describe()))
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		showing.Wait()
		ticker.Stop()
		report()
		s.println("")
	}
}

// progress describes running matches, by the phase of the slowest.
func progress(matches []*match) string {
	phase := checking
	var calls tally
	var rounds, kills uint64
	for _, m := range matches {
		phase = min(phase, m.phase.Load())
		calls.add(m.clerk.ledger.total())
		rounds, kills = rounds+m.clerk.rounds.Load(), kills+m.clerk.kills.Load()
	}
	return fmt.Sprintf("%-8s  rounds %-3d  kills %-4d  reliable calls: %d sent, %d run",
		[...]string{joining: "joining", playing: "playing", checking: "checking"}[phase], rounds, kills, calls.sent, calls.run)
}
