package game

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"

	"example.com/game/loot"
	"example.com/game/play"
)

func TestAHeroOpensACrate(t *testing.T) {
	game, err := New()
	require.NoError(t, err)
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: game}})
	ann := m.Join("ann")
	var pawn play.HeroRef
	var box play.Level_CrateRef
	m.Do(func(ctx *actors.Context) {
		pawn = play.SpawnHero(ctx, nil, actors.OwnedBy(ann.Player().Controller))
		box = play.SpawnLevel_Crate(ctx, &loot.Item{Name: "épée", Weight: 1.3, Rarity: loot.Rarity_RARE}, nil)
	})
	m.Converge()

	var found *loot.Item
	ann.Do(func(ctx *actors.Context) {
		pawn.Open(ctx, &play.Hero_Order{Crate: box.Proto()}, func(_ *actors.Context, item *loot.Item, _ error) { found = item })
	})
	m.Converge()
	var heroView play.HeroView
	var crateView play.Level_CrateView
	ann.Do(func(ctx *actors.Context) {
		heroView, _ = pawn.Read(ctx)
		crateView, _ = box.Read(ctx)
	})
	require.Equal(t, "épée", found.GetName())
	require.Equal(t, float32(1.5), heroView.GetBag()[0].Weight)
	require.Equal(t, loot.Rarity_RARE, heroView.GetBest())
	require.True(t, crateView.GetOpen())
}
