package host_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/metric/noop"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/internal/rules/racepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

func TestEachGameTypeTakesParametersOfItsOwnType(t *testing.T) {
	t.Parallel()
	games := []host.GameType{raceType(t, script{}), chatType(t)}
	v := openVenue(t, host.Config{Games: games})
	games[0].World.Params.(*racepb.Rules).Track = "changed after New"
	rules := &racepb.Rules{Strides: 3, Track: "beach"}
	usual, special := v.create(host.MatchOptions{}), v.create(host.MatchOptions{Params: rules, Pool: "eu"})
	rules.Track = "changed after Create"
	chat, err := v.Create("chat", host.MatchOptions{Params: &frameworkpb.Rules{Name: "tea"}})
	require.NoError(t, err)

	assert.Equal(t, map[string]int32{"oval": 10}, rulesOf(t, usual))
	assert.Equal(t, map[string]int32{"beach": 3}, rulesOf(t, special))
	assert.Equal(t, []string{"race", "eu", "chat"}, []string{special.Game(), special.Pool(), chat.Game()})
	assert.Equal(t, []*host.Match{usual, special, chat}, v.Matches())
	assert.Same(t, chat, v.Match(chat.ID()))
	chat.End("")
	assert.Equal(t, "tea", v.outcome(chat).Result.(*frameworkpb.Note).Text)
	assert.Nil(t, v.Match(chat.ID()))
}

func TestCreateRefusesBadOptionsWithTheirFix(t *testing.T) {
	t.Parallel()
	race := raceType(t, script{})
	race.CheckParams = func(params actors.Message) error {
		if params.(*racepb.Rules).Strides < 1 {
			return errors.New("a race needs a stride")
		}
		return nil
	}
	v := openVenue(t, host.Config{Games: []host.GameType{race, chatType(t)}})
	for want, options := range map[string]host.MatchOptions{
		"a race needs a stride":    {Params: &racepb.Rules{}},
		"which no game mode takes": {Params: &frameworkpb.Rules{}},
		"the game has no level":    {Level: "moon"},
		"make it at most 128":      {Pool: strings.Repeat("x", 129)},
		"MaxPlayers is -1":         {MaxPlayers: -1},
	} {
		_, err := v.Create("race", options)
		assert.ErrorContains(t, err, want)
		_, _, err = v.JoinOrCreate("race", options, "ann")
		assert.ErrorContains(t, err, want)
	}
	_, err := v.Create("golf", host.MatchOptions{})
	assert.ErrorContains(t, err, "name one of race, chat")
	_, _, err = v.JoinOrCreate("race", host.MatchOptions{}, "")
	assert.ErrorContains(t, err, "account's id")
	_, _, err = v.JoinOrCreate("race", host.MatchOptions{MaxPlayers: 1}, "ann", world.WithGuests("bob"))
	assert.ErrorIs(t, err, reasons.MatchFull)
	assert.Empty(t, v.Matches(), "a refusal leaves no match behind")
	_, err = listen(t, host.Config{}).Create("", host.MatchOptions{})
	assert.ErrorContains(t, err, "list them in its Games")
}

func TestTheOptionsMaxPlayersAlsoHoldsAtLogin(t *testing.T) {
	t.Parallel()
	race := raceType(t, script{})
	race.World.MaxPlayers = 1
	m := openVenue(t, host.Config{Games: []host.GameType{race}}).create(host.MatchOptions{MaxPlayers: 2})
	connect := func(name string) transport.Conn {
		server, conn := transport.Pipe()
		_, err := hidden.Get(m).Connect(server, name) // Past the host's seats.
		require.NoError(t, err)
		return conn
	}
	for _, name := range []string{"ann", "bob", "cat"} {
		c, err := client.New(connect(name), client.Config{Game: race.World.Game})
		require.NoError(t, err)
		t.Cleanup(c.Close)
		eventually(t, "an answer", func() bool { return c.Update() != nil || c.Player().Controller != 0 })
		assert.Equal(t, name == "cat", errors.Is(c.Err(), reasons.MatchFull), "%s: %v", name, c.Err())
	}
}

func TestAConnectionWithNoTokenKeepsToTheSeats(t *testing.T) {
	t.Parallel()
	m := start(t, listen(t, host.Config{}), world.Config{MaxPlayers: 2})
	m.token("ann")
	for _, want := range []struct {
		name    string
		refusal error
	}{{"", reasons.Refused}, {"bob", nil}, {"cat", reasons.MatchFull}, {"ann", nil}} {
		server, conn := transport.Pipe()
		_, err := m.Connect(server, want.name)
		assert.Equal(t, want.refusal == nil, err == nil, "%q: %v", want.name, err)
		c, err := client.New(conn, client.Config{Game: new(delivery.Side).Game(), Logger: zap.NewNop()})
		require.NoError(t, err)
		t.Cleanup(c.Close)
		eventually(t, "an answer", func() bool { return c.Update() != nil || c.Player().Controller != 0 })
		assert.ErrorIs(t, c.Err(), want.refusal, want.name)
	}
}

