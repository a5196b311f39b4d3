package arena

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

const (
	tickRate = 30
	// limit is how much virtual time anything that a test waits for may take.
	limit = 30 * time.Second
)

func ticks(d time.Duration) int { return int((d*tickRate + time.Second - 1) / time.Second) }

func at(x, y float64) actors.Vec3 { return actors.Vec3{X: x, Y: y} }

// diary notes what one side is told.
type diary struct {
	phases         []pb.Phase
	kills          []*pb.Kill
	tracers        []*pb.Trace
	blasts         []*pb.Vec2
	wounds, marks  int
	mispredictions []actors.Correction
}

func (d *diary) Phase(_ *actors.Context, s *pb.Standing) { d.phases = append(d.phases, s.Phase) }
func (d *diary) Kill(_ *actors.Context, k *pb.Kill)      { d.kills = append(d.kills, proto.CloneOf(k)) }
func (d *diary) Tracer(_ *actors.Context, t *pb.Trace) {
	d.tracers = append(d.tracers, proto.CloneOf(t))
}
func (d *diary) Blast(_ *actors.Context, v *pb.Vec2) { d.blasts = append(d.blasts, proto.CloneOf(v)) }
func (d *diary) Wound(*actors.Context, *pb.Wound)    { d.wounds++ }
func (d *diary) Mark(*actors.Context, *pb.Mark)      { d.marks++ }
func (d *diary) Mispredicted(_ *actors.Context, c actors.Correction) {
	d.mispredictions = append(d.mispredictions, c)
}

type match struct {
	*worldtest.Match
	// diary is the server's.
	diary
	t *testing.T
	// link is what those who join from now on have in each direction.
	link emulate.Conditions
	// warnings fail the test unless it takes them.
	warnings *observer.ObservedLogs
}

// player is a client whose controls the test holds, unless it sets a pilot.
type player struct {
	*worldtest.Client
	diary
	t        *testing.T
	controls Controls
	pilot    Pilot
}

func newMatch(t *testing.T, seed uint64, params *pb.Params, options ...func(*world.Config)) *match {
	core, warnings := observer.New(zap.WarnLevel)
	m := &match{t: t, warnings: warnings}
	config, err := Server(params, &m.diary)
	require.NoError(t, err)
	config.TickRate, config.Limits.Handler = tickRate, time.Minute // A busy machine is not the game's fault.
	for _, apply := range options {
		apply(&config)
	}
	m.Match = worldtest.New(t, worldtest.Config{World: config, Seed: seed, Logger: zap.New(core)})
	t.Cleanup(func() {
		for _, w := range warnings.All() {
			t.Error(w.Message, w.ContextMap())
		}
	})
	return m
}

func maxPlayers(n int) func(*world.Config) { return func(c *world.Config) { c.MaxPlayers = n } }

// lagging is half of a round trip of 150 ms.
func lagging(loss float64) emulate.Conditions {
	return emulate.Conditions{Delay: 75 * time.Millisecond, Loss: loss}
}

// duel returns a round in which Ann, who is red, stands 10 m west of Bob, who is blue.
func duel(t *testing.T, link emulate.Conditions) (m *match, ann, bob *player) {
	m = newMatch(t, 1, nil)
	m.link = link
	ann, bob = m.join("ann"), m.join("bob")
	m.start(ann, bob)
	m.place(ann, at(-5, 0))
	m.place(bob, at(5, 0))
	return m, ann, bob
}

func (m *match) connect(name string, options ...world.JoinOption) *player {
	p := &player{t: m.t}
	p.pilot = func(*actors.Context) Controls { return p.controls }
	config, err := Client(func(ctx *actors.Context) Controls { return p.pilot(ctx) }, &p.diary)
	require.NoError(m.t, err)
	config.Network = emulate.Config{Up: m.link, Down: m.link}
	p.Client = m.Connect(name, config, options...)
	return p
}

// join adds a player. The first is red, the second blue, and so on.
func (m *match) join(name string, options ...world.JoinOption) *player {
	p := m.connect(name, options...)
	p.AwaitLevel()
	return p
}

func (m *match) await(done func() bool) {
	m.t.Helper()
	require.True(m.t, m.Until(limit, done), "it has not happened after %v", limit)
}

func (m *match) awaitPhase(phase pb.Phase) {
	m.t.Helper()
	m.await(func() bool { return m.standing().GetPhase() == phase })
}

