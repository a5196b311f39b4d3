package arena

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestInputMovesAHeroNoFasterThanItsSpeed(t *testing.T) {
	for _, stick := range []float64{0.5, 1, 1000} {
		m := emptyMatch(t)
		ann := m.join("ann", 0)
		ann.controls.Move = actors.Vec3{X: stick}
		m.Tick(tickRate)
		before := ann.self().Position.X
		m.Tick(tickRate)
		assert.InDelta(t, heroSpeed*min(stick, 1), ann.self().Position.X-before, 0.4, "stick %g", stick)
	}
}

func TestAHeroStopsAtTheEdge(t *testing.T) {
	m := emptyMatch(t)
	ann := m.join("ann", mapReach-1)
	ann.controls.Move = actors.Vec3{X: 1}
	m.Tick(tickRate)
	assert.InDelta(t, mapReach, ann.self().Position.X, 0.01)
}

func TestAShotHitsTheFirstHeroInItsLine(t *testing.T) {
	m := emptyMatch(t)
	ann, bob, shielded, behind := m.join("ann", 0), m.join("bob", 10), m.join("cat", 20), m.join("dan", -5)
	ann.fire(&pb.Vec2{X: 1})
	m.Tick(10)
	m.Converge()

	assert.Equal(t, []uint64{1}, bob.wounds)
	for _, p := range []*player{ann, shielded, behind} {
		assert.Empty(t, p.wounds, p.Name)
		assert.Equal(t, [][2]int32{{fullHealth, fullHealth - shotDamage}}, p.health, p.Name)
		assert.Equal(t, 1, p.tracers, p.Name)
	}
	assert.EqualValues(t, fullAmmo-1, ann.ammoOf(ann))
	assert.Zero(t, bob.ammoOf(ann), "only the owner is sent the ammunition")
}

func TestAShotMissesWideAndOutOfRange(t *testing.T) {
	m := emptyMatch(t)
	ann, bob := m.join("ann", 0), m.join("bob", 10)
	ann.fire(&pb.Vec2{X: 0.8, Y: 0.6})
	m.Tick(tickRate)
	m.place(bob, weaponRange+1)
	ann.fire(&pb.Vec2{X: 1})
	m.Tick(tickRate)
	assert.Equal(t, 2, bob.tracers)
	assert.Empty(t, bob.wounds)
}

func TestTheServerEnforcesCooldownAndAmmunition(t *testing.T) {
	m := emptyMatch(t)
	ann := m.join("ann", 0)
	spam := func(n int) {
		for range n {
			ann.fire(&pb.Vec2{X: 1})
			m.Tick(1)
		}
		m.Converge()
	}
	spam(3 * ticks(cooldown))
	assert.EqualValues(t, fullAmmo-3, ann.ammoOf(ann))
	spam(2 * fullAmmo * ticks(cooldown))
	assert.Zero(t, ann.ammoOf(ann))
	assert.Equal(t, fullAmmo, ann.tracers)
	assert.NoError(t, ann.Err())
}

func TestAnImpossibleAimDisconnects(t *testing.T) {
	for _, aim := range []*pb.Vec2{nil, {}, {X: 50}} {
		m := emptyMatch(t)
		ann, bob := m.join("ann", 0), m.join("bob", 10)
		ann.fire(aim)
		m.Tick(10)
		require.ErrorIs(t, ann.Err(), actors.ValidationFailed)
		assert.Empty(t, bob.wounds)
	}
}

func TestAKillIsAnnouncedScoredAndFollowedByARespawn(t *testing.T) {
	m := emptyMatch(t)
	ann, bob, far := m.join("ann", 30), m.join("bob", 40), m.join("far", -mapReach)
	m.Tick(tickRate) // The heroes spawned in sight of each other, and linger.
	m.kill(ann, bob)
	for _, p := range []*player{ann, bob, far} {
		require.Len(t, p.kills, 1, p.Name)
		assert.EqualValues(t, ann.ID, p.kills[0].Killer)
		assert.EqualValues(t, bob.ID, p.kills[0].Victim)
		assert.EqualValues(t, 1, p.score(ann).Kills)
		assert.EqualValues(t, 1, p.score(bob).Deaths)
	}
	assert.Zero(t, far.tracers)

	bob.fire(&pb.Vec2{X: -1})
	m.Tick(10)
	assert.Empty(t, ann.wounds, "the dead do not shoot")

	m.Tick(ticks(respawnTime))
	assert.EqualValues(t, fullHealth, bob.self().GetHealth())
	assert.LessOrEqual(t, bob.self().Position.X, spawnReach)

	late := m.join("late", 0)
	assert.Empty(t, late.kills)
	assert.Equal(t, "ann", late.score(ann).Name)
	assert.EqualValues(t, 1, late.score(ann).Kills)
}

func TestTwoFatalShotsInOneTickAreOneKill(t *testing.T) {
	m := emptyMatch(t)
	ann, bob, cat := m.join("ann", -10), m.join("bob", 0), m.join("cat", 10)
	m.Do(func(ctx *actors.Context) {
		ctx.Send(bob.hero, &pb.Damage{Amount: fullHealth, Shooter: uint64(ann.ID)})
		ctx.Send(bob.hero, &pb.Damage{Amount: fullHealth, Shooter: uint64(cat.ID)})
	})
	m.Converge()
	assert.Len(t, bob.kills, 1)
	assert.EqualValues(t, 1, bob.score(ann).Kills+bob.score(cat).Kills)
}

