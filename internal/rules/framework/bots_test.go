package framework_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
)

// think runs fn in a timer of an actor, and returns its tick.
func (m *match) think(actor actors.Ref, fn func(ctx *actors.Context)) (tick uint64) {
	m.On(actor, func(ctx *actors.Context) {
		ctx.AfterTicks(1, func(ctx *actors.Context) {
			tick = ctx.Tick()
			fn(ctx)
		})
	})
	m.Tick(3)
	return tick
}

func TestG5_ABotIsAPlayerWithNoConnection(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.quiesce()
	bot := m.addBot("hal", &pb.Loadout{Weapon: "laser"})
	m.Converge()
	assert.True(t, bot.Bot && bot.Name == "hal" && !bot.Away)
	assert.Equal(t, []string{"Mode.PostLogin hal"}, m.server.texts("Mode."))
	assert.Equal(t, []string{"join hal"}, m.stays)
	assert.Equal(t, []string{"ann", "hal"}, names(get(m.server, (*actors.Context).Players)))
	assert.Equal(t, "laser", behaviour[*controller](m.server, bot.Controller).State.Weapon)
	assert.True(t, ann.has(bot.Pawn) && ann.has(bot.PlayerState) && !ann.has(bot.Controller))
	assert.Zero(t, ann.hero(bot.Pawn).State.Ammo)

	m.Tick(60 * second)
	m.kick(bot.ID)
	m.Tick(2)
	m.Converge()
	assert.Equal(t, []string{"Mode.Logout hal kicked"}, m.server.texts("Logout"))
	assert.False(t, ann.has(bot.Pawn) || ann.has(bot.PlayerState))
	assert.Empty(t, m.Drops())
}

func TestG5_InABotsCodeIsServerIsBotAndIsClientOrBotAreTrue(t *testing.T) {
	m := start(t)
	ann, bot := m.join("ann"), m.addBot("hal", nil)
	gun := m.server.spawnCrate(actors.OwnedBy(bot.Pawn))
	m.Converge()
	who := func(ctx *actors.Context) [4]bool {
		return [4]bool{ctx.IsServer(), ctx.IsBot(), ctx.IsClientOrBot(), ctx.IsLocallyControlled()}
	}
	for actor, controlled := range map[actors.Ref]bool{bot.Controller: true, bot.Pawn: true, bot.PlayerState: false, gun: false} {
		assert.Equal(t, [4]bool{true, true, true, controlled}, ask(m.server, actor, who))
	}
	assert.Equal(t, [4]bool{true, false, false, false}, ask(m.server, ann.pawn(), who))
	assert.Equal(t, [4]bool{true, false, false, false}, ask(m.server, m.mode(), who))
	assert.Equal(t, [4]bool{false, false, true, false}, ask(ann.side, bot.Pawn, who))

	var began [][4]bool
	for _, hook := range []string{"Controller.BeginPlay", "Hero.BeginPlay"} {
		m.server.during(hook, func(ctx *actors.Context) { began = append(began, who(ctx)) })
	}
	m.addBot("sal", nil)
	assert.Equal(t, [][4]bool{{true, true, true, true}, {true, true, true, true}}, began, "they are from the start")
}

func TestG5_ABotsCallsAndInputRunInTheSameTickWithItAsCaller(t *testing.T) {
	m := start(t)
	bot := m.addBot("hal", nil)
	m.quiesce()
	pawn := pb.HeroRef{Ref: bot.Pawn}
	tick := m.think(bot.Controller, func(ctx *actors.Context) {
		assert.NoError(t, running[*controller](ctx).Order(ctx, note("own")))
		assert.NoError(t, pawn.Checked(ctx, note("good")))
		pawn.Request(ctx, note("this"), m.server.answer())
		assert.NoError(t, pawn.SendInput(ctx, &pb.Push{Metres: 2}))
	})
	assert.ElementsMatch(t, []string{"Controller.Order own", "Hero.Checked good", "Hero.Request this", "Hero.Input 2", "Answer re this"}, m.server.texts(""))
	for _, e := range m.server.entries {
		if assert.Equal(t, tick, e.tick, e.text); e.text != "Answer re this" {
			assert.Equal(t, bot, e.caller, e.text)
		}
	}
}

func TestG5_ABotCannotSendMoreInputThanAClient(t *testing.T) {
	m := start(t)
	bot := m.addBot("hal", nil)
	m.think(bot.Controller, func(ctx *actors.Context) {
		for range 3 {
			_ = pb.HeroRef{Ref: bot.Pawn}.SendInput(ctx, &pb.Push{Metres: 1}) // The extra ones are reported.
		}
	})
	assert.Len(t, m.server.find("Hero.Input"), 1)
}

func TestG5_ABotsCallsPassTheOwnershipCheck(t *testing.T) {
	m := start(t)
	ann, bot, rival := m.join("ann"), m.addBot("hal", nil), m.addBot("sal", nil)
	free := m.server.spawnHero()
	m.quiesce()
	m.think(bot.Controller, func(ctx *actors.Context) {
		for _, target := range []actors.Ref{ann.pawn(), rival.Pawn, free} {
			assert.ErrorIs(t, pb.HeroRef{Ref: target}.Server(ctx, note("not mine")), reasons.NotOwner)
			assert.ErrorIs(t, pb.HeroRef{Ref: target}.SendInput(ctx, &pb.Push{}), reasons.NotOwner)
		}
		pb.HeroRef{Ref: free}.Request(ctx, note("not mine"), m.server.answer())
		assert.NoError(t, pb.HeroRef{Ref: free}.Open(ctx, note("anybody's")))
	})
	assert.ElementsMatch(t, []string{"Answer error not_owner", "Hero.Open anybody's"}, m.server.texts(""))

	before := m.Drops()[reasons.NotOwner]
	m.think(bot.Controller, func(ctx *actors.Context) {
		assert.NoError(t, pb.HeroRef{Ref: bot.Pawn}.Server(ctx, note("lost the race")))
		assert.NoError(t, ctx.Possess(ctx.Self(), 0))
	})
	assert.Empty(t, m.server.find("lost the race"))
	assert.Equal(t, before+1, m.Drops()[reasons.NotOwner])
}

