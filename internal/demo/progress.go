package demo

import (
	"fmt"
	"sync"
	"time"

	"github.com/troupe-net/troupe/internal/cli"
)

// follow prints the news as it comes, and below it shows what describe returns,
// with the time, until stop is called.
func follow(s *cli.Screen, news func() []string, describe func() string) (stop func()) {
	interval := time.Second
	if s.Columns > 0 {
		interval /= 10
	}
	start, ticker, done := time.Now(), time.NewTicker(interval), make(chan struct{})
	report := func() {
		for _, line := range news() {
			s.Say("         %s", line)
		}
	}
	var showing sync.WaitGroup
	showing.Go(func() {
		for {
			select {
			case <-ticker.C:
				report()
				s.Show(fmt.Sprintf("%5.1f s  %s", time.Since(start).Seconds(), describe()))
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
		s.Say("")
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
