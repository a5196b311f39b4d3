package inspect

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/schema"
)

// Meter finds what the bytes of a match's packets are spent on. Connections only
// queue copies of them, which Read decodes. It is safe for concurrent use.
type Meter struct {
	began time.Time
	// queued counts what waits in all lines, and favourite is the connection that was last asked about.
	queued    atomic.Int64
	favourite atomic.Uint64

	mu    sync.Mutex
	lines map[uint64]*line

	// reading guards the rest, and the lines' tallies. No tick ever takes it.
	reading sync.Mutex
	scale   scale
	// closed is the sum of the lines that have gone.
	closed tally
}

// line is the [link.Tap] of one connection.
type line struct {
	meter *Meter
	id    uint64
	tally tally

	mu sync.Mutex
	backlog
}

// backlog is what has happened on a line since it was last read.
type backlog struct {
	packets []link.Tapped
	cost    int64
	// The bytes of the packets for which there was no room.
	skippedDown, skippedUp int
	closed                 bool
}

// NewMeter returns a meter for a game's classes.
func NewMeter(classes []*schema.Class, now time.Time) *Meter {
	return &Meter{began: now, lines: map[uint64]*line{}, scale: scale{classes: classes}, closed: tally{}}
}

// Open returns the tap for a connection, whose number is not 0.
func (m *Meter) Open(connection uint64) link.Tap {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := &line{meter: m, id: connection, tally: tally{}}
	m.lines[connection] = l
	return l
}

// Close says that a connection has had its last packet.
func (m *Meter) Close(connection uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l := m.lines[connection]; l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.closed = true
	}
}

func (l *line) Wants(size int, up bool) bool {
	room := int64(queueBytes)
	if l.meter.favourite.Load() == l.id {
		room += favourBytes
	}
	if l.meter.queued.Load() < room {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if up {
		l.skippedUp += size
	} else {
		l.skippedDown += size
	}
	return false
}

func (l *line) Take(p link.Tapped) {
	cost := int64(p.Size + bookkeeping*(1+len(p.Entries)))
	l.meter.queued.Add(cost)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.packets, l.cost = append(l.packets, p), l.cost+cost
}

func (l *line) takeBacklog() (b backlog) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b, l.backlog = l.backlog, backlog{}
	return b
}

// Read returns the traffic of a connection since the meter began, or with 0 that of all.
func (m *Meter) Read(connection uint64, now time.Time) Traffic {
	m.reading.Lock()
	defer m.reading.Unlock()
	m.favourite.Store(connection)
	m.mu.Lock()
	lines := slices.Collect(maps.Values(m.lines))
	m.mu.Unlock()
	sum, freed := tally{}, int64(0)
	if connection == 0 {
		sum.merge(m.closed)
	}
	for _, l := range lines {
		b := l.takeBacklog()
		for i := range b.packets {
			m.scale.packet(l.tally, l.id, &b.packets[i])
		}
		l.tally[account{use: skipped}] += 8 * int64(b.skippedDown)
		l.tally[account{use: skipped, up: true}] += 8 * int64(b.skippedUp)
		if freed += b.cost; connection == 0 || connection == l.id {
			sum.merge(l.tally)
		}
		if b.closed {
			m.closed.merge(l.tally)
			m.mu.Lock()
			delete(m.lines, l.id)
			m.mu.Unlock()
		}
	}
	m.queued.Add(-freed) // Only now, so that one look never decodes more than the bound.
	return Traffic{Seconds: now.Sub(m.began).Seconds(), Rows: sum.rows()}
}
