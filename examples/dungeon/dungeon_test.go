package dungeon

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestAFifthPlayerIsRefused(t *testing.T) {
	r := start(t, 1)
	eve := r.Connect("eve", client.Config{})
	r.Await(patience, "her answer", func() bool { return eve.Err() != nil })
	assert.ErrorIs(t, eve.Err(), reasons.MatchFull)
}

func TestOneOfTwoLootersGetsTheChest(t *testing.T) {
	r, at := start(t, 1), tiles('c')[0]
	for _, p := range []*player{r.ann, r.bob} {
		p.teleport(at)
	}
	for _, p := range []*player{r.ann, r.bob} {
		p.do(pb.ChestRef{Ref: p.placed(at)}.Loot)
	}
	r.Converge()
	assert.ElementsMatch(t, treasure[0], append(r.ann.items(), r.bob.items()...))
}

func TestACardIsShownToOnePlayerAtATime(t *testing.T) {
	r := start(t, 1)
	hand := r.ann.member().Hand()
	cards := worldtest.Read(r.ann, hand.Read).GetCards()
	require.Len(t, cards, 3)
	r.bob.Link.Observe(func(p worldtest.Packet) {
		assert.False(t, bytes.Contains(p.Data, []byte(cards[1])), "Cat's card is in Bob's packets")
	})
	show := func(card string, to *player) {
		r.ann.do(func(ctx *actors.Context) error {
			return hand.Show(ctx, &pb.Reveal{Card: card, Player: to.ID})
		})
		r.Converge()
	}

	show(cards[0], r.bob)
	assert.Equal(t, cards[0], worldtest.Read(r.bob, hand.Read).GetShown())
	assert.Empty(t, worldtest.Read(r.bob, hand.Read).GetCards())
	assert.Empty(t, worldtest.Read(r.cat, hand.Read).GetShown())

	show(cards[1], r.cat)
	assert.Equal(t, cards[1], worldtest.Read(r.cat, hand.Read).GetShown())
	assert.Empty(t, worldtest.Read(r.bob, hand.Read).GetShown())
}

func TestOnlyTheTeamHasAMarker(t *testing.T) {
	r := start(t, 1)
	r.ann.do(func(ctx *actors.Context) error { return r.ann.member().Mark(ctx, actors.Vec3{X: 5, Y: 5}.Proto()) })
	r.Converge()
	markers := func() (counts []int) {
		for _, p := range []*player{r.ann, r.bob, r.cat, r.dan} {
			counts = append(counts, len(worldtest.Get(p, pb.AllMarker)))
		}
		return counts
	}
	assert.Equal(t, []int{1, 0, 1, 0}, markers())
	r.Tick(10 * 30)
	r.Converge()
	assert.Equal(t, []int{0, 0, 0, 0}, markers(), "after its lifespan")
}

func TestEverybodyKnowsWhoIsOnWhichTeam(t *testing.T) {
	r := start(t, 1)
	assert.Equal(t, "bob", worldtest.Read(r.ann, r.bob.member().Identity().Read).GetName())
	assert.EqualValues(t, 2, worldtest.Read(r.ann, r.bob.member().Read).GetTeam())
}

func TestAChestIsLootedFromNearbyOnly(t *testing.T) {
	r := start(t, 1)
	r.ann.do(pb.ChestRef{Ref: r.ann.placed(tiles('c')[1])}.Loot)
	r.Converge()
	assert.Empty(t, r.ann.items())
	assert.EqualValues(t, 1, r.Drops()[reasons.OutOfReach])
}

func TestADoorStopsHeroesAndMonstersUntilItIsOpened(t *testing.T) {
	r, at := start(t, 1), tiles('D')[0]
	r.ann.teleport(tile{at.x - 1, at.y})
	r.ann.ui.Wish.X = 1
	r.Tick(150)
	assert.Equal(t, at.x-1, tileAt(r.ann.hero().Position).x)
	assert.EqualValues(t, 100, r.ann.hero().GetHealth())

	r.ann.do(pb.DoorRef{Ref: r.ann.placed(at)}.Open)
	r.Await(patience, "her to be through", func() bool { return tileAt(r.ann.hero().Position).x > at.x })
	r.Await(patience, "a bite", func() bool { return r.ann.hero().GetHealth() < 100 })
}

func TestTheCartCarriesItsRidersOverTheChasm(t *testing.T) {
	r, near, far := start(t, 1), tiles('=')[0], tiles('+')[0]
	cart := pb.CartRef{Ref: r.ann.placed(near)}
	for _, p := range []*player{r.ann, r.bob} {
		p.teleport(near)
		p.do(cart.Board)
	}
	r.Await(patience, "both to sit", func() bool { return r.ann.hero().Parent != 0 && r.bob.hero().Parent != 0 })
	r.ann.ui.Wish.Y = 1 // A rider cannot walk off.
	r.Tick(60)
	r.ann.ui.Wish.Y = 0
	r.Await(patience, "both to be off", func() bool { return r.ann.hero().Parent == 0 && r.bob.hero().Parent == 0 })
	r.Converge()
	assert.Equal(t, far, tileAt(r.ann.hero().Position))
	assert.Equal(t, far, tileAt(r.bob.hero().Position))
	assert.Equal(t, near, tileAt(worldtest.Read(r.cat, cart.Read).Position))
}

func TestTheStairsEndTheMatchWhichSavesTheLoot(t *testing.T) {
	r := start(t, 1)
	r.ann.loot(0)
	for _, p := range []*player{r.ann, r.bob, r.cat, r.dan} {
		p.teleport(tiles('>')[0])
	}
	assert.Equal(t, "the party escaped", r.Outcome().Text)
	assert.Equal(t, map[string][]string{"ann": treasure[0]}, r.saved)
}

func TestASlowSaveOutlastsTheMatchAndItsErrorIsInTheOutcome(t *testing.T) {
	full, answer := errors.New("the disk is full"), make(chan error)
	config, err := Server(func(ctx context.Context, _ map[string][]string) error {
		select {
		case err := <-answer:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	require.NoError(t, err)
	m := worldtest.New(t, worldtest.Config{World: config})
	ann := m.Join("ann")
	m.World.End("")
	m.Await(patience, "her to hear of the end", func() bool { return ann.Err() != nil })
	answer <- full
	assert.ErrorIs(t, m.Outcome().SaveErr, full)
}
