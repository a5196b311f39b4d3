package building_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/building/buildingpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/worldtest"
)

const second = 30

// mode gives each newcomer as many coins as its name has letters.
type mode struct {
	pb.ModeActor
	gameplay.Mode
}

func (*mode) PreLogin(ctx *actors.Context, login actors.Login) error {
	for _, guest := range login.Guests {
		_ = ctx.Carry(guest.ID, &pb.Coins{N: int32(len(guest.Name))})
	}
	return ctx.Carry(login.ID, &pb.Coins{N: int32(len(login.Name))})
}

type member struct{ pb.MemberActor }

func (m *member) BeginPlay(ctx *actors.Context) {
	if ctx.HasAuthority() {
		m.Purse(ctx).State.Coins = m.Args.N
	}
}

// bank counts the coins that all purses have been sent.
type bank struct{ total int32 }

type purse struct{ pb.PurseComponent }

func (p *purse) ReceiveCoins(ctx *actors.Context, c *pb.Coins) {
	p.State.Coins += c.N
	actors.ServiceOf[*bank](ctx).total += c.N
}

func (p *purse) AnswerCount(ctx *actors.Context, _ *pb.Count, reply actors.Reply[*pb.Coins]) {
	_ = reply.Send(ctx, &pb.Coins{N: p.State.Coins})
}

type box struct{ pb.BoxActor }

func (b *box) OnOpen(ctx *actors.Context, reply actors.Reply[*pb.Coins]) {
	b.State.Opened++
	_ = reply.Send(ctx, &pb.Coins{})
}

func (*box) OnKick(ctx *actors.Context) { ctx.Refuse("it is too heavy") }

func newGame(t *testing.T) *actors.Game {
	game, err := actors.NewGame(
		gameplay.Defaults(),
		pb.ModeClass(actors.New[mode]),
		pb.MemberClass(actors.New[member]),
		actors.Uses[*bank](pb.PurseClass(actors.New[purse])),
		pb.BoxClass(actors.New[box]),
		pb.SecretClass(actors.New[pb.SecretActor]),
		pb.SparkClass(actors.New[pb.SparkActor]),
	)
	require.NoError(t, err)
	return game
}

type match struct {
	*worldtest.Match
	t    *testing.T
	bank *bank
}

func start(t *testing.T) *match { return startWith(t, worldtest.Config{}) }

func startWith(t *testing.T, config worldtest.Config) *match {
	b := &bank{}
	config.World = world.Config{Game: newGame(t), Services: []actors.Service{actors.Mutable(func() *bank { return b })}}
	return &match{worldtest.New(t, config), t, b}
}

func (m *match) box(options ...actors.SpawnOption) (b pb.BoxRef) {
	m.Do(func(ctx *actors.Context) { b = pb.SpawnBox(ctx, nil, options...) })
	m.Converge()
	return b
}

// on runs fn on a client.
func (m *match) on(c *worldtest.Client, fn func(*actors.Context)) {
	require.NoError(m.t, c.Client.Do(fn))
}

// everywhere runs fn on the server, and then on each client.
func (m *match) everywhere(fn func(*actors.Context), clients ...*worldtest.Client) {
	m.Do(fn)
	for _, c := range clients {
		m.on(c, fn)
	}
}

func coins(ctx *actors.Context, r pb.PurseRef) int32 {
	v, _ := r.Read(ctx)
	return v.GetCoins()
}
