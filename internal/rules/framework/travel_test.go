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

// assertPlays checks that a client is in a level, with the pawn that the server says.
func (p *player) assertPlays(level string) {
	t := p.match.t
	t.Helper()
	require.NoError(t, p.Err())
	assert.Equal(t, level, p.level())
	assert.NotZero(t, p.pawn())
	assert.Equal(t, p.match.player(p.ID).Pawn, p.pawn())
}

func TestG3_TravelKeepsConnectionsAndPlayersAndReplacesEveryActor(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob", world.WithGuests("ben"))
		m.quiesce()
		old, id := replicas(ann), ann.ID
		m.travel("cave")
		m.Converge()
		ann.assertPlays("cave")
		bob.assertPlays("cave")
		assert.Equal(t, id, ann.Player().ID)
		for _, actor := range old {
			assert.False(t, ann.has(actor) || m.server.has(actor))
			require.Len(t, ann.story(actor), 1)
			assert.Contains(t, ann.story(actor)[0], "EndPlay travelled")
		}
		assert.ElementsMatch(t, []string{"Mode.PostLogin ann", "Mode.PostLogin bob", "Mode.PostLogin ben"}, m.server.texts("Login", "Logout", "ConnectionChanged"))
		assert.Equal(t, "Instance.LoadLevel cave", ann.texts("")[len(old)], "all has ended before the load, and nothing has begun")
		assertFirst(t, ann)
		assert.Empty(t, m.stays)
	})
}

func TestG3_AClientGetsALevelsActorsOnlyOnceItHasLoaded(t *testing.T) {
	m := start(t)
	ann, bob := m.join("ann"), m.join("bob")
	finish := ann.deferLoads()
	m.travel("cave")
	m.await("the load", func() bool { return len(ann.find("LoadLevel cave")) > 0 })
	sent := 0
	ann.Link.Observe(func(p worldtest.Packet) {
		if worldtest.Carrying(func(item worldtest.Item) bool { return item.Actor != 0 })(p) {
			sent++
		}
	})
	bob.AwaitLevel()
	m.Tick(second)
	m.say(m.server, bob.pawn(), pb.HeroRef.Multicast, "too early")
	m.Tick(second)
	assert.Zero(t, sent)
	assert.Empty(t, replicas(ann))
	assert.Equal(t, []string{"bob"}, names(get(m.server, (*actors.Context).Players)))
	assert.Equal(t, []string{"ann"}, names(get(m.server, (*actors.Context).LoadingPlayers)))
	finish(nil)
	m.Converge()
	ann.assertPlays("cave")
	assert.Empty(t, ann.find("too early"))
	assert.Equal(t, []string{"bob", "ann"}, names(get(m.server, (*actors.Context).Players)))
}

func TestG3_AFifteenSecondLoadDisconnectsNobody(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		deferring, stalling, quick := m.join("ann"), m.join("bob"), m.join("cat")
		m.quiesce()
		finish := deferring.deferLoads()
		finishStalled := stalling.deferLoads()
		stalling.during("Instance.LoadLevel", func(*actors.Context) { stalling.Stalled = true })
		m.travel("cave")
		m.Tick(15 * second)
		quick.assertPlays("cave")
		finish(nil)
		finishStalled(nil)
		stalling.Stalled = false
		m.Converge()
		deferring.assertPlays("cave")
		stalling.assertPlays("cave")
		assert.Empty(t, m.server.find("ConnectionChanged"))
	})
}

func TestG3_ALoadThatFailsOrNeverEndsClosesThatClientAlone(t *testing.T) {
	m := start(t, limits(world.Limits{Load: 3 * time.Second, ReconnectGrace: time.Second}))
	failing, failingLater, endless, bob := m.join("ann"), m.join("amy"), m.join("abe"), m.join("bob")
	m.quiesce()
	failing.load = func(*actors.Context, string) error { return errors.New("cave.map is missing") }
	finish := failingLater.deferLoads()
	endless.deferLoads()
	m.travel("cave")
	assert.ErrorIs(t, failing.whyEnded(), reasons.LoadFailed)
	assert.ErrorContains(t, failing.ServerErr(), "cave.map is missing")
	finish(errors.New("out of memory"))
	assert.ErrorIs(t, failingLater.whyEnded(), reasons.LoadFailed)
	assert.ErrorIs(t, endless.whyEnded(), reasons.Timeout)
	assert.ErrorContains(t, endless.Err(), "the limit Load")
	m.Tick(second + 2)
	assert.Equal(t, []string{"leave ann load_failed", "leave amy load_failed", "leave abe timeout"}, m.stays)
	bob.assertPlays("cave")
}

