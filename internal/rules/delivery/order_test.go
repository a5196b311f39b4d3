package delivery

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestO1_OnAnAwfulLinkReliableCallsRunOnceAndOthersAtMostOnce(t *testing.T) {
	// The counters cross the widths at which others wrap.
	for _, first := range []uint64{1, 1<<16 - 40, 1<<32 - 40} {
		t.Run(fmt.Sprint("from ", first), func(t *testing.T) {
			bothWays(t, worldtest.Config{Seed: first, FirstTick: first, FirstPacket: first}, func(t *testing.T, r *rig, g *guest, d direction) {
				g.Link.SetConditions(awful(), awful())
				tr := watchLink(g)
				reliable, unreliable := numbered("r", 100), numbered("u", 100)
				for i := range reliable {
					d.call(t, d.reliable, reliable[i])
					d.call(t, d.unreliable, unreliable[i])
					r.Tick(1)
				}
				r.Converge()
				assert.Equal(t, reliable, d.receiver.Ran(g.pawn, reliable...))
				ran := d.receiver.Ran(g.pawn, unreliable...)
				assert.Equal(t, slices.DeleteFunc(slices.Clone(unreliable), func(l string) bool { return !slices.Contains(ran, l) }), ran)
				assert.Greater(t, len(ran), 30)
				assert.Less(t, len(ran), 100)
				for _, label := range unreliable {
					sent, _ := tr.count(labelled(label))
					assert.LessOrEqual(t, sent, 1, label)
				}
			})
		})
	}
}

func TestO1_AResendWhoseAcknowledgementWasLostDoesNotRunAgain(t *testing.T) {
	bothWays(t, worldtest.Config{}, func(t *testing.T, r *rig, g *guest, d direction) {
		tr := watchLink(g)
		g.Link.Lose(func(p worldtest.Packet) bool { return !d.packets(p) })
		d.call(t, d.reliable, "once")
		r.Tick(3 * second)
		g.Link.Heal()
		r.Converge()
		sent, _ := tr.count(labelled("once"))
		assert.Greater(t, sent, 1)
		assert.Equal(t, []string{"once"}, d.receiver.Ran(g.pawn))
	})
}

func TestO1_ReliableCallsSurviveAnOutageJustShortOfTheTimeout(t *testing.T) {
	bothWays(t, worldtest.Config{}, func(t *testing.T, r *rig, g *guest, d direction) {
		g.Link.Delay(worldtest.Up, worldtest.Down)
		labels := numbered("r", 9*second)
		for _, label := range labels {
			d.call(t, d.reliable, label)
			r.Tick(1)
		}
		g.Link.HealReversed()
		r.Converge()
		require.NoError(t, g.Err())
		assert.Equal(t, labels, d.receiver.Ran(g.pawn))
	})
}

func TestO1_AQuietActorStillWorksAfterManyPacketsAndTicks(t *testing.T) {
	r := start(t, worldtest.Config{FirstTick: 1<<16 - 500, FirstPacket: 1<<16 - 500})
	g, quiet := r.join("ann"), r.thing()
	r.set(quiet, 1)
	r.call(quiet, (*Puppet).AllReliable, "before")
	for i := range int64(1100) {
		r.set(g.pawn, i)
		r.Tick(1)
	}
	r.set(quiet, 2)
	r.call(quiet, (*Puppet).All, "after")
	r.Converge()
	assert.Equal(t, []string{"begin", "n=1", "before", "n=2", "after"}, g.Ran(quiet))
}

func TestO2_AnActorAndItsComponentsShareOneOrder(t *testing.T) {
	r := start(t, worldtest.Config{Seed: 2})
	g := r.join("ann")
	r.must(g.pawn, func(ctx *actors.Context) error {
		_, err := AddGadget(ctx, 0, nil)
		return err
	})
	r.Settle()
	g.Link.Split(true)
	g.Link.SetConditions(awful(), awful())
	down := []stub{(*Puppet).DownReliable, (*Puppet).AllReliable, func(_ *Puppet, ctx *actors.Context, n *Note) error { return GadgetOf(ctx, 0).AllReliable(ctx, n) }}
	up := []stub{(*Puppet).UpReliable, func(_ *Puppet, ctx *actors.Context, n *Note) error { return GadgetOf(ctx, 0).UpReliable(ctx, n) }}
	downs, ups := numbered("d", 90), numbered("u", 90)
	for i := range downs {
		r.call(g.pawn, down[i%3], downs[i])
		if g.call(up[i%2], ups[i]); i%4 == 0 {
			r.Tick(1)
		}
	}
	r.Converge()
	assert.Equal(t, downs, g.Ran(g.pawn))
	assert.Equal(t, ups, r.server.Ran(g.pawn, ups...))
}

