package arena

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

func TestAShotHitsTheFirstEnemyInItsLine(t *testing.T) {
	m, ann, bob := duel(t, lagging(0))
	mate, shielded := m.join("cat"), m.join("dan")
	m.Converge()
	m.place(mate, at(0, 0))
	m.place(shielded, at(10, 0))
	m.press(ann, Controls{Aim: at(1, 0), Shoot: true})
	assert.Len(t, ann.tracers, 1, "the shooter does not wait")
	assert.EqualValues(t, 19, ann.self().GetBullets())
	m.Converge()

	assert.Equal(t, []int{0, 1, 0, 0}, []int{ann.wounds, bob.wounds, mate.wounds, shielded.wounds})
	for _, p := range []*player{ann, bob, mate, shielded} {
		view, _ := p.sees(bob)
		assert.EqualValues(t, fullHealth-rifleDamage, view.GetHealth(), p.Name)
		require.Len(t, p.tracers, 1, p.Name)
		assert.InDelta(t, 5, p.tracers[0].To.X, 0.01, p.Name)
	}
	view, _ := bob.sees(ann)
	assert.EqualValues(t, 20, view.GetBullets(), "others have only the default")
}

func TestAShotMisses(t *testing.T) {
	for name, c := range map[string]struct{ from, target, end actors.Vec3 }{
		"wide":           {at(-15, 0), at(0, 1), at(10, 0)},
		"behind":         {at(-15, 0), at(-16, 0), at(10, 0)},
		"out of range":   {at(-15, 0), at(11, 0), at(10, 0)},
		"through a wall": {at(10, 0), at(20, 0), at(18, 0)},
	} {
		t.Run(name, func(t *testing.T) {
			m, ann, bob := duel(t, emulate.Conditions{})
			m.place(ann, c.from)
			m.place(bob, c.target)
			m.press(ann, Controls{Aim: at(1, 0), Shoot: true})
			m.Converge()
			assert.Zero(t, bob.wounds)
			require.Len(t, bob.tracers, 1)
			assert.InDelta(t, c.end.X, bob.tracers[0].To.X, 0.01)
		})
	}
}

func TestAShotHitsARunnerWhereTheShooterSawIt(t *testing.T) {
	for name, c := range map[string]struct {
		onScreen bool
		wounds   int
	}{"on its screen": {true, 1}, "on the server": {false, 0}} {
		t.Run(name, func(t *testing.T) {
			m, ann, bob := duel(t, lagging(0))
			m.place(bob, at(8, -8))
			bob.controls.Move = at(0, 1)
			m.Tick(tickRate)
			shown, _ := ann.Display(bob.hero())
			aim := bob.self().Position // Bob's client is at the tick for which the shot is sent.
			require.Greater(t, aim.Y-shown.Position.Y, 2*heroRadius)
			if c.onScreen {
				aim = shown.Position
			}
			m.press(ann, Controls{Aim: aim.Sub(ann.self().Position), Shoot: true})
			m.Tick(tickRate)
			assert.Equal(t, c.wounds, bob.wounds)
		})
	}
}

func TestCooldownAndAmmunitionHoldATriggerBack(t *testing.T) {
	m, ann, bob := duel(t, lagging(0))
	ann.controls = Controls{Aim: at(-1, 0), Shoot: true}
	m.Tick(3 * ticks(rifleCooldown))
	assert.Len(t, ann.tracers, 3)
	ann.controls.Launch = true
	m.Tick(10 * tickRate)
	assert.Equal(t, []int{20, 20, 2}, []int{len(ann.tracers), len(bob.tracers), len(m.blasts)})
	assert.Zero(t, m.truth(ann).GetBullets()+m.truth(ann).GetRockets())
	assert.Empty(t, ann.mispredictions)
}

func TestARocketShowsAtOnceAndOnlyOnce(t *testing.T) {
	m, ann, bob := duel(t, lagging(0))
	m.place(ann, at(-15, 0))
	m.press(ann, Controls{Aim: at(1, 0), Launch: true})
	require.Len(t, ann.rockets(), 1)
	assert.Empty(t, bob.rockets())
	seen := map[actors.Ref]bool{}
	m.await(func() bool {
		if len(ann.blasts) > 0 {
			return true
		}
		rockets := ann.rockets()
		require.Len(t, rockets, 1)
		seen[rockets[0]] = true
		return false
	})
	assert.Len(t, seen, 2, "the server's rocket replaces the stand-in")
	m.Converge()
	assert.Empty(t, ann.rockets())
	assert.EqualValues(t, fullHealth-rocketDamage, bob.self().GetHealth())
	assert.Len(t, bob.blasts, 1)
	assert.Empty(t, ann.mispredictions)
}

func TestABlastHurtsEnemiesOnItsSideOfAWall(t *testing.T) {
	m, ann, near := duel(t, emulate.Conditions{})
	mate, shielded := m.join("cat"), m.join("dan")
	m.Converge()
	m.place(near, at(17, 2))
	m.place(mate, at(17, -2))
	m.place(shielded, at(20, 0))
	m.press(ann, Controls{Aim: at(1, 0), Launch: true})
	m.Tick(2 * tickRate)
	assert.Equal(t, []int{1, 0, 0}, []int{near.wounds, mate.wounds, shielded.wounds})
}

func TestARocketThatTheServerRefusesGoes(t *testing.T) {
	m, ann, bob := duel(t, lagging(0))
	m.edit(ann, func(h *pb.Hero) { h.Rockets = 0 })
	m.press(ann, Controls{Aim: at(-1, 0), Launch: true})
	require.Len(t, ann.rockets(), 1)
	m.Tick(tickRate / 3)
	assert.Empty(t, ann.rockets())
	m.Tick(tickRate)
	assert.Empty(t, bob.blasts)
	assert.NotEmpty(t, ann.mispredictions)
}

func TestARocketOutlivesItsPlayer(t *testing.T) {
	m, ann, bob := duel(t, emulate.Conditions{})
	m.place(ann, at(-15, 0))
	m.edit(bob, func(h *pb.Hero) { h.Health = 1 })
	m.press(ann, Controls{Aim: at(1, 0), Launch: true})
	m.Tick(5)
	ann.Close()
	m.Tick(2 * tickRate)
	require.Len(t, bob.kills, 1)
	assert.Equal(t, pb.Weapon_LAUNCHER, bob.kills[0].Weapon)
	assert.EqualValues(t, 1, bob.standing().RedKills)
}
