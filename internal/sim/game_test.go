package sim

import (
	"errors"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/sim/arena"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// gearKeys is how many components a unit can have.
const gearKeys = 3

// side is the server, or with a player that player's client.
type side struct {
	sim    *simulation
	player *player
}

func (at side) game() (*actors.Game, error) {
	return actors.NewGame(
		arena.SeatClass(func() *seatActor { return &seatActor{side: at} }),
		arena.UnitClass(func() *unitActor { return &unitActor{side: at} }),
		arena.GearClass(func() *gearActor { return &gearActor{side: at} }),
	)
}

type seatActor struct {
	arena.SeatActor
	side
}

func (a *seatActor) EndPlay(ctx *actors.Context, _ actors.Reason) {
	if who, ok := ctx.OwningPlayer(); ok && a.player == nil {
		a.sim.later(func() { a.sim.unseat(a.sim.playerByID(who.ID)) })
	}
}

// unitActor shows the oracle each of its callbacks.
type unitActor struct {
	arena.UnitActor
	side
	// replica is nil on the server, and once the client has no more to expect.
	replica *replica
	// number and text are what OnRep has been told, and friendHere what it last found.
	number     int64
	text       string
	friendHere bool
}

func (a *unitActor) BeginPlay(ctx *actors.Context) {
	if a.player == nil {
		return
	}
	parts := []*held{{shape: a.sim.unitShape, state: &a.State}}
	for key := range uint32(gearKeys) {
		if g, ok := actors.Component[*gearActor](ctx, key); ok {
			parts = append(parts, g.hold())
		}
	}
	a.replica = a.sim.arrive(ctx, a.player, int(a.State.Stamp), parts)
}

func (a *unitActor) OnRepNumber(_ *actors.Context, old int64) {
	if old != a.number || old == a.State.Number {
		a.sim.failf("P4: in %v OnRepNumber ran for %d to %d, after %d", a.replica, old, a.State.Number, a.number)
	}
	a.number = a.State.Number
}

func (a *unitActor) OnRepText(_ *actors.Context, old string) {
	if old != a.text || old == a.State.Text {
		a.sim.failf("P4: in %v OnRepText ran for %q to %q, after %q", a.replica, old, a.State.Text, a.text)
	}
	a.text = a.State.Text
}

func (a *unitActor) OnRepFriend(ctx *actors.Context, old *troupepb.Ref) {
	a.friendHere = ctx.Exists(actors.RefOf(a.State.Friend))
	a.sim.countIf(a.friendHere && old.GetId() == a.State.Friend.GetId(), friendArrived)
}

// checkTies checks what a copy that has caught up knows of other actors (A9, A13).
func (a *unitActor) checkTies(ctx *actors.Context) {
	if here := ctx.Exists(actors.RefOf(a.State.Friend)); here != a.friendHere {
		a.sim.failf("A9: in %v the friend exists: %t, and OnRep was not told", a.replica, here)
	}
	for u := a.replica.unit; u != nil; u = u.carrier {
		if st := a.player.open[u.id]; st == nil || st.replica == nil || !u.moves && !u.everAttached || st.replica.behind() != "" {
			return
		}
	}
	a.sim.countIf(ctx.Parent() != 0, followedParent)
	if want, _ := a.replica.unit.whereabouts(); ctx.Transform().Position.DistanceSquared(want) > 1e-6 {
		a.sim.failf("A13: in %v the copy is at %v, and not %v", a.replica, ctx.Transform().Position, want)
	}
}

func (a *unitActor) PostRepNotifies(ctx *actors.Context) {
	if a.replica == nil {
		return
	}
	if a.replica.observe(ctx); a.number != a.State.Number || a.text != a.State.Text {
		a.sim.failf("P4: in %v a value changed with no OnRep", a.replica)
	}
}

func (a *unitActor) RoleChanged(ctx *actors.Context) {
	if ctx.HasAuthority() {
		a.EndPlay(ctx, tornOff)
	} else if a.replica != nil {
		a.replica.changeRole(ctx)
	}
}

func (a *unitActor) EndPlay(ctx *actors.Context, why actors.Reason) {
	if a.replica != nil && a.player.Err() == nil {
		a.replica.leave(ctx, why)
	}
	a.replica = nil
}

func (a *unitActor) OnLocal(c *actors.Context, n *arena.Note)        { a.ran(c, n, "Local", 0) }
func (a *unitActor) OnServer(c *actors.Context, n *arena.Note)       { a.ran(c, n, "Server", 0) }
func (a *unitActor) OnServerQueued(c *actors.Context, n *arena.Note) { a.ran(c, n, "ServerQueued", 0) }
func (a *unitActor) OnServerOrdered(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "ServerOrdered", 0)
}
func (a *unitActor) OnServerReliable(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "ServerReliable", 0)
}
func (a *unitActor) OnServerReliableQueued(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "ServerReliableQueued", 0)
}
func (a *unitActor) OnAnyone(c *actors.Context, n *arena.Note) { a.ran(c, n, "Anyone", 0) }
func (a *unitActor) OnClient(c *actors.Context, n *arena.Note) { a.ran(c, n, "Client", 0) }
func (a *unitActor) OnClientOrdered(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "ClientOrdered", 0)
}
func (a *unitActor) OnClientReliable(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "ClientReliable", 0)
}
func (a *unitActor) OnClientReliableQueued(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "ClientReliableQueued", 0)
}
func (a *unitActor) OnMulticast(c *actors.Context, n *arena.Note) { a.ran(c, n, "Multicast", 0) }
func (a *unitActor) OnMulticastSent(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "MulticastSent", 0)
}
func (a *unitActor) OnMulticastOrdered(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "MulticastOrdered", 0)
}
func (a *unitActor) OnMulticastReliable(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "MulticastReliable", 0)
}
func (a *unitActor) OnPlayers(c *actors.Context, n *arena.Note) { a.ran(c, n, "Players", 0) }
func (a *unitActor) OnPlayersReliable(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "PlayersReliable", 0)
}
func (a *unitActor) OnPlayersReliableQueued(c *actors.Context, n *arena.Note) {
	a.ran(c, n, "PlayersReliableQueued", 0)
}