func TestG3_NothingOfTheOldLevelRunsInTheNew(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		torn, local, pawn := m.server.spawnCrate(), ann.spawnCrate(), ann.pawn()
		m.Converge()
		assert.NoError(t, ask(m.server, torn, (*actors.Context).TearOff))
		m.quiesce()
		chatter := func(s *side, actor actors.Ref, calls ...heroCall) {
			s.on(actor, func(ctx *actors.Context) {
				ctx.EveryTicks(1, func(ctx *actors.Context) {
					s.record(ctx, "old timer")
					for _, call := range calls {
						_ = call(pb.HeroRef{Ref: pawn}, ctx, note("old")) // Those that come too late are reported.
					}
					ctx.Send(actor, note("old"))
				})
			})
		}
		chatter(m.server, pawn, pb.HeroRef.Client, pb.HeroRef.Multicast, pb.HeroRef.Flash)
		chatter(ann.side, pawn, pb.HeroRef.Server)
		chatter(ann.side, torn)
		chatter(ann.side, local)
		m.Tick(10)
		ann.Link.Delay(worldtest.Call("Flash"), worldtest.Call("Server"))
		ann.Link.Split(true)
		m.Tick(3)
		m.travel("cave")
		m.Until(5*time.Second, func() bool { return ann.level() == "cave" })
		ann.Link.HealReversed()
		m.Converge()
		ann.assertPlays("cave")
		for _, s := range []*side{m.server, ann.side} {
			require.NotEmpty(t, s.find("old"))
			for _, e := range s.find("old") {
				assert.Equal(t, "field", e.level, e.text)
			}
		}
		for _, actor := range []actors.Ref{torn, local} {
			assert.Contains(t, ann.story(actor), "Crate.EndPlay travelled")
		}
	})
}

func TestG3_ReliableCallsFromBeforeTravelRunBeforeTheLevelEnds(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		m.quiesce()
		pawn := ann.pawn()
		m.On(pawn, func(ctx *actors.Context) {
			assert.NoError(t, running[*hero](ctx).Client(ctx, note("you won")))
			assert.NoError(t, ctx.Travel("cave", nil))
		})
		m.Converge()
		assert.Equal(t, []string{"Hero.Client you won", "Hero.EndPlay travelled"}, ann.story(pawn))
	})
}

func TestG3_ARequestThatTravelOvertakesGetsOneError(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		pawn := ann.pawn()
		ann.request(pawn, "later")
		m.await("the request", func() bool { return len(m.server.find("Request")) > 0 })
		ann.on(get(ann.side, (*actors.Context).GameInstance), func(ctx *actors.Context) {
			pb.HeroRef{Ref: pawn}.Request(ctx, note("later, from the instance"), ann.answer())
		})
		m.travel("cave")
		m.Converge()
		assert.Equal(t, []string{"Answer error no_actor", "Answer error no_actor"}, ann.texts("Answer"))
	})
}

func TestG3_TravelDuringALoadWaitsForTheNewerLoad(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		m.quiesce()
		finish := ann.deferLoads()
		for _, level := range []string{"cave", "field"} {
			m.travel(level)
			m.await("the load", func() bool { return len(ann.find("LoadLevel "+level)) > 0 })
		}
		finish(errors.New("the cave was cancelled"))
		m.Tick(second)
		assert.Empty(t, m.server.find("PostLogin"))
		finish(nil)
		m.Converge()
		ann.assertPlays("field")
		assert.Len(t, m.server.find("PostLogin"), 1)
	})
}

func TestG3_AWordThatAnOlderLevelHasLoadedDoesNotCount(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.quiesce()
	finish := ann.deferLoads()
	m.travel("cave")
	m.Tick(10)
	ann.Link.Delay(worldtest.Up)
	finish(nil)
	m.Tick(2)
	m.travel("field")
	ann.Link.Heal()
	m.Tick(second)
	assert.Empty(t, m.server.find("PostLogin"))
	finish(nil)
	m.Converge()
	ann.assertPlays("field")
}

func TestG3_TravelsInQuickSuccessionEndInTheLastLevel(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		for gap := range 14 {
			m.travel([]string{"cave", "lobby", "field"}[gap%3])
			m.connect(fmt.Sprint("p", gap))
			m.Tick(gap)
		}
		m.Converge()
		for _, p := range m.players {
			p.assertPlays("lobby")
		}
		for _, s := range []*side{m.server, ann.side} {
			for _, e := range s.find("Crate.BeginPlay") {
				assert.Len(t, s.story(e.actor), 2, "it has ended once")
			}
		}
	})
}

