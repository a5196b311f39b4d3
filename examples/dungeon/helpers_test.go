package dungeon

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	"github.com/troupe-net/troupe/world/worldtest"
)

var (
	perfect    = emulate.Conditions{}
	badNetwork = emulate.Conditions{Loss: 0.2, Duplicate: 0.05, Reorder: 0.05, Delay: 50 * time.Millisecond}
)

// patience is how long a test waits for anything, in virtual time.
const patience = 20 * time.Second

// run is a match under test, and the party in it. Ann and Cat are one team, Bob and Dan the other.
type run struct {
	*worldtest.Match
	t                  *testing.T
	ann, bob, cat, dan *player
	saved              map[string][]string
}

// start returns a full match, in which every link is bad.
func start(t *testing.T, seed uint64) *run {
	r := &run{t: t}
	config, err := Server(func(_ context.Context, loot map[string][]string) error {
		r.saved = loot
		return nil
	})
	require.NoError(t, err)
	r.Match = worldtest.New(t, worldtest.Config{World: config, Seed: seed})
	r.ann, r.bob, r.cat, r.dan = r.join("ann"), r.join("bob"), r.join("cat"), r.join("dan")
	r.Converge()
	return r
}

func (r *run) join(name string) *player {
	p := &player{run: r}
	p.ui.Tell = func(text string) { p.told = append(p.told, text) }
	config, err := Client(&p.ui)
	require.NoError(r.t, err)
	p.Client = r.Connect(name, config)
	p.AwaitLevel()
	p.Link.SetConditions(badNetwork, badNetwork)
	return p
}

// player acts and looks only through its own client.
type player struct {
	*worldtest.Client
	run  *run
	ui   UI
	told []string
}

// do makes a call, and fails the test if the client refuses it.
func (p *player) do(call func(ctx *actors.Context) error) {
	p.run.t.Helper()
	require.NoError(p.run.t, worldtest.Get(p, call))
}

func (p *player) member() pb.MemberRef { return pb.MemberRef{Ref: p.Player().PlayerState} }
func (p *player) hero() pb.HeroView    { return worldtest.Read(p, pb.HeroRef{Ref: p.Player().Pawn}.Read) }
func (p *player) items() []string      { return worldtest.Read(p, p.member().Inventory().Read).GetItems() }

func (p *player) placed(t tile) actors.Ref {
	return worldtest.Read(p, func(ctx *actors.Context) (actors.Ref, bool) { return ctx.Placed(t.key()) })
}

func (p *player) teleport(to tile) {
	p.run.On(p.Player().Pawn, func(ctx *actors.Context) { ctx.Teleport(to.centre()) })
	p.run.Tick(1)
}

func (p *player) loot(chest int) {
	at := tiles('c')[chest]
	p.teleport(at)
	p.do(pb.ChestRef{Ref: p.placed(at)}.Loot)
	p.run.Converge()
}