func TestNewSaysAllThatIsWrongAtOnce(t *testing.T) {
	t.Parallel()
	race := raceType(t, script{})
	_, err := host.New(host.Config{MaxMatches: -1, MaxLoad: math.NaN(), Games: []host.GameType{
		race, race, {Name: "a b", World: race.World}, {Name: "empty"}, {Name: "few", World: world.Config{Game: race.World.Game, MaxPlayers: -2}},
	}})
	for _, want := range []string{"MaxMatches is -1", "MaxLoad is NaN", `named "race"`, `named "a b"`, "few: MaxPlayers is -2", "empty: the match has no game"} {
		assert.ErrorContains(t, err, want)
	}
}

func TestNewRefusesASystemThatWouldNeverFreeAnActor(t *testing.T) {
	t.Parallel()
	system := &actor.ActorSystem{Config: actor.Configure(actor.WithMetricProviders(noop.NewMeterProvider()))}
	_, err := host.New(host.Config{System: system})
	assert.ErrorContains(t, err, "has a MetricsProvider")
}

func TestAServiceThatCannotBeConstructedCostsOnlyItsMatch(t *testing.T) {
	t.Parallel()
	broken := chatType(t)
	broken.World.Services = []actors.Service{actors.Mutable(func() *strings.Builder { panic("no navmesh") })}
	v := openVenue(t, host.Config{Games: []host.GameType{raceType(t, script{}), broken}})
	_, _, err := v.JoinOrCreate("chat", host.MatchOptions{}, "ann")
	require.Error(t, err)
	_, _, err = v.JoinOrCreate("race", host.MatchOptions{}, "ann")
	require.NoError(t, err)
	assert.Len(t, v.Matches(), 1)
}

func TestAMatchThatIsSlowToStartHoldsUpNoReconnectAndNoOtherGame(t *testing.T) {
	t.Parallel()
	slow, loading := chatType(t), make(chan struct{})
	var disk chan struct{}
	slow.World.Services = []actors.Service{actors.Mutable(func() *strings.Builder {
		if disk != nil {
			close(loading)
			<-disk
		}
		return new(strings.Builder)
	})}
	v := openVenue(t, host.Config{TokenLifetime: time.Hour, Games: []host.GameType{raceType(t, script{}), slow}})
	join := func(game, name string) <-chan error {
		done := make(chan error, 1)
		go func() {
			_, _, err := v.JoinOrCreate(game, host.MatchOptions{MaxPlayers: 1}, name)
			done <- err
		}()
		return done
	}
	require.NoError(t, receive(t, join("chat", "ann")))
	disk, finish := barrier(t)
	bob := join("chat", "bob")
	receive(t, loading)
	assert.NoError(t, receive(t, join("chat", "ann")))
	assert.NoError(t, receive(t, join("race", "cy")))
	finish()
	assert.NoError(t, receive(t, bob))
}

func TestATokenBindsAnAccountToDataThatTheServerHolds(t *testing.T) {
	t.Parallel()
	logins := make(chan actors.Login, 1)
	v := openVenue(t, host.Config{Games: []host.GameType{raceType(t, script{preLogin: func(_ *actors.Context, l actors.Login) error {
		logins <- l
		return nil
	}})}})
	m, account := v.create(host.MatchOptions{}), &racepb.Account{Wins: 7}
	token, err := m.Token("account-42", world.WithJoinData(account))
	require.NoError(t, err)
	account.Wins = 0
	assert.NotContains(t, string(token), "account-42")
	assert.EqualValues(t, 7, enterWith(t, token).wins())
	login := receive(t, logins)
	assert.Equal(t, "account-42", login.Name)
	assert.EqualValues(t, 7, login.JoinData.(*racepb.Account).Wins)
}

