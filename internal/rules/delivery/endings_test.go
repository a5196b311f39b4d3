package delivery

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestD3_BothEndsReadTheReasonOfADisconnect(t *testing.T) {
	for name, c := range map[string]struct {
		reason actors.Reason
		text   string
		cause  func(r *rig, g *guest)
	}{
		"left": {reasons.Left, "", func(_ *rig, g *guest) { g.Close() }},
		"kicked": {reasons.Kicked, "for camping", func(r *rig, g *guest) {
			r.must(g.pawn, func(ctx *actors.Context) error { return ctx.Kick(g.ID, "for camping") })
		}},
		"controller destroyed": {reasons.Kicked, "controller or state was destroyed", func(r *rig, g *guest) { r.destroy(g.Player().Controller) }},
		"validation": {reasons.ValidationFailed, "the note is marked invalid", func(r *rig, g *guest) {
			require.NoError(r.t, g.try(g.pawn, (*Puppet).UpReliable, &Note{Invalid: true}))
		}},
		"timeout":             {reasons.Timeout, "", func(_ *rig, g *guest) { g.Link.Lose(worldtest.Up, worldtest.Down) }},
		"timeout, upstream":   {reasons.Timeout, "", func(_ *rig, g *guest) { g.Link.Lose(worldtest.Up) }},
		"timeout, downstream": {reasons.Timeout, "", func(_ *rig, g *guest) { g.Link.Lose(worldtest.Down) }},
		"ended by the host":   {reasons.MatchEnded, "closing time", func(r *rig, _ *guest) { r.World.End("closing time") }},
		"ended by the game": {reasons.MatchEnded, "red wins", func(r *rig, g *guest) {
			r.must(g.pawn, func(ctx *actors.Context) error { return ctx.EndMatch("red wins") })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, worldtest.Config{})
			g := r.join("ann")
			controller := g.Player().Controller
			c.cause(r, g)
			require.True(t, r.Until(30*time.Second, func() bool { return g.Err() != nil && g.ServerErr() != nil }), "%v, %v", g.Err(), g.ServerErr())
			r.Tick(1)
			for _, err := range []error{g.Err(), g.ServerErr()} {
				assert.ErrorIs(t, err, c.reason)
				assert.ErrorContains(t, err, c.text)
			}
			assert.Contains(t, g.Ran(g.pawn), "end:"+string(c.reason))
			if c.reason == reasons.Timeout {
				assert.Empty(t, r.server.Ran(controller), "the player may come back")
				r.Tick(30*30 + 1)
			}
			assert.Len(t, r.server.Ran(controller), 1, "the controller ends")
		})
	}
}

func TestD3_BothEndsReadWhyAClientIsRefused(t *testing.T) {
	r := start(t, worldtest.Config{World: world.Config{MinBuild: 7, Limits: world.Limits{Connections: 1}}})
	old := r.connect("old", client.Config{Build: 6})
	r.Tick(5)
	admitted := r.watch("admitted", client.Config{Build: 7})
	extra := r.connect("extra", client.Config{Build: 7})
	r.Tick(5)
	for g, reason := range map[*guest]actors.Reason{old: reasons.Incompatible, extra: reasons.MatchFull} {
		assert.ErrorIs(t, g.Err(), reason)
		assert.ErrorIs(t, g.ServerErr(), reason)
	}
	assert.ErrorContains(t, old.Err(), "build 6")
	assert.NoError(t, admitted.Err())
}

func TestD3_ALongTextIsCutAndTheReasonStillArrives(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	r.must(g.pawn, func(ctx *actors.Context) error { return ctx.Kick(g.ID, "\xff"+strings.Repeat("é", 5000)) })
	r.Tick(3)
	require.ErrorIs(t, g.Err(), reasons.Kicked)
	assert.True(t, utf8.ValidString(g.Err().Error()))
	assert.ErrorContains(t, g.Err(), "éééé")
}

func TestD3_WhatWasSaidBeforeAnEndArrivesAheadOfIt(t *testing.T) {
	t.Run("kick", func(t *testing.T) {
		r := start(t, worldtest.Config{})
		g := r.join("ann")
		r.call(g.pawn, (*Puppet).DownReliable, "last words")
		r.must(g.pawn, func(ctx *actors.Context) error { return ctx.Kick(g.ID, "") })
		r.Tick(2)
		assert.Equal(t, []string{"last words", "end:kicked"}, g.Ran(g.pawn))
	})
	t.Run("leave", func(t *testing.T) {
		r := start(t, worldtest.Config{})
		g := r.join("ann")
		g.call((*Puppet).UpReliableQueued, "last words")
		g.Close()
		r.Tick(5)
		assert.Equal(t, []string{"last words"}, r.server.Ran(g.pawn))
	})
	t.Run("end of the match, with a resend", func(t *testing.T) {
		r := start(t, worldtest.Config{})
		g := r.join("ann")
		g.Link.Lose(labelled("score"))
		r.call(g.pawn, (*Puppet).DownReliable, "score")
		r.World.End("")
		r.Tick(3)
		g.Link.Heal()
		r.Tick(2 * second)
		assert.Equal(t, []string{"score", "end:match_ended"}, g.Ran(g.pawn))
	})
}

func TestD3_AMatchEndsByADeadlineThoughAClientNeverAnswers(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.Stalled = true
	r.call(g.pawn, (*Puppet).DownReliable, "unacknowledged")
	r.World.End("")
	assert.True(t, r.Until(2*time.Second, func() bool { return r.World.Err() != nil }))
}

// panicAt makes one of an actor's callbacks panic.
func panicAt(side *Side, actor *actors.Ref, what string) {
	side.React(func(_ *actors.Context, e Event) {
		if e.Actor == *actor && e.What == what {
			panic("boom")
		}
	})
}

