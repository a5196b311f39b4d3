package host

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/usage"
	"github.com/troupe-net/troupe/world"
)

const (
	// sampleInterval is how often the load is measured.
	sampleInterval = time.Second
	// A host is overloaded if, in each of the last two samples, more than lateShare of
	// at least fewTicks ticks started over half a period late.
	lateShare, fewTicks = 0.25, 20
	// rampSamples is for how many samples a new match is taken not to show its cost
	// yet, as its players are still to join.
	rampSamples = 5
)

// load is how busy the process is.
type load struct {
	// The ticks since the last sample: how many, how many of them late through no
	// fault of their own match, and how long they took.
	ticks, late, took atomic.Int64

	mu  sync.Mutex
	at  time.Time
	cpu time.Duration
	// busy holds the share of the cores that the process used, and behind the share
	// of ticks that were late, in the last two samples.
	busy, behind [2]float64
	// perMatch is the share of the cores that the ticks of an established match take.
	perMatch float64
	// young counts the matches started in each of the last samples, the present one first.
	young [rampSamples]int
}

func (l *load) start(now time.Time) { l.at, l.cpu = now, processTime() }

// processTime returns 0 if the system will not say, which leaves lateness to judge by.
func processTime() time.Duration {
	u, _ := usage.Read()
	return u.User + u.System
}

func (l *load) admit() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.young[0]++
}

func (l *load) youngMatches() (n int) {
	for _, count := range l.young {
		n += count
	}
	return n
}

// take ends a sample, in which the process's CPU time has come to cpu.
func (l *load) take(now time.Time, cpu time.Duration, cores, matches int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	capacity := now.Sub(l.at).Seconds() * float64(cores)
	ticks, late, took := l.ticks.Swap(0), l.late.Swap(0), time.Duration(l.took.Swap(0))
	busy, behind := (cpu-l.cpu).Seconds()/capacity, 0.0
	if ticks >= fewTicks {
		behind = float64(late) / float64(ticks)
	}
	l.at, l.cpu, l.busy, l.behind = now, cpu, [2]float64{busy, l.busy[0]}, [2]float64{behind, l.behind[0]}
	// A tick's time includes its waits, and the process's the embedder's own work.
	l.perMatch = min(took.Seconds()/capacity, busy) / float64(max(matches, 1))
	copy(l.young[1:], l.young[:])
	l.young[0] = 0
}

// estimate returns the share of the cores in use, with what the young matches will
// add, and whether ticks are late. A burst shorter than a sample counts for neither.
func (l *load) estimate(matches int) (busy float64, behind bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return min(l.busy[0], l.busy[1]) + l.perMatch*float64(min(l.youngMatches(), matches)), min(l.behind[0], l.behind[1]) > lateShare
}

func (h *Host) sample(now time.Time) {
	h.mu.Lock()
	matches := len(h.matches)
	h.mu.Unlock()
	h.load.take(now, processTime(), runtime.GOMAXPROCS(0), matches)
}

// Headroom returns the share of the host's capacity that is free, from 1 when it is
// idle to 0 when it refuses new matches. It follows the load within a few seconds.
func (h *Host) Headroom() float64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.objection() != nil {
		return 0
	}
	busy, _ := h.load.estimate(len(h.matches))
	free := 1 - busy
	if h.config.MaxLoad > 0 {
		free = 1 - busy/h.config.MaxLoad
	}
	if most := h.config.MaxMatches; most > 0 {
		free = min(free, 1-float64(h.count())/float64(most))
	}
	return max(free, 0)
}

// Ready returns nil if the host would start a match now, and else why not.
func (h *Host) Ready() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if why := h.objection(); why != nil {
		return why
	}
	return nil
}

// count returns how many matches are running. The caller holds mu.
func (h *Host) count() (n int) {
	for _, m := range h.matches {
		if m.Err() == nil {
			n++
		}
	}
	return n
}

// objection returns why no match can start, or nil. The caller holds mu.
func (h *Host) objection() *report.Error {
	switch busy, behind := h.load.estimate(len(h.matches)); {
	case h.closed:
		return report.Because(reasons.HostStopped, "it starts no more matches")
	case h.draining:
		return report.Because(reasons.Draining, "the host is stopping")
	case h.config.MaxMatches > 0 && len(h.matches) >= h.config.MaxMatches && h.count() >= h.config.MaxMatches:
		return report.Because(reasons.Overloaded, fmt.Sprintf("the host runs %d matches, which is its MaxMatches", h.config.MaxMatches))
	case h.config.MaxLoad < 0:
	case behind:
		return report.Because(reasons.Overloaded, "the ticks of the host's matches are starting late")
	case busy >= h.config.MaxLoad:
		return report.Because(reasons.Overloaded, fmt.Sprintf("the host's load is %.2f of its cores, and its MaxLoad is %.2f", busy, h.config.MaxLoad))
	}
	return nil
}

// timeTicks returns a hook that feeds the host's metrics and load, and then the match's own.
func (m *Match) timeTicks(own func(world.TickReport)) func(world.TickReport) {
	h := m.host
	took, late := h.metrics.took.WithLabelValues(m.game), h.metrics.late.WithLabelValues(m.game)
	overran := false
	return func(r world.TickReport) {
		took.Observe(r.Took.Seconds())
		late.Observe(r.Late.Seconds())
		h.load.ticks.Add(1)
		h.load.took.Add(int64(r.Took))
		// A match whose own ticks are too long is late however idle the host is.
		period := time.Second / time.Duration(m.driver.TickRate())
		if overran = r.Took > period/2 || overran && r.Late > period/2; !overran && r.Late > period/2 {
			h.load.late.Add(1)
		}
		if own != nil {
			own(r)
		}
	}
}
