package delivery

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

const packetBytes = 1100

func oversized(p worldtest.Packet) bool { return len(p.Data) > packetBytes }

func TestO10_LargeReliableCallsArriveWholeAndInOrderUnderLoss(t *testing.T) {
	bothWays(t, worldtest.Config{Seed: 10}, func(t *testing.T, r *rig, g *guest, d direction) {
		g.Link.SetConditions(awful(), awful())
		tr := watchLink(g)
		sizes := []int{65_000, 0, 1010, 1015, 1016, 1017, 1024, 1025, 2040, 2048, 9000}
		for i, size := range sizes {
			require.NoError(t, d.try(d.reliable, &Note{Label: "c", Padding: noise(size, byte(i))}))
		}
		r.Converge()
		events := d.receiver.Events(g.pawn)
		require.Len(t, events, len(sizes))
		for i, e := range events {
			assert.True(t, bytes.Equal(noise(sizes[i], byte(i)), e.Data), "call %d", i)
		}
		n, _ := tr.count(oversized)
		assert.Zero(t, n)
	})
}

func TestO10_ACallAboveItsLimitFailsAtOnceAndBlocksNothing(t *testing.T) {
	config := limited(world.Limits{CallBytes: 5000})
	config.FirstTick, config.FirstPacket = 1<<50, 1<<50
	bothWays(t, config, func(t *testing.T, r *rig, g *guest, d direction) {
		tr := watchLink(g)
		const framing = 6 // Of a Note with a label of one letter.
		assert.ErrorIs(t, d.try(d.reliable, &Note{Label: "x", Padding: filled(5001-framing, 1)}), reasons.TooLarge)
		err := d.try(d.ordered, &Note{Label: "y", Padding: filled(1025-framing, 1)})
		assert.ErrorIs(t, err, reasons.TooLarge)
		assert.ErrorContains(t, err, "it has 1025 bytes, and the limit is 1024")
		require.NoError(t, d.try(d.reliable, &Note{Label: "a", Padding: filled(5000-framing, 1)}))
		require.NoError(t, d.try(d.ordered, &Note{Label: "b", Padding: filled(1024-framing, 1)}))
		r.Converge()
		assert.Equal(t, []string{"a", "b"}, d.receiver.Ran(g.pawn))
		assert.Equal(t, map[actors.Reason]uint64{reasons.TooLarge: 2}, r.Drops())
		n, _ := tr.count(oversized)
		assert.Zero(t, n)
	})
}

func TestO10_ASplitBlockIsOneVersionAndCompletesWhileTheActorKeepsChanging(t *testing.T) {
	r := start(t, worldtest.Config{Seed: 10})
	g := r.join("ann")
	g.Link.SetConditions(awful(), awful())
	var versions []int64
	g.React(func(ctx *actors.Context, e Event) {
		if n := Self(ctx).State.N; e.What == "blob" {
			assert.True(t, bytes.Equal(noise(20_000, byte(n)), e.Data), "version %d is torn", n)
			versions = append(versions, n)
		}
	})
	for n := range int64(8 * second) {
		r.as(g.pawn, func(_ *actors.Context, p *Puppet) { p.State.N, p.State.Blob = n, noise(20_000, byte(n)) })
		r.Tick(1)
	}
	assert.GreaterOrEqual(t, len(versions), 3)
	r.Converge()
	assert.IsIncreasing(t, versions)
	g.React(nil)
}

func TestO10_OnlyTheLostPartOfASplitBlockIsSentAgain(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	tr, parts := watchLink(g), 0
	g.Link.Lose(func(p worldtest.Packet) bool {
		if len(p.Data) > 1000 {
			parts++
		}
		return len(p.Data) > 1000 && parts == 3
	})
	r.as(g.pawn, func(_ *actors.Context, p *Puppet) { p.State.Blob = noise(10_000, 1) })
	r.Converge()
	_, size := tr.count(worldtest.Down)
	assert.InDelta(t, 11_400, size, 400)
}

func TestO10_AnActorLargerThanTheBudgetOfASecondArrivesAndThenChanges(t *testing.T) {
	r := start(t, worldtest.Config{Seed: 3})
	g, thing := r.join("ann"), r.thing()
	g.Link.SetConditions(awful(), awful())
	r.as(thing, func(_ *actors.Context, p *Puppet) { p.State.Blob = noise(300_000, 1) })
	for n := range int64(2 * second) {
		r.set(thing, n)
		r.Tick(1)
	}
	r.Converge()
	assert.EqualValues(t, 2*second-1, g.state(thing).N)
	assert.Len(t, g.state(thing).Blob, 300_000)
}

func TestO11_OverflowClosesThatConnectionAloneAndTheLogNamesTheCall(t *testing.T) {
	for name, limits := range map[string]world.Limits{"calls": {ReliableCalls: 20}, "bytes": {ReliableBytes: 20 * 1010}} {
		t.Run(name, func(t *testing.T) {
			r := start(t, limited(limits))
			slow, fine, thing := r.join("slow"), r.join("fine"), r.thing()
			r.Settle()
			slow.Link.Lose(worldtest.Up)
			for range 20 {
				r.send(thing, (*Puppet).PlayersReliableQueued, &Note{Label: "c", Padding: filled(1000, 1)})
				r.Tick(1)
			}
			require.NoError(t, slow.ServerErr(), "the limit itself is allowed")
			r.send(thing, (*Puppet).AllReliable, &Note{Label: "c", Padding: filled(1000, 1)})
			r.Tick(2)
			assert.ErrorIs(t, slow.ServerErr(), reasons.ReliableOverflow)
			assert.ErrorIs(t, slow.Err(), reasons.ReliableOverflow)
			assert.NoError(t, fine.Err())
			assert.Len(t, fine.Ran(thing, "c"), 21)
			lines := r.logged(reasons.ReliableOverflow)
			require.Len(t, lines, 1)
			assert.Equal(t, "slow", lines[0]["name"])
			assert.Contains(t, lines[0]["detail"], "Thing.AllReliable")
		})
	}
}