func TestO3_ALossOnOneChannelHoldsUpNoOther(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	other := r.thing(actors.OwnedBy(g.pawn))
	r.Settle()
	g.Forget()
	r.server.Forget()
	g.Link.Split(true)
	g.Link.Lose(labelled("lost"))
	r.send(g.pawn, (*Puppet).DownReliable, &Note{Label: "lost", Padding: filled(5000, 1)})
	g.call((*Puppet).UpReliable, "lost")
	r.Tick(1)
	r.call(other, (*Puppet).DownReliable, "down")
	r.set(other, 1)
	require.NoError(t, g.try(other, (*Puppet).UpReliable, &Note{Label: "up"}))
	newcomer := r.thing()
	r.Tick(6)
	assert.Equal(t, []string{"down", "n=1"}, g.Ran(other))
	assert.Equal(t, []string{"up"}, r.server.Ran(other))
	assert.True(t, g.has(newcomer))
	assert.Empty(t, g.Ran(g.pawn))
	assert.Empty(t, r.server.Ran(g.pawn))
}

func TestO4_OneTicksItemsRunInTheOrderOfTheirSendPolicies(t *testing.T) {
	for _, split := range []bool{false, true} {
		r := start(t, worldtest.Config{})
		g := r.join("ann")
		thing := r.thing(actors.OwnedBy(g.pawn))
		r.Settle()
		g.Forget()
		g.Link.Split(split)
		r.call(thing, (*Puppet).All, "queued multicast")
		r.call(thing, (*Puppet).Down, "unicast")
		r.call(thing, (*Puppet).PlayersReliableQueued, "reliable, forced to queue")
		r.set(thing, 1)
		r.call(thing, (*Puppet).AllForced, "multicast, forced to send")
		r.call(thing, (*Puppet).DownQueued, "unicast, forced to queue")
		r.call(thing, (*Puppet).AllReliable, "reliable multicast")
		r.call(thing, (*Puppet).Players, "queued players")
		r.destroy(thing)
		assert.Empty(t, g.Ran(thing), "both kinds leave at the end of the tick")
		r.Tick(1)
		assert.Equal(t, []string{
			"unicast", "multicast, forced to send", "reliable multicast", "n=1",
			"queued multicast", "reliable, forced to queue", "unicast, forced to queue", "queued players", "end:destroyed",
		}, g.Ran(thing))
	}
}

func TestO4_TheBlockOverwritesWhatAnImmediateCallWroteAndNotAQueuedOne(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.React(func(ctx *actors.Context, e Event) {
		if e.What == "write" {
			Self(ctx).State.N = -1
		}
	})
	r.set(g.pawn, 1)
	r.call(g.pawn, (*Puppet).Down, "write")
	r.Tick(1)
	assert.EqualValues(t, 1, g.state(g.pawn).N)
	r.set(g.pawn, 2)
	r.call(g.pawn, (*Puppet).DownQueued, "write")
	r.Tick(1)
	assert.EqualValues(t, -1, g.state(g.pawn).N)
}

func TestO4_AQueuedCallForcesTheBlockOutAheadOfIt(t *testing.T) {
	for name, call := range map[string]stub{"unreliable": (*Puppet).All, "reliable": (*Puppet).PlayersReliableQueued} {
		t.Run(name, func(t *testing.T) {
			r := start(t, worldtest.Config{})
			g := r.join("ann")
			r.must(g.pawn, func(ctx *actors.Context) error { return ctx.SetUpdateFrequency(0.1) })
			r.set(g.pawn, 1)
			r.call(g.pawn, (*Puppet).Down, "immediate")
			r.Tick(3)
			r.call(g.pawn, call, "queued")
			r.Tick(1)
			assert.Equal(t, []string{"immediate", "n=1", "queued"}, g.Ran(g.pawn))
		})
	}
}

func TestO4_AReliableQueuedCallFollowsABlockThatTakesManyTicksToSend(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	r.as(g.pawn, func(_ *actors.Context, p *Puppet) { p.State.Blob = noise(200_000, 1) })
	r.call(g.pawn, (*Puppet).PlayersReliableQueued, "after the state")
	r.Converge()
	assert.Equal(t, []string{"blob", "after the state"}, g.Ran(g.pawn))
}