func TestG3_AGameModeCanTravelOnAsItBegins(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.server.during("LobbyMode.BeginPlay", func(ctx *actors.Context) { assert.NoError(t, ctx.Travel("cave", nil)) })
	m.travel("lobby")
	m.Converge()
	ann.assertPlays("cave")
}

func TestG3_TheFirstTravelOfALevelWins(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.Do(func(ctx *actors.Context) {
		assert.ErrorIs(t, ctx.Travel("moon", nil), reasons.NoLevel)
		assert.ErrorIs(t, ctx.Travel("lobby", &pb.Rules{}), reasons.WrongClass)
		assert.NoError(t, ctx.Travel("cave", nil))
		assert.NoError(t, ctx.Travel("lobby", nil))
	})
	m.Converge()
	ann.assertPlays("cave")
	assert.Equal(t, map[actors.Reason]uint64{reasons.NoLevel: 1, reasons.WrongClass: 1, reasons.Duplicate: 1}, m.Drops())
}

func TestG3_TravelIsNotHeldUpByActorsThatNeverStopTalking(t *testing.T) {
	m := start(t)
	ann, box := m.join("ann"), m.server.spawnCrate()
	m.server.during("Crate.Note", func(ctx *actors.Context) { ctx.Send(ctx.Self(), note("again")) })
	m.Do(func(ctx *actors.Context) { ctx.Send(box, note("again")) })
	m.travel("cave")
	m.Converge()
	ann.assertPlays("cave")
}

func TestG3_AGameModeGetsTheTravelsParamsOrElseTheMatchs(t *testing.T) {
	m := start(t, func(s *setup) { s.World.Params, s.World.Level = &pb.Rules{Name: "match"}, "cave" })
	m.join("ann").assertPlays("cave")
	args := func() string { return behaviour[*mode](m.server, m.mode()).Args.GetName() }
	assert.Equal(t, "match", args())
	m.Do(func(ctx *actors.Context) {
		params := &pb.Rules{Name: "sudden death"}
		assert.NoError(t, ctx.Travel("cave", params))
		params.Name = "changed afterwards"
	})
	m.Converge()
	assert.Equal(t, "sudden death", args())
	m.travel("field")
	assert.Equal(t, "match", args())
}

func TestG3_EachPlayerCarriesWhatTheGameChooses(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann", world.WithJoinData(&pb.Loadout{Weapon: "bow"})), m.join("bob")
		m.server.during("Profile.EndPlay", func(ctx *actors.Context) {
			p, _ := ctx.OwningPlayer()
			assert.NoError(t, ctx.Carry(p.ID, &pb.Score{Points: running[*profile](ctx).State.Points}))
		})
		m.On(ann.Player().PlayerState, func(ctx *actors.Context) { running[*profile](ctx).State.Points = 7 })
		m.succeed(func(ctx *actors.Context) error { return ctx.Carry(bob.ID, &pb.Loadout{Weapon: "axe"}) })
		has := func(p *player) string {
			return fmt.Sprint(behaviour[*controller](p.side, p.controller()).State.Weapon, " ", behaviour[*profile](p.side, p.Player().PlayerState).State.Points)
		}
		for _, level := range []string{"cave", "lobby", "field"} {
			m.travel(level)
			if m.Converge(); level != "lobby" {
				assert.Equal(t, []string{"bow 7", "axe 0"}, []string{has(ann), has(bob)}, level)
			}
		}
		assert.ErrorIs(t, get(m.server, func(ctx *actors.Context) error { return ctx.Carry(ann.ID, note("")) }), reasons.WrongClass)
	})
}

func TestG3_ALevelCanHaveItsOwnClasses(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.quiesce()
	m.travel("lobby")
	m.Converge()
	assert.Equal(t, []string{"LobbyBoard.BeginPlay", "LobbyMode.BeginPlay", "LobbyController.BeginPlay", "LobbyProfile.BeginPlay", "Hero.BeginPlay"}, m.server.texts("BeginPlay"))
	assert.Equal(t, []string{"LobbyBoard.BeginPlay", "LobbyProfile.BeginPlay", "LobbyController.BeginPlay", "Hero.BeginPlay"}, ann.texts("BeginPlay"))
	m.travel("field")
	m.Converge()
	assert.NotNil(t, behaviour[*controller](ann.side, ann.controller()))
}

