package gameplay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/gameplay"
	pb "github.com/troupe-net/troupe/world/gameplay/gameplaypb"
	"github.com/troupe-net/troupe/world/worldtest"
)

// ruled is a match under a Mode.
type ruled struct {
	*worldtest.Match
	t *testing.T
}

func ruledBy(t *testing.T, rules gameplay.Mode) ruled {
	return ruled{matchOf(t, pb.GameModeClass(func() *gameplay.DefaultMode { return &gameplay.DefaultMode{Mode: rules} })), t}
}

func (m ruled) pawn(c *worldtest.Client) (pawn actors.Ref) {
	m.Do(func(ctx *actors.Context) {
		p, _ := ctx.Player(c.ID)
		pawn = p.Pawn
	})
	return pawn
}

func (m ruled) place(c *worldtest.Client) (at actors.Transform) {
	m.On(m.pawn(c), func(ctx *actors.Context) { at = ctx.Transform() })
	return at
}

// pawns returns all that exist.
func (m ruled) pawns() (pawns []actors.Ref) {
	m.Tick(2)
	m.Do(func(ctx *actors.Context) {
		for _, c := range pb.NearbyCharacter(ctx, actors.Vec3{}, 100) {
			pawns = append(pawns, c.Ref)
		}
		for _, p := range pb.NearbyPawn(ctx, actors.Vec3{}, 100) {
			pawns = append(pawns, p.Ref)
		}
	})
	return pawns
}

func (m ruled) kill(c *worldtest.Client) {
	pawn := m.pawn(c)
	m.Do(func(ctx *actors.Context) { assert.NoError(m.t, ctx.Destroy(pawn)) })
}

func (m ruled) restart(id actors.PlayerID) (pawn actors.Ref) {
	var mode actors.Ref
	m.Do(func(ctx *actors.Context) { mode = ctx.GameMode() })
	m.On(mode, func(ctx *actors.Context) {
		b, _ := actors.Behaviour[*gameplay.DefaultMode](ctx)
		pawn = b.RestartPlayer(ctx, id)
	})
	return pawn
}

// board puts a player in a pawn, or with zero in a new one that is not the mode's.
func (m ruled) board(c *worldtest.Client, pawn actors.Ref) actors.Ref {
	m.Do(func(ctx *actors.Context) {
		if pawn == 0 {
			pawn = pb.SpawnPawn(ctx, nil).Ref
		}
		assert.NoError(m.t, ctx.Possess(c.Player().Controller, pawn))
	})
	return pawn
}

func TestG1_ModeUsesItsStartsInTurn(t *testing.T) {
	starts := []actors.Transform{{Position: actors.Vec3{X: 5}}, {Position: actors.Vec3{X: -5}, Rotation: actors.Rotation{Yaw: 180}}}
	m := ruledBy(t, gameplay.Mode{Starts: starts})
	for i, name := range []string{"ann", "bob", "cat"} {
		m.Join("", world.AsSpectator())
		assert.Equal(t, starts[i%2], m.place(m.Join(name)), name)
	}
}

func TestG1_ModeLetsTheGameChooseTheStartAndThePawn(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{
		Starts: []actors.Transform{{}},
		ChooseStart: func(_ *actors.Context, p actors.Player) actors.Transform {
			return actors.Transform{Position: actors.Vec3{Y: float64(len(p.Name))}}
		},
		SpawnPawn: func(ctx *actors.Context, p actors.Player, at actors.Transform) actors.Ref {
			if p.Name == "benched" {
				return 0
			}
			return pb.SpawnPawn(ctx, nil, actors.At(at.Position)).Ref
		},
	})
	ann, benched := m.Join("ann"), m.Join("benched")
	assert.Equal(t, actors.Vec3{Y: 3}, m.place(ann).Position)
	assert.Zero(t, m.pawn(benched))
	assert.Empty(t, m.Drops())
}

func TestG1_ModeRespawnsAfterItsDelayAgainAndAgain(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{RespawnDelay: time.Second})
	ann := m.Join("ann")
	for range 3 {
		m.Converge()
		before := ann.Player()
		m.kill(ann)
		m.Tick(28)
		assert.Zero(t, ann.Player().Pawn)
		m.Tick(5)
		require.NotZero(t, ann.Player().Pawn)
		assert.NotEqual(t, before.Pawn, ann.Player().Pawn)
		assert.Equal(t, before.Controller, ann.Player().Controller)
	}
	assert.Len(t, m.pawns(), 1)
}

