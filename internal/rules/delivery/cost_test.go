package delivery

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// crowd spawns n Things at the origin, each with a blob of the given size.
func (r *rig) crowd(n, size int) (refs []actors.Ref) {
	r.Do(func(ctx *actors.Context) {
		for i := range n {
			refs = append(refs, SpawnThing(ctx, func(s *Thing) { s.Blob = noise(size, byte(i)) }).Ref)
		}
	})
	return refs
}

func TestV4_AnIdleWorldSendsNoPacketAndRunsNoTickUntilAWriteWakesIt(t *testing.T) {
	ticks := 0
	r := start(t, worldtest.Config{World: world.Config{OnTick: func(world.TickReport) { ticks++ }}})
	g, things := r.watch("ann", client.Config{}), r.crowd(100, 0)
	r.Settle()
	r.Tick(2)
	tr, before := watchLink(g), r.LastTick()
	ticks = 0
	r.Tick(60 * second)
	assert.Empty(t, tr.packets)
	assert.Zero(t, ticks)
	assert.Equal(t, before+60*second, r.LastTick(), "the tick number follows the clock")

	r.On(things[0], func(ctx *actors.Context) {
		ctx.AfterTicks(2*second, func(ctx *actors.Context) { Self(ctx).State.N = 1 })
	})
	r.Tick(2*second + 1)
	assert.EqualValues(t, 1, g.state(things[0]).N)
	assert.LessOrEqual(t, ticks, 2)
}

func TestV4_AClientThatMaySendInputCostsAnIdleWorldOnlyAFewBarePackets(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	tr := watchLink(g)
	r.Tick(10 * second)
	packets, size := tr.count(worldtest.Down)
	assert.LessOrEqual(t, packets, 10*3, "it asks for the tick, to keep its stamps right")
	assert.LessOrEqual(t, size, 20*packets)
}

func TestV4_WritesThatChangeNothingVisibleCauseNoPacket(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing := r.watch("ann", client.Config{}), r.thing()
	r.Settle()
	r.Tick(2)
	tr := watchLink(g)
	for n := range int64(second) {
		r.as(thing, func(ctx *actors.Context, p *Puppet) {
			ctx.SetTicking(true)
			ctx.SetPosition(actors.Vec3{X: 0.001}) // Less than half a step.
			p.State.N, p.State.List = 0, []int64{}
			p.State.Secret, p.State.Private, p.State.Opening = n, n, n
		})
		r.Tick(1)
	}
	assert.Empty(t, tr.packets)
}

func TestV4_AnIdleActorCostsAtMostABitInAPacketThatIsSentAnyway(t *testing.T) {
	perPacket := func(idle int) float64 {
		r := start(t, worldtest.Config{})
		g := r.join("ann")
		r.crowd(idle, 0)
		last := r.thing()
		r.Settle()
		tr := watchLink(g)
		for n := range int64(second) {
			r.set(g.pawn, n)
			r.set(last, n)
			r.Tick(1)
		}
		packets, size := tr.count(worldtest.Down)
		return float64(size) / float64(packets)
	}
	assert.LessOrEqual(t, perPacket(400)-perPacket(0), 400.0/8)
}

func TestV4_ADormantActorKeepsItsChannelOutOfRange(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing, door := r.join("ann"), r.thing(), spawn(r, SpawnDoor)
	unseen := spawn(r, SpawnDoor, actors.At(far().Scale(-1)))
	r.must(thing, func(ctx *actors.Context) error { return ctx.SetDormant(true) })
	r.Settle()
	r.move(g.pawn, far())
	r.Tick(10 * second)
	r.set(thing, 1)
	r.call(thing, (*Puppet).All, "call")
	r.Tick(1)
	r.destroy(thing)
	r.Converge()
	assert.Equal(t, []string{"begin", "n=1", "call", "end:destroyed"}, g.Ran(thing))
	assert.True(t, g.has(door))
	assert.False(t, g.has(unseen), "dormancy opens no channel")

	r.must(door, func(ctx *actors.Context) error { return ctx.SetDormant(false) })
	r.Tick(1)
	assert.False(t, g.has(door))
}

func TestV4_TheLastUpdateOfAnActorThatFallsIdleIsNotLost(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	// The client gets a value, unacknowledged, and then loses the change back.
	g.Link.Lose(worldtest.Up)
	r.set(g.pawn, 1)
	r.Tick(1)
	g.Link.Lose(worldtest.Down)
	r.set(g.pawn, 0)
	r.Tick(3 * second)
	g.Link.Heal()
	r.Converge()
	assert.Equal(t, []string{"n=1", "n=0"}, g.Ran(g.pawn))
}

// churn changes a blob of each Thing in every tick, and returns how many updates each got.
func churn(r *rig, g *guest, things []actors.Ref, ticks int) (updates []int) {
	r.Settle()
	exhaust(r, g)
	r.server.React(func(ctx *actors.Context, e Event) {
		if e.What == "tick" {
			Self(ctx).State.Blob = noise(300, byte(e.Tick))
		}
	})
	for _, thing := range things {
		r.On(thing, func(ctx *actors.Context) { ctx.SetTicking(true) })
	}
	r.Tick(ticks)
	for _, thing := range things {
		updates = append(updates, len(g.Ran(thing, "blob")))
	}
	return updates
}