func TestOnlyOneHeroWinsAPickupUntilItRestocks(t *testing.T) {
	m := emptyMatch(t)
	ann, bob := m.join("ann", -1), m.join("bob", 1)
	for _, p := range []*player{ann, bob} {
		m.On(p.hero, func(ctx *actors.Context) { pb.WeaponOf(ctx, mainHand).State.Ammo = 0 })
	}
	m.Do(func(ctx *actors.Context) {
		pb.SpawnPickup(ctx, func(p *pb.Pickup) { p.Prize = &pb.Prize{Ammo: 3} })
	})
	m.Tick(ticks(restockTime) - 5)
	assert.ElementsMatch(t, []int32{0, 3}, []int32{ann.ammoOf(ann), bob.ammoOf(bob)})
	m.Tick(15)
	assert.EqualValues(t, 6, ann.ammoOf(ann)+bob.ammoOf(bob))
}

func TestHeroesComeAndGoWithDistance(t *testing.T) {
	m := emptyMatch(t)
	ann, bob := m.join("ann", 0), m.join("bob", 10)
	for _, x := range []float64{10, mapReach, 20} {
		m.place(bob, x)
		m.Tick(tickRate)
		_, seen := ann.sees(bob)
		assert.Equal(t, x < mapReach, seen, "at %g m", x)
	}
}

func TestALeaverTakesHeroAndScoreAlong(t *testing.T) {
	m := emptyMatch(t)
	ann, bob := m.join("ann", 0), m.join("bob", 10)
	m.kill(ann, bob)
	bob.Close()
	m.Tick(2 * ticks(respawnTime))
	_, seen := ann.sees(bob)
	assert.False(t, seen)
	assert.Len(t, ann.scores(), 1)
	assert.NotContains(t, m.Drops(), actors.NoActor)
}

func TestEndRoundStopsPlay(t *testing.T) {
	m := newMatch(t, 1, Unobserved{})
	ann, bob := m.join("ann", 0), m.join("bob", 10)
	m.kill(ann, bob)
	m.Do(EndRound)
	m.Converge()
	late := m.join("late", 5)
	ann.controls.Move = actors.Vec3{X: 1}
	ann.fire(&pb.Vec2{X: 1})
	m.Tick(2 * ticks(respawnTime))
	assert.Zero(t, ann.self().Position.X)
	assert.Zero(t, bob.self().GetHealth())
	assert.True(t, late.self().GetFrozen())
	assert.Zero(t, late.tracers)
}

func TestLosingEveryTracerChangesNothing(t *testing.T) {
	m := emptyMatch(t)
	ann, bob := m.join("ann", 0), m.join("bob", 10)
	bob.Link.Split(true)
	bob.Link.Lose(worldtest.Call("Tracer"))
	m.kill(ann, bob)
	assert.Zero(t, bob.tracers)
	assert.Equal(t, []uint64{1, 2, 3, 4}, bob.wounds)
}

// sides keeps a diary for each player's hero on the server.
type sides struct {
	Unobserved
	heroes [5]diary
	kills  []*pb.Kill
}

func (s *sides) Shot(ctx *actors.Context, shot *pb.Shot) { s.heroes[playerOf(ctx)].Shot(ctx, shot) }
func (s *sides) Wound(ctx *actors.Context, w *pb.Wound)  { s.heroes[playerOf(ctx)].Wound(ctx, w) }
func (s *sides) Kill(_ *actors.Context, kill *pb.Kill)   { s.kills = append(s.kills, kill) }

func TestAutopilotsPlayOnABadNetwork(t *testing.T) {
	for seed, loss := range []float64{0, 0.2, 0.4} {
		t.Run(fmt.Sprint("loss ", loss), func(t *testing.T) {
			var server sides
			m := newMatch(t, uint64(seed), &server)
			players := []*player{m.join("ann", -9), m.join("bob", -3), m.join("cat", 3), m.join("dan", 9)}
			bad := emulate.Conditions{Loss: loss, Delay: 50 * time.Millisecond, Duplicate: loss / 4, Reorder: loss / 4}
			for _, p := range players {
				p.pilot = Autopilot()
				p.Link.SetConditions(bad, bad)
			}
			m.Tick(30 * tickRate)
			m.Do(EndRound)
			m.Tick(2 * tickRate)
			m.Converge()

			require.NotEmpty(t, server.kills)
			for _, p := range players {
				require.NoError(t, p.Err())
				assert.NotEmpty(t, p.shots)
				assert.Equal(t, p.shots, server.heroes[p.ID].shots)
				assert.Equal(t, server.heroes[p.ID].wounds, p.wounds)
				require.Len(t, p.kills, len(server.kills))
				for i, kill := range p.kills {
					assert.EqualValues(t, i+1, kill.Number)
				}
			}
		})
	}
}
