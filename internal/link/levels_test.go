package link

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

func enter(seq uint64, m *wirepb.Enter) *wirepb.Item {
	return &wirepb.Item{Kind: wirepb.Kind_ENTER, Seq: seq, Body: marshal(m)}
}

func gone(seq uint64, keys ...string) *wirepb.Item {
	return &wirepb.Item{Kind: wirepb.Kind_GONE, Seq: seq, Body: marshal(&wirepb.Gone{Keys: keys})}
}

func loaded(seq, epoch uint64) *wirepb.Item {
	return &wirepb.Item{Kind: wirepb.Kind_LOADED, Seq: seq, Body: marshal(&wirepb.Loaded{Epoch: epoch})}
}

// opening returns the arrival of a walker whose id and serial are its channel's number.
func (r *rig) opening(channel uint64, m *wirepb.Open) *wirepb.Packet {
	m.Actor, m.State = channel, r.block(channel)
	return carrying(channel, &wirepb.Item{Kind: wirepb.Kind_OPEN, Seq: 1, Body: marshal(m)})
}

// story returns the events so far, but for blocks.
func (r *rig) story() (lines []string) {
	for _, e := range r.events {
		switch e.Kind {
		case wirepb.Kind_STATE:
		case wirepb.Kind_ENTER:
			lines = append(lines, fmt.Sprint("ENTER ", e.Detail.Level.Epoch, " ", e.Detail.Gone))
		case wirepb.Kind_GONE:
			lines = append(lines, fmt.Sprint("GONE ", e.Detail.Gone))
		default:
			lines = append(lines, fmt.Sprint(e.Kind, " ", e.Channel.Actor))
		}
	}
	return lines
}

func keys(n, size int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprintf("%0*d", size, i)
	}
	return all
}

func TestG3_TheNextLevelIsAnnouncedOnceEveryCloseIsAcknowledged(t *testing.T) {
	r := newRig(t, rigConfig{})
	r.server.Enter(1, "", false, nil)
	r.populate(1)
	r.down.cut()
	r.run(1, func() { r.server.Feed().Closes = []frame.Closing{{Slot: 0, Cause: wirepb.Close_TRAVELLED}} })
	r.down.mend()
	r.server.Enter(2, "arena", true, []string{"door"})
	r.settle()
	require.Equal(t, []string{"CLOSE 1", "ENTER 2 [door]"}, r.story())
	assert.Equal(t, wirepb.Close_TRAVELLED, r.events[0].Detail.Cause)
	assert.Equal(t, "arena", r.events[1].Detail.Level.Level)
	assert.Zero(t, r.server.Loaded())

	r.client.Loaded(2)
	r.server.Gone("chest")
	r.settle()
	assert.EqualValues(t, 2, r.server.Loaded())
	assert.Equal(t, "GONE [chest]", r.story()[2])
}

func TestG3_ALoadMayEndAfterTheMatchHasMovedOn(t *testing.T) {
	r := newRig(t, rigConfig{})
	for epoch := range uint64(4) {
		r.server.Enter(1+epoch, "arena", true, nil)
		r.settle()
	}
	for _, epoch := range []uint64{2, 4} {
		r.client.Loaded(epoch)
		r.settle()
		assert.Equal(t, epoch, r.server.Loaded())
	}
}

func TestG6_AJoinerGetsThousandsOfKeysAtOnceOverABadLink(t *testing.T) {
	for _, size := range []int{5, limits.KeyBytes} {
		r, want := newRig(t, tight()), keys(5000, size)
		r.down.Set(emulate.Conditions{Delay: 40 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.1})
		r.server.Enter(1, "arena", true, want)
		r.run(2*rigRate, func() { require.Less(t, r.server.backlog.total, 2*r.server.limits.HeldBytes) })
		r.settle()
		require.Len(t, r.events, 1)
		assert.True(t, slices.Equal(want, r.events[0].Detail.Gone))
	}
}

func TestG6_ALevelWhoseKeysAreStillComingGivesWayToTheNext(t *testing.T) {
	r := newRig(t, tight())
	r.server.Enter(1, "lobby", true, keys(5000, limits.KeyBytes))
	r.run(10, nil)
	require.False(t, r.client.Admitted())
	r.server.Enter(2, "arena", true, []string{"door"})
	r.settle()
	assert.Equal(t, []string{"ENTER 2 [door]"}, r.story())
}

