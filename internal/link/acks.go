package link

import (
	"slices"
	"sort"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// maxSpans bounds the runs of received packets that are remembered. A
	// packet older than all of them is taken for a duplicate.
	maxSpans = 256
	// maxReported bounds the runs of received packets in one acknowledgement.
	maxReported = 16
	// repeats is how many acknowledgements report a run after it last grew.
	repeats = 8
	// encores is how often the acknowledgement of a piece is repeated unasked.
	encores = 3
)

// span is a run of numbers, both ends included.
type span struct {
	low, high uint64
	// fresh is how many more acknowledgements must report it.
	fresh uint8
}

// spans is a set of numbers.
//
// Invariant: it is sorted, and there is a gap between any two spans.
type spans []span

// find returns the index of the first span that does not end before n.
func (s spans) find(n uint64) int {
	if len(s) == 0 || s[len(s)-1].high < n {
		return len(s)
	}
	return sort.Search(len(s), func(i int) bool { return s[i].high >= n })
}

func (s spans) has(n uint64) bool {
	i := s.find(n)
	return i < len(s) && s[i].low <= n
}

// with returns the set with n, which it must lack.
func (s spans) with(n uint64) spans {
	i := s.find(n)
	below, above := i > 0 && s[i-1].high+1 == n, i < len(s) && s[i].low == n+1
	switch {
	case below && above:
		s[i-1] = span{s[i-1].low, s[i].high, repeats}
		return slices.Delete(s, i, i+1)
	case below:
		s[i-1].high, s[i-1].fresh = n, repeats
	case above:
		s[i].low, s[i].fresh = n, repeats
	default:
		return slices.Insert(s, i, span{n, n, repeats})
	}
	return s
}

// receipts is the packets that were received and stored.
//
// Invariant: there are at most maxSpans spans, and all lie above floor.
type receipts struct {
	spans spans
	// floor is the highest number that is forgotten.
	floor uint64
	// newestAt is when the highest number arrived.
	newestAt time.Time
	// owed says that the peer awaits an acknowledgement.
	owed bool
	// encores is how many more flushes repeat the last acknowledgement unasked.
	encores int
}

func (r *receipts) seen(seq uint64) bool { return seq <= r.floor || r.spans.has(seq) }

// newest returns the highest number received, or 0.
func (r *receipts) newest() uint64 {
	if len(r.spans) == 0 {
		return 0
	}
	return r.spans[len(r.spans)-1].high
}

func (r *receipts) add(seq uint64, at time.Time) {
	if seq > r.newest() {
		r.newestAt = at
	}
	if r.spans = r.spans.with(seq); len(r.spans) > maxSpans {
		r.floor = r.spans[0].high
		r.spans = slices.Delete(r.spans, 0, 1)
	}
}

// appendAck writes the fields of an acknowledgement, if there is news or news to repeat.
func (r *receipts) appendAck(b []byte, now time.Time) []byte {
	reported := r.spans[max(0, len(r.spans)-maxReported):]
	oldest := slices.IndexFunc(reported, func(s span) bool { return s.fresh > 0 })
	if oldest < 0 && !r.owed || len(reported) == 0 {
		return b
	}
	if oldest < 0 {
		oldest = len(reported) - 1
	}
	r.owed = false
	b = appendUint(b, packetAck, r.newest())
	b = appendUint(b, packetAckDelay, uint64(min(max(now.Sub(r.newestAt), 0), time.Minute).Milliseconds()))
	var memory [2 * maxReported * 2]byte
	runs := memory[:0]
	for i := len(reported) - 1; i >= oldest; i-- {
		s := &reported[i]
		if i < len(reported)-1 {
			runs = protowire.AppendVarint(runs, reported[i+1].low-s.high-2)
		}
		runs = protowire.AppendVarint(runs, s.high-s.low)
		s.fresh -= min(s.fresh, 1)
	}
	return appendBytes(b, packetAckRuns, runs)
}

// acknowledgement reads a packet's acknowledgement, from the highest number down.
type acknowledgement struct {
	span
	runs []uint64
}

func newAcknowledgement(p *packet) acknowledgement {
	a := acknowledgement{span: span{low: p.ack, high: p.ack}}
	if len(p.runs) > 0 {
		a.low, a.runs = p.ack-min(p.runs[0], p.ack), p.runs[1:]
	}
	return a
}

// covers reports whether seq is acknowledged. Each call asks about a lower number.
func (a *acknowledgement) covers(seq uint64) bool {
	for seq < a.low && len(a.runs) >= 2 {
		a.high = a.low - min(a.runs[0]+2, a.low)
		a.low, a.runs = a.high-min(a.runs[1], a.high), a.runs[2:]
	}
	return a.low <= seq && seq <= a.high
}
