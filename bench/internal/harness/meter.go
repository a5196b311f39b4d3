package harness

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/world"
)

// meter measures a server's process and its ticks.
type meter struct {
	began   time.Time
	profile *os.File // Nil if none is wanted.
	// inputs returns how many the matches have applied.
	inputs func() int64

	mu         sync.Mutex
	late, took histogram
	paces      []*pace
	// applied is what inputs returned as the last tick ended, so that a tick and its
	// inputs fall on the same side of a sample.
	applied int64
	sampled time.Time
}

func (m *meter) begin(config Config, inputs func() int64) (err error) {
	m.began, m.inputs = time.Now(), inputs
	if config.CPUProfile != "" {
		if m.profile, err = os.Create(config.CPUProfile); err != nil {
			return fmt.Errorf("%w; give --cpu-profile a file that can be written", err)
		}
	}
	return nil
}

// watch returns what a new match is to call after each tick.
func (m *meter) watch() func(world.TickReport) {
	p := &pace{}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.paces = append(m.paces, p)
	return func(tick world.TickReport) {
		due := time.Now().Add(-tick.Took - tick.Late)
		m.mu.Lock()
		defer m.mu.Unlock()
		p.tick(due)
		m.late.add(tick.Late)
		m.took.add(tick.Took)
		m.applied = m.inputs()
	}
}

// sample answers opSample, opOpen, opClose or opHeap. describe adds the server's own
// totals. What sampling allocates falls outside the window.
func (m *meter) sample(o op, describe func(*serverSample)) (out sample, err error) {
	if o == opOpen && m.profile != nil {
		if err := pprof.StartCPUProfile(m.profile); err != nil {
			return out, err
		}
	}
	var memory runtime.MemStats
	if o == opClose {
		runtime.ReadMemStats(&memory)
	}
	out, err = measure(m.began)
	m.lap(&out.Server)
	if describe(&out.Server); o == opOpen {
		runtime.ReadMemStats(&memory)
	}
	out.Server.Allocs, out.Server.Collections = memory.Mallocs, memory.NumGC
	if o == opHeap {
		out.Server.HeapBytes = liveHeap()
	}
	if o == opClose && m.profile != nil {
		pprof.StopCPUProfile()
		err = errors.Join(err, m.profile.Close())
	}
	return out, err
}

// liveHeap returns the bytes that a new collection finds live. It does not wait for
// runtime.GC, which then sweeps, and yields so often that it takes minutes on a full core.
func liveHeap() uint64 {
	read := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(read)
	var returned atomic.Bool
	go func() {
		runtime.GC()
		returned.Store(true)
	}()
	for before, done := read[0].Value.Uint64(), false; !done && read[0].Value.Uint64() == before; metrics.Read(read) {
		time.Sleep(tickPeriod)
		done = returned.Load() // It may have shared a collection that was not forced.
	}
	return read[1].Value.Uint64()
}

// lap describes the ticks since the last lap.
func (m *meter) lap(out *serverSample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	out.Ticks, out.LateP99, out.Applied = m.late.total, m.late.percentile(99), m.applied
	out.Took, out.TookP50, out.TookP99 = m.took.sum, m.took.percentile(50), m.took.percentile(99)
	now := time.Now()
	for i, p := range m.paces {
		rate := p.lap(now) / now.Sub(m.sampled).Seconds()
		if out.MeanTicksPerS += rate / float64(len(m.paces)); i == 0 || rate < out.SlowestTicksPerS {
			out.SlowestTicksPerS = rate
		}
	}
	m.late, m.took, m.sampled = histogram{}, histogram{}, now
}
