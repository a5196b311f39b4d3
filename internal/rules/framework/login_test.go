package framework_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

// deferLogins makes each login wait, and returns what answers the last of a name.
func (m *match) deferLogins() (decide func(name string, err error)) {
	waiting := map[string]func(*actors.Context, error){}
	m.server.admit = func(ctx *actors.Context, l actors.Login) error {
		waiting[l.Name] = ctx.Defer()
		return nil
	}
	return func(name string, err error) {
		m.t.Helper()
		require.Contains(m.t, waiting, name, "the game mode has not been asked")
		m.On(m.mode(), func(ctx *actors.Context) { waiting[name](ctx, err) })
	}
}

func TestG1_PreLoginLearnsWhoAsksAndWhoIsThere(t *testing.T) {
	m := start(t)
	m.join("ann")
	m.join("eye", world.AsSpectator())
	m.addBot("bot", nil)
	var got actors.Login
	m.server.admit = func(_ *actors.Context, l actors.Login) error {
		got = l
		return nil
	}
	data := &pb.Loadout{Weapon: "bow"}
	bob := m.connect("bob", world.WithGuests("ben"), world.WithJoinData(data))
	data.Weapon = "changed afterwards"
	bob.AwaitLevel()
	assert.Equal(t, "bow", got.JoinData.(*pb.Loadout).GetWeapon())
	got.JoinData = nil
	assert.Equal(t, actors.Login{ID: bob.ID, Name: "bob", Guests: []actors.Player{{ID: bob.Players()[1].ID, Name: "ben"}}, Newcomers: 2, Players: 2, Spectators: 1}, got)
	for _, p := range bob.Players() {
		assert.Equal(t, "bow", behaviour[*controller](m.server, p.Controller).Args.GetWeapon())
		assert.Empty(t, behaviour[*controller](bob.side, p.Controller).Args.GetWeapon())
	}
}

func TestG1_ARefusedClientIsToldWhyAndGetsNothing(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.quiesce()
	m.server.admit = func(*actors.Context, actors.Login) error { return errors.New("banned until Tuesday") }
	bob := m.connect("bob")
	bob.Link.Observe(func(p worldtest.Packet) {
		for _, item := range p.Items {
			assert.Zero(t, item.Actor)
		}
	})
	assert.ErrorIs(t, bob.whyEnded(), reasons.Refused)
	assert.ErrorContains(t, bob.Err(), "banned until Tuesday")
	assert.Equal(t, []string{"Mode.PreLogin bob"}, m.server.texts(""))
	assert.Equal(t, []string{"leave bob refused"}, m.stays)
	assert.Empty(t, bob.find("LoadLevel"))
	assert.Empty(t, ann.entries)
	assert.Equal(t, map[actors.Reason]uint64{reasons.Refused: 1}, m.World.Drops())

	m.server.admit = nil
	assert.NotZero(t, m.join("bob").pawn(), "the name is free again")
}

func TestG1_ADeferredLoginWaitsWithoutHoldingUpOthers(t *testing.T) {
	m := start(t)
	decide := m.deferLogins()
	ann, bob, cat := m.connect("ann"), m.connect("bob"), m.connect("cat")
	m.Tick(15 * second)
	assert.Len(t, m.server.find("PreLogin"), 3)
	assert.Empty(t, get(m.server, (*actors.Context).Players))
	decide("cat", nil)
	cat.AwaitLevel()
	decide("bob", errors.New("no such account"))
	assert.ErrorContains(t, bob.whyEnded(), "no such account")
	assert.NoError(t, ann.Err())
	assert.Zero(t, ann.controller())
	decide("ann", nil)
	decide("ann", errors.New("on second thoughts"))
	ann.AwaitLevel()
	assert.Equal(t, []string{"cat", "ann"}, names(get(m.server, (*actors.Context).Players)))
	assert.EqualValues(t, 1, m.Drops()[reasons.AlreadyAnswered])
}

func TestG1_ALoginThatIsNeverAnsweredTimesOut(t *testing.T) {
	m := start(t, limits(world.Limits{Reply: 2 * time.Second}))
	decide := m.deferLogins()
	ann := m.connect("ann")
	m.Tick(2*second - 1)
	require.NoError(t, ann.Err())
	m.Tick(10)
	assert.ErrorIs(t, ann.Err(), reasons.Timeout)
	assert.ErrorContains(t, ann.Err(), "the limit Reply")

	late := m.connect("ann")
	m.server.admit = func(ctx *actors.Context, _ actors.Login) error {
		ctx.Defer()
		return nil
	}
	m.Tick(10)
	decide("ann", nil)
	m.Tick(10)
	assert.Zero(t, late.controller(), "the answer was for the first connection")
	assert.Equal(t, []string{"leave ann timeout"}, m.stays)
}

func TestG1_AClientThatLeavesDuringItsLoginNeverJoins(t *testing.T) {
	m := start(t)
	decide, ann := m.deferLogins(), m.connect("ann")
	m.Tick(10)
	ann.Close()
	m.Tick(2)
	decide("ann", nil)
	m.Tick(10)
	assert.Equal(t, []string{"Mode.PreLogin ann"}, m.server.texts("Login", "Logout"))
	assert.Equal(t, []string{"leave ann left"}, m.stays)
	assert.Empty(t, get(m.server, (*actors.Context).LoadingPlayers))
}

func TestG1_DeferElsewhereIsReported(t *testing.T) {
	m := start(t)
	m.Tick(1)
	m.On(m.mode(), func(ctx *actors.Context) { ctx.Defer()(ctx, nil) })
	assert.Equal(t, map[actors.Reason]uint64{reasons.Refused: 1}, m.Drops())
}

