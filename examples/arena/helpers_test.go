package arena

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

const tickRate = 30

func ticks(d time.Duration) int { return int((d*tickRate + time.Second - 1) / time.Second) }

// diary notes what one client is told.
type diary struct {
	shots, wounds []uint64
	kills         []*pb.Kill
	tracers       int
	health        [][2]int32
}

func (d *diary) Shot(_ *actors.Context, s *pb.Shot)   { d.shots = append(d.shots, s.Number) }
func (d *diary) Wound(_ *actors.Context, w *pb.Wound) { d.wounds = append(d.wounds, w.Number) }
func (d *diary) Kill(_ *actors.Context, k *pb.Kill)   { d.kills = append(d.kills, k) }
func (d *diary) Tracer(*actors.Context, *pb.Trace)    { d.tracers++ }
func (d *diary) Health(_ *actors.Context, old, now int32) {
	d.health = append(d.health, [2]int32{old, now})
}

type match struct {
	*worldtest.Match
	t *testing.T
}

// player is a client whose controls the test holds, unless it sets a pilot.
type player struct {
	*worldtest.Client
	diary
	t        *testing.T
	hero     actors.Ref
	controls Controls
	pilot    Pilot
}

func newMatch(t *testing.T, seed uint64, observer Observer) match {
	game, err := NewServer(observer)
	require.NoError(t, err)
	return match{worldtest.New(t, worldtest.Config{World: world.Config{Game: game, TickRate: tickRate}, Seed: seed}), t}
}

// emptyMatch returns a match whose pickups are gone, so that none upsets a count.
func emptyMatch(t *testing.T) match {
	m := newMatch(t, 1, Unobserved{})
	m.Tick(2)
	m.Do(func(ctx *actors.Context) {
		for _, pickup := range pb.NearbyPickup(ctx, actors.Vec3{}, 2*mapReach) {
			ctx.Send(pickup.Ref, &pb.Whistle{})
		}
	})
	return m
}

// join adds a player, and puts the hero at x on the map's middle line.
func (m match) join(name string, x float64) *player {
	p := &player{t: m.t}
	p.pilot = func(*actors.Context) Controls { return p.controls }
	game, err := NewClient(func(ctx *actors.Context) Controls { return p.pilot(ctx) }, &p.diary)
	require.NoError(m.t, err)
	p.Client = m.Connect(name, client.Config{Game: game})
	require.True(m.t, m.Until(5*time.Second, func() bool { return p.Player().Pawn != 0 }))
	p.hero = p.Player().Pawn
	m.place(p, x)
	m.Converge()
	return p
}

func (m match) place(p *player, x float64) {
	m.On(p.hero, func(ctx *actors.Context) { ctx.Teleport(actors.Vec3{X: x}) })
}

// sees returns the client's copy of a hero.
func (p *player) sees(other *player) (view pb.HeroView, ok bool) {
	require.NoError(p.t, p.Do(func(ctx *actors.Context) { view, ok = pb.HeroRef{Ref: other.hero}.Read(ctx) }))
	return view, ok
}

func (p *player) self() pb.HeroView {
	view, ok := p.sees(p)
	require.True(p.t, ok)
	return view
}

// ammoOf returns what the client knows of a hero's ammunition.
func (p *player) ammoOf(other *player) (ammo int32) {
	require.NoError(p.t, p.On(other.hero, func(ctx *actors.Context) { ammo = pb.WeaponOf(ctx, mainHand).State.Ammo }))
	return ammo
}

// fire calls Fire directly, past the client's own cooldown.
func (p *player) fire(aim *pb.Vec2) {
	var err error
	require.NoError(p.t, p.Do(func(ctx *actors.Context) {
		err = pb.WeaponRef{Ref: p.hero, Key: mainHand}.Fire(ctx, &pb.Shot{Aim: aim})
	}))
	require.NoError(p.t, err)
}

func (p *player) scores() map[uint64]*pb.Score {
	for _, ref := range p.Actors() {
		if board, ok := client.Behaviour[*clientScoreboard](p.Client.Client, ref); ok {
			return board.State.Scores
		}
	}
	require.Fail(p.t, "the client has no scoreboard")
	return nil
}

func (p *player) score(of *player) *pb.Score { return p.scores()[uint64(of.ID)] }

// kill has a killer shoot eastwards until the victim is dead.
func (m match) kill(killer, victim *player) {
	killer.controls.Aim = actors.Vec3{X: 1}
	require.True(m.t, m.Until(5*time.Second, func() bool { return victim.self().GetHealth() == 0 }))
	killer.controls = Controls{}
	m.Converge()
}
