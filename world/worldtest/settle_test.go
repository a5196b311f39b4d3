package worldtest_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

var bad = emulate.Conditions{Loss: 0.2, Delay: 80 * time.Millisecond}

func patrol(ctx *actors.Context) {
	change(ctx)
	ctx.SetPosition(actors.Vec3{X: float64(ctx.Tick() % 7), Y: float64(ctx.Tick() % 5)})
}

func TestSettleNamesWhatKeepsChanging(t *testing.T) {
	var culprit actors.Ref
	failure := failures(func(m *worldtest.Match, _ *worldtest.Client, thing actors.Ref) {
		culprit = thing
		m.SetConditions(bad, bad)
		m.On(thing, func(ctx *actors.Context) {
			ctx.EveryTicks(1, func(ctx *actors.Context) {
				patrol(ctx)
				delivery.Self(ctx).State.Private++
				_ = delivery.Self(ctx).All(ctx, &delivery.Note{}) // The failure shows that it was made.
			})
		})
		m.Tick(2)
		m.Settle()
	})
	assert.Contains(t, failure, fmt.Sprintf("Thing %d keeps changing its n\n", culprit))
	assert.Contains(t, failure, "keeps changing its movement\n")
	assert.Contains(t, failure, "the link of ann keeps carrying the call troupe.rules.delivery.Thing.All\n")
	assert.Contains(t, failure, "ConvergePaused")
	assert.NotContains(t, failure, "blob")
	assert.NotContains(t, failure, "private")
}

func TestSettleNamesTheLinkThatHoldsItUp(t *testing.T) {
	failure := failures(func(m *worldtest.Match, ann *worldtest.Client, thing actors.Ref) {
		m.Join("bob")
		ann.Link.Lose(worldtest.Property(thing, "Thing.n"))
		m.On(thing, change)
		m.Settle()
	})
	assert.Contains(t, failure, "ann has not acknowledged")
	assert.Contains(t, failure, "the link of ann loses packets until Heal")
	assert.NotContains(t, failure, "bob")
	assert.NotContains(t, failure, "ConvergePaused")
}

func TestSettleDoesNotWaitForATimerAndAwaitDoes(t *testing.T) {
	m, _, _ := start(t, worldtest.Config{})
	fired := false
	m.Do(func(ctx *actors.Context) { ctx.After(time.Second, func(*actors.Context) { fired = true }) })
	m.Settle()
	assert.False(t, fired)
	m.Await(2*time.Second, "the timer", func() bool { return fired })
}

// slowly changes a Thing by one slow job after another.
func slowly(ctx *actors.Context, jobs int) {
	actors.Go(ctx, func(context.Context) (int, error) {
		time.Sleep(time.Second)
		return jobs - 1, nil
	}, func(ctx *actors.Context, left int, _ error) {
		if change(ctx); left > 0 {
			slowly(ctx, left)
		}
	})
}

func TestSettleAndAwaitWaitForSlowWorkAndTickDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, ann, thing := start(t, worldtest.Config{})
		seen := func() int64 { return worldtest.Behaviour[*delivery.Puppet](ann, thing).State.N }
		m.On(thing, func(ctx *actors.Context) { slowly(ctx, 3) })
		m.Tick(10)
		assert.Zero(t, seen())
		m.Settle()
		assert.EqualValues(t, 3, seen())
		m.On(thing, func(ctx *actors.Context) { slowly(ctx, 1) })
		m.Await(time.Second, "the result", func() bool { return seen() == 4 })
	})
}

func TestWorkThatLastsAsLongAsTheMatchIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, ann, thing := start(t, worldtest.Config{})
		m.Do(func(ctx *actors.Context) {
			actors.Go(ctx, func(work context.Context) (struct{}, error) { return <-work.Done(), nil }, func(*actors.Context, struct{}, error) {})
		})
		m.Settle()
		began := time.Now()
		m.On(thing, func(ctx *actors.Context) { slowly(ctx, 1) })
		m.Settle()
		assert.EqualValues(t, 1, worldtest.Behaviour[*delivery.Puppet](ann, thing).State.N)
		assert.Less(t, time.Since(began), 2*time.Second)
	})
}

// wind is a service that changes an actor in each step.
type wind struct{ blows actors.Ref }

func (w *wind) Step(ctx *actors.Context) {
	if w.blows != 0 && ctx.IsServer() {
		ctx.Send(w.blows, &delivery.Note{Label: "gust"})
	}
}

func TestConvergePausedComparesAGameThatNeverRestsAndLetsItGoOn(t *testing.T) {
	for name, stir := range map[string]func(*actors.Context, *wind){
		"Tick":      func(ctx *actors.Context, _ *wind) { ctx.SetTicking(true) },
		"a timer":   func(ctx *actors.Context, _ *wind) { ctx.EveryTicks(1, patrol) },
		"a service": func(ctx *actors.Context, w *wind) { w.blows = ctx.Self() },
	} {
		t.Run(name, func(t *testing.T) {
			side, w := new(delivery.Side), new(wind)
			side.React(func(ctx *actors.Context, e delivery.Event) {
				if e.What == "tick" || e.What == "gust" {
					patrol(ctx)
				}
			})
			m, ann, thing := start(t, worldtest.Config{World: world.Config{
				Game: side.Game(), Services: []actors.Service{actors.Mutable(func() *wind { return w })},
			}})
			m.SetConditions(bad, bad)
			m.On(thing, func(ctx *actors.Context) { stir(ctx, w) })
			m.Tick(2)
			assert.False(t, m.Until(3*time.Second, m.Settled))

			m.ConvergePaused()
			paused := worldtest.Behaviour[*delivery.Puppet](m, thing).State.N
			assert.Equal(t, paused, worldtest.Behaviour[*delivery.Puppet](ann, thing).State.N)
			m.Tick(10)
			assert.Equal(t, paused+10, worldtest.Behaviour[*delivery.Puppet](m, thing).State.N)
		})
	}
}

func TestConvergePausedLetsTheGameNoticeACallOnce(t *testing.T) {
	side := new(delivery.Side)
	m, ann, thing := start(t, worldtest.Config{World: world.Config{Game: side.Game()}})
	m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.Possess(ann.Player().Controller, thing)) })
	m.Converge()
	polled := 0
	m.Do(func(ctx *actors.Context) {
		ctx.EveryTicks(1, func(*actors.Context) { polled += len(side.Ran(thing, "loot")) })
	})
	m.SetConditions(bad, bad)
	ann.On(thing, func(ctx *actors.Context) {
		assert.NoError(t, delivery.Self(ctx).UpReliable(ctx, &delivery.Note{Label: "loot"}))
	})
	m.ConvergePaused()
	assert.Equal(t, 1, polled)
}

func TestConvergePausedStillFindsADifference(t *testing.T) {
	assert.Contains(t, failures(func(m *worldtest.Match, ann *worldtest.Client, thing actors.Ref) {
		ann.On(thing, change)
		m.ConvergePaused()
	}), "the clients differ")
}