func TestG1_TheLevelAndTheFirstChannelsComeFirstInAnyOrderOfArrival(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {0, 3, 1, 2}, {2, 0, 3, 1}} {
		r := newRig(t, rigConfig{})
		packets := []*wirepb.Packet{carrying(0, enter(2, &wirepb.Enter{Epoch: 1}))}
		for channel := range uint64(3) {
			packets = append(packets, r.opening(1+channel, &wirepb.Open{First: 2}))
		}
		for _, i := range order {
			r.toClient(packets[i])
			r.clientTick()
		}
		assert.Equal(t, []string{"ENTER 1 []", "OPEN 1", "OPEN 2", "OPEN 3"}, r.story(), order)
	}
}

// The game takes no event until the first channels have opened, so the events
// that wait meanwhile must not pause what it waits for.
func TestG1_ALargeJoinNeverWaitsForItself(t *testing.T) {
	for name, c := range map[string]struct{ keys, firstBytes int }{
		"many destroyed keys": {keys: 5000},
		"large first actors":  {firstBytes: 30 << 10},
		"both":                {5000, 30 << 10},
	} {
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				r := newRig(t, tight())
				r.down.Line = emulate.NewLine(emulate.Conditions{Delay: 40 * time.Millisecond, Loss: 0.05 * float64(seed)}, seed)
				r.server.Enter(1, "", false, keys(c.keys, 40))
				r.run(1, func() {
					for i := range 1000 {
						if a := r.spawn(); i < 3 {
							a.SetBody(r.body(string(filled(c.firstBytes))))
						}
					}
					r.server.Feed().First = []int32{2, 0, 1}
				})
				r.settle()
				require.Len(t, r.story(), 1001)
				assert.Equal(t, []string{"OPEN 3", "OPEN 1", "OPEN 2"}, r.story()[1:4])
			})
		}
	}
}

func TestAClientGivesUpOnWhatIsAnnouncedAndNeverComes(t *testing.T) {
	for name, announce := range map[string]func(r *rig){
		"a first channel": func(r *rig) {
			r.toClient(carrying(0, enter(2, &wirepb.Enter{Epoch: 1})))
			r.toClient(r.opening(2, &wirepb.Open{First: 2}))
		},
		"the level of a first channel": func(r *rig) { r.toClient(r.opening(1, &wirepb.Open{First: 1})) },
		"destroyed keys":               func(r *rig) { r.toClient(carrying(0, enter(2, &wirepb.Enter{Epoch: 1, Gone: 2}), gone(3, "door"))) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, rigConfig{})
			announce(r)
			r.run(30*rigRate, nil)
			r.requireAlive()
			r.run(int(limits.Ticks(r.client.limits.Load, rigRate)), nil)
			requireFailure(t, reasons.Timeout, r.client.Failure())
			assert.Empty(t, r.events)
		})
	}
}

func TestWhatWaitsForAFirstChannelIsBounded(t *testing.T) {
	r := newRig(t, tight())
	r.toClient(r.opening(2, &wirepb.Open{First: 2}))
	for i := range uint64(3000) {
		r.tick++
		p := carrying(2, &wirepb.Item{Seq: 2 + i, Order: 1 + i})
		p.Blocks = r.block(2)
		r.toClient(p)
		require.Empty(t, r.client.Events(r.now))
	}
	assert.LessOrEqual(t, len(r.client.queue.events)*eventOverhead, 4*r.client.limits.HeldBytes)
}

func TestServerRefusesALoadOutOfTurn(t *testing.T) {
	for name, items := range map[string][]*wirepb.Item{
		"twice":               {loaded(3, 2), loaded(4, 2)},
		"backwards":           {loaded(3, 2), loaded(4, 1)},
		"early":               {loaded(3, 3)},
		"of no level":         {loaded(3, 0)},
		"that does not parse": {{Kind: wirepb.Kind_LOADED, Seq: 3, Body: []byte{0xff}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, rigConfig{})
			r.server.Enter(2, "arena", true, nil)
			r.settle()
			r.server.Enter(3, "lobby", true, nil) // The client has not been told yet.
			r.toServer(carrying(0, items...))
			r.server.Close(nil)
			r.run(2, nil)
			requireFailure(t, reasons.ProtocolViolation, r.client.Failure())
			assert.Contains(t, r.client.Failure().Detail, "loaded a level twice, or one that it was not told of")
		})
	}
}

