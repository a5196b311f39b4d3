package dungeon

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func (p *player) ask(to *player) {
	p.do(func(ctx *actors.Context) error { return p.member().Propose(ctx, &pb.Partner{Player: to.ID}) })
}

// propose opens a trade with a player who has no other, and waits until both have it.
func (p *player) propose(to *player) pb.TradeRef {
	p.ask(to)
	p.run.Converge()
	return worldtest.Get(to, pb.AllTrade)[0]
}

func (p *player) offer(table pb.TradeRef, items ...string) {
	p.do(func(ctx *actors.Context) error { return table.Offer(ctx, &pb.Goods{Items: items}) })
}

// accept agrees to the terms that the player's client shows.
func (p *player) accept(table pb.TradeRef) {
	terms := &pb.Terms{Revision: worldtest.Read(p, table.Read).GetRevision()}
	p.do(func(ctx *actors.Context) error { return table.Accept(ctx, terms) })
}

// halfAgreed returns a trade of Ann's sword for Bob's shield, which Ann has accepted.
func halfAgreed(t *testing.T) (*run, pb.TradeRef) {
	r := start(t, 1)
	r.ann.loot(0)
	r.bob.loot(2)
	table := r.ann.propose(r.bob)
	r.ann.offer(table, "sword")
	r.bob.offer(table, "shield")
	r.Converge()
	r.ann.accept(table)
	r.Converge()
	return r, table
}

func TestATradeSwapsItemsInPrivate(t *testing.T) {
	r, table := halfAgreed(t)
	assert.NotContains(t, r.cat.Actors(), table.Ref)
	r.bob.accept(table)
	r.Converge()
	assert.Equal(t, []string{"shield", "torch"}, r.ann.items())
	assert.Equal(t, []string{"rope", "sword"}, r.bob.items())
	assert.Empty(t, worldtest.Read(r.bob, r.ann.member().Inventory().Read).GetItems())
	assert.Subset(t, r.ann.told, []string{"the trade is done", "you hold [shield torch]"})
	assert.Empty(t, r.cat.told)
}

func TestWhatIsNotOnesOwnCannotBeOffered(t *testing.T) {
	r, table := halfAgreed(t)
	r.bob.offer(table, "sword")
	r.bob.offer(table, "grail")
	r.Converge()
	assert.Equal(t, []string{"shield"}, worldtest.Read(r.ann, table.Read).GetSides()[1].Items)
	assert.EqualValues(t, 2, r.Drops()[reasons.Refused])
}

func TestALateAcceptDoesNotBindToAChangedOffer(t *testing.T) {
	r, table := halfAgreed(t)
	r.bob.Link.Lose(worldtest.Call("Accept"))
	r.bob.accept(table)
	r.ann.offer(table) // She takes the sword back, and accepts that.
	r.Await(patience, "her to see it", func() bool { return worldtest.Read(r.ann, table.Read).GetRevision() == 3 })
	r.ann.accept(table)
	r.bob.Link.Heal()
	r.Converge()
	assert.Equal(t, []string{"rope", "shield"}, r.bob.items())
}

func TestATradeOutlastsALostConnection(t *testing.T) {
	r, table := halfAgreed(t)
	r.ann.Link.Cut()
	r.Await(patience, "her to be away", func() bool { return r.ann.ServerErr() != nil })
	r.bob.accept(table)
	r.Await(patience, "him to have the sword", func() bool { return assert.ObjectsAreEqual([]string{"rope", "sword"}, r.bob.items()) })

	r.ann.Redial()
	r.ann.AwaitLevel()
	r.Converge()
	assert.Equal(t, []string{"shield", "torch"}, r.ann.items())
}

func TestATradeEndsWithAPartysStay(t *testing.T) {
	for name, end := range map[string]func(*run){
		"leaves":    func(r *run) { r.ann.Link.SetConditions(perfect, perfect); r.ann.Close() },
		"is kicked": func(r *run) { require.NoError(r.t, r.World.Kick(r.ann.ID, "rude")) },
		"times out": func(r *run) { r.ann.Link.Cut(); r.Tick(45 * 30) },
	} {
		t.Run(name, func(t *testing.T) {
			r, table := halfAgreed(t)
			end(r)
			r.Converge()
			assert.NotContains(t, r.bob.Actors(), table.Ref)
			require.NoError(t, r.End("").SaveErr)
			assert.Equal(t, map[string][]string{"ann": {"sword", "torch"}, "bob": {"rope", "shield"}}, r.saved)
		})
	}
}

func TestAnItemPromisedTwiceGoesToOnePartner(t *testing.T) {
	r, withBob := halfAgreed(t)
	r.cat.loot(1)
	withCat := r.ann.propose(r.cat)
	r.ann.offer(withCat, "sword")
	r.cat.offer(withCat, "crown")
	r.Converge()
	r.ann.accept(withCat)
	r.bob.accept(withBob)
	r.cat.accept(withCat)
	r.Converge()
	assert.Contains(t, [][][]string{
		{{"shield", "torch"}, {"rope", "sword"}, {"crown"}},
		{{"crown", "torch"}, {"rope", "shield"}, {"sword"}},
	}, [][]string{r.ann.items(), r.bob.items(), r.cat.items()})
}
