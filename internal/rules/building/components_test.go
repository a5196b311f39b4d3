package building_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/building/buildingpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay/gameplaypb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestA7_AnActorStartsWithTheComponentsThatItsClassLists(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	b := m.box()
	m.everywhere(func(ctx *actors.Context) {
		_, ok := b.Purse().Read(ctx)
		assert.True(t, ok)
	}, ann)
	_, ok := client.Behaviour[*purse](ann.Client, b.Ref)
	assert.True(t, ok, "the frame loop finds a component's behaviour")

	m.On(b.Ref, func(ctx *actors.Context) { assert.NoError(t, pb.PurseOf(ctx, 0).Remove(ctx)) })
	late := m.Join("late")
	m.Converge()
	for _, c := range []*worldtest.Client{ann, late} {
		_, ok := client.Behaviour[*purse](c.Client, b.Ref)
		assert.False(t, ok, "%s has only what the server does", c.Name)
	}
}

func TestR7_AListedComponentMustBeInTheGame(t *testing.T) {
	_, err := actors.NewGame(pb.BoxClass(actors.New[box]))
	assert.ErrorContains(t, err, "has the component troupe.rules.building.Purse, which the game lacks; give NewGame its PurseClass")
}

func TestA14_AComponentTakesItsActorsMessagesAndBringsItsServices(t *testing.T) {
	m := start(t)
	b := m.box()
	m.On(b.Ref, func(ctx *actors.Context) {
		_, err := pb.AddPurse(ctx, 7, func(p *pb.Purse) { p.Coins = 100 })
		assert.NoError(t, err)
	})
	answers := map[uint32]any{}
	m.Do(func(ctx *actors.Context) {
		ctx.Send(b.Ref, &pb.Coins{N: 3})
		for _, key := range []uint32{0, 7, 8} {
			pb.PurseRef{Ref: b.Ref, Key: key}.AskCount(ctx, &pb.Count{}, func(_ *actors.Context, c *pb.Coins, err error) {
				if answers[key] = c.GetN(); err != nil {
					answers[key] = err
				}
			})
		}
	})
	assert.EqualValues(t, 3, answers[0], "the oldest component takes a message to the actor")
	assert.EqualValues(t, 100, answers[7])
	require.ErrorIs(t, answers[8].(error), reasons.NoComponent)
	assert.EqualValues(t, 3, m.bank.total)
	assert.Zero(t, m.Drops()[reasons.NoService])
}

func TestG1_APlayerStateOfTheGamesOwnShowsWhoItIs(t *testing.T) {
	m := start(t)
	ann, bob := m.Join("ann"), m.Join("robert")
	m.Converge()
	state := pb.MemberRef{Ref: bob.Player().PlayerState}
	m.on(ann, func(ctx *actors.Context) {
		who, _ := state.Identity().Read(ctx)
		assert.Equal(t, []any{bob.ID, "robert", false}, []any{who.GetPlayer(), who.GetName(), who.GetSpectator()})
		assert.EqualValues(t, 6, coins(ctx, state.Purse()), "PreLogin has set it up")
	})
	couple := m.Join("cy", world.WithGuests("dee"))
	m.Do(func(ctx *actors.Context) {
		assert.EqualValues(t, 3, coins(ctx, pb.PurseRef{Ref: couple.Players()[1].PlayerState}))
	})
	m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.SetSpectator(bob.ID, true)) })
	m.Converge()
	m.on(ann, func(ctx *actors.Context) {
		who, _ := gameplaypb.IdentityRef{Ref: state.Ref}.Read(ctx)
		assert.True(t, who.GetSpectator(), "a component hears of its player")
	})
}

func TestP7_AViewTellsAHiddenValueFromZero(t *testing.T) {
	m := start(t)
	ann, bob := m.Join("ann"), m.Join("bob")
	b := m.box()
	for _, shown := range []*worldtest.Client{ann, bob} {
		m.On(b.Ref, func(ctx *actors.Context) {
			p := pb.PurseOf(ctx, 0)
			p.State.Bid = proto.Int32(0)
			assert.NoError(t, p.SetBidAudience(ctx, actors.ToPlayers(shown.ID)))
		})
		m.Converge()
		for _, c := range []*worldtest.Client{ann, bob} {
			m.on(c, func(ctx *actors.Context) {
				v, _ := b.Purse().Read(ctx)
				assert.Equal(t, c == shown, v.HasBid(), c.Name)
			})
		}
	}
}

func TestAClassThatWithReplacesKeepsItsServices(t *testing.T) {
	game, err := newGame(t).With(pb.PurseClass(actors.New[purse]))
	require.NoError(t, err)
	b := &bank{}
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: game, Services: []actors.Service{actors.Mutable(func() *bank { return b })}}})
	m.Do(func(ctx *actors.Context) { ctx.Send(pb.SpawnBox(ctx, nil).Ref, &pb.Coins{N: 2}) })
	assert.EqualValues(t, 2, b.total)
}
