package arena

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
)

func TestTheLobbyWaitsUntilEverybodyIsReady(t *testing.T) {
	m := newMatch(t, 1, nil)
	ann, bob := m.join("ann"), m.join("bob")
	ann.controls.Ready = true
	m.Tick(5 * tickRate)
	assert.True(t, bob.row(ann).GetReady())
	assert.Zero(t, bob.standing().Until)
	assert.False(t, ann.alive())

	bob.controls.Ready = true
	m.Tick(tickRate)
	assert.NotZero(t, ann.standing().Until, "the countdown runs")
	bob.controls.Ready = false
	m.Tick(5 * tickRate)
	assert.Equal(t, pb.Phase_LOBBY, ann.standing().Phase, "and stops")

	m.start(ann, bob)
	assert.Equal(t, []pb.Phase{pb.Phase_LOBBY, pb.Phase_LOADING, pb.Phase_PLAYING}, m.phases)
	assert.EqualValues(t, 1, bob.standing().Round)
}

func TestLeavingTheLobbyHoldsNobodyUp(t *testing.T) {
	for name, leave := range map[string]func(m *match, bob, ann *player){
		"for good":    func(_ *match, bob, _ *player) { bob.Close() },
		"by accident": (*match).cutOff,
	} {
		t.Run(name, func(t *testing.T) {
			m := newMatch(t, 1, nil)
			ann, bob := m.join("ann"), m.join("bob")
			ann.controls.Ready = true
			m.Converge()
			leave(m, bob, ann)
			m.start(ann)
			assert.Len(t, ann.rows(), 1)
		})
	}
}

func TestBotsAndSpectatorsStartNothing(t *testing.T) {
	m := newMatch(t, 1, &pb.Params{TeamSize: 1})
	watcher, ann := m.join("watcher", world.AsSpectator()), m.join("ann")
	watcher.controls.Ready, ann.controls.Ready = true, true
	m.await(func() bool { return m.standing().Until != 0 })
	ann.Close()
	m.Tick(10 * tickRate)
	assert.Equal(t, []pb.Phase{pb.Phase_LOBBY}, m.phases)
	assert.Len(t, watcher.rows(), 2)
}

func TestANicknameStaysAsItWasWrittenAndTravels(t *testing.T) {
	m := newMatch(t, 1, nil)
	ann, bob := m.join("account-1"), m.join("account-2")
	m.Converge()
	assert.NotContains(t, bob.row(ann).GetNickname(), "account")
	for _, nickname := range []string{"<b>%s</b>", `'"; $(x) \n`, strings.Repeat("語", longestNickname), " Zoë 👩‍🚀"} {
		ann.controls.Nickname = nickname
		m.Tick(tickRate)
		assert.Equal(t, nickname, bob.row(ann).GetNickname())
	}
	m.start(ann, bob)
	state := pb.ProfileRef{Ref: ann.Player().PlayerState}
	ann.do(func(ctx *actors.Context) { _ = state.Rename(ctx, &pb.Nickname{Text: "too late"}) })
	m.Converge()
	assert.Equal(t, ann.controls.Nickname, bob.row(ann).GetNickname())
}

func TestOneWhoJoinsDuringARoundBringsItsNickname(t *testing.T) {
	m := newMatch(t, 1, nil)
	ann := m.join("ann")
	m.start(ann)
	for nickname, want := range map[string]string{"<img src=x onerror=alert(1)>": "^<img .*>$", "": `^Player \d+$`} {
		options, err := Join(nickname)
		require.NoError(t, err)
		late := m.join("account "+nickname, options...)
		m.Converge()
		assert.Regexp(t, want, ann.row(late).GetNickname())
	}
	_, err := Join("a\nb")
	assert.ErrorContains(t, err, "U+000A")
}

func TestTypingANicknameEndsWithItsLastLetter(t *testing.T) {
	m := newMatch(t, 1, nil)
	ann := m.join("ann")
	for range longestNickname {
		ann.controls.Nickname += "a"
		m.Tick(1)
	}
	m.Tick(tickRate)
	assert.Equal(t, ann.controls.Nickname, ann.row(ann).GetNickname())
}

func TestABadNicknameIsNotSentAndDisconnectsIfItIs(t *testing.T) {
	for nickname, want := range map[string]string{
		" ": "blank", strings.Repeat("a", longestNickname+1): "at most 32", strings.Repeat("a", 60_000): "at most 32",
		"a\nb": "U+000A", "\x1b[2J": "U+001B", "a\u202eb": "U+202E", "a\u2028b": "U+2028",
	} {
		m := newMatch(t, 1, nil)
		ann, bob := m.join("ann"), m.join("bob")
		ann.controls.Nickname = nickname
		m.Tick(tickRate)
		require.NoError(t, ann.Err())
		logged := m.warnings.TakeAll()
		require.Len(t, logged, 1)
		assert.Contains(t, logged[0].ContextMap()["error"], want)

		state := pb.ProfileRef{Ref: ann.Player().PlayerState}
		ann.do(func(ctx *actors.Context) { _ = state.Rename(ctx, &pb.Nickname{Text: nickname}) })
		m.Tick(3 * tickRate)
		assert.ErrorIs(t, ann.Err(), reasons.ValidationFailed)
		assert.Len(t, bob.rows(), 1)
		m.warnings.TakeAll()
	}
	assert.ErrorContains(t, CheckNickname("\xff"), "UTF-8")
	assert.ErrorContains(t, CheckNickname(""), "blank")
}

func TestBotsFillTheTeamsAndMakeWay(t *testing.T) {
	m := newMatch(t, 1, &pb.Params{TeamSize: 2}, maxPlayers(3))
	join := func(name string) *player {
		p := m.join(name)
		p.controls.Nickname = name
		m.Tick(5)
		return p
	}
	ann := join("ann")
	assert.Equal(t, map[pb.Team][]string{pb.Team_RED: {"Bot 1", "ann"}, pb.Team_BLUE: {"Bot 3", "Bot 4"}}, ann.roster())
	bob := join("bob")
	join("cat")
	assert.Equal(t, map[pb.Team][]string{pb.Team_RED: {"ann", "cat"}, pb.Team_BLUE: {"Bot 3", "bob"}}, ann.roster())

	dan := m.connect("dan")
	m.Tick(tickRate)
	assert.ErrorIs(t, dan.Err(), reasons.MatchFull)
	m.warnings.TakeAll()
	bob.Close()
	m.Tick(tickRate)
	assert.Equal(t, []string{"Bot 3", "Bot 1"}, ann.roster()[pb.Team_BLUE])
}

func TestBadParamsAreRefused(t *testing.T) {
	for want, params := range map[string]*pb.Params{
		"team_size is 33; give a number up to 32": {TeamSize: 33},
		"round_seconds is -1":                     {RoundSeconds: -1},
		"countdown_seconds is NaN":                {CountdownSeconds: math.NaN()},
		"patience_seconds is +Inf":                {PatienceSeconds: math.Inf(1)},
	} {
		_, err := Server(params, Unobserved{})
		assert.ErrorContains(t, err, want)
	}
}