func TestO4_AnUnreliableQueuedCallNeverRunsAheadOfItsTicksBlock(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	play := func(size int) []string {
		g.Forget()
		r.as(g.pawn, func(_ *actors.Context, p *Puppet) { p.State.Blob = noise(size, byte(size)) })
		r.call(g.pawn, (*Puppet).All, "queued")
		r.Converge()
		return g.Ran(g.pawn)
	}
	assert.Equal(t, []string{"blob", "queued"}, play(5000))
	assert.Equal(t, []string{"blob"}, play(100_000), "the block spends the tick's budget")
	assert.Equal(t, map[actors.Reason]uint64{reasons.Saturated: 1}, r.Drops())
}

func TestO5_AMissingReliableCallHoldsBackOnlyReliableAndOrderedOnes(t *testing.T) {
	bothWays(t, worldtest.Config{}, func(t *testing.T, r *rig, g *guest, d direction) {
		g.Link.Split(true)
		g.Link.Lose(labelled("missing"))
		d.call(t, d.reliable, "missing", "reliable")
		d.call(t, d.unreliable, "plain")
		d.call(t, d.ordered, "ordered")
		r.set(g.pawn, 7)
		r.Tick(second)
		assert.EqualValues(t, 7, g.state(g.pawn).N)
		calls := []string{"missing", "reliable", "plain", "ordered"}
		assert.Equal(t, []string{"plain"}, d.receiver.Ran(g.pawn, calls...))
		g.Link.Heal()
		r.Converge()
		assert.Equal(t, []string{"plain", "missing", "reliable", "ordered"}, d.receiver.Ran(g.pawn, calls...))
	})
}

func TestO5_ASplitBlockPassesAMissingCallAndTheCloseDoesNot(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing := r.join("ann"), r.thing()
	r.Settle()
	g.Link.Split(true)
	g.Link.Lose(labelled("missing"))
	r.call(thing, (*Puppet).AllReliable, "missing")
	r.as(thing, func(_ *actors.Context, p *Puppet) { p.State.Blob = noise(5000, 1) })
	r.Tick(5)
	r.destroy(thing)
	r.Tick(second)
	assert.Equal(t, []string{"begin", "blob"}, g.Ran(thing))
	g.Link.Heal()
	r.Converge()
	assert.Equal(t, []string{"begin", "blob", "missing", "end:destroyed"}, g.Ran(thing))
}

func TestO6_ALatePacketIsReadButACallThatWasOvertakenIsStale(t *testing.T) {
	bothWays(t, worldtest.Config{}, func(t *testing.T, r *rig, g *guest, d direction) {
		g.Link.Delay(labelled("late"))
		d.call(t, d.unreliable, "late")
		r.Tick(second)
		g.Link.Heal()
		r.Settle()
		assert.Equal(t, []string{"late"}, d.receiver.Ran(g.pawn))

		g.Link.Delay(labelled("overtaken"))
		d.call(t, d.unreliable, "overtaken")
		r.Tick(1)
		d.call(t, d.reliable, "later")
		r.Tick(second)
		g.Link.Heal()
		r.Settle()
		assert.Equal(t, []string{"late", "later"}, d.receiver.Ran(g.pawn))
		assert.EqualValues(t, 1, d.drops()[reasons.Stale])
	})
}

func TestO6_OnlyALaterCallOfTheSameKindOnTheSameChannelMakesOneStale(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, other := r.join("ann"), r.thing()
	r.Settle()
	g.Link.Split(true)
	g.Link.Delay(labelled("old queued"), labelled("old immediate"))
	r.call(g.pawn, (*Puppet).All, "old queued")
	r.call(other, (*Puppet).AllForced, "old immediate")
	r.Tick(1)
	r.call(g.pawn, (*Puppet).AllForced, "new immediate")
	r.call(other, (*Puppet).All, "new queued")
	r.Tick(1)
	g.Link.Heal()
	r.Settle()
	assert.Equal(t, []string{"new immediate", "old queued"}, g.Ran(g.pawn))
	assert.Equal(t, []string{"begin", "new queued", "old immediate"}, g.Ran(other))
	assert.Zero(t, g.Drops()[reasons.Stale])
}

