package worldtest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world/worldtest"
)

// fakeT records why a test would have failed.
type fakeT struct {
	failures []string
	cleanups []func()
}

func (*fakeT) Helper()             {}
func (*fakeT) Logf(string, ...any) {}
func (f *fakeT) Cleanup(fn func()) { f.cleanups = append(f.cleanups, fn) }

func (f *fakeT) Errorf(format string, args ...any) {
	f.failures = append(f.failures, fmt.Sprintf(format, args...))
}

func (f *fakeT) Fatalf(format string, args ...any) {
	f.Errorf(format, args...)
	runtime.Goexit()
}

// start returns a match with one client and one Thing, which the client has.
func start(t worldtest.T, config worldtest.Config) (*worldtest.Match, *worldtest.Client, actors.Ref) {
	if config.World.Game == nil {
		config.World.Game = new(delivery.Side).Game()
	}
	m := worldtest.New(t, config)
	c := m.Join("ann")
	thing := worldtest.Get(m, func(ctx *actors.Context) actors.Ref { return delivery.SpawnThing(ctx, nil).Ref })
	m.Converge()
	return m, c, thing
}

func change(ctx *actors.Context) { delivery.Self(ctx).State.N++ }

// failures runs a test with one client and one Thing, and returns what it failed with.
func failures(test func(m *worldtest.Match, c *worldtest.Client, thing actors.Ref)) string {
	t, done := &fakeT{}, make(chan struct{})
	go func() {
		defer close(done)
		test(start(t, worldtest.Config{Logger: zap.NewNop()}))
	}()
	<-done
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
	return strings.Join(t.failures, "\n")
}

func TestTheKitFailsATestForWhatAGameGetsWrong(t *testing.T) {
	for want, test := range map[string]func(m *worldtest.Match, c *worldtest.Client, thing actors.Ref){
		"the clients differ from the server:\nann:": func(m *worldtest.Match, c *worldtest.Client, thing actors.Ref) {
			c.On(thing, change)
			m.Converge()
		},
		"has not settled": func(m *worldtest.Match, c *worldtest.Client, thing actors.Ref) {
			c.Link.Lose(worldtest.Property(thing, "n"))
			m.On(thing, change)
			m.Settle()
		},
		"game code panicked": func(m *worldtest.Match, _ *worldtest.Client, thing actors.Ref) {
			m.On(thing, func(ctx *actors.Context) { ctx.AfterTicks(1, func(*actors.Context) { panic("boom") }) })
			m.Tick(3)
		},
		"On actor 999":      func(m *worldtest.Match, _ *worldtest.Client, _ actors.Ref) { m.On(999, change) },
		"ann: On actor 999": func(_ *worldtest.Match, c *worldtest.Client, _ actors.Ref) { c.On(999, change) },
		"ann: Do: left": func(_ *worldtest.Match, c *worldtest.Client, _ actors.Ref) {
			c.Close()
			c.Do(change)
		},
		"ann has no such delivery.ThingView": func(_ *worldtest.Match, c *worldtest.Client, _ actors.Ref) {
			worldtest.Read(c, delivery.ThingRef{Ref: 999}.Read)
		},
		"nor any of its components is a *testing.T": func(m *worldtest.Match, _ *worldtest.Client, thing actors.Ref) {
			worldtest.Behaviour[*testing.T](m, thing)
		},
		"waited 1s for pigs to fly\n  ann is stalled": func(m *worldtest.Match, c *worldtest.Client, _ actors.Ref) {
			c.Stalled = true
			m.Await(time.Second, "pigs to fly", func() bool { return false })
		},
		"for the match to end": func(m *worldtest.Match, _ *worldtest.Client, _ actors.Ref) { m.Outcome() },
		"from 0 to 1": func(_ *worldtest.Match, c *worldtest.Client, _ actors.Ref) {
			c.Link.SetConditions(emulate.Conditions{Loss: 5}, emulate.Conditions{})
		},
	} {
		assert.Contains(t, failures(test), want)
	}
}

func TestAFilterSeesWhatEachPacketCarries(t *testing.T) {
	assert.Empty(t, failures(func(m *worldtest.Match, c *worldtest.Client, thing actors.Ref) {
		var seen []string
		c.Link.Split(true)
		c.Link.Observe(func(p worldtest.Packet) {
			for name, filter := range map[string]worldtest.Filter{
				"call": worldtest.Call("AllReliable"), "n": worldtest.Property(thing, "n"), "list": worldtest.Property(thing, "list"),
				"close": worldtest.Close(thing), "spawn": worldtest.Spawn(thing),
			} {
				if filter(p) {
					seen = append(seen, name)
				}
			}
		})
		m.On(thing, func(ctx *actors.Context) {
			delivery.Self(ctx).State.N = 1
			assert.NoError(t, delivery.Self(ctx).AllReliable(ctx, &delivery.Note{}))
			assert.NoError(t, ctx.Destroy(thing))
		})
		m.Converge()
		assert.Equal(t, []string{"call", "n", "close"}, seen)
	}))
}

func TestEitherSideIsReadInTheSameWay(t *testing.T) {
	m, ann, thing := start(t, worldtest.Config{})
	ann.Link.Lose(worldtest.Down)
	m.On(thing, change)
	m.Tick(3)
	for side, want := range map[worldtest.Side]int64{m: 1, ann: 0} {
		assert.Equal(t, want, worldtest.Read(side, delivery.ThingRef{Ref: thing}.Read).GetN())
		assert.Equal(t, want, worldtest.Behaviour[*delivery.Puppet](side, thing).State.N)
		assert.Equal(t, want == 1, worldtest.Get(side, (*actors.Context).IsServer))
	}
}

func TestTheOutcomeWaitsForASlowSaveAndTheClientsHearOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, ann, _ := start(t, worldtest.Config{})
		ann.Link.SetConditions(emulate.Conditions{}, emulate.Conditions{Delay: 200 * time.Millisecond})
		full := errors.New("the disk is full")
		m.Do(func(ctx *actors.Context) {
			actors.Save(ctx, func(context.Context) error {
				time.Sleep(2 * time.Second)
				return full
			})
		})
		outcome := m.End("time is up")
		assert.Equal(t, "time is up", outcome.Text)
		assert.ErrorIs(t, outcome.SaveErr, full)
		assert.ErrorIs(t, ann.Err(), reasons.MatchEnded)
		assert.Equal(t, outcome, m.Outcome())
	})
}

type loggingT struct {
	*testing.T
	log strings.Builder
}

func (l *loggingT) Output() io.Writer { return &l.log }

func TestTheLogHasTheGamesMistakesAndNotTheNetworksNoise(t *testing.T) {
	logging := &loggingT{T: t}
	m, ann, thing := start(logging, worldtest.Config{})
	m.SetConditions(emulate.Conditions{Duplicate: 1}, emulate.Conditions{Duplicate: 1})
	m.On(thing, change)
	m.Converge()
	assert.NotZero(t, m.Drops()[reasons.Duplicate])
	assert.NotContains(t, logging.log.String(), "duplicate")

	ann.On(thing, func(ctx *actors.Context) { assert.Error(t, delivery.Self(ctx).Up(ctx, &delivery.Note{})) })
	assert.Contains(t, logging.log.String(), "WARN\tann\ta client acted for an actor that is not its own")
}
