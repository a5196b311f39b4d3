package world_test

import (
	"crypto/rand"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/inspect"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
)

const thingClass = "troupe.rules.delivery.Thing"

func (m *match) inspector() inspect.Match { return m.driver.Inspect() }

func (m *match) status(player uint64) inspect.Status {
	s, err := m.inspector().Status(player)
	require.NoError(m.stage.t, err)
	return s
}

// wire is the server's end of a connection. It counts bytes, and can lose each fifth packet that it sends.
type wire struct {
	transport.Conn
	down, up, packets atomic.Int64
	lossy             atomic.Bool
}

func (w *wire) Send(p []byte) {
	if w.down.Add(int64(len(p))); w.packets.Add(1)%5 != 0 || !w.lossy.Load() {
		w.Conn.Send(p)
	}
}

func (w *wire) Receive(buf []byte) (int, time.Time) {
	n, at := w.Conn.Receive(buf)
	w.up.Add(int64(n))
	return n, at
}

func (m *match) joinByWire(name string) (*guest, *wire) {
	near, far := transport.Pipe()
	w := &wire{Conn: near}
	return m.joinOn(w, far, name), w
}

// bytesOf returns the bytes of the rows of a direction, or of those with a class and a name.
func bytesOf(traffic inspect.Traffic, up bool, classAndName ...string) (bytes float64) {
	for _, r := range traffic.Rows {
		if r.Up == up && (classAndName == nil || r.Class == classAndName[0] && r.Name == classAndName[1]) {
			bytes += float64(r.Bits) / 8
		}
	}
	return bytes
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.Read(data) // It never fails.
	return data
}

func TestTheInspectorsBytesAddUpToThePacketsSizes(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		ann, annsWire := m.joinByWire("ann")
		m.status(0)
		annsWire.down.Store(0)
		annsWire.up.Store(0)
		annsWire.lossy.Store(true)
		bob, bobsWire := m.joinByWire("bob")

		m.on(ann.pawn, func(ctx *actors.Context, p *delivery.Puppet) {
			p.State.Blob = noise(20_000)
			_, err := delivery.AddGadget(ctx, 0, func(g *delivery.Gadget) { g.Charge = 7 })
			assert.NoError(t, err)
			assert.NoError(t, delivery.GadgetOf(ctx, 0).AllReliable(ctx, &delivery.Note{Padding: noise(5000)}))
		})
		for i := range 2 * rate {
			m.on(bob.pawn, func(ctx *actors.Context, p *delivery.Puppet) {
				ctx.SetPosition(actors.Vec3{X: float64(i * i % 7)})
				p.State.Secret++
				assert.NoError(t, p.Down(ctx, &delivery.Note{Padding: noise(100)}))
			})
			require.NoError(t, bob.On(bob.pawn, func(ctx *actors.Context) {
				assert.NoError(t, delivery.Self(ctx).SendInput(ctx, &delivery.Stick{Tick: 1}))
			}))
			if s.tick(1); i%10 == 0 { // Looks fall between the pieces of a message.
				m.status(0)
			}
		}
		require.NoError(t, ann.On(ann.pawn, func(ctx *actors.Context) {
			assert.NoError(t, delivery.Self(ctx).UpReliable(ctx, &delivery.Note{Padding: noise(3000)}))
		}))
		s.tick(2 * rate)

		anns, bobs := m.status(ann.Player().ID).Traffic, m.status(bob.Player().ID).Traffic
		assert.EqualValues(t, annsWire.down.Load(), bytesOf(anns, false))
		assert.EqualValues(t, annsWire.up.Load(), bytesOf(anns, true))
		assert.EqualValues(t, bobsWire.down.Load(), bytesOf(bobs, false))
		assert.InDelta(t, 20_005, bytesOf(bobs, false, thingClass, "blob"), 5, "a split block goes to its property")
		assert.InDelta(t, 5075, bytesOf(bobs, false, "troupe.rules.delivery.Gadget", "AllReliable"), 75)
		assert.InDelta(t, 2*rate*112, bytesOf(bobs, false, thingClass, "Down"), 2*rate*8)
		assert.InDelta(t, 3050, bytesOf(anns, true, thingClass, "UpReliable"), 50)
		for _, name := range []string{"(x)", "secret", "update headers", "arrivals"} {
			assert.Positive(t, bytesOf(bobs, false, thingClass, name), name)
		}
		assert.Positive(t, bytesOf(bobs, false, "troupe.rules.delivery.Gadget", "charge"))
		assert.Positive(t, bytesOf(bobs, true, thingClass, "input"))
		assert.Positive(t, bytesOf(anns, false, thingClass, "resent or unfinished pieces"))
		assert.Zero(t, bytesOf(anns, false, thingClass, "secret"), "only its owner gets it")

		require.NoError(t, m.Kick(bob.Player().ID, ""))
		s.tick(rate)
		for range 2 { // The second time, bob's connection is forgotten.
			all := m.status(0).Traffic
			assert.EqualValues(t, annsWire.down.Load()+bobsWire.down.Load(), bytesOf(all, false))
			assert.EqualValues(t, annsWire.up.Load()+bobsWire.up.Load(), bytesOf(all, true))
			for _, r := range all.Rows {
				assert.Positive(t, r.Bits, "%+v", r)
			}
		}
		assert.Empty(t, m.status(bob.Player().ID).Traffic.Rows)
	})
}

