package link

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// ackFrom returns the next acknowledgement as the peer parses it.
func ackFrom(t require.TestingT, r *receipts, now time.Time) *packet {
	var p packet
	require.True(t, p.parse(r.appendAck(appendUint(nil, packetSeq, 1), now)))
	return &p
}

func covered(p *packet, from uint64) (seqs []uint64) {
	ack := newAcknowledgement(p)
	for seq := from; seq > 0; seq-- {
		if ack.covers(seq) {
			seqs = append(seqs, seq)
		}
	}
	return seqs
}

func TestAcknowledgementsAgainstASet(t *testing.T) {
	const highest = 60
	rapid.Check(t, func(t *rapid.T) {
		var r receipts
		var now time.Time
		received := map[uint64]bool{}
		for _, seq := range rapid.SliceOfN(rapid.Uint64Range(1, highest), 1, 80).Draw(t, "arrivals") {
			require.Equal(t, received[seq], r.seen(seq))
			if received[seq] {
				continue
			}
			r.add(seq, now)
			received[seq] = true

			acked, runsAbove := covered(ackFrom(t, &r, now), highest+2), 0
			for n := range received {
				if n > seq+1 && !received[n-1] {
					runsAbove++
				}
			}
			require.Subset(t, slices.Collect(maps.Keys(received)), acked, "nothing else is acknowledged")
			require.Equal(t, runsAbove < maxReported, slices.Contains(acked, seq))
		}
	})
}

func TestAcknowledgementLayout(t *testing.T) {
	var r receipts
	start := time.Unix(1, 0)
	for _, seq := range []uint64{3, 4, 9, 10, 8, 5} {
		r.add(seq, start)
	}
	for range repeats {
		p := ackFrom(t, &r, start.Add(25*time.Millisecond))
		assert.Equal(t, []uint64{10, 25, 2, 1, 2}, append([]uint64{p.ack, p.ackDelay}, p.runs...))
	}
	assert.Zero(t, ackFrom(t, &r, start).ack, "old news is not repeated for ever")
	r.owed = true
	assert.Equal(t, []uint64{10, 9, 8}, covered(ackFrom(t, &r, start), 12))
}

func TestReceiptsForgetTheOldestRuns(t *testing.T) {
	var r receipts
	for i := range uint64(4 * maxSpans) {
		r.add(2*i+2, time.Time{})
	}
	assert.Len(t, r.spans, maxSpans)
	assert.True(t, r.seen(1), "a packet older than all that is remembered counts as a duplicate")
	assert.False(t, r.seen(8*maxSpans-1))
}

// tally counts what a ledger says of each packet.
type tally struct{ acks, losses map[uint64]int }

func newTally() tally           { return tally{map[uint64]int{}, map[uint64]int{}} }
func (f tally) acked(r *record) { f.acks[r.seq]++ }
func (f tally) lost(r *record)  { f.losses[r.seq]++ }

func TestLedgerAgainstAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, fates, now := ledger{path: newPath(), slack: 50 * time.Millisecond}, newTally(), time.Unix(1, 0)
		var peer receipts
		var last, highest uint64
		sentAt, wantAcks := map[uint64]time.Time{}, map[uint64]int{}
		t.Repeat(map[string]func(*rapid.T){
			"send": func(*rapid.T) {
				last++
				r := l.blank()
				r.seq, r.at, sentAt[last] = last, now, now
				l.add(r)
			},
			"arrive": func(t *rapid.T) {
				if seq := rapid.Uint64Range(0, last).Draw(t, "seq"); !peer.seen(seq) {
					peer.add(seq, now)
				}
			},
			"acknowledge": func(t *rapid.T) {
				p := ackFrom(t, &peer, now)
				for _, seq := range covered(p, last) {
					if slices.ContainsFunc(l.records, func(r *record) bool { return r.seq == seq }) {
						wantAcks[seq] = 1
					} else if wantAcks[seq] == 0 {
						require.Greater(t, now.Sub(sentAt[seq]), hope, "packet %d was given up early", seq)
					}
				}
				l.acknowledge(p, now, fates)
				highest = max(highest, p.ack)
			},
			"wait": func(t *rapid.T) {
				now = now.Add(time.Duration(rapid.IntRange(0, 2000).Draw(t, "ms")) * time.Millisecond)
				before := maps.Clone(fates.losses)
				l.expire(now, fates)
				for seq, at := range sentAt {
					passed := seq+overtaken <= highest
					if fates.losses[seq] > before[seq] {
						require.Zero(t, fates.acks[seq], "packet %d is lost after it was acknowledged", seq)
						require.True(t, passed || now.Sub(at) > l.slack, "packet %d is lost too soon", seq)
					}
					if passed || now.Sub(at) > max(maxBackoff, l.path.smooth+4*l.path.variance+l.slack) {
						require.NotZero(t, fates.acks[seq]+fates.losses[seq], "packet %d has no fate", seq)
					}
				}
			},
			"": func(t *rapid.T) {
				require.Equal(t, wantAcks, fates.acks)
				flying := 0
				for seq := range sentAt {
					require.LessOrEqual(t, fates.losses[seq], 1)
					if fates.acks[seq]+fates.losses[seq] == 0 {
						flying++
					}
				}
				require.Equal(t, flying, l.flying)
			},
		})
		l.expire(now.Add(time.Hour), fates)
		require.Empty(t, l.records)
	})
}

func TestRoundTripLeavesOutTheHoldTime(t *testing.T) {
	l, start := ledger{path: newPath()}, time.Unix(1, 0)
	l.add(&record{seq: 1, at: start})
	l.acknowledge(&packet{ack: 1, ackDelay: 30}, start.Add(110*time.Millisecond), newTally())
	assert.Equal(t, 80*time.Millisecond, l.path.smooth)
}
