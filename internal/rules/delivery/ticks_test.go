package delivery

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// everyTick runs fn in each Tick of the client's pawn.
func (g *guest) everyTick(fn func(ctx *actors.Context, p *Puppet)) {
	g.React(func(ctx *actors.Context, e Event) {
		if e.What == "tick" {
			fn(ctx, Self(ctx))
		}
	})
	g.On(g.pawn, func(ctx *actors.Context) { ctx.SetTicking(true) })
}

// steer makes the client send input in every tick.
func (g *guest) steer() {
	g.everyTick(func(ctx *actors.Context, p *Puppet) { assert.NoError(g.t, p.SendInput(ctx, &Stick{Tick: ctx.Tick()})) })
}

// stamped returns a note whose label is the caller's tick.
func stamped(ctx *actors.Context) *Note { return &Note{Label: fmt.Sprint(ctx.Tick())} }

func TestT1_ReceivedCallsRunAtTheStartOfATickBeforeTick(t *testing.T) {
	bothWays(t, worldtest.Config{}, func(t *testing.T, r *rig, g *guest, d direction) {
		tick := func(ctx *actors.Context) { ctx.SetTicking(true) }
		r.On(g.pawn, tick)
		g.On(g.pawn, tick)
		for range 20 {
			d.call(t, d.reliable, "call")
			d.call(t, d.reliableQueued, "call")
			r.Tick(1)
		}
		r.Tick(10)
		events := d.receiver.Events(g.pawn)
		require.Len(t, d.receiver.Events(g.pawn, "call"), 40)
		for i, e := range events[1:] {
			if before := events[i]; before.What == "call" {
				assert.Equal(t, before.Tick, e.Tick)
			} else {
				assert.Greater(t, e.Tick, before.Tick)
			}
		}
	})
}

func TestT1_CallsFromEveryKindOfCallbackAreStampedWithItsTick(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	var made []string
	call := func(ctx *actors.Context) {
		made = append(made, stamped(ctx).Label)
		assert.NoError(t, ThingRef{g.pawn}.UpReliable(ctx, stamped(ctx)))
	}
	g.React(func(ctx *actors.Context, e Event) {
		switch e.What {
		case "begin":
			ctx.AfterTicks(3, func(ctx *actors.Context) {
				call(ctx)
				ctx.SetTicking(true)
			})
		case "tick":
			ctx.SetTicking(false)
		}
		call(ctx)
	})
	r.thing()
	r.Tick(8)
	r.call(g.pawn, (*Puppet).Down, "handler")
	r.Tick(8)
	g.Do(call)
	r.Settle()
	g.React(nil)
	require.Len(t, made, 5)
	require.Equal(t, made, r.server.Ran(g.pawn))
	for _, e := range r.server.Events(g.pawn) {
		assert.Equal(t, e.What, fmt.Sprint(e.Tick))
	}
}

func TestT2_TheServerHoldsAnEarlyCallUntilItsTick(t *testing.T) {
	for _, delay := range []time.Duration{0, 40 * time.Millisecond, 200 * time.Millisecond} {
		r := start(t, worldtest.Config{})
		g := r.join("ann")
		g.Link.SetConditions(emulate.Conditions{Delay: delay}, emulate.Conditions{Delay: delay})
		g.everyTick(func(ctx *actors.Context, p *Puppet) { assert.NoError(t, p.UpReliable(ctx, stamped(ctx))) })
		r.Tick(15 * second) // The client's clock adapts to the new delay.
		r.server.Forget()
		r.Tick(2 * second)
		require.NotEmpty(t, r.server.Events(g.pawn))
		for _, e := range r.server.Events(g.pawn) {
			require.Equal(t, e.What, fmt.Sprint(e.Tick), "with a delay of %v", delay)
		}
		g.React(nil)
	}
}

func TestT2_ALateCallRunsAtTheNextTick(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.Link.Delay(worldtest.Up)
	g.call((*Puppet).Up, "late")
	r.Tick(second)
	g.Link.Heal()
	r.Tick(1)
	assert.Equal(t, []Event{{Actor: g.pawn, Tick: r.LastTick(), What: "late"}}, r.server.Events(g.pawn))
}

func TestT2_AClientRunsNoCallBeforeItsStampAfterAnyHitch(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	r.server.React(func(ctx *actors.Context, e Event) {
		if e.What == "tick" {
			assert.NoError(t, Self(ctx).DownReliable(ctx, stamped(ctx)))
		}
	})
	r.On(g.pawn, func(ctx *actors.Context) { ctx.SetTicking(true) })
	for hitch := range 12 {
		g.Stalled = true
		r.Tick(hitch)
		g.Stalled = false
		r.Tick(10)
	}
	last := uint64(0)
	require.NotEmpty(t, g.Events(g.pawn))
	for _, e := range g.Events(g.pawn) {
		var stamp uint64
		_, err := fmt.Sscan(e.What, &stamp)
		require.NoError(t, err)
		require.GreaterOrEqual(t, e.Tick, stamp)
		require.GreaterOrEqual(t, e.Tick, last)
		last = e.Tick
	}
}

