package inspect

import (
	"sync"
	"time"
)

// Sample is one second of a match.
type Sample struct {
	// Ticks counts those that ran. A match with nothing to do runs none.
	Ticks int `json:"ticks"`
	// Mean and Longest are how long they took, in milliseconds.
	Mean    float64 `json:"mean_ms"`
	Longest float64 `json:"longest_ms"`
	// Down and Up are the bytes of the packets to and from clients.
	Down uint64 `json:"down"`
	Up   uint64 `json:"up"`
}

// Pulse sums up a match's ticks by the second. It is safe for concurrent use.
type Pulse struct {
	began time.Time

	mu sync.Mutex
	// ring holds second n at n modulo its length, up to the unfinished one, second.
	ring   [history + 1]Sample
	second int
	// down and up are the totals of the last tick, if ticked.
	down, up uint64
	ticked   bool
}

// NewPulse returns a pulse whose first second starts now.
func NewPulse(now time.Time) *Pulse { return &Pulse{began: now} }

// Tick notes a tick that has ended, and the match's totals of bytes by then.
func (p *Pulse) Tick(now time.Time, took time.Duration, down, up uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s, ms := p.advance(now), took.Seconds()*1000
	s.Ticks++
	s.Mean, s.Longest = s.Mean+(ms-s.Mean)/float64(s.Ticks), max(s.Longest, ms)
	if p.ticked {
		s.Down, s.Up = s.Down+down-p.down, s.Up+up-p.up
	}
	p.down, p.up, p.ticked = down, up, true
}

func (p *Pulse) advance(now time.Time) *Sample {
	for second := int(now.Sub(p.began) / time.Second); p.second < second; {
		p.second++
		p.ring[p.second%len(p.ring)] = Sample{}
	}
	return &p.ring[p.second%len(p.ring)]
}

// Samples returns the finished seconds, oldest first.
func (p *Pulse) Samples(now time.Time) []Sample {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.advance(now)
	samples := make([]Sample, 0, history)
	for second := max(p.second-history, 0); second < p.second; second++ {
		samples = append(samples, p.ring[second%len(p.ring)])
	}
	return samples
}