func TestO7_OrderedCallsRunInTheirPlacesAmongResentOnes(t *testing.T) {
	bothWays(t, worldtest.Config{}, func(t *testing.T, r *rig, g *guest, d direction) {
		g.Link.Split(true)
		g.Link.Lose(labelled("correction 1"), labelled("correction 2"), labelled("lost move"))
		d.call(t, d.ordered, "move 0")
		d.call(t, d.reliable, "correction 1")
		d.call(t, d.ordered, "move 1")
		r.Tick(1)
		d.call(t, d.ordered, "lost move")
		d.call(t, d.reliable, "correction 2")
		d.call(t, d.ordered, "move 2")
		r.Tick(second)
		assert.Equal(t, []string{"move 0"}, d.receiver.Ran(g.pawn))
		g.Link.Heal()
		r.Converge()
		assert.Equal(t, []string{"move 0", "correction 1", "move 1", "correction 2", "move 2"}, d.receiver.Ran(g.pawn))
	})
}

func TestO7_OnAnAwfulLinkOrderedAndReliableCallsNeverRunOutOfOrder(t *testing.T) {
	bothWays(t, worldtest.Config{Seed: 7}, func(t *testing.T, r *rig, g *guest, d direction) {
		g.Link.Split(true)
		g.Link.SetConditions(awful(), awful())
		labels := numbered("c", 200)
		for i, label := range labels {
			if d.call(t, []stub{d.reliable, d.ordered, d.ordered}[i%3], label); i%2 == 0 {
				r.Tick(1)
			}
		}
		r.Converge()
		ran := d.receiver.Ran(g.pawn)
		assert.Greater(t, len(ran), 100)
		assert.Equal(t, slices.DeleteFunc(labels, func(l string) bool { return !slices.Contains(ran, l) }), ran)
	})
}

func TestO8_AReliableQueuedCallJoinsTheOrderAtTheEndOfItsTick(t *testing.T) {
	bothWays(t, worldtest.Config{}, func(t *testing.T, r *rig, g *guest, d direction) {
		g.Link.Split(true)
		g.Link.Lose(labelled("queued"))
		d.call(t, d.reliableQueued, "queued")
		d.call(t, d.reliable, "same tick")
		r.Tick(2)
		d.call(t, d.reliable, "next tick")
		r.Tick(second)
		assert.Equal(t, []string{"same tick"}, d.receiver.Ran(g.pawn))
		g.Link.Heal()
		r.Converge()
		assert.Equal(t, []string{"same tick", "queued", "next tick"}, d.receiver.Ran(g.pawn))
	})
}

func TestO9_ReliableCallsWaitForTheActorAndUnreliableOnesAreReported(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing := r.join("ann"), r.thing()
	g.Link.Split(true)
	g.Link.Lose(worldtest.Spawn(thing))
	r.call(thing, (*Puppet).AllReliable, "with the spawn")
	r.call(thing, (*Puppet).All, "dropped")
	r.Tick(1)
	r.set(thing, 5)
	r.call(thing, (*Puppet).AllReliable, "a tick later")
	r.call(thing, (*Puppet).AllForced, "dropped too")
	r.Tick(second)
	assert.Empty(t, g.Ran(thing))
	assert.EqualValues(t, 2, r.Drops()[reasons.NoActor])
	g.Link.Heal()
	r.Converge()
	assert.Equal(t, []string{"begin", "with the spawn", "a tick later", "n=5"}, g.Ran(thing))
}

func TestO9_UnderLossAShortLifeKeepsItsOrder(t *testing.T) {
	r := start(t, worldtest.Config{Seed: 9})
	g := r.join("ann")
	g.Link.Split(true)
	g.Link.SetConditions(awful(), awful())
	var things []actors.Ref
	for i := range 40 {
		thing := r.thing()
		r.call(thing, (*Puppet).AllReliable, "hello")
		r.Tick(i % 3)
		r.set(thing, 1)
		r.call(thing, (*Puppet).AllReliable, "goodbye")
		r.destroy(thing)
		things = append(things, thing)
	}
	r.Tick(second)
	g.Link.SetConditions(emulate.Conditions{}, emulate.Conditions{})
	r.Converge()
	for _, thing := range things {
		assert.Equal(t, []string{"begin", "hello", "goodbye", "end:destroyed"}, g.Ran(thing, "begin", "hello", "goodbye", "end:destroyed"))
		assert.Equal(t, []string{"n=1", "end:destroyed"}, g.Ran(thing, "n=1", "end:destroyed"))
	}
}
