package link

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// releases is a recipient that keeps what it is told.
type releases struct {
	bodies   []string
	discards map[reasons.Reason]int
}

func newReleases() *releases { return &releases{discards: map[reasons.Reason]int{}} }

func (r *releases) release(_ uint64, _ *head, body []byte) *report.Error {
	r.bodies = append(r.bodies, string(body))
	return nil
}

func (r *releases) discard(_ uint64, reason reasons.Reason, _ []byte) { r.discards[reason]++ }

// modelMessage is a message as its sender made it, and how far it has come.
type modelMessage struct {
	head
	items   []item
	arrived map[uint64]bool
	name    string
	over    bool
}

func drawMessages(t *rapid.T) (messages []*modelMessage, items []item) {
	var last [2]uint64
	var order uint64
	for i := range rapid.IntRange(1, 12).Draw(t, "messages") {
		m, pieces := &modelMessage{arrived: map[uint64]bool{}}, uint64(0)
		kind := rapid.SampledFrom([]string{"reliable", "unreliable", "ordered", "bulk"}).Draw(t, "kind")
		if kind == "bulk" {
			m.kind, m.bulk = wirepb.Kind_STATE, true
		} else {
			order++
			m.order, m.queued = order, rapid.Bool().Draw(t, "queued")
		}
		switch kind {
		case "reliable", "bulk":
			last[index(m.bulk)]++
			m.seq, pieces = last[index(m.bulk)], rapid.SampledFrom([]uint64{0, 0, 2, 3}).Draw(t, "pieces")
		case "ordered":
			m.after = last[0]
		}
		for piece := range max(pieces, 1) {
			it := item{head: m.head, channel: uint64(i), piece: piece, pieces: pieces, body: fmt.Appendf(nil, "%s %d.%d ", kind, i, piece)}
			m.name, m.items = m.name+string(it.body), append(m.items, it)
		}
		messages, items = append(messages, m), append(items, m.items...)
	}
	return messages, items
}

// runnable returns the messages that the rules let run now. It looks at all of
// them afresh, in the order that they were made.
func runnable(messages []*modelMessage, ran []string) []string {
	for _, m := range messages {
		if m.over || len(m.arrived) < len(m.items) {
			continue
		}
		stale := m.seq == 0 && slices.ContainsFunc(messages, func(later *modelMessage) bool {
			return later.order > m.order && later.queued == m.queued && slices.Contains(ran, later.name)
		})
		waits := slices.ContainsFunc(messages, func(other *modelMessage) bool {
			return other.seq != 0 && !other.over && other.bulk == m.bulk && (other.seq < m.seq || other.seq <= m.after)
		})
		if m.over = stale || !waits; m.over && !stale {
			ran = append(ran, m.name)
		}
	}
	return ran
}

// O1, O2, O5, O6, O7 and O10, under any loss, duplication and reordering.
func TestOrdererAgainstTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		messages, items := drawMessages(t)
		arrivals := rapid.SliceOfN(rapid.SampledFrom(items), 0, 2*len(items)).Draw(t, "arrivals")
		for _, it := range rapid.Permutation(items).Draw(t, "resends") {
			if it.seq != 0 {
				arrivals = append(arrivals, it)
			}
		}
		var o orderer
		var want []string
		h, got := hold{maxBytes: 1 << 20, maxPieces: 3}, newReleases()
		for _, it := range arrivals {
			messages[it.channel].arrived[it.piece] = true
			want = runnable(messages, want)

			it.body = slices.Clone(it.body)
			require.Nil(t, o.accept(&it, &h, got))
			clear(it.body) // A link reuses its buffer.
			require.Equal(t, want, got.bodies)
		}
		for _, m := range messages {
			require.True(t, m.seq == 0 || slices.Contains(got.bodies, m.name), "%s never ran", m.name)
		}
		require.Equal(t, hold{maxBytes: 1 << 20, maxPieces: 3}, h, "nothing is left held")
	})
}

func TestOrdererBoundsParkedCalls(t *testing.T) {
	var o orderer
	h, got := hold{maxBytes: 1 << 20, maxPieces: 1}, newReleases()
	for i := range uint64(maxParked + 5) {
		require.Nil(t, o.accept(&item{head: head{order: 2 + i, after: 1}}, &h, got))
	}
	assert.Equal(t, map[reasons.Reason]int{reasons.Saturated: 5}, got.discards)
	assert.Empty(t, got.bodies)

	require.Nil(t, o.accept(&item{head: head{seq: 1, order: 1}}, &h, got))
	assert.Len(t, got.bodies, 1+maxParked)
	assert.Zero(t, h.parked)
}

func TestOrdererBoundsWhatNeverCompletes(t *testing.T) {
	for name, next := range map[string]func(i uint64) item{
		"early messages": func(i uint64) item { return item{head: head{seq: 2 + i}, body: filled(100)} },
		"empty messages": func(i uint64) item { return item{head: head{seq: 2 + i}} },
		"first pieces":   func(i uint64) item { return item{head: head{seq: 1 + i}, pieces: 2, body: filled(1024)} },
	} {
		t.Run(name, func(t *testing.T) {
			var o orderer
			var err *report.Error
			h, got := hold{maxBytes: 64 << 10, maxPieces: 2}, newReleases()
			for i := uint64(0); err == nil; i++ {
				require.LessOrEqual(t, int(i)*pieceOverhead, h.maxBytes)
				it := next(i)
				err = o.accept(&it, &h, got)
				require.LessOrEqual(t, h.bytes, h.maxBytes)
			}
			assert.True(t, strings.Contains(err.Detail, "HeldBytes"), err)
			assert.Equal(t, len(o.lanes[0].held), o.abandon(&h))
			assert.Zero(t, h.bytes)
		})
	}
}