func TestServerRefusesNewsOfLevelsInTheWrongPlace(t *testing.T) {
	inBulk := loaded(1, 1)
	inBulk.Bulk = true
	for name, p := range map[string]*wirepb.Packet{
		"an unreliable load":      carrying(0, loaded(0, 1)),
		"a load in the bulk lane": carrying(0, inBulk),
		"a load on an actor":      carrying(1, loaded(1, 1)),
		"a level":                 carrying(0, enter(3, &wirepb.Enter{Epoch: 2})),
		"keys":                    carrying(0, gone(3, "door")),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, rigConfig{})
			r.server.Enter(1, "arena", true, nil)
			r.populate(1).toServer(p)
			requireFailure(t, reasons.ProtocolViolation, r.server.Failure())
			assert.Zero(t, r.server.Loaded())
		})
	}
}

func TestClientRefusesBadNewsOfLevels(t *testing.T) {
	r, long := newRig(t, rigConfig{}), strings.Repeat("x", limits.KeyBytes+1)
	first, inBulk := enter(2, &wirepb.Enter{Epoch: 5}), enter(1, &wirepb.Enter{Epoch: 5})
	inBulk.Bulk = true
	news := func(items ...*wirepb.Item) []*wirepb.Packet { return []*wirepb.Packet{carrying(0, items...)} }
	for name, packets := range map[string][]*wirepb.Packet{
		"keys before any level":         news(gone(2, "door")),
		"a level with no epoch":         news(enter(2, &wirepb.Enter{})),
		"a level twice":                 news(first, enter(3, &wirepb.Enter{Epoch: 5})),
		"an earlier level":              news(first, enter(3, &wirepb.Enter{Epoch: 4})),
		"an earlier level, during keys": news(enter(2, &wirepb.Enter{Epoch: 5, Gone: 1}), enter(3, &wirepb.Enter{Epoch: 4})),
		"a level that does not parse":   news(&wirepb.Item{Kind: wirepb.Kind_ENTER, Seq: 2, Body: []byte{0xff}}),
		"keys that do not parse":        news(first, &wirepb.Item{Kind: wirepb.Kind_GONE, Seq: 3, Body: []byte{0xff}}),
		"an unreliable level":           news(enter(0, &wirepb.Enter{Epoch: 1})),
		"a level in the bulk lane":      news(inBulk),
		"a load":                        news(first, loaded(3, 5)),
		"too long a name":               news(enter(2, &wirepb.Enter{Epoch: 1, Level: long})),
		"too long a key":                news(first, gone(3, "door", long)),
		"too many keys to come":         news(enter(2, &wirepb.Enter{Epoch: 1, Gone: 1 << 40})),
		"too long a key of an actor":    append(news(first), r.opening(1, &wirepb.Open{Key: long})),
		"too many first channels":       append(news(first), r.opening(1, &wirepb.Open{First: 2*limits.Seats + 2})),
		"a level on an actor":           append(news(first), r.opening(1, &wirepb.Open{}), carrying(1, enter(2, &wirepb.Enter{Epoch: 6}))),
		"a level before the last close": append(news(first), r.opening(1, &wirepb.Open{}), carrying(0, enter(3, &wirepb.Enter{Epoch: 6, Load: true}))),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, rigConfig{})
			for _, p := range packets {
				r.requireAlive()
				r.toClient(p)
			}
			requireFailure(t, reasons.ProtocolViolation, r.client.Failure())
		})
	}
}

func TestClientTakesNoMoreKeysThanAMatchHasActors(t *testing.T) {
	r := newRig(t, rigConfig{})
	r.client.limits.Actors = 100
	r.toClient(carrying(0, enter(2, &wirepb.Enter{Epoch: 1, Gone: 60}), gone(3, keys(60, 2)...), gone(4, keys(40, 3)...)))
	r.requireAlive()
	r.toClient(carrying(0, gone(5, "one more")))
	requireFailure(t, reasons.ProtocolViolation, r.client.Failure())
	assert.Contains(t, r.client.Failure().Detail, "too many keys")
}

func TestAStalledClientBoundsTheKeysThatItHolds(t *testing.T) {
	r, seq := newRig(t, tight()), uint64(1)
	send := func(it *wirepb.Item) {
		seq++
		it.Seq = seq
		r.toClient(carrying(0, it))
	}
	for epoch := range uint64(50) {
		send(enter(0, &wirepb.Enter{Epoch: 1 + epoch, Gone: 700}))
		for range 100 {
			send(gone(0, keys(7, limits.KeyBytes)...))
		}
	}
	held := 0
	for _, e := range r.client.queue.events {
		held += len(e.Detail.Gone) * limits.KeyBytes
	}
	assert.LessOrEqual(t, held, 2*r.client.limits.HeldBytes+2*700*limits.KeyBytes, "what fills the queue, and the last two levels")
}
