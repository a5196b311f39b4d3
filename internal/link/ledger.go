package link

import (
	"time"

	"github.com/troupe-net/troupe/internal/frame"
)

const (
	// overtaken is how many later packets must be acknowledged for one to be lost at once.
	overtaken = 3
	// hope is for how long a lost packet can still be acknowledged. Without it,
	// a round trip longer than the estimate would never be measured.
	hope = 5 * time.Second
	// maxBackoff bounds the wait before a resend, unless the round trip is longer.
	maxBackoff = 250 * time.Millisecond
)

// record is what an unacknowledged packet carried.
type record struct {
	seq, tick uint64
	at        time.Time
	lost      bool
	inputs    bool
	pieces    []piece
	blocks    []sentBlock
}

// piece is one packet's worth of a reliable message.
type piece struct {
	message *message
	index   int
}

// sentBlock is a version that a packet carried.
type sentBlock struct {
	channel *channel
	body    *frame.Body
	// count is the channel's count of versions sent, this one included.
	count uint32
	// early says that the channel's opening was not yet acknowledged, so the
	// client may have had to ignore the block.
	early bool
}

// fates hears what became of each packet. One that was lost may yet be acknowledged.
type fates interface {
	acked(r *record)
	lost(r *record)
}

// ledger decides which packets arrived and which were lost.
//
// Invariant: records is sorted by seq, and flying counts those not lost. It
// holds no packet older than hope, so the byte budget bounds it.
type ledger struct {
	records []*record
	free    []*record
	flying  int
	path    path
	// highest is the highest seq that was acknowledged.
	highest uint64
	// silences counts the timeouts since an acknowledgement last brought news.
	silences uint
	// slack is how long the two ends may sit on an acknowledgement.
	slack time.Duration
}

func (l *ledger) blank() *record {
	if n := len(l.free); n > 0 {
		r := l.free[n-1]
		l.free = l.free[:n-1]
		return r
	}
	return &record{}
}

func (l *ledger) add(r *record) {
	l.records = append(l.records, r)
	l.flying++
}

func (l *ledger) recycle(r *record) {
	const maxFree = 4
	if len(l.free) < maxFree {
		clear(r.pieces)
		clear(r.blocks)
		*r = record{pieces: r.pieces[:0], blocks: r.blocks[:0]}
		l.free = append(l.free, r)
	}
}

// acknowledge takes the acknowledgement in a packet that arrived at the given time.
func (l *ledger) acknowledge(p *packet, at time.Time, to fates) {
	ack, news := newAcknowledgement(p), false
	for i := len(l.records) - 1; i >= 0; i-- {
		r := l.records[i]
		if !ack.covers(r.seq) {
			continue
		}
		if r.seq == p.ack {
			held := time.Duration(min(p.ackDelay, 60_000)) * time.Millisecond
			l.path.measure(at.Sub(r.at)-held, at)
		}
		if !r.lost {
			l.flying--
			l.path.count(false)
		}
		to.acked(r)
		l.recycle(r)
		l.records[i], news = nil, true
	}
	l.highest = max(l.highest, p.ack)
	if news {
		l.silences = 0
		l.keep(func(r *record) bool { return r != nil })
	}
}

func (l *ledger) keep(wanted func(*record) bool) {
	kept := l.records[:0]
	for _, r := range l.records {
		if wanted(r) {
			kept = append(kept, r)
		}
	}
	clear(l.records[len(kept):])
	l.records = kept
}

// expire declares lost the packets that were overtaken or have waited too long.
func (l *ledger) expire(now time.Time, to fates) {
	timeout := l.path.smooth + 4*l.path.variance + l.slack
	timeout = max(timeout, min(timeout<<min(l.silences/2, 4), maxBackoff))
	silent := false
	for _, r := range l.records {
		if r.lost {
			continue
		}
		age := now.Sub(r.at)
		passed := r.seq < l.highest && (l.highest-r.seq >= overtaken || age > l.path.smooth+l.path.smooth/4+l.slack)
		if !passed && age <= timeout {
			break
		}
		silent = silent || !passed
		r.lost = true
		l.flying--
		l.path.count(true)
		to.lost(r)
	}
	if silent {
		l.silences++
	}
	if len(l.records) > 0 && l.records[0].lost && now.Sub(l.records[0].at) > hope {
		l.keep(func(r *record) bool { return !r.lost || now.Sub(r.at) <= hope })
	}
	l.path.judge(now)
}
