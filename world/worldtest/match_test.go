package worldtest_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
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

// failures runs a test with one client and one Thing, and returns what it failed with.
func failures(test func(m *worldtest.Match, c *worldtest.Client, thing actors.Ref)) string {
	t, done := &fakeT{}, make(chan struct{})
	go func() {
		defer close(done)
		m := worldtest.New(t, worldtest.Config{World: world.Config{Game: new(delivery.Side).Game()}, Logger: zap.NewNop()})
		c := m.Join("ann")
		var thing actors.Ref
		m.Do(func(ctx *actors.Context) { thing = delivery.SpawnThing(ctx, nil).Ref })
		m.Converge()
		test(m, c, thing)
	}()
	<-done
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
	return strings.Join(t.failures, "\n")
}

func TestTheKitFailsATestForWhatAGameGetsWrong(t *testing.T) {
	change := func(ctx *actors.Context) { delivery.Self(ctx).State.N++ }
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
		"On actor 999": func(m *worldtest.Match, _ *worldtest.Client, _ actors.Ref) { m.On(999, change) },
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
