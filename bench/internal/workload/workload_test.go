package workload

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/internal/workload/benchpb"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// rig is one match of a workload, with all its clients playing.
type rig struct {
	*worldtest.Match
	t       *testing.T
	server  *Server
	game    *Clients
	clients []*worldtest.Client
	// ticks counts those that the match has run.
	ticks int
}

func named(t *testing.T, name string) Workload {
	w, ok := Named(name)
	require.True(t, ok)
	return w
}

func play(t *testing.T, w Workload, network emulate.Conditions) *rig {
	server, err := NewServer(w)
	require.NoError(t, err)
	r := &rig{t: t, server: server}
	r.Match = worldtest.New(t, worldtest.Config{Seed: 1, World: world.Config{Game: server.Game, TickRate: TickRate, OnTick: func(world.TickReport) { r.ticks++ }}})
	r.game, err = NewClients(w, r.Now)
	require.NoError(t, err)
	for i := range w.Clients {
		config := client.Config{Game: r.game.Game, Network: emulate.Config{Up: network, Down: network}}
		r.clients = append(r.clients, r.Connect(fmt.Sprint("player-", i), config))
	}
	require.True(t, r.Until(10*time.Second, func() bool {
		for _, c := range r.clients {
			if !w.Playing(c.Player()) {
				return false
			}
		}
		return server.Counts().Filled == 1
	}))
	r.Tick(10)
	return r
}

// bodies returns the server's, by name.
func (r *rig) bodies() map[string]BodyState {
	found := map[string]BodyState{}
	r.Do(func(ctx *actors.Context) {
		for _, body := range benchpb.NearbyBody(ctx, actors.Vec3{}, 3*r.server.workload.Side+1) {
			state, _ := readBody(ctx, body.Ref)
			found[state.Name] = state
		}
	})
	return found
}

func (r *rig) look(i int) View {
	view, err := Look(r.clients[i].Client)
	require.NoError(r.t, err)
	return view
}

func (r *rig) diff(view View) string {
	diffs, err := r.server.Diff(r.World, view)
	require.NoError(r.t, err)
	return strings.Join(diffs, "\n")
}

// checkTick runs one tick, and checks who moved, how far, and who was hit.
func (r *rig) checkTick() {
	w, before := r.server.workload, r.bodies()
	r.Tick(1)
	after, hit := r.bodies(), 0
	require.Len(r.t, after, w.Actors)
	for i := range w.Actors {
		name := fmt.Sprint("actor-", i)
		a, b := before[name], after[name]
		if a.Health != b.Health {
			hit++
		}
		if i >= w.Movers {
			require.True(r.t, a.Position == b.Position && a.Yaw == b.Yaw, "%s moved", name)
			continue
		}
		require.InDelta(r.t, 5.0/30, b.Position.Sub(a.Position).Length(), 0.015, name)
		require.Zero(r.t, b.Position.Z)
		if fromEdge := w.Side/2 - max(math.Abs(a.Position.X), math.Abs(a.Position.Y)); fromEdge > 0.2 {
			require.InDelta(r.t, 0, math.Remainder(b.Yaw-a.Yaw, 360), 10+2*yawSlack, name)
		}
	}
	require.Equal(r.t, 1, hit)
}

// checkRates runs a second, and checks what each client sent and got.
func (r *rig) checkRates() {
	server, clients, n := r.server.Counts(), r.game.Counts, int64(len(r.clients))
	r.Tick(30)
	assert.Equal(r.t, 30*n, r.game.Counts.InputsSent-clients.InputsSent)
	assert.Equal(r.t, 30*n, r.server.Counts().Inputs-server.Inputs)
	assert.Equal(r.t, 30*n, r.game.Counts.Updates-clients.Updates)
	assert.Equal(r.t, 3*n, r.server.Counts().MulticastsOwed-server.MulticastsOwed)
	assert.Equal(r.t, 3*n, r.game.Counts.Multicasts-clients.Multicasts)
}

func (r *rig) checkConvergence() {
	r.server.Freeze()
	r.Tick(TickRate)
	require.True(r.t, r.Until(10*time.Second, func() bool { return r.diff(r.look(0)) == "" }))
	r.Converge()
	for i := range r.clients {
		assert.Empty(r.t, r.diff(r.look(i)))
	}
	assert.Equal(r.t, r.server.Counts().MulticastsOwed, r.game.Counts.Multicasts)
}

func TestArena(t *testing.T) {
	r := play(t, named(t, "arena"), emulate.Conditions{})
	require.Len(t, r.clients, 10)
	require.Equal(t, 50, r.server.workload.Movers)
	for range 20 {
		r.checkTick()
	}
	r.checkRates()
	bodies, pawns := r.bodies(), map[actors.Ref]bool{}
	for i, c := range r.clients {
		pawns[c.Player().Pawn] = true
		assert.Len(t, r.look(i).Bodies, 100)
	}
	for i := range 10 {
		assert.True(t, pawns[bodies[fmt.Sprint("actor-", i)].Ref], "the pawns are the first movers")
	}
	assert.Empty(t, r.Drops())
	r.checkConvergence()
}