func TestG1_WithNoDelayARespawnWaitsForRestartPlayer(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{})
	ann := m.Join("ann")
	m.kill(ann)
	m.Tick(100)
	assert.Zero(t, m.pawn(ann))
	for range 2 {
		pawn := m.restart(ann.ID)
		assert.Equal(t, []actors.Ref{pawn}, m.pawns(), "it destroys the last")
		assert.Equal(t, pawn, m.pawn(ann))
	}
	assert.Zero(t, m.restart(ann.ID+1))
}

func TestG1_ModeDoesNotRespawnOneWhoHasAPawnOrHasLeft(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{RespawnDelay: time.Second})
	ann, bob, cat := m.Join("ann"), m.Join("bob"), m.Join("cat")
	for _, c := range []*worldtest.Client{ann, bob, cat} {
		m.kill(c)
	}
	m.Tick(5)
	want := []actors.Ref{m.restart(ann.ID), m.board(bob, 0)}
	cat.Close()
	m.Tick(60)
	assert.ElementsMatch(t, want, m.pawns())
	assert.Empty(t, m.Drops())
}

func TestG1_ModeRespawnsOneWhoseVehicleEndsAfterItsBody(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{RespawnDelay: time.Second})
	ann := m.Join("ann")
	m.kill(ann)
	m.board(ann, 0)
	m.Tick(60)
	m.kill(ann)
	m.Tick(70)
	assert.NotZero(t, m.pawn(ann))
}

func TestG1_ModeRemovesALeaversOwnPawnButNotItsVehicleOrOneThatAnotherTook(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{})
	ann, bob, cat := m.Join("ann"), m.Join("bob"), m.Join("cat")
	want := []actors.Ref{m.board(ann, 0), m.pawn(cat), m.board(cat, m.pawn(bob))}
	ann.Close()
	bob.Close()
	m.Tick(2)
	assert.ElementsMatch(t, want, m.pawns())
}

func TestG2_RestartPlayerPutsASpectatorInTheGame(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{})
	eye := m.Join("eye", world.AsSpectator())
	assert.Empty(t, m.pawns())
	pawn := m.restart(eye.ID)
	m.Converge()
	assert.NotZero(t, pawn)
	assert.Equal(t, pawn, eye.Player().Pawn)
}

func (m ruled) setSpectator(c *worldtest.Client, on ...bool) {
	m.Do(func(ctx *actors.Context) {
		for _, on := range on {
			assert.NoError(m.t, ctx.SetSpectator(c.ID, on))
		}
	})
	m.Converge()
}

func TestG2_APlayerCanGoToTheStandsAndComeBack(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{RespawnDelay: time.Second})
	ann := m.Join("ann")
	shown := func() (spectator bool) {
		ann.Do(func(ctx *actors.Context) {
			v, _ := pb.IdentityRef{Ref: ann.Player().PlayerState}.Read(ctx)
			spectator = v.GetSpectator()
		})
		return spectator
	}
	m.setSpectator(ann, true)
	m.Tick(60)
	assert.Empty(t, m.pawns())
	assert.True(t, shown())

	bob := m.Join("bob")
	m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.Travel("", nil)) })
	m.Converge()
	assert.Equal(t, []actors.Ref{m.pawn(bob)}, m.pawns(), "she still watches")

	m.setSpectator(ann, false)
	pawn := ann.Player().Pawn
	assert.NotZero(t, pawn)
	assert.False(t, shown())
	m.setSpectator(ann, false)
	assert.Equal(t, pawn, ann.Player().Pawn, "that was no change")
	assert.Empty(t, m.Drops())
}

func TestG2_OfSeveralChangesOfSpectatorInARowTheLastHolds(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{})
	ann := m.Join("ann")
	m.setSpectator(ann, true, false, true)
	assert.Empty(t, m.pawns())
	m.setSpectator(ann, false, true, false)
	assert.Equal(t, []actors.Ref{ann.Player().Pawn}, m.pawns())
}

func TestG2_ANewSpectatorIsNotRespawnedAndLeavesItsVehicle(t *testing.T) {
	m := ruledBy(t, gameplay.Mode{RespawnDelay: time.Second})
	ann, bob := m.Join("ann"), m.Join("bob")
	m.kill(ann)
	car := m.board(bob, 0)
	m.setSpectator(ann, true)
	m.setSpectator(bob, true)
	m.Tick(60)
	assert.Equal(t, []actors.Ref{car}, m.pawns())
	assert.Zero(t, bob.Player().Pawn)
}