func TestO11_CallsThatStillWaitCountInBothDirections(t *testing.T) {
	bothWays(t, limited(world.Limits{ReliableCalls: 20}), func(t *testing.T, r *rig, g *guest, d direction) {
		for range 21 {
			_ = d.try(d.reliable, &Note{Label: "c"}) // The last may be refused.
		}
		r.Tick(4)
		assert.ErrorIs(t, g.ServerErr(), reasons.ReliableOverflow)
		assert.ErrorIs(t, g.Err(), reasons.ReliableOverflow)
		assert.ErrorContains(t, g.Err(), "Reliable:")
		assert.Contains(t, fmt.Sprint(r.logged(reasons.ReliableOverflow)), "Reliable:")
	})
}

func TestO11_AcknowledgedCallsDoNotCount(t *testing.T) {
	bothWays(t, limited(world.Limits{ReliableCalls: 20}), func(t *testing.T, r *rig, g *guest, d direction) {
		for range 100 {
			d.call(t, d.reliable, "a", "b", "c")
			r.Tick(1)
		}
		r.Converge()
		assert.Len(t, d.receiver.Ran(g.pawn), 300)
	})
}

const budget = 20_000

// exhaust spends what a connection has saved of its byte budget.
func exhaust(r *rig, g *guest) {
	for range second {
		for range 5 {
			r.send(g.pawn, (*Puppet).Down, &Note{Label: "filler", Padding: filled(900, 1)})
		}
		r.Tick(1)
	}
	g.Forget()
}

func TestO12_PastTheBudgetUnreliableCallsAreDroppedAndEachIsReported(t *testing.T) {
	r := start(t, limited(world.Limits{DownBytesPerSecond: budget}))
	g := r.join("ann")
	exhaust(r, g)
	tr, before := watchLink(g), r.Drops()[reasons.Saturated]
	const calls = 4 * second * 10
	for i := range calls {
		if r.send(g.pawn, (*Puppet).Down, &Note{Label: "c", Padding: filled(300, 1)}); i%10 == 9 {
			r.Tick(1)
		}
	}
	_, size := tr.count(worldtest.Down)
	assert.InDelta(t, 4*budget, size, packetBytes)
	r.Converge()
	assert.EqualValues(t, calls, len(g.Ran(g.pawn))+int(r.Drops()[reasons.Saturated]-before))
	require.Len(t, r.logged(reasons.Saturated), 1)
	assert.Equal(t, "Down", r.logged(reasons.Saturated)[0]["member"])
}

func TestO12_ReliableCallsAreOnlyDelayedAndLeaveStateAQuarter(t *testing.T) {
	for name, c := range map[string]struct{ things, size int }{"small blocks": {40, 200}, "split blocks": {4, 3000}} {
		t.Run(name, func(t *testing.T) {
			r := start(t, limited(world.Limits{DownBytesPerSecond: budget}))
			g := r.join("ann")
			things := make([]actors.Ref, c.things)
			for i := range things {
				things[i] = r.thing()
			}
			r.Settle()
			exhaust(r, g)
			labels := numbered("c", 400)
			for _, label := range labels {
				r.send(g.pawn, (*Puppet).DownReliable, &Note{Label: label, Padding: filled(500, 1)})
			}
			const seconds = 8
			for tick := range seconds * second {
				for _, thing := range things {
					r.as(thing, func(_ *actors.Context, p *Puppet) { p.State.Blob = noise(c.size, byte(tick)) })
				}
				r.Tick(1)
			}
			state := 0
			for _, thing := range things {
				state += c.size * len(g.Ran(thing, "blob"))
			}
			// Framing takes some of each share, and some blocks are half sent.
			assert.Greater(t, state, seconds*budget/4*7/10)
			assert.Greater(t, 500*len(g.Ran(g.pawn)), seconds*budget/2, "state must not starve the calls")
			r.Converge()
			assert.Equal(t, labels, g.Ran(g.pawn))
		})
	}
}

func TestO12_AFloodOfReliableCallsKeepsNeitherOtherChannelsNorArrivalsWaiting(t *testing.T) {
	r := start(t, limited(world.Limits{DownBytesPerSecond: budget}))
	g, other := r.join("ann"), r.thing()
	r.Settle()
	for range 600 {
		r.send(g.pawn, (*Puppet).DownReliable, &Note{Label: "flood", Padding: filled(500, 1)})
	}
	r.Tick(2 * second)
	r.call(other, (*Puppet).AllReliable, "through")
	small, large := r.thing(), r.thing()
	r.as(large, func(_ *actors.Context, p *Puppet) { p.State.Blob = noise(4000, 1) })
	assert.True(t, r.Until(2*time.Second, func() bool { return len(g.Ran(other, "through")) == 1 && g.has(small) && g.has(large) }))
	assert.Less(t, len(g.Ran(g.pawn)), 600)
}

func TestO12_AClientDelaysItsReliableCallsToStayWithinTheServersLimits(t *testing.T) {
	r := start(t, limited(world.Limits{UpCallsPerSecond: 100, UpBytesPerSecond: 10_000, UpBurstBytes: 10_000}))
	g := r.join("ann")
	labels := numbered("c", 500)
	for i, label := range labels {
		require.NoError(t, g.try(g.pawn, (*Puppet).UpReliable, &Note{Label: label, Padding: filled(i, 1)}))
	}
	r.Converge()
	require.NoError(t, g.Err())
	assert.Equal(t, labels, r.server.Ran(g.pawn))
}