func (a *unitActor) OnQuestion(ctx *actors.Context, n *arena.Note, reply actors.Reply[*arena.Note]) {
	a.ran(ctx, n, "Question", 0)
	answer(ctx, n, reply)
}

func (a *unitActor) OnAnyQuestion(ctx *actors.Context, n *arena.Note, reply actors.Reply[*arena.Note]) {
	a.ran(ctx, n, "AnyQuestion", 0)
	answer(ctx, n, reply)
}

// refuses says which questions the handler answers with an error.
func refuses(id int64) bool { return id%5 == 0 }

// answer echoes or refuses a question, at once or some ticks later.
func answer(ctx *actors.Context, n *arena.Note, reply actors.Reply[*arena.Note]) {
	send := func(ctx *actors.Context) {
		if refuses(n.Id) {
			_ = reply.Fail(ctx, errors.New("no")) // The asker checks what it gets.
		} else {
			_ = reply.Send(ctx, n)
		}
	}
	if n.Id%2 == 0 {
		send(ctx)
	} else {
		ctx.AfterTicks(int(n.Id%13), send)
	}
}

type gearActor struct {
	arena.GearComponent
	side
	held *held
}

func (g *gearActor) hold() *held {
	g.held = &held{shape: g.sim.gearShape, serial: g.State.Serial, state: &g.State}
	return g.held
}

// replicaOf returns the oracle's record of the running actor, or nil.
func replicaOf(ctx *actors.Context) *replica {
	a, _ := actors.Behaviour[*unitActor](ctx)
	return a.replica
}

func (g *gearActor) BeginPlay(ctx *actors.Context) {
	if r := replicaOf(ctx); r != nil && g.held == nil {
		r.addGear(ctx, g.hold())
	}
}

func (g *gearActor) PostRepNotifies(ctx *actors.Context) {
	if r := replicaOf(ctx); r != nil {
		r.observe(ctx)
	}
}

func (g *gearActor) EndPlay(ctx *actors.Context, _ actors.Reason) {
	if r := replicaOf(ctx); r != nil && g.held.since != nil {
		r.removeGear(g.held)
	}
}

func (g *gearActor) OnServerReliable(c *actors.Context, n *arena.Note) {
	g.ran(c, n, "Gear.ServerReliable", g.State.Serial)
}
func (g *gearActor) OnClientReliable(c *actors.Context, n *arena.Note) {
	g.ran(c, n, "Gear.ClientReliable", g.State.Serial)
}
func (g *gearActor) OnMulticast(c *actors.Context, n *arena.Note) {
	g.ran(c, n, "Gear.Multicast", g.State.Serial)
}
func (g *gearActor) OnMulticastReliable(c *actors.Context, n *arena.Note) {
	g.ran(c, n, "Gear.MulticastReliable", g.State.Serial)
}
