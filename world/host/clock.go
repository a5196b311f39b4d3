package host

import (
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/troupe-net/troupe/internal/prefetch"
)

const (
	// phases is how many moments of a tick's period matches are spread over.
	// More would wake the process more often, and fewer would make matches late.
	phases = 16
	// phaseFill is how many matches a phase gets before another is used.
	phaseFill = 8
	// watchInterval is how often a tick that is still running is looked at.
	watchInterval = 2 * time.Millisecond
	// maxBehind is how far the clock makes up for a pause of the process.
	maxBehind = 250 * time.Millisecond
)

// phase is the matches of one tick rate that tick at the same moment.
type phase struct {
	rate int
	// offset is the first deadline, and count the number of periods since.
	offset  time.Time
	count   int64
	matches []*Match
}

// due returns the next deadline. It is absolute, so lateness never adds up.
func (p *phase) due() time.Time {
	rate := int64(p.rate)
	return p.offset.Add(time.Duration(p.count/rate)*time.Second + time.Duration(p.count%rate)*time.Second/time.Duration(rate))
}

func (p *phase) skipTo(now time.Time) {
	p.count = max(p.count, int64(now.Sub(p.offset).Seconds()*float64(p.rate))+1)
}

// clock is the one goroutine that fires all matches, and their watchdog.
type clock struct {
	poll   func()
	remove func(*Match)
	sample func(time.Time)
	wake   chan struct{}
	done   chan struct{}

	mu      sync.Mutex
	added   []*Match
	stopped bool

	// The rest belongs to the goroutine.
	phases            []*phase
	watched           []*Match
	watchAt, sampleAt time.Time
}

// startClock starts a clock that calls poll before it fires any match, remove for
// each that has ended, and sample at each sampleInterval.
func startClock(poll func(), remove func(*Match), sample func(time.Time)) *clock {
	c := &clock{poll: poll, remove: remove, sample: sample, sampleAt: time.Now().Add(sampleInterval), wake: make(chan struct{}, 1), done: make(chan struct{})}
	go c.run()
	return c
}

func (c *clock) signal(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *clock) add(m *Match) { c.signal(func() { c.added = append(c.added, m) }) }

func (c *clock) stop() {
	c.signal(func() { c.stopped = true })
	<-c.done
}

func (c *clock) run() {
	defer close(c.done)
	timer := time.NewTimer(sampleInterval)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-c.wake:
			if !c.takeAdded() {
				return
			}
		}
		now := time.Now()
		if c.watch(now); !now.Before(c.sampleAt) {
			c.sample(now)
			c.sampleAt = now.Add(sampleInterval)
		}
		timer.Reset(time.Until(c.fire(now)))
	}
}

// takeAdded places the new matches, and reports whether the clock is to go on.
func (c *clock) takeAdded() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.added {
		p := c.phaseFor(m.driver.TickRate())
		if len(p.matches) == 0 {
			p.skipTo(time.Now())
		}
		p.matches = append(p.matches, m)
	}
	c.added = nil
	return !c.stopped
}

// phaseFor returns the first phase of a rate that has room, or else the emptiest.
func (c *clock) phaseFor(rate int) *phase {
	first := slices.IndexFunc(c.phases, func(p *phase) bool { return p.rate == rate })
	if first < 0 {
		first = len(c.phases)
		now, period := time.Now(), time.Second/time.Duration(rate)
		for i := range uint8(phases) {
			// With the bits reversed, the first few are far apart.
			c.phases = append(c.phases, &phase{rate: rate, offset: now.Add(period * time.Duration(bits.Reverse8(i)) / 256)})
		}
	}
	group := c.phases[first : first+phases]
	if i := slices.IndexFunc(group, func(p *phase) bool { return len(p.matches) < phaseFill }); i >= 0 {
		return group[i]
	}
	return slices.MinFunc(group, func(a, b *phase) int { return len(a.matches) - len(b.matches) })
}

// fire pulses the matches whose time has come, and returns when to wake next.
func (c *clock) fire(now time.Time) time.Time {
	next, polled := c.sampleAt, false
	for _, p := range c.phases {
		if len(p.matches) == 0 {
			continue
		}
		if due := p.due(); !due.After(now) {
			if !polled {
				c.poll()
				polled = true
			}
			c.pulseAll(p, due, now)
			p.count++
			p.skipTo(now.Add(-maxBehind))
		}
		if due := p.due(); due.Before(next) {
			next = due
		}
	}
	if len(c.watched) > 0 && c.watchAt.Before(next) {
		return c.watchAt
	}
	return next
}

// pulseAll pulses a phase's matches, and takes out those that have ended.
func (c *clock) pulseAll(p *phase, due, now time.Time) {
	const ahead = 6 // An idle match costs little but the wait for its memory.
	kept := p.matches[:0]
	for i, m := range p.matches {
		if i+2*ahead < len(p.matches) {
			prefetch.Value(&p.matches[i+2*ahead].driver)
			prefetch.Boxed(p.matches[i+ahead].driver, 1)
		}
		if c.pulse(m, due, now) {
			kept = append(kept, m)
		}
	}
	clear(p.matches[len(kept):])
	p.matches = kept
}

// pulse reports whether the match goes on.
func (c *clock) pulse(m *Match, due, now time.Time) bool {
	busy, over := m.driver.Pulse(due)
	if over && m.Err() != nil {
		c.remove(m)
		return false
	}
	if busy && !m.watched {
		if len(c.watched) == 0 {
			c.watchAt = now.Add(watchInterval)
		}
		m.watched, c.watched = true, append(c.watched, m)
	}
	return true
}

func (c *clock) watch(now time.Time) {
	if now.Before(c.watchAt) {
		return
	}
	c.watchAt = now.Add(watchInterval)
	c.watched = slices.DeleteFunc(c.watched, func(m *Match) bool {
		m.watched = m.driver.Watch(now)
		return !m.watched
	})
}
