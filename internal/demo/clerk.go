package demo

import (
	"sync/atomic"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// clerk observes both sides of one match. It writes their reliable calls in a
// ledger, and counts what happens. It is safe for concurrent use.
type clerk struct {
	ledger     *ledger
	commentary commentary
	// The server counts these, and the clients count corrections.
	rounds, shots, rockets, hits, kills atomic.Uint64
	corrections                         atomic.Uint64
}

// record notes a call on an actor, to or from a player. A bot's crosses no network.
func (c *clerk) record(sending bool, call string, player actors.Player, actor actors.Ref, number uint32) {
	switch r := (route{call, player.ID, actor}); {
	case player.Bot:
	case sending:
		c.ledger.sent(r)
	default:
		c.ledger.ran(r, uint64(number))
	}
}

func countOnServer(ctx *actors.Context, counter *atomic.Uint64) {
	if ctx.IsServer() {
		counter.Add(1)
	}
}

func (c *clerk) Mark(ctx *actors.Context, mark *pb.Mark) {
	owner, _ := ctx.OwningPlayer()
	c.record(!ctx.IsServer(), point, owner, owner.PlayerState, mark.Number)
}

func (c *clerk) Wound(ctx *actors.Context, wound *pb.Wound) {
	countOnServer(ctx, &c.hits)
	owner, _ := ctx.OwningPlayer()
	c.record(ctx.IsServer(), hurt, owner, ctx.Self(), wound.Number)
}

// Kill owes a delivery to every player on the server. A client knows only its own.
func (c *clerk) Kill(ctx *actors.Context, kill *pb.Kill) {
	if ctx.IsServer() {
		c.kills.Add(1)
		c.commentary.kill(kill)
	}
	for _, player := range ctx.Players() {
		c.record(ctx.IsServer(), announce, player, ctx.Self(), kill.Number)
	}
}

func (c *clerk) Phase(ctx *actors.Context, standing *pb.Standing) {
	if !ctx.IsServer() {
		return
	}
	if c.commentary.phase(standing); standing.Phase == pb.Phase_PLAYING {
		c.rounds.Add(1)
		c.ledger.turnPage()
	}
}

func (c *clerk) Tracer(ctx *actors.Context, _ *pb.Trace) { countOnServer(ctx, &c.shots) }

func (c *clerk) Blast(ctx *actors.Context, _ *pb.Vec2) { countOnServer(ctx, &c.rockets) }

func (c *clerk) Mispredicted(*actors.Context, actors.Correction) { c.corrections.Add(1) }
