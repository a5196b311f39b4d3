package framework_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
)

func TestG1_AMatchsEndReachesPlayersAtEveryStage(t *testing.T) {
	m := start(t)
	playing, away, loading := m.join("ann"), m.join("amy"), m.connect("abe")
	loading.deferLoads()
	away.vanish()
	m.deferLogins()
	waiting := m.connect("art")
	m.Tick(10)
	m.succeed(func(ctx *actors.Context) error { return ctx.EndMatch("red wins") })
	for _, p := range []*player{playing, loading, waiting} {
		assert.ErrorContains(t, p.whyEnded(), "red wins", p.Name)
	}
	assert.ElementsMatch(t, []string{"join ann", "join amy", "leave ann match_ended", "leave amy match_ended", "leave abe match_ended", "leave art match_ended"}, m.stays)
	assert.Equal(t, []string{"Mode.EndPlay match_ended"}, m.server.texts("Mode.EndPlay", "Logout"))
}

func TestG3_AMatchCanEndAtAnyMomentOfATravel(t *testing.T) {
	for gap := range 5 {
		m := start(t)
		ann := m.join("ann")
		m.succeed(func(ctx *actors.Context) error { return ctx.Travel("cave", nil) })
		m.Tick(gap)
		m.World.End("over")
		assert.ErrorIs(t, ann.whyEnded(), reasons.MatchEnded, gap)
		for _, s := range []*side{m.server, ann.side} {
			assert.Len(t, s.find("EndPlay"), len(s.find("BeginPlay")), gap)
		}
	}
}

func TestG3_AGameModeCanTravelFromPostLoginAndFromLogout(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		m.server.during("LobbyMode.PostLogin", func(ctx *actors.Context) {
			if len(ctx.Players()) == 2 {
				_ = ctx.Travel("cave", nil) // A second one is reported.
			}
		})
		m.server.during("Mode.Logout", func(ctx *actors.Context) { assert.NoError(t, ctx.Travel("lobby", nil)) })
		ann, bob := m.join("ann"), m.connect("bob")
		bob.during("Hero.BeginPlay", func(ctx *actors.Context) { assert.NotZero(t, ctx.GameState()) })
		m.Converge()
		bob.assertPlays("cave")
		m.kick(ann.ID)
		m.Tick(5)
		m.Converge()
		bob.assertPlays("lobby")
	}, func(s *setup) { s.World.Level = "lobby" })
}

func TestG3_LoginTravelAndReconnectWorkWithOneRoundATick(t *testing.T) {
	m := start(t, limits(world.Limits{Rounds: 1}), seats(2, 0))
	ann, _, _ := m.connect("ann"), m.connect("bob"), m.connect("cat")
	m.Tick(second)
	in, full := m.outcomes()
	assert.Equal(t, []int{2, 1}, []int{in, full})
	m.travel("cave")
	m.Converge()
	ann.assertPlays("cave")
	before := ann.Player()
	ann.comeBack()
	m.Converge()
	assert.Equal(t, before, ann.Player())
}

func TestG1_AMatchWithNoRoomForAPlayersActorsRefusesIt(t *testing.T) {
	m := start(t, flat, limits(world.Limits{Actors: 7}))
	ann := m.join("ann")
	assert.ErrorIs(t, m.connect("bob").whyEnded(), reasons.MatchFull)
	m.Converge()
	ann.assertPlays("")
}

func TestG4_AReconnectAtAnyMomentOfATravelEndsInTheNewLevel(t *testing.T) {
	for gap := range 8 {
		for _, steps := range [][2]int{{0, 1}, {1, 0}} {
			m := start(t)
			ann := m.join("ann")
			do := []func(){ann.Redial, func() { m.succeed(func(ctx *actors.Context) error { return ctx.Travel("cave", nil) }) }}
			do[steps[0]]()
			m.Tick(gap)
			do[steps[1]]()
			m.Converge()
			ann.assertPlays("cave")
			assert.False(t, m.player(ann.ID).Away)
			assert.Equal(t, []string{"join ann"}, m.stays)
		}
	}
}

func TestG4_AReconnectThatIsAcceptedAfterTheGraceTimeStartsAnew(t *testing.T) {
	m := start(t, limits(world.Limits{ReconnectGrace: time.Second}), seats(1, 0))
	ann := m.join("ann")
	before := ann.Player()
	ann.vanish()
	decide, fresh := m.deferLogins(), m.connect("ann")
	m.Tick(2 * second)
	assert.ErrorIs(t, m.connect("bob").whyEnded(), reasons.MatchFull, "the login holds the seat")
	decide("ann", nil)
	fresh.AwaitLevel()
	m.Converge()
	fresh.assertPlays("field")
	assert.NotEqual(t, before.Pawn, fresh.pawn())
	assert.Equal(t, []string{"join ann", "leave ann timeout", "leave bob match_full", "join ann"}, m.stays)
}

func TestG4_AnOlderLoginThatIsAcceptedLateDoesNotReplaceANewer(t *testing.T) {
	m := start(t)
	decide, slow := m.deferLogins(), m.connect("ann")
	m.Tick(10)
	m.server.admit = nil
	ann := m.join("ann")
	decide("ann", nil)
	assert.ErrorIs(t, slow.whyEnded(), reasons.Replaced)
	ann.assertPlays("field")
	assert.Equal(t, []string{"join ann"}, m.stays)
}

func TestG5_ABotCanStandInForAPlayerWhoIsAway(t *testing.T) {
	m := start(t)
	ann, bot := m.join("ann"), m.addBot("hal", nil)
	pawn := ann.pawn()
	m.server.during("Controller.ConnectionChanged", func(ctx *actors.Context) {
		p, _ := ctx.OwningPlayer()
		assert.NoError(t, ctx.Possess(map[bool]actors.Ref{true: bot.Controller, false: p.Controller}[p.Away], pawn))
	})
	ann.vanish()
	m.think(pawn, func(ctx *actors.Context) { assert.NoError(t, running[*hero](ctx).SendInput(ctx, &pb.Push{Metres: 3})) })
	ann.comeBack()
	m.Converge()
	assert.Equal(t, pawn, ann.pawn())
	assert.InDelta(t, 3, ask(ann.side, pawn, (*actors.Context).Position).X, 0.01)
	assert.False(t, ask(m.server, pawn, (*actors.Context).IsBot))
}
