package dungeon

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	old "github.com/troupe-net/troupe/examples/dungeon/olderpb"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/worldtest"
)

// TestAnOlderSchemaStillPlays runs this. Eve's client knows neither Chest.looter nor Trade.Conclude.
func TestOlderClient(t *testing.T) {
	game, err := actors.NewGame(gameplay.Defaults(),
		old.MemberClass(actors.New[old.MemberActor]), old.InventoryClass(actors.New[old.InventoryComponent]),
		old.HandClass(actors.New[old.HandComponent]), old.TradeClass(actors.New[old.TradeActor]),
		old.HeroClass(actors.New[old.HeroActor]), old.DoorClass(actors.New[old.DoorActor]),
		old.ChestClass(actors.New[old.ChestActor]), old.CartClass(actors.New[old.CartActor]),
		old.MonsterClass(actors.New[old.MonsterActor]), old.MarkerClass(actors.New[old.MarkerActor]))
	require.NoError(t, err)
	r := start(t, 1)
	require.NoError(t, r.World.Kick(r.dan.ID, "make room"))
	r.Tick(2)
	eve := &player{run: r, Client: r.Connect("eve", client.Config{Game: game})}
	eve.AwaitLevel()
	eve.Link.SetConditions(badNetwork, badNetwork)
	r.Converge()

	eve.teleport(tiles('c')[0])
	chest := old.ChestRef{Ref: eve.placed(tiles('c')[0])}
	eve.do(chest.Loot)
	r.Converge()
	assert.True(t, worldtest.Read(eve, chest.Read).GetLooted())

	r.bob.teleport(tiles('c')[2])
	r.bob.do(pb.ChestRef{Ref: r.bob.placed(tiles('c')[2])}.Loot)
	r.bob.ask(eve)
	r.Converge()
	table := worldtest.Get(eve, old.AllTrade)[0]
	eve.do(func(ctx *actors.Context) error { return table.Offer(ctx, &old.Goods{Items: []string{"sword"}}) })
	r.bob.offer(pb.TradeRef{Ref: table.Ref}, "rope")
	r.Converge()
	terms := &old.Terms{Revision: worldtest.Read(eve, table.Read).GetRevision()}
	eve.do(func(ctx *actors.Context) error { return table.Accept(ctx, terms) })
	r.bob.accept(pb.TradeRef{Ref: table.Ref})
	r.Converge()

	assert.Equal(t, []string{"rope", "torch"}, worldtest.Read(eve, old.InventoryRef{Ref: eve.Player().PlayerState}.Read).GetItems())
	assert.Equal(t, []string{"shield", "sword"}, r.bob.items())
	assert.Contains(t, r.bob.told, "the trade is done")
	assert.NoError(t, eve.Err())
	assert.Positive(t, eve.Drops()[reasons.Unknown], "her client skips what it does not know")
}