func TestRoyale(t *testing.T) {
	r := play(t, named(t, "royale"), emulate.Conditions{})
	require.Len(t, r.clients, 100)
	require.Equal(t, 2000, r.server.workload.Movers)
	require.Len(t, r.bodies(), 50_000)
	r.checkTick()
	r.checkRates()
	r.checkConvergence()
	bodies, seen := r.bodies(), 0
	for i, c := range r.clients {
		view := r.look(i)
		var pawn actors.Vec3
		for _, body := range view.Bodies {
			if body.Ref == c.Player().Pawn {
				pawn = body.Position
			}
		}
		for _, body := range view.Bodies {
			// Two movers can part by 50 m while one lingers.
			require.Less(t, bodies[body.Name].Position.Sub(pawn).Length(), 200.0)
		}
		seen += len(view.Bodies)
	}
	// A circle of 150 m holds 884 on average, and the map's edge cuts some off.
	assert.InDelta(t, 850, seen/100, 70)
}

func TestArenaConvergesOnABadNetwork(t *testing.T) {
	r := play(t, named(t, "arena"), emulate.Conditions{Loss: 0.2, Delay: 50 * time.Millisecond})
	r.Tick(90)
	assert.NotEmpty(t, r.diff(r.look(0)), "a client lags behind a running match")
	r.checkConvergence()
}

func TestReplicasAreQuantised(t *testing.T) {
	r := play(t, named(t, "arena"), emulate.Conditions{})
	for _, body := range r.look(0).Bodies {
		assert.InDelta(t, 0, math.Remainder(body.Position.X, 0.01), 1e-9)
		assert.InDelta(t, 0, math.Remainder(body.Yaw, 360.0/256), 1e-9)
	}
}

func TestDiffFindsEachKindOfDifference(t *testing.T) {
	r := play(t, named(t, "arena"), emulate.Conditions{})
	r.checkConvergence()
	for name, c := range map[string]struct {
		spoil func(v *View)
		want  string
	}{
		"x":       {func(v *View) { v.Bodies[3].Position.X += 0.011 }, "the server has"},
		"y":       {func(v *View) { v.Bodies[3].Position.Y -= 0.011 }, "the server has"},
		"z":       {func(v *View) { v.Bodies[3].Position.Z += 0.01 }, "the server has"},
		"yaw":     {func(v *View) { v.Bodies[3].Yaw += 1.5 }, "the server has"},
		"health":  {func(v *View) { v.Bodies[3].Health++ }, "the server has"},
		"name":    {func(v *View) { v.Bodies[3].Name = "other" }, "the server has"},
		"missing": {func(v *View) { v.Bodies = v.Bodies[1:] }, "in sight, but not on the client"},
		"orphan":  {func(v *View) { v.Bodies = append(v.Bodies, BodyState{Ref: 1 << 30}) }, "only on the client"},
		"count":   {func(v *View) { v.Actors++ }, "the client has 103 actors, and the server has sent it 102"},
	} {
		view := r.look(0)
		c.spoil(&view)
		assert.Contains(t, r.diff(view), c.want, name)
	}
}

func TestDiffFindsAClientThatIsCutOff(t *testing.T) {
	r := play(t, named(t, "arena"), emulate.Conditions{})
	r.clients[0].Link.Lose(worldtest.Down)
	r.Tick(2)
	r.server.Freeze()
	r.Tick(30)
	assert.NotEmpty(t, r.diff(r.look(0)))
	assert.Empty(t, r.diff(r.look(1)))
}

func TestStrideBouncesOffTheEdge(t *testing.T) {
	for _, c := range []struct {
		from          actors.Vec3
		heading, want float64
	}{
		{actors.Vec3{}, -5, 355},
		{actors.Vec3{X: 99.99}, 30, 150},
		{actors.Vec3{X: -99.99}, 170, 10},
		{actors.Vec3{Y: 99.99}, 60, 300},
		{actors.Vec3{X: 99.99, Y: -99.99}, 315, 135},
	} {
		to, heading := stride(c.from, c.heading, 100)
		assert.InDelta(t, c.want, heading, 1e-9)
		assert.InDelta(t, 0, to.Sub(c.from).Sub(actors.Rotation{Yaw: c.want}.Apply(actors.Vec3{X: 5.0 / 30})).Length(), 1e-9)
	}
}

func TestHealthWrapsAround(t *testing.T) {
	var b body
	b.State.Health = 1
	b.ReceiveHit(nil, nil)
	assert.EqualValues(t, 100, b.State.Health)
}
