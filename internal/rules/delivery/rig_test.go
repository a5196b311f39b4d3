package delivery

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// second is the number of ticks in one, at the default rate.
const second = 30

// far is out of the range of anything near the origin.
func far() actors.Vec3 { return actors.Vec3{X: 10_000} }

// awful is a network with every fault at once.
func awful() emulate.Conditions {
	return emulate.Conditions{Loss: 0.25, Duplicate: 0.1, Reorder: 0.15, Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond}
}

type tester interface {
	worldtest.T
	require.TestingT
}

// rig is a match whose callbacks and logs are recorded.
type rig struct {
	*worldtest.Match
	t      tester
	server *Side
	logs   *observer.ObservedLogs
}

// guest is a client, whose player possesses pawn.
type guest struct {
	*worldtest.Client
	*Side
	t    tester
	pawn actors.Ref
}

func start(t tester, config worldtest.Config) *rig {
	core, logs := observer.New(zap.DebugLevel)
	r := &rig{t: t, server: &Side{}, logs: logs}
	config.World.Game, config.Logger = r.server.Game(), zap.New(core)
	r.Match = worldtest.New(t, config)
	return r
}

func limited(l world.Limits) worldtest.Config {
	return worldtest.Config{World: world.Config{Limits: l}}
}

// connect adds a client, and runs no tick.
func (r *rig) connect(name string, config client.Config) *guest {
	g := &guest{t: r.t, Side: &Side{}}
	config.Game = g.Game()
	g.Client = r.Connect(name, config)
	return g
}

// watch joins a client with no pawn, whose view point is the origin.
func (r *rig) watch(name string, config client.Config) *guest {
	g := r.connect(name, config)
	require.True(r.t, r.Until(time.Minute, func() bool { return g.Player().Controller != 0 }), "%s has not joined: %v", name, g.Err())
	return g
}

// join joins a client, gives it a pawn at the origin, and forgets what that ran.
func (r *rig) join(name string) *guest { return r.embody(r.watch(name, client.Config{})) }

func (r *rig) embody(g *guest) *guest {
	r.Do(func(ctx *actors.Context) {
		g.pawn = SpawnThing(ctx, nil).Ref
		require.NoError(r.t, ctx.Possess(g.Player().Controller, g.pawn))
	})
	r.Settle()
	g.Forget()
	r.server.Forget()
	return g
}

// thing spawns a Thing, and runs no tick.
func (r *rig) thing(options ...actors.SpawnOption) actors.Ref {
	return spawn(r, SpawnThing, options...)
}

func spawn[S any, R ~struct{ actors.Ref }](r *rig, class func(*actors.Context, func(*S), ...actors.SpawnOption) R, options ...actors.SpawnOption) (ref actors.Ref) {
	r.Do(func(ctx *actors.Context) { ref = struct{ actors.Ref }(class(ctx, nil, options...)).Ref })
	return ref
}

// as runs fn in one of the server's Things.
func (r *rig) as(thing actors.Ref, fn func(ctx *actors.Context, p *Puppet)) {
	r.t.Helper()
	r.On(thing, func(ctx *actors.Context) { fn(ctx, Self(ctx)) })
}

// must runs fn in one of the server's actors, and fails the test if it does.
func (r *rig) must(actor actors.Ref, fn func(ctx *actors.Context) error) {
	r.t.Helper()
	var err error
	r.On(actor, func(ctx *actors.Context) { err = fn(ctx) })
	require.NoError(r.t, err)
}

func (r *rig) move(actor actors.Ref, to actors.Vec3) {
	r.On(actor, func(ctx *actors.Context) { ctx.SetPosition(to) })
}

func (r *rig) destroy(actor actors.Ref) {
	r.must(actor, func(ctx *actors.Context) error { return ctx.Destroy(actor) })
}

// stub is a generated call, such as (*Puppet).Down.
type stub func(*Puppet, *actors.Context, *Note) error

// call makes a call on the server, once for each label.
func (r *rig) call(thing actors.Ref, call stub, labels ...string) {
	r.t.Helper()
	for _, label := range labels {
		r.send(thing, call, &Note{Label: label})
	}
}

func (r *rig) send(thing actors.Ref, call stub, n *Note) {
	r.t.Helper()
	r.must(thing, func(ctx *actors.Context) error { return call(Self(ctx), ctx, n) })
}

