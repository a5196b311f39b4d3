package dungeon

import (
	"slices"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
)

type inventory struct{ pb.InventoryComponent }

// BeginPlay finds what the player had in an earlier stay.
func (i *inventory) BeginPlay(ctx *actors.Context) {
	if ctx.IsServer() {
		i.ReceiveRecount(ctx, nil)
	}
}

// ReceiveRecount runs in the tick of the ledger's change, so both sides of a swap are published together.
func (i *inventory) ReceiveRecount(ctx *actors.Context, _ *pb.Recount) {
	if player, ok := ctx.OwningPlayer(); ok {
		i.State.Items = actors.ServiceOf[*ledger](ctx).byHolder()[player.Name]
	}
}

type hand struct{ pb.HandComponent }

func (h *hand) BeginPlay(ctx *actors.Context) {
	if ctx.IsServer() {
		deck := []string{"fireball", "blink", "mend", "curse", "ward", "quake"}
		ctx.Rand().Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		h.State.Cards = deck[:3]
	}
}

// OnShow shows a card to one player, and takes it from the sight of the last.
func (h *hand) OnShow(ctx *actors.Context, r *pb.Reveal) {
	if !slices.Contains(h.State.Cards, r.Card) {
		ctx.Refuse("the card is not in the hand")
		return
	}
	h.State.Shown = r.Card
	_ = h.SetShownAudience(ctx, actors.ToPlayers(r.Player))
}
