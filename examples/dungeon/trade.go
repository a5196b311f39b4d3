package dungeon

import (
	"slices"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
)

// trade only collects consent. Nothing moves before the one swap, so no ending needs a refund.
type trade struct {
	pb.TradeActor
	// parties holds the player of each side, on the server.
	parties [2]actors.Player
}

// BeginPlay ties the trade to its parties' states, which end with a stay and not with a lost connection.
func (t *trade) BeginPlay(ctx *actors.Context) {
	if !ctx.IsServer() {
		return
	}
	for i, side := range t.State.Sides {
		t.parties[i], _ = ctx.Player(side.Player)
		ctx.Watch(t.parties[i].PlayerState, func(ctx *actors.Context, _ actors.Reason) { t.OnCancel(ctx) })
	}
}

// OnOffer replaces the caller's offer, which voids both sides' consent.
func (t *trade) OnOffer(ctx *actors.Context, goods *pb.Goods) {
	caller, _ := ctx.Caller()
	side := t.sideOf(caller)
	if side == nil || !actors.ServiceOf[*ledger](ctx).has(lot{caller.Name, goods.Items}) {
		ctx.Refuse("the items are not the caller's to offer")
		return
	}
	side.Items = slices.Compact(slices.Sorted(slices.Values(goods.Items)))
	t.State.Revision++
	for _, s := range t.State.Sides {
		s.Accepted = false
	}
}

// OnAccept swaps the offers once both sides have accepted the present revision.
func (t *trade) OnAccept(ctx *actors.Context, terms *pb.Terms) {
	caller, _ := ctx.Caller()
	side := t.sideOf(caller)
	if side == nil || terms.Revision != t.State.Revision {
		ctx.Refuse("those are not the caller's terms any more")
		return
	}
	side.Accepted = true
	a, b := t.State.Sides[0], t.State.Sides[1]
	if !a.Accepted || !b.Accepted {
		return
	}
	swapped := actors.ServiceOf[*ledger](ctx).swap(lot{t.parties[0].Name, a.Items}, lot{t.parties[1].Name, b.Items})
	for _, party := range t.parties {
		ctx.Send(party.PlayerState, &pb.Recount{})
	}
	_ = t.Conclude(ctx, &pb.Result{Swapped: swapped})
	_ = ctx.Destroy(ctx.Self())
}

func (t *trade) OnCancel(ctx *actors.Context) { _ = ctx.Destroy(ctx.Self()) }

// sideOf returns nil for a guest on a party's split screen, whose client has the trade too.
func (t *trade) sideOf(player actors.Player) *pb.Side {
	for _, side := range t.State.Sides {
		if side.Player == player.ID {
			return side
		}
	}
	return nil
}
