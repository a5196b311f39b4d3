package dungeon

import (
	"fmt"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world/client"
)

// UI is a client's person. It is used within the client's Update.
type UI struct {
	// Wish is where the person wants to walk, as a stick or the keys say.
	Wish actors.Vec3
	// Tell shows a line of news.
	Tell func(text string)
}

// Client returns the configuration of one client. Its game has behaviours that embed
// the shared ones, so the server knows nothing of screens and keys.
func Client(ui *UI) (client.Config, error) {
	game, err := newGame()
	if err != nil {
		return client.Config{}, err
	}
	game, err = game.With(
		pb.HeroClass(func() *steeredHero { return &steeredHero{*newHero(), ui} }),
		pb.InventoryClass(func() *shownInventory { return &shownInventory{ui: ui} }),
		pb.TradeClass(func() *shownTrade { return &shownTrade{ui: ui} }),
	)
	return client.Config{Game: game}, err
}

type steeredHero struct {
	hero
	ui *UI
}

// Tick sends the person's input. The client then predicts the step that the server will make.
func (h *steeredHero) Tick(ctx *actors.Context) {
	if ctx.IsLocallyControlled() {
		_ = h.SendInput(ctx, &troupepb.CharacterInput{X: h.ui.Wish.X, Y: h.ui.Wish.Y})
	}
}

type shownInventory struct {
	inventory
	ui *UI
}

func (i *shownInventory) OnRepItems(*actors.Context, []string) {
	i.ui.Tell(fmt.Sprint("you hold ", i.State.Items))
}

type shownTrade struct {
	trade
	ui *UI
}

func (t *shownTrade) BeginPlay(ctx *actors.Context) {
	t.trade.BeginPlay(ctx)
	t.ui.Tell("a trade is open")
}

func (t *shownTrade) OnRepRevision(*actors.Context, uint32) {
	a, b := t.State.Sides[0], t.State.Sides[1]
	t.ui.Tell(fmt.Sprintf("on the table: %v from player %d, %v from player %d", a.Items, a.Player, b.Items, b.Player))
}

// OnConclude runs before the client's copy of the trade ends.
func (t *shownTrade) OnConclude(_ *actors.Context, result *pb.Result) {
	if result.Swapped {
		t.ui.Tell("the trade is done")
	} else {
		t.ui.Tell("the trade fell through, as an item had gone elsewhere")
	}
}