// outcomes counts the clients that are in the level, and those that were refused as match_full.
func (m *match) outcomes() (in, full int) {
	for _, p := range m.players {
		if errors.Is(p.ServerErr(), reasons.MatchFull) {
			full++
		} else if p.Err() == nil && p.controller() != 0 {
			in++
		}
	}
	return in, full
}

func TestG1_SimultaneousLoginsNeverPassMaxPlayers(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		for i := range 20 {
			m.connect(fmt.Sprint("p", i))
		}
		m.await("all answers", func() bool { in, full := m.outcomes(); return in+full == 20 })
		in, _ := m.outcomes()
		assert.Equal(t, 3, in)
		assert.Len(t, m.server.find("PostLogin"), 3)
		assert.EqualValues(t, 17, m.World.Drops()[reasons.MatchFull])
	}, seats(3, 0))
}

func TestG1_DeferredLoginsNeverPassMaxPlayers(t *testing.T) {
	m := start(t, seats(2, 0))
	m.server.admit = func(ctx *actors.Context, _ actors.Login) error {
		done := ctx.Defer()
		ctx.AfterTicks(10, func(ctx *actors.Context) { done(ctx, nil) })
		return nil
	}
	for i := range 5 {
		m.connect(fmt.Sprint("p", i))
	}
	m.Tick(3 * second)
	in, full := m.outcomes()
	assert.Equal(t, []int{2, 3}, []int{in, full})
}

func TestG1_AFullMatchRefusesBeforePreLoginAndSaysHowManyItTakes(t *testing.T) {
	for want, c := range map[string]struct {
		seats option
		as    []world.JoinOption
	}{
		"1 players":    {seats(1, 0), nil},
		"1 spectators": {seats(0, 1), []world.JoinOption{world.AsSpectator()}},
	} {
		m := start(t, c.seats)
		m.join("ann", c.as...)
		assert.EqualError(t, m.connect("bob", c.as...).whyEnded(), "match_full: the match takes "+want)
		assert.Equal(t, []string{"Mode.PreLogin ann"}, m.server.texts("PreLogin"))
	}
}

func TestG1_PlayersAndSpectatorsAreCountedApart(t *testing.T) {
	m := start(t, seats(2, 1))
	m.join("ann")
	m.join("eye", world.AsSpectator())
	m.join("bob")
	assert.ErrorIs(t, m.connect("spy", world.AsSpectator()).whyEnded(), reasons.MatchFull)

	m = start(t, seats(0, -1))
	m.join("ann")
	assert.EqualError(t, m.connect("eye", world.AsSpectator()).whyEnded(), "match_full: the match takes 0 spectators")
}

func TestG1_APlayerWhoGoesToTheStandsFreesItsSeat(t *testing.T) {
	m := start(t, seats(1, 0))
	ann := m.join("ann")
	m.succeed(func(ctx *actors.Context) error { return ctx.SetSpectator(ann.ID, true) })
	assert.NotZero(t, m.join("bob").pawn())
}

func TestG1_ASeatIsFreeAsSoonAsItsPlayerHasLeft(t *testing.T) {
	m := start(t, seats(1, 0))
	ann := m.join("ann")
	assert.ErrorIs(t, m.connect("bob").whyEnded(), reasons.MatchFull)
	ann.Close()
	assert.NotZero(t, m.join("bob").pawn())
}

func TestG1_AKickedPlayerIsToldWhyAndHasNoGrace(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.quiesce()
	before := ann.Player()
	m.kick(ann.ID)
	assert.ErrorIs(t, ann.whyEnded(), reasons.Kicked)
	assert.ErrorContains(t, ann.Err(), "out you go")
	assert.Equal(t, []string{"Mode.Logout ann kicked"}, m.server.texts("Mode."))
	assert.False(t, m.server.has(before.Pawn))
	assert.NotEqual(t, before.ID, m.join("ann").ID)
}

func TestG1_APlayerKickedInPostLoginLeavesNothingBehind(t *testing.T) {
	m := start(t, flat)
	bob := m.join("bob")
	had := bob.Actors()
	m.server.during("Mode.PostLogin", func(ctx *actors.Context) { assert.NoError(t, ctx.Kick(ctx.Players()[1].ID, "not you")) })
	assert.ErrorContains(t, m.connect("ann").whyEnded(), "not you")
	m.Converge()
	assert.Equal(t, had, bob.Actors())
}

func TestG1_APlayerWhoLeavesWhileLoadingLogsOutWithNoController(t *testing.T) {
	m := start(t)
	ann := m.connect("ann")
	ann.deferLoads()
	m.Tick(10)
	assert.Equal(t, []string{"ann"}, names(get(m.server, (*actors.Context).LoadingPlayers)))
	ann.Close()
	m.Tick(3)
	assert.Equal(t, []string{"Mode.PreLogin ann", "Mode.Logout ann left"}, m.server.texts("ann", "Controller"))
	assert.Empty(t, get(m.server, (*actors.Context).LoadingPlayers))
}

func TestG1_EndPlayOfAControllerAndAStateStillKnowsItsPlayer(t *testing.T) {
	m := start(t)
	ann, known := m.join("ann"), []string{}
	for _, hook := range []string{"Controller.EndPlay", "Profile.EndPlay"} {
		m.server.during(hook, func(ctx *actors.Context) {
			p, _ := ctx.OwningPlayer()
			known = append(known, p.Name)
		})
	}
	ann.Close()
	m.Tick(3)
	assert.Equal(t, []string{"ann", "ann"}, known)
}