func TestV5_UnderABudgetUpdatesFollowPriorityAndNearnessAndNoneStarves(t *testing.T) {
	r := start(t, limited(world.Limits{DownBytesPerSecond: budget}))
	g, things := r.join("ann"), r.crowd(30, 0)
	const plain, weighty, distant, least = 0, 27, 28, 29
	r.must(things[weighty], func(ctx *actors.Context) error { return ctx.SetPriority(4) })
	r.must(things[least], func(ctx *actors.Context) error { return ctx.SetPriority(0.2) })
	r.move(things[distant], actors.Vec3{X: 100})
	r.move(things[least], actors.Vec3{X: 149})
	updates := churn(r, g, things, 20*second)
	assert.InDelta(t, 4, float64(updates[weighty])/float64(updates[plain]), 1)
	assert.Less(t, updates[distant], updates[plain]*2/3)
	assert.Positive(t, updates[least])
	assert.LessOrEqual(t, slices.Max(updates[:weighty])-slices.Min(updates[:weighty]), 5, "equals get equal shares")
}

func TestV5_AnActorArrivesWhileOthersUseUpTheBudget(t *testing.T) {
	r := start(t, limited(world.Limits{DownBytesPerSecond: budget}))
	g := r.join("ann")
	churn(r, g, r.crowd(30, 0), second)
	small, large := r.crowd(1, 0)[0], r.crowd(1, 5000)[0]
	assert.True(t, r.Until(3*time.Second, func() bool { return g.has(small) && g.has(large) }))
}

func TestV5_ALargeJoinIsPacedNearestFirstAndOverflowsNothing(t *testing.T) {
	const rate = 50_000
	r := start(t, limited(world.Limits{DownBytesPerSecond: rate, ReliableCalls: 8, ReliableBytes: 2000}))
	distant := r.crowd(1000, 100)
	for _, thing := range distant {
		r.move(thing, actors.Vec3{X: 140})
	}
	near := r.crowd(1000, 100)
	r.Tick(1)
	lossy := emulate.Conditions{Loss: 0.05, Delay: 50 * time.Millisecond}
	g := r.connect("ann", client.Config{Network: emulate.Config{Up: lossy, Down: lossy}})
	tr, began := watchLink(g), r.Now()
	require.True(t, r.Until(time.Minute, func() bool { return len(g.Actors()) > 0 }))
	assert.True(t, r.Until(time.Second, func() bool { return g.Player().Controller != 0 }), "the controller does not wait for the crowd")
	require.True(t, r.Until(time.Minute, func() bool { return len(g.Actors()) > 800 }))
	assert.False(t, slices.ContainsFunc(distant, g.has))
	r.Converge()
	require.NoError(t, g.Err())
	assert.Len(t, g.Actors(), len(near)+len(distant)+1)
	_, size := tr.count(worldtest.Down)
	assert.Less(t, float64(size), rate*(1+r.Now().Sub(began).Seconds()))
	assert.Empty(t, r.Drops())
}

func TestV5_ALargeJoinIsNotOverflowedByCallsOnActorsThatHaveYetToArrive(t *testing.T) {
	r := start(t, limited(world.Limits{StateBytes: 32 << 10, CallBytes: 32 << 10, HeldBytes: 64 << 10, ReliableBytes: 32 << 10, ReliableCalls: 200}))
	things := r.crowd(100, 8000)
	g := r.watch("ann", client.Config{})
	for _, thing := range things {
		r.call(thing, (*Puppet).AllReliable, "hello")
	}
	r.Converge()
	require.NoError(t, g.Err())
	for _, thing := range things {
		assert.Equal(t, []string{"begin", "blob", "hello"}, g.Ran(thing))
	}
}

func TestV5_ANarrowNetworkSlowsTheSenderAndStillConverges(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.Link.SetConditions(emulate.Conditions{}, emulate.Conditions{Rate: 20_000, Delay: 30 * time.Millisecond})
	tr := watchLink(g)
	r.crowd(1000, 200)
	r.Converge()
	require.NoError(t, g.Err())
	_, size := tr.count(worldtest.Down)
	assert.Less(t, size, 3*1000*200, "most of what is sent gets through")
}

func TestV5_AStalledClientHoldsUpNobodyAndCatchesUp(t *testing.T) {
	r := start(t, worldtest.Config{})
	slow, fine, thing := r.join("slow"), r.join("fine"), r.thing()
	r.Settle()
	slow.Stalled = true
	labels := numbered("c", 30)
	for n := range 30 * second {
		if r.set(thing, int64(n)); n%second == 0 {
			r.call(thing, (*Puppet).AllReliable, labels[n/second])
			r.call(thing, (*Puppet).All, "effect")
		}
		r.Tick(1)
		require.EqualValues(t, n, fine.state(thing).N)
	}
	slow.Stalled = false
	r.Converge()
	require.NoError(t, slow.Err())
	assert.Equal(t, labels, slow.Ran(thing, labels...))
	assert.Less(t, len(slow.Ran(thing)), len(labels)+second, "state coalesces")
	assert.EqualValues(t, len(labels), len(slow.Ran(thing, "effect"))+int(slow.Drops()[reasons.ClientStalled]+r.World.Drops()[reasons.Saturated]))
	assert.Positive(t, slow.Drops()[reasons.ClientStalled])
}