func (r *rig) requireStack() {
	lines := r.logs.FilterMessage("game code panicked").All()
	require.Len(r.t, lines, 1)
	assert.Equal(r.t, "boom", lines[0].ContextMap()["panic"])
	assert.Contains(r.t, lines[0].ContextMap()["stack"], "endings_test.go")
}

func TestD4_APanicEndsThatActorAloneAndItsStackIsLogged(t *testing.T) {
	for what, cause := range map[string]func(r *rig, g *guest){
		"tick": func(r *rig, g *guest) { r.On(g.pawn, func(ctx *actors.Context) { ctx.SetTicking(true) }) },
		"call": func(_ *rig, g *guest) { g.call((*Puppet).UpReliable, "call", "never") },
		"validate": func(r *rig, g *guest) {
			require.NoError(r.t, g.try(g.pawn, (*Puppet).UpReliable, &Note{Invalid: true}))
		},
		"input":         func(_ *rig, g *guest) { g.steer() },
		"message":       func(r *rig, g *guest) { r.Do(func(ctx *actors.Context) { ctx.Send(g.pawn, &Note{Label: "message"}) }) },
		"end:destroyed": func(r *rig, g *guest) { r.destroy(g.pawn) },
		"timer": func(r *rig, g *guest) {
			r.On(g.pawn, func(ctx *actors.Context) {
				ctx.AfterTicks(1, func(ctx *actors.Context) {
					Self(ctx).State.N = 1
					panic("boom")
				})
			})
		},
	} {
		for _, scheduler := range []world.Scheduler{world.Batched, world.Parallel} {
			t.Run(what, func(t *testing.T) {
				r := start(t, worldtest.Config{AllowPanics: true, World: world.Config{Scheduler: scheduler}})
				g, bystander := r.join("ann"), r.thing()
				var why actors.Reason
				r.On(bystander, func(ctx *actors.Context) {
					ctx.Watch(g.pawn, func(_ *actors.Context, reason actors.Reason) { why = reason })
				})
				panicAt(r.server, &g.pawn, what)
				cause(r, g)
				r.Tick(10)
				r.set(bystander, 1)
				r.Converge()
				r.requireStack()
				assert.Equal(t, reasons.ActorPanicked, why)
				assert.NoError(t, g.Err())
				assert.Equal(t, []string{"end:destroyed"}, g.Ran(g.pawn, "n=1", "end:destroyed"), "half a turn's writes are not sent")
				assert.Empty(t, r.server.Ran(g.pawn, "never"))
				assert.EqualValues(t, 1, g.state(bystander).N)
			})
		}
	}
}

func TestD4_APanicInIsRelevantForEndsThatActorAlone(t *testing.T) {
	r := start(t, worldtest.Config{AllowPanics: true})
	g := r.join("ann")
	r.server.Judge(func(*actors.Context, actors.Player, actors.Vec3) bool { return true })
	spy, other := spawn(r, SpawnSpy), spawn(r, SpawnSpy)
	r.Settle()
	panicAt(r.server, &spy, "judge")
	r.Tick(3 * second)
	r.Converge()
	r.requireStack()
	assert.False(t, g.has(spy))
	assert.True(t, g.has(other))
}

func TestD4_APanicOnAClientEndsThatCopyAlone(t *testing.T) {
	r := start(t, worldtest.Config{AllowPanics: true})
	g, thing := r.join("ann"), r.thing()
	panicAt(g.Side, &thing, "n=1")
	for n := range int64(4) {
		r.set(thing, n)
		r.set(g.pawn, n)
		r.call(thing, (*Puppet).AllReliable, "c")
		r.Settle()
	}
	r.requireStack()
	assert.NoError(t, g.Err())
	assert.False(t, g.has(thing))
	assert.EqualValues(t, 3, g.state(g.pawn).N)
	r.destroy(thing)
	r.Converge()
}

func TestD4_AControllersPanicEndsThatPlayersStay(t *testing.T) {
	r := start(t, worldtest.Config{AllowPanics: true})
	ann, bob := r.join("ann"), r.join("bob")
	assert.ErrorIs(t, r.World.On(ann.Player().Controller, func(*actors.Context) { panic("boom") }), reasons.ActorPanicked)
	r.Tick(3)
	r.Converge()
	r.requireStack()
	assert.ErrorIs(t, ann.Err(), reasons.ActorPanicked)
	assert.ErrorIs(t, ann.ServerErr(), reasons.ActorPanicked)
	assert.NotContains(t, ann.Err().Error(), "boom", "a client learns nothing of the server's code")
	assert.NoError(t, bob.Err())
}

func TestD4_AGameModesPanicEndsTheMatch(t *testing.T) {
	r := start(t, worldtest.Config{AllowPanics: true})
	g := r.join("ann")
	var mode actors.Ref
	r.Do(func(ctx *actors.Context) { mode = ctx.GameMode() })
	assert.ErrorIs(t, r.World.On(mode, func(*actors.Context) { panic("boom") }), reasons.ActorPanicked)
	r.Tick(2 * second)
	r.requireStack()
	assert.ErrorIs(t, r.World.Err(), reasons.ActorPanicked)
	assert.ErrorIs(t, g.Err(), reasons.ActorPanicked)
	assert.Equal(t, []string{"end:match_ended"}, r.server.Ran(g.pawn))
}

func TestD4_APanicInDoLeavesTheMatchUsable(t *testing.T) {
	r := start(t, worldtest.Config{AllowPanics: true})
	g := r.join("ann")
	assert.ErrorIs(t, r.World.Do(func(*actors.Context) { panic("boom") }), reasons.ActorPanicked)
	thing := r.thing()
	r.Converge()
	assert.True(t, g.has(thing))
}