func TestBytesThatTheInspectorHasNoRoomForAreStillCounted(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		m := s.start(world.Config{Limits: world.Limits{DownBytesPerSecond: 1 << 20}})
		m.status(0)
		ann, annsWire := m.joinByWire("ann")
		_, bobsWire := m.joinByWire("bob")
		m.status(ann.Player().ID)
		for range 50 {
			m.on(ann.pawn, func(ctx *actors.Context, p *delivery.Puppet) {
				assert.NoError(t, p.AllReliable(ctx, &delivery.Note{Padding: noise(20_000)}))
			})
			s.tick(1)
		}
		all := m.status(0).Traffic
		assert.EqualValues(t, annsWire.down.Load()+bobsWire.down.Load(), bytesOf(all, false))
		assert.Positive(t, bytesOf(all, false, "", "not decoded"))
		assert.Zero(t, bytesOf(m.status(ann.Player().ID).Traffic, false, "", "not decoded"), "the chosen client has further room")
	})
}

func TestTheInspectorCostsNothingWhileNobodyLooks(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		var mail atomic.Int64
		s.middleware = []actor.ReceiverMiddleware{func(next actor.ReceiverFunc) actor.ReceiverFunc {
			return func(ctx actor.ReceiverContext, envelope *actor.MessageEnvelope) {
				mail.Add(1)
				next(ctx, envelope)
			}
		}}
		m := s.start(world.Config{})
		m.on(m.join("ann").pawn, func(ctx *actors.Context, _ *delivery.Puppet) {
			ctx.EveryTicks(1, func(ctx *actors.Context) {
				ctx.SetPosition(actors.Vec3{X: float64(ctx.Tick() % 5)})
				ctx.Refuse("no")
			})
		})
		type cost struct{ allocations, messages float64 }
		measure := func() cost {
			before := mail.Load()
			return cost{testing.AllocsPerRun(rate, func() { s.tick(1) }), float64(mail.Load() - before)}
		}
		linger := int(inspect.Linger / period)
		s.tick(3 * rate)
		unwatched := measure()

		m.inspector().Pulse()
		m.status(0)
		assert.Greater(t, measure().allocations, unwatched.allocations)
		for range 2 { // Each look keeps it going.
			s.tick(linger - 2*rate)
			assert.NotEmpty(t, m.inspector().Pulse())
			assert.NotEmpty(t, m.status(0).Recent)
		}
		s.tick(linger + 1)
		after := measure()
		assert.Equal(t, unwatched.messages, after.messages)
		assert.LessOrEqual(t, after.allocations, unwatched.allocations)

		again := m.status(0)
		assert.Empty(t, m.inspector().Pulse(), "no tick was timed meanwhile")
		assert.Empty(t, again.Traffic.Rows, "nor any packet kept")
		assert.Empty(t, again.Recent, "nor any drop")
		assert.Positive(t, again.Drops[reasons.Refused])
	})
}

func TestThePulseHasEachSecondsTicksAndBytes(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		m.ticker()
		assert.Empty(t, m.inspector().Pulse())
		s.tick(1)
		ann, w := m.joinByWire("ann")
		m.next(ann.pawn, func(*actors.Context, *delivery.Puppet) { time.Sleep(5 * time.Millisecond) })
		s.tick(rate)
		ann.Close()
		s.tick(2 * rate)

		samples := m.inspector().Pulse()
		require.Len(t, samples, 3)
		assert.Equal(t, 5.0, samples[0].Longest)
		assert.InDelta(t, 5.0/rate, samples[0].Mean, 1e-9)
		assert.Equal(t, inspect.Sample{Ticks: rate}, samples[2])
		assert.EqualValues(t, w.down.Load(), samples[0].Down+samples[1].Down)
		assert.Positive(t, samples[0].Up)

		for range 15 { // It is not pulsed, as if it slept.
			time.Sleep(inspect.Linger / 2)
			synctest.Wait()
			samples = m.inspector().Pulse()
		}
		assert.Equal(t, make([]inspect.Sample, 60), samples)
	})
}

func TestTheInspectorListsPlayersAndRecentDrops(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		ann, orphan := m.join("ann"), m.thing()
		call := func() {
			m.on(orphan, func(ctx *actors.Context, p *delivery.Puppet) { _ = p.Down(ctx, &delivery.Note{}) }) // It is dropped.
			s.tick(rate)
		}
		call()
		assert.Empty(t, m.status(0).Recent)
		call()
		call()

		status := m.status(ann.Player().ID)
		require.Len(t, status.Players, 1)
		assert.Equal(t, []any{"ann", "playing", uint64(ann.pawn)}, []any{status.Players[0].Name, status.Players[0].State, status.Players[0].Pawn})
		assert.EqualValues(t, 3, status.Drops[reasons.NoOwner])
		require.Len(t, status.Recent, 1)
		drop := status.Recent[0]
		assert.Equal(t, []any{reasons.NoOwner, thingClass, "Down", uint64(2), 1.0}, []any{drop.Reason, drop.Class, drop.Member, drop.Count, drop.Ago})
		assert.Contains(t, drop.Fix, "SetOwner")
	})
}