func TestR5_ABotThatFailsValidationIsRemovedAlone(t *testing.T) {
	m := start(t)
	bot, other := m.addBot("hal", nil), m.addBot("sal", nil)
	m.quiesce()
	m.think(bot.Controller, func(ctx *actors.Context) {
		assert.NoError(t, pb.HeroRef{Ref: bot.Pawn}.Checked(ctx, note("bad")))
		assert.NoError(t, pb.HeroRef{Ref: bot.Pawn}.Server(ctx, note("afterwards")))
	})
	m.think(other.Pawn, func(ctx *actors.Context) { assert.NoError(t, running[*hero](ctx).Checked(ctx, note("good"))) })
	assert.Equal(t, []string{"Mode.Logout hal validation_failed", "Hero.Checked good"}, m.server.texts("Mode.", "Checked", "afterwards"))
}

func TestR2_PlayersCallsAreNeverRunByBots(t *testing.T) {
	m := start(t)
	ann, bot := m.join("ann"), m.addBot("hal", nil)
	m.quiesce()
	for _, from := range []actors.Ref{m.mode(), bot.Pawn, bot.Controller} {
		assert.NoError(t, m.server.call(from, bot.Pawn, pb.HeroRef.Players, "cheer"))
	}
	m.Converge()
	assert.Empty(t, m.server.entries)
	assert.Len(t, ann.find("Hero.Players cheer"), 3)
}

func TestG5_AClientCallReachesABotAndItsAnswerIsTheBots(t *testing.T) {
	m := start(t)
	ann, bot := m.join("ann"), m.addBot("hal", nil)
	m.quiesce()
	m.server.during("Hero.Open", func(ctx *actors.Context) { assert.NoError(t, running[*hero](ctx).Client(ctx, note("trade?"))) })
	m.server.during("Hero.Client", func(ctx *actors.Context) { assert.NoError(t, running[*hero](ctx).Server(ctx, note("yes"))) })
	require.NoError(t, ann.call(ann.pawn(), bot.Pawn, pb.HeroRef.Open, "offer"))
	m.say(m.server, bot.Pawn, pb.HeroRef.Multicast, "once")
	m.Converge()
	assert.Equal(t, []string{"Hero.Multicast once", "Hero.Open offer", "Hero.Client trade?", "Hero.Server yes"}, m.server.texts(""))
	assert.Equal(t, bot, m.server.find("yes")[0].caller)
	assert.Equal(t, []string{"Hero.Multicast once"}, ann.texts(""))
	assert.Empty(t, m.Drops())
}

func TestG5_BotsTravelAtOnceWithWhatTheyCarry(t *testing.T) {
	m := start(t)
	ann, bot := m.join("ann"), m.addBot("hal", &pb.Loadout{Weapon: "laser"})
	m.quiesce()
	ann.deferLoads()
	var late actors.PlayerID
	m.Do(func(ctx *actors.Context) {
		assert.NoError(t, ctx.Carry(bot.ID, &pb.Score{Points: 3}))
		assert.NoError(t, ctx.Travel("cave", nil))
		late, _ = ctx.AddBot("sal", nil)
	})
	m.Tick(3)
	assert.Equal(t, []string{"Mode.PostLogin hal", "Mode.PostLogin sal"}, m.server.texts("Login", "Logout"))
	now := m.player(bot.ID)
	assert.NotEqual(t, bot.Pawn, now.Pawn)
	assert.NotZero(t, m.player(late).Pawn)
	assert.Equal(t, "laser", behaviour[*controller](m.server, now.Controller).State.Weapon)
	assert.EqualValues(t, 3, behaviour[*profile](m.server, now.PlayerState).State.Points)
	assert.Equal(t, []string{"join sal"}, m.stays)
}

func TestG5_ABotTakesNeitherASeatNorAName(t *testing.T) {
	m := start(t, seats(1, 0))
	bot, hal := m.addBot("hal", nil), m.join("hal")
	assert.NotEqual(t, bot.Controller, hal.controller())
	assert.ErrorIs(t, m.connect("bob").whyEnded(), reasons.MatchFull)
	m.kick(bot.ID)
	m.Tick(2)
	id := hal.ID
	hal.comeBack()
	assert.Equal(t, id, hal.ID)
}

func TestG5_ABotCanBeAddedAndRemovedInOneCallback(t *testing.T) {
	m := start(t, flat)
	m.Tick(1)
	m.Do(func(ctx *actors.Context) {
		id, err := ctx.AddBot("hal", nil)
		assert.NoError(t, err)
		assert.NoError(t, ctx.Kick(id, ""))
	})
	m.Tick(5)
	assert.Empty(t, get(m.server, (*actors.Context).Players))
	assert.Len(t, m.server.find("Hero.EndPlay"), len(m.server.find("Hero.BeginPlay")))
}

func TestG5_ABadBotIsRefused(t *testing.T) {
	m := start(t)
	m.Do(func(ctx *actors.Context) {
		_, err := ctx.AddBot(strings.Repeat("x", 129), nil)
		assert.ErrorIs(t, err, reasons.BadValue)
		_, err = ctx.AddBot("hal", note("data"))
		assert.ErrorIs(t, err, reasons.WrongClass)
		assert.ErrorContains(t, err, "spawn_args")
	})
	m.Tick(2)
	assert.Empty(t, m.stays)
}
