package world_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
)

const (
	rate   = 25
	period = time.Second / rate
	// watchInterval is how often the stage looks at a world that is running.
	watchInterval = 2 * time.Millisecond
)

// stage is an actor system, with a clock and a watchdog for its worlds. It
// lives in a synctest bubble, which also fails a test that leaves a goroutine.
type stage struct {
	// onLeave is given to the matches that start from now on.
	onLeave    func(actors.Player, error)
	t          *testing.T
	scheduler  world.Scheduler
	system     *actor.ActorSystem
	log        *zap.Logger
	logs       *observer.ObservedLogs
	middleware []actor.ReceiverMiddleware
	matches    []*match
	guests     []*guest
}

type match struct {
	*world.World
	*delivery.Side
	stage  *stage
	driver drive.Driver
}

// guest is a client on a pipe, with its background goroutine.
type guest struct {
	*client.Client
	*delivery.Side
	pawn actors.Ref
	// stalled keeps the stage from calling Update.
	stalled bool
}

func bothSchedulers(t *testing.T, test func(t *testing.T, s *stage)) {
	t.Run("batched", func(t *testing.T) { perform(t, world.Batched, test) })
	t.Run("parallel", func(t *testing.T) { perform(t, world.Parallel, test) })
}

func perform(t *testing.T, scheduler world.Scheduler, test func(t *testing.T, s *stage)) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		s := &stage{t: t, scheduler: scheduler, log: zap.New(core), logs: logs}
		s.system = sched.NewSystem(s.log)
		t.Cleanup(s.close)
		test(t, s)
	})
}

func (s *stage) close() {
	for _, g := range s.guests {
		g.Close()
	}
	for _, m := range s.matches {
		m.End("")
	}
	s.tick(3 * rate)
	for _, m := range s.matches {
		require.Error(s.t, m.Err(), "a match has not ended")
	}
	s.system.Shutdown()
}

func (s *stage) start(config world.Config) *match {
	m := &match{Side: &delivery.Side{}, stage: s}
	config.Game, config.TickRate, config.Scheduler = m.Game(), rate, s.scheduler
	var err error
	m.World, m.driver, err = drive.Start(world.New, config, drive.Runtime{System: s.system, Report: report.New(s.log), Now: time.Now, Middleware: s.middleware, OnLeave: s.onLeave})
	require.NoError(s.t, err)
	s.matches = append(s.matches, m)
	return m
}

// tick lets n periods pass. In each the worlds run, and then the clients.
func (s *stage) tick(n int) {
	for range n {
		s.pulse()
		s.update()
	}
}

func (s *stage) pulse() {
	end := time.Now().Add(period)
	for _, m := range s.matches {
		m.driver.Pulse(time.Now())
	}
	for busy := true; busy && time.Now().Before(end); {
		time.Sleep(watchInterval)
		busy = false
		for _, m := range s.matches {
			busy = m.driver.Watch(time.Now()) || busy
		}
	}
	time.Sleep(time.Until(end))
	synctest.Wait()
}

func (s *stage) update() {
	for _, g := range s.guests {
		if !g.stalled {
			_ = g.Update() // Tests read it from Err.
		}
	}
	synctest.Wait()
}

// join connects a client, and gives it a pawn.
func (m *match) join(name string) *guest {
	near, far := transport.Pipe()
	return m.joinOn(near, far, name)
}

// joinOn is join, with the server's and the client's ends of the connection.
func (m *match) joinOn(near, far transport.Conn, name string) *guest {
	s, g := m.stage, &guest{Side: &delivery.Side{}}
	_, err := m.Connect(near, name)
	require.NoError(s.t, err)
	g.Client, err = client.New(far, client.Config{Game: g.Game(), Logger: s.log})
	require.NoError(s.t, err)
	s.guests = append(s.guests, g)
	s.tick(5)
	g.pawn = m.thing()
	m.on(g.pawn, func(ctx *actors.Context, _ *delivery.Puppet) { err = ctx.Possess(g.Player().Controller, g.pawn) })
	require.NoError(s.t, err)
	s.tick(2)
	require.Equal(s.t, g.pawn, g.Player().Pawn)
	return g
}

func (m *match) thing() (ref actors.Ref) {
	require.NoError(m.stage.t, m.Do(func(ctx *actors.Context) { ref = delivery.SpawnThing(ctx, nil).Ref }))
	return ref
}

func (m *match) ticker() actors.Ref {
	thing := m.thing()
	m.on(thing, func(ctx *actors.Context, _ *delivery.Puppet) { ctx.SetTicking(true) })
	return thing
}

func (m *match) on(thing actors.Ref, fn func(ctx *actors.Context, p *delivery.Puppet)) {
	require.NoError(m.stage.t, m.On(thing, func(ctx *actors.Context) { fn(ctx, delivery.Self(ctx)) }))
}

// next runs fn in a Thing in the next tick but one at the latest.
func (m *match) next(thing actors.Ref, fn func(ctx *actors.Context, p *delivery.Puppet)) {
	m.on(thing, func(ctx *actors.Context, _ *delivery.Puppet) {
		ctx.AfterTicks(1, func(ctx *actors.Context) { fn(ctx, delivery.Self(ctx)) })
	})
}

// state returns the client's copy of a Thing, or nil.
func (g *guest) state(thing actors.Ref) *delivery.Thing {
	if p, ok := client.Behaviour[*delivery.Puppet](g.Client, thing); ok {
		return &p.State
	}
	return nil
}