// start gets the players ready, and waits until they have their heroes in the next round.
func (m *match) start(players ...*player) {
	m.t.Helper()
	for _, p := range players {
		p.controls.Ready = true
	}
	m.awaitPhase(pb.Phase_PLAYING)
	for _, p := range players {
		p.controls.Ready = false
		m.await(p.alive)
	}
}

// place teleports a hero, and waits until all screens show it there.
func (m *match) place(p *player, point actors.Vec3) {
	m.On(p.hero(), func(ctx *actors.Context) { ctx.Teleport(point) })
	m.Converge()
	m.Tick(tickRate / 2)
	p.mispredictions = nil
}

// edit changes a hero on the server.
func (m *match) edit(p *player, change func(*pb.Hero)) {
	m.On(p.hero(), func(ctx *actors.Context) {
		h, _ := actors.Behaviour[*hero](ctx)
		change(&h.State)
	})
}

// press holds controls for one of the client's ticks.
func (m *match) press(p *player, controls Controls) {
	held, pressed := p.pilot, false
	p.pilot = func(*actors.Context) Controls {
		p.pilot, pressed = held, true
		return controls
	}
	m.await(func() bool { return pressed })
}

// kill has one player shoot another from 10 m, until that one is dead.
func (m *match) kill(killer, victim *player) {
	m.t.Helper()
	m.place(killer, at(-5, 0))
	m.place(victim, at(5, 0))
	killer.controls = Controls{Aim: at(1, 0), Shoot: true}
	m.await(func() bool { return !victim.alive() })
	killer.controls = Controls{}
	m.Converge()
}

func (m *match) standing() (s *pb.Standing) {
	m.Do(func(ctx *actors.Context) { s = Standing(ctx) })
	return s
}

// truth returns the server's state of a player's hero.
func (m *match) truth(p *player) (view pb.HeroView) {
	ref := pb.HeroRef{Ref: p.hero()}
	m.Do(func(ctx *actors.Context) { view, _ = ref.Read(ctx) })
	return view
}

func (p *player) do(fn func(ctx *actors.Context)) { p.Do(fn) }

func (p *player) hero() actors.Ref { return p.Player().Pawn }

func (p *player) alive() bool { return p.hero() != 0 }

// sees returns the client's copy of a hero.
func (p *player) sees(other *player) (view pb.HeroView, ok bool) {
	ref := pb.HeroRef{Ref: other.hero()}
	p.do(func(ctx *actors.Context) { view, ok = ref.Read(ctx) })
	return view, ok
}

func (p *player) self() pb.HeroView {
	view, ok := p.sees(p)
	require.True(p.t, ok, "%s has no hero", p.Name)
	return view
}

func (p *player) standing() (s *pb.Standing) {
	p.do(func(ctx *actors.Context) { s = Standing(ctx) })
	return s
}

func (p *player) rows() (rows []pb.ProfileView) {
	p.do(func(ctx *actors.Context) { rows = Profiles(ctx) })
	return rows
}

// row returns the client's copy of a profile.
func (p *player) row(of *player) pb.ProfileView {
	for _, row := range p.rows() {
		if row.GetPlayer() == of.ID {
			return row
		}
	}
	require.Fail(p.t, p.Name+" has no row for "+of.Name)
	return pb.ProfileView{}
}

// roster returns the nicknames on the client's scoreboard.
func (p *player) roster() map[pb.Team][]string {
	roster := map[pb.Team][]string{}
	for _, row := range p.rows() {
		roster[row.GetTeam()] = append(roster[row.GetTeam()], row.GetNickname())
	}
	return roster
}

// rockets returns the rockets that the client would draw.
func (p *player) rockets() (shown []actors.Ref) {
	p.do(func(ctx *actors.Context) {
		for _, r := range pb.NearbyRocket(ctx, actors.Vec3{}, 100) {
			if _, drawn := ctx.Display(r.Ref); drawn {
				shown = append(shown, r.Ref)
			}
		}
	})
	return shown
}

func assertTally(t *testing.T, got *pb.Tally, kills, deaths uint32) {
	t.Helper()
	assert.Equal(t, [2]uint32{kills, deaths}, [2]uint32{got.GetKills(), got.GetDeaths()}, "kills and deaths")
}