func TestG3_ViewPointsAndGroupsEndWithTheLevel(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.succeed(func(ctx *actors.Context) error {
		return errors.Join(ctx.SetViewPoint(ann.ID, actors.Vec3{X: far}), ctx.SetGroups(ann.ID, 7))
	})
	m.Converge()
	m.travel("cave")
	spy := m.server.spawnHero()
	m.On(spy, func(ctx *actors.Context) {
		running[*hero](ctx).State.Plan = "attack"
		assert.NoError(t, running[*hero](ctx).SetPlanAudience(ctx, actors.Audience{Groups: []actors.Group{7}}))
	})
	m.Converge()
	assert.Empty(t, ann.hero(spy).State.Plan)
	tower, _ := ann.placed("tower")
	assert.Zero(t, tower)
}

func TestG3_APlayerWhoIsAwayEntersTheNewLevelOnItsReturn(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		id := ann.ID
		m.succeed(func(ctx *actors.Context) error { return ctx.Carry(id, &pb.Score{Points: 7}) })
		ann.vanish()
		bob.vanish()
		m.server.entries = nil
		m.travel("cave")
		assert.Equal(t, []string{"ann", "bob"}, names(get(m.server, (*actors.Context).LoadingPlayers)))
		ann.comeBack()
		m.await("bob's grace to end", func() bool { return len(m.server.find("Logout")) > 0 })
		ann.assertPlays("cave")
		assert.Equal(t, id, ann.Player().ID)
		assert.EqualValues(t, 7, behaviour[*profile](ann.side, ann.Player().PlayerState).State.Points)
		assert.Equal(t, []string{"Mode.PostLogin ann", "Mode.Logout bob timeout"}, m.server.texts("PostLogin", "Logout"))
	})
}

func TestG3_APlayerWhoLeavesAroundATravelLogsOutOnce(t *testing.T) {
	for gap := range 5 {
		for how, leave := range map[string]func(*player){"left": func(p *player) { p.Close() }, "kicked": func(p *player) { p.match.kick(p.ID) }} {
			m := start(t)
			ann := m.join("ann")
			m.quiesce()
			m.succeed(func(ctx *actors.Context) error { return ctx.Travel("cave", nil) })
			m.Tick(gap)
			leave(ann)
			m.Tick(10)
			assert.Equal(t, []string{"Mode.Logout ann " + how}, m.server.texts("Logout"), gap)
			assert.Equal(t, []string{"leave ann " + how}, m.stays, gap)
			assert.Len(t, m.server.find("Hero.EndPlay"), len(m.server.find("Hero.BeginPlay"))+1, gap)
		}
	}
}

func TestG3_TheNextGameModeIsAskedAboutALoginThatTheLastDeferred(t *testing.T) {
	m := start(t)
	decide, ann := m.deferLogins(), m.connect("ann")
	m.Tick(10)
	m.travel("lobby")
	m.Tick(2)
	assert.Equal(t, []string{"Mode.PreLogin ann", "LobbyMode.PreLogin ann"}, m.server.texts("PreLogin"))
	decide("ann", nil)
	m.Converge()
	ann.assertPlays("lobby")
}

func TestA12_EndPlayAndWatchAreToldOfTravel(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.quiesce()
	pawn := ann.pawn()
	for _, s := range []*side{m.server, ann.side} {
		s.on(get(s, (*actors.Context).GameInstance), func(ctx *actors.Context) {
			ctx.Watch(pawn, func(ctx *actors.Context, why actors.Reason) { s.record(ctx, "Watch", why) })
		})
	}
	m.server.during("Hero.EndPlay", func(ctx *actors.Context) {
		ctx.Send(ctx.GameInstance(), note("last words"))
		pb.SpawnCrate(ctx, func(c *pb.Crate) { c.N = 1 })
	})
	m.travel("lobby")
	m.Converge()
	assert.Equal(t, []string{
		"Board.EndPlay travelled", "Mode.EndPlay travelled", "Crate.EndPlay travelled", "Crate.EndPlay travelled", "Crate.EndPlay travelled",
		"Controller.EndPlay travelled", "Profile.EndPlay travelled", "Hero.EndPlay travelled",
	}, m.server.texts("EndPlay"))
	assert.Equal(t, []string{"Instance.Note last words", "Watch travelled"}, m.server.texts("Instance.", "Watch"))
	assert.Equal(t, []string{"Watch travelled"}, ann.texts("Watch"))
	assert.Empty(t, m.server.find("Crate.BeginPlay"), "what EndPlay spawns does not reach the next level")
	assert.Empty(t, ann.find("PlacedDestroyed"))
}