func (r *rig) set(thing actors.Ref, n int64) {
	r.as(thing, func(_ *actors.Context, p *Puppet) { p.State.N = n })
}

// logged returns the fields of the log lines that give a reason.
func (r *rig) logged(reason actors.Reason) []map[string]any {
	var lines []map[string]any
	for _, entry := range r.logs.FilterField(zap.String("reason", string(reason))).All() {
		lines = append(lines, entry.ContextMap())
	}
	return lines
}

func (r *rig) explain(g *guest, actor actors.Ref) world.Explanation {
	x, err := r.World.Explain(g.ID, actor)
	require.NoError(r.t, err)
	return x
}

// call makes a call on the client's pawn, once for each label.
func (g *guest) call(call stub, labels ...string) {
	g.t.Helper()
	for _, label := range labels {
		require.NoError(g.t, g.try(g.pawn, call, &Note{Label: label}))
	}
}

func (g *guest) try(thing actors.Ref, call stub, n *Note) (err error) {
	g.t.Helper()
	g.On(thing, func(ctx *actors.Context) { err = call(Self(ctx), ctx, n) })
	return err
}

func (g *guest) has(actor actors.Ref) bool { return slices.Contains(g.Actors(), actor) }

// state returns the client's copy of a Thing.
func (g *guest) state(thing actors.Ref) *Thing {
	g.t.Helper()
	p, ok := client.Behaviour[*Puppet](g.Client.Client, thing)
	require.True(g.t, ok, "%s does not have actor %d", g.Name, thing)
	return &p.State
}

// traffic is what has been sent on a link since watchLink.
type traffic struct {
	packets []worldtest.Packet
}

func watchLink(g *guest) *traffic {
	tr := &traffic{}
	g.Link.Observe(func(p worldtest.Packet) { tr.packets = append(tr.packets, p) })
	return tr
}

// count returns the number and the bytes of the packets that a filter selects.
func (tr *traffic) count(filter worldtest.Filter) (packets, size int) {
	for _, p := range tr.packets {
		if filter(p) {
			packets, size = packets+1, size+len(p.Data)
		}
	}
	return packets, size
}

// labelled selects the packets that carry a call with a label.
func labelled(label string) worldtest.Filter {
	return worldtest.Carrying(func(it worldtest.Item) bool {
		n, ok := it.Args.(*Note)
		return ok && n.Label == label
	})
}

func numbered(prefix string, n int) []string {
	labels := make([]string, n)
	for i := range labels {
		labels[i] = fmt.Sprint(prefix, i)
	}
	return labels
}

func filled(size int, with byte) []byte { return bytes.Repeat([]byte{with}, size) }

// noise returns bytes that have nothing in common with those of another seed.
func noise(size int, seed byte) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // It never fails.
	return data
}

// direction is one way for calls to go between the server and a pawn's client.
type direction struct {
	reliable, unreliable, ordered, reliableQueued stub
	try                                           func(call stub, n *Note) error
	// receiver is where the calls run, and drops that side's counts.
	receiver *Side
	drops    func() map[actors.Reason]uint64
	packets  worldtest.Filter
}

// bothWays runs a test with calls to the client, and one with calls to the server.
func bothWays(t *testing.T, config worldtest.Config, test func(t *testing.T, r *rig, g *guest, d direction)) {
	t.Run("down", func(t *testing.T) {
		r := start(t, config)
		g := r.join("ann")
		test(t, r, g, direction{
			(*Puppet).DownReliable, (*Puppet).Down, (*Puppet).DownOrdered, (*Puppet).PlayersReliableQueued,
			func(call stub, n *Note) (err error) {
				r.as(g.pawn, func(ctx *actors.Context, p *Puppet) { err = call(p, ctx, n) })
				return err
			}, g.Side, g.Drops, worldtest.Down,
		})
	})
	t.Run("up", func(t *testing.T) {
		r := start(t, config)
		g := r.join("ann")
		test(t, r, g, direction{
			(*Puppet).UpReliable, (*Puppet).Up, (*Puppet).UpOrdered, (*Puppet).UpReliableQueued,
			func(call stub, n *Note) error { return g.try(g.pawn, call, n) }, r.server, r.World.Drops, worldtest.Up,
		})
	})
}

func (d direction) call(t *testing.T, call stub, labels ...string) {
	t.Helper()
	for _, label := range labels {
		require.NoError(t, d.try(call, &Note{Label: label}))
	}
}