func TestALoginWaitsForSlowWorkWhileTheMatchGoesOn(t *testing.T) {
	t.Parallel()
	asked := make(chan string, 2)
	var database chan struct{}
	v := openVenue(t, host.Config{Games: []host.GameType{raceType(t, script{preLogin: func(ctx *actors.Context, l actors.Login) error {
		decide := ctx.Defer()
		actors.Go(ctx, func(context.Context) (banned bool, _ error) {
			asked <- l.Name
			<-database
			return l.Name == "cheat", nil
		}, func(ctx *actors.Context, banned bool, err error) {
			if banned {
				err = errors.New("banned until May")
			}
			decide(ctx, err)
		})
		return nil
	}})}})
	database, answer := barrier(t)
	m, results := v.create(host.MatchOptions{}), map[string]chan error{"ann": make(chan error, 1), "cheat": make(chan error, 1)}
	for name, result := range results {
		token, err := m.Token(name)
		require.NoError(t, err)
		go func() {
			_, err := dialRace(t, token)
			result <- err
		}()
	}
	assert.ElementsMatch(t, []string{"ann", "cheat"}, []string{receive(t, asked), receive(t, asked)})
	assert.NotEmpty(t, rulesOf(t, m))
	assert.Empty(t, v.told(m))

	answer()
	require.NoError(t, receive(t, results["ann"]))
	assert.ErrorContains(t, receive(t, results["cheat"]), "banned until May")
	v.hear(m, "join ann")
	require.NoError(t, v.Close())
	assert.Equal(t, []string{"join ann", "leave ann host_stopped", "outcome host_stopped"}, v.told(m))
}

func seatIn(v *venue, options host.MatchOptions, name string, join ...world.JoinOption) *host.Match {
	v.t.Helper()
	m, _, err := v.JoinOrCreate("", options, name, join...)
	require.NoError(v.t, err)
	return m
}

func TestJoinOrCreatePrefersThePlayersOwnMatchAndThenTheOldestWithRoom(t *testing.T) {
	t.Parallel()
	v, two := openVenue(t, host.Config{TokenLifetime: time.Hour}), host.MatchOptions{MaxPlayers: 2}
	first := seatIn(v, two, "ann")
	second := seatIn(v, two, "bob", world.WithGuests("cy"))
	assert.NotSame(t, first, second, "a party stays together")
	assert.Same(t, second, seatIn(v, two, "bob"))
	assert.NotSame(t, first, seatIn(v, host.MatchOptions{Pool: "asia"}, "dee"))
	chat, _, err := v.JoinOrCreate("chat", two, "dee")
	require.NoError(t, err)
	assert.Equal(t, "chat", chat.Game())
	assert.Same(t, first, seatIn(v, two, "dee"))
	assert.Same(t, first, seatIn(v, two, "eve", world.AsSpectator()), "a spectator needs no seat")

	first.End("")
	assert.NotSame(t, first, seatIn(v, two, "ann"), "her match is ending")
}

func TestJoinOrCreatePassesOverAMatchThatIsNotJoinable(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{TokenLifetime: time.Hour})
	m := seatIn(v, host.MatchOptions{}, "ann")
	joinable := func(on bool) {
		require.NoError(t, m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.SetJoinable(on)) }))
	}
	joinable(false)
	assert.NotSame(t, m, seatIn(v, host.MatchOptions{}, "bob"))
	assert.Same(t, m, seatIn(v, host.MatchOptions{}, "ann"))
	enter(t, m, "invited")
	joinable(true)
	assert.Same(t, m, seatIn(v, host.MatchOptions{}, "cy"))
}

func TestJoinOrCreateSendsASpectatorBackToItsOwnMatch(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{TokenLifetime: time.Hour})
	m, ticket, err := v.JoinOrCreate("", host.MatchOptions{}, "eve", world.AsSpectator())
	require.NoError(t, err)
	enter(t, m, "fay", world.AsSpectator())
	require.NoError(t, m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.SetJoinable(false)) }))
	assert.Same(t, m, seatIn(v, host.MatchOptions{}, "eve", world.AsSpectator()), "she has a token")
	assert.Same(t, m, seatIn(v, host.MatchOptions{}, "fay", world.AsSpectator()), "she is in the match")
	enterWith(t, ticket.Token)
}

func TestASeatIsHeldFromTheTokenUntilThePlayerLeaves(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{})
	m := v.create(host.MatchOptions{MaxPlayers: 1})
	full := func() bool {
		_, err := m.Token("bob")
		return errors.Is(err, reasons.MatchFull)
	}
	token, err := m.Token("ann")
	require.NoError(t, err)
	assert.True(t, full())
	ann := enterWith(t, token)
	assert.True(t, full())
	ann.Close()
	eventually(t, "the seat", func() bool { return !full() })
}

func TestAHundredJoinOrCreateCallsAtOnceOverfillNothing(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{})
	var wg sync.WaitGroup
	entrants := make([]entrant, 100)
	for i := range entrants {
		wg.Go(func() {
			_, ticket, err := v.JoinOrCreate("race", host.MatchOptions{MaxPlayers: 4}, fmt.Sprint("player ", i))
			if assert.NoError(t, err) {
				entrants[i], err = dialRace(t, ticket.Token) // So that seats pass from tokens to players meanwhile.
				assert.NoError(t, err)
			}
		})
	}
	wg.Wait()
	require.Len(t, v.Matches(), 25)
	for _, m := range v.Matches() {
		players, err := m.Players()
		require.NoError(t, err)
		assert.Len(t, players, 4)
	}
}