func TestT2_AnHonestClientThatHearsNothingNeverPassesTheLead(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.steer()
	g.Link.Lose(worldtest.Down)
	r.Tick(8 * second)
	g.Link.Heal()
	r.Tick(second)
	assert.NoError(t, g.ServerErr())
	g.React(nil)
}

func TestT4_InputIsRepeatedAndAppliedOnceAtItsTick(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.steer()
	r.On(g.pawn, func(ctx *actors.Context) { ctx.SetTicking(true) })
	r.Tick(second)
	g.Link.SetConditions(emulate.Conditions{Duplicate: 1}, emulate.Conditions{})
	sent := 0
	g.Link.Lose(func(p worldtest.Packet) bool {
		if p.Up && p.Data != nil {
			sent++
			return sent%2 == 0
		}
		return false
	})
	// On a clean link the lead leaves no time for a repeat, so the first losses cost input.
	r.server.Forget()
	r.Tick(second / 2)
	assert.GreaterOrEqual(t, len(r.server.Events(g.pawn, "input")), second/2-5)
	r.server.Forget()
	r.Tick(3 * second)
	events := r.server.Events(g.pawn)
	require.Len(t, events, 2*3*second, "every other packet is lost, and no input is")
	for i := 0; i < len(events); i += 2 {
		assert.Equal(t, Event{Actor: g.pawn, Tick: events[i+1].Tick, What: "input", Stamp: events[i+1].Tick}, events[i])
	}
}

func TestT4_InputThatMissesItsTickIsReportedAndNeverApplied(t *testing.T) {
	r := start(t, worldtest.Config{Seed: 4})
	g := r.embody(r.watch("ann", client.Config{Network: emulate.Config{Up: awful(), Down: awful()}}))
	g.steer()
	r.Tick(4 * second)
	g.Link.Delay(worldtest.Up)
	r.Tick(2 * second)
	g.Link.Heal()
	r.Tick(4 * second)
	var ticks []uint64
	for _, e := range r.server.Events(g.pawn, "input") {
		assert.Equal(t, e.Stamp, e.Tick)
		ticks = append(ticks, e.Tick)
	}
	assert.IsIncreasing(t, ticks)
	assert.Greater(t, len(ticks), 5*second)
	assert.Greater(t, r.Drops()[reasons.InputLate], uint64(second/2))
}

func TestT4_InputIsInTimeAgainSoonAfterTheLatencyRises(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.steer()
	r.Tick(second)
	slower := emulate.Conditions{Delay: 80 * time.Millisecond}
	g.Link.SetConditions(slower, slower)
	r.Tick(2 * second)
	r.server.Forget()
	r.Tick(2 * second)
	assert.Equal(t, 2*second, len(r.server.Ran(g.pawn)))
}

func TestT4_SendingMoreInputGivesNoMoreSteps(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.everyTick(func(ctx *actors.Context, p *Puppet) {
		for n := range uint64(10) {
			assert.NoError(t, p.SendInput(ctx, &Stick{Tick: n}))
		}
	})
	r.Tick(second)
	r.server.Forget()
	r.Tick(second)
	events := r.server.Events(g.pawn)
	require.Len(t, events, second)
	assert.EqualValues(t, 9, events[0].Stamp, "the last of a tick counts")
}

func TestT4_TheFirstInputAfterAQuietSpellIsApplied(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	r.Tick(5 * second)
	g.On(g.pawn, func(ctx *actors.Context) { assert.NoError(t, Self(ctx).SendInput(ctx, &Stick{Tick: ctx.Tick()})) })
	r.Tick(second)
	events := r.server.Events(g.pawn)
	require.Len(t, events, 1, "dropped: %v", r.Drops())
	assert.Equal(t, events[0].Stamp, events[0].Tick)
}

func TestT4_OnlyThePawnsClientSendsInputAndOnlyALittle(t *testing.T) {
	r := start(t, worldtest.Config{})
	ann, bob := r.join("ann"), r.join("bob")
	r.Settle()
	bob.Do(func(ctx *actors.Context) {
		assert.ErrorIs(t, ThingRef{ann.pawn}.SendInput(ctx, &Stick{}), reasons.NotOwner)
		assert.ErrorIs(t, ThingRef{bob.pawn}.SendInput(ctx, &Stick{Padding: filled(300, 1)}), reasons.TooLarge)
	})
	ann.everyTick(func(ctx *actors.Context, p *Puppet) { _ = p.SendInput(ctx, &Stick{}) })
	r.Tick(10)
	r.must(ann.pawn, func(ctx *actors.Context) error { return ctx.Possess(bob.Player().Controller, ann.pawn) })
	r.server.Forget()
	r.Tick(10)
	assert.Empty(t, r.server.Ran(ann.pawn), "input that was on its way is refused too")
}
