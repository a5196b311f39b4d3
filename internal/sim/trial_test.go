package sim

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world/worldtest"
)

// trial is one seed's run of either simulation: its dice, its story and its verdict.
type trial struct {
	dice
	t     *testing.T
	seed  uint64
	match *worldtest.Match
	// story says that every action and observation is logged.
	story bool
	// step counts the periods of a tick from 1.
	step int
	// digests sums up the packets of each link.
	digests []*uint32

	// mu guards what the server's actors touch during a tick.
	mu      sync.Mutex
	pending []func()
	events  tally
	// failure is empty unless the runtime broke a rule.
	failure string
}

// tally counts events.
type tally map[event]int

func newTrial(t *testing.T, seed uint64, story bool) *trial {
	return &trial{dice: dice{rand.New(rand.NewPCG(seed, 0))}, t: t, seed: seed, story: story, events: tally{}}
}

func (s *trial) logger() *zap.Logger { return zaptest.NewLogger(s.t, zaptest.Level(zap.ErrorLevel)) }

func (s *trial) count(e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events[e]++
}

func (s *trial) countIf(happened bool, e event) {
	if happened {
		s.count(e)
	}
}

func (s *trial) digest(link *worldtest.Link) {
	sum := new(uint32)
	s.digests = append(s.digests, sum)
	link.Observe(func(p worldtest.Packet) { *sum = crc32.Update(*sum, crc32.IEEETable, p.Data) })
}

// later leaves what a callback on the server has seen for the test's goroutine.
func (s *trial) later(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, fn)
}

func (s *trial) catchUp() {
	for _, fn := range s.pending {
		fn()
	}
	s.pending = s.pending[:0]
}

// failf keeps the first failure. Later ones may only follow from it.
func (s *trial) failf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == "" {
		s.failure = fmt.Sprintf("step %d: ", s.step) + fmt.Sprintf(format, args...)
	}
}

func (s *trial) must(err error) {
	if err != nil {
		s.failf("a sound request failed: %v", err)
	}
}

func (s *trial) tell(format string, args ...any) {
	if !s.story {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == "" {
		_, _ = fmt.Fprintf(s.t.Output(), "%4d  %s\n", s.step, fmt.Sprintf(format, args...))
	}
}

// nearWrap returns a first value for a counter, often just short of where a
// varint grows or a narrower integer would wrap.
func (s *trial) nearWrap() uint64 {
	if s.chance(0.2) {
		return 1
	}
	s.count(nearWrap)
	return 1<<pick(s.dice, 7, 8, 14, 15, 16, 21, 28, 31, 32, 35, 53) - 1 - s.Uint64N(100)
}

// weather returns random conditions for one direction of a link.
func (s *trial) weather() emulate.Conditions {
	upTo := func(most float64) float64 { return pick(s.dice, 0, s.Float64(), s.Float64(), 1) * most }
	delay := time.Duration(upTo(pick(s.dice, 50.0, 150, 150, 1000))) * time.Millisecond
	c := emulate.Conditions{Loss: upTo(0.3), Duplicate: upTo(0.5), Reorder: upTo(0.4), Delay: delay, Jitter: time.Duration(upTo(0.5) * float64(delay))}
	s.countIf(c.Loss > 0.25, heavyLoss)
	s.countIf(c.Duplicate > 0.4, heavyDuplication)
	s.countIf(c.Reorder > 0.2, reordering)
	s.countIf(c.Delay > 900*time.Millisecond, longDelay)
	return c
}

func (s *trial) changeWeather(p *worldtest.Client) {
	up, down := s.weather(), s.weather()
	s.tell("%s's link is %+v up and %+v down", p.Name, up, down)
	p.Link.SetConditions(up, down)
}

// cut loses or holds some of a link's packets. The caller heals it at the given step.
func (s *trial) cut(p *worldtest.Client, until int) {
	kind := pick(s.dice, worldtest.KindSpawn, worldtest.KindAmend, worldtest.KindClose, worldtest.KindBlock, worldtest.KindCall)
	filters := []worldtest.Filter{worldtest.Up, worldtest.Down, worldtest.Carrying(func(it worldtest.Item) bool { return it.Kind == kind })}
	choice, hold := s.IntN(5), s.chance(0.3)
	if filters = [][]worldtest.Filter{filters[:1], filters[1:2], filters[:2], filters[2:], filters[2:]}[choice]; hold {
		p.Link.Delay(filters...)
	} else {
		p.Link.Lose(filters...)
	}
	s.countIf(choice < 3 && !hold, blackout)
	s.tell("%s's link cuts %s (holding: %t) until step %d", p.Name, [...]worldtest.Kind{"up", "down", "both", kind, kind}[choice], hold, until)
}
