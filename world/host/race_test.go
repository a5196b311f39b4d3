package host_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/internal/rules/racepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

// script holds what a test adds to the referee's hooks.
type script struct {
	preLogin func(*actors.Context, actors.Login) error
	draining func(ctx *actors.Context, ticksLeft int)
	endPlay  func(*actors.Context, actors.Reason)
}

// referee answers with its parameters: the strides, under the name of the track.
type referee struct {
	racepb.RefereeActor
	script
}

func (r *referee) AnswerStandingsQuery(ctx *actors.Context, _ *racepb.StandingsQuery, reply actors.Reply[*racepb.Standings]) {
	_ = reply.Send(ctx, &racepb.Standings{Strides: map[string]int32{r.Args.GetTrack(): r.Args.GetStrides()}})
}

func (*referee) ReceiveProgress(*actors.Context, *racepb.Progress) { panic("the referee has tripped") }

func (*referee) ReceiveAnnouncement(ctx *actors.Context, a *racepb.Announcement) {
	_ = ctx.SetResult(&racepb.Standings{Winner: a.Text})
}

func (r *referee) PreLogin(ctx *actors.Context, login actors.Login) error {
	if r.preLogin == nil {
		return nil
	}
	return r.preLogin(ctx, login)
}

func (r *referee) HostDraining(ctx *actors.Context, left time.Duration) {
	if r.draining != nil {
		r.draining(ctx, int(ctx.Ticks(left)))
	}
}

func (r *referee) EndPlay(ctx *actors.Context, why actors.Reason) {
	if r.endPlay != nil {
		r.endPlay(ctx, why)
	}
}

type runner struct{ racepb.RunnerActor }

func (r *runner) BeginPlay(ctx *actors.Context) {
	if ctx.IsServer() {
		r.State.Wins = r.Args.GetWins()
	}
}
func (*runner) OnStride(*actors.Context)                                  {}
func (*runner) ReceiveAnnouncement(*actors.Context, *racepb.Announcement) {}

// raceType returns the game type "race".
func raceType(t *testing.T, s script, levels ...actors.Part) host.GameType {
	game, err := actors.NewGame(racepb.RefereeClass(func() *referee { return &referee{script: s} }), racepb.RunnerClass(actors.New[runner]))
	require.NoError(t, err)
	if len(levels) > 0 {
		game, err = game.With(levels...)
		require.NoError(t, err)
	}
	return host.GameType{Name: "race", World: world.Config{
		Game: game, Params: &racepb.Rules{Strides: 10, Track: "oval"}, Limits: world.Limits{Handler: patience, Stall: patience},
	}}
}

// chatMode has parameters of another type than a referee's, and makes them the result.
type chatMode struct{ frameworkpb.ModeActor }

func (c *chatMode) BeginPlay(ctx *actors.Context) {
	_ = ctx.SetResult(&frameworkpb.Note{Text: c.Args.GetName()})
}

func chatType(t *testing.T) host.GameType {
	game, err := actors.NewGame(frameworkpb.ModeClass(actors.New[chatMode]))
	require.NoError(t, err)
	return host.GameType{Name: "chat", World: world.Config{Game: game, Limits: world.Limits{Handler: patience}}}
}

// venue is a host, with a record of all that its hooks were told.
type venue struct {
	*host.Host
	t *testing.T

	mu       sync.Mutex
	news     map[*host.Match][]string
	outcomes map[*host.Match]world.Outcome
}

// openVenue starts a host, by default of a race and a chat. The configuration's own
// hooks run after a call is recorded.
func openVenue(t *testing.T, config host.Config) *venue {
	v, own := &venue{t: t, news: map[*host.Match][]string{}, outcomes: map[*host.Match]world.Outcome{}}, config
	if config.Games == nil {
		config.Games = []host.GameType{raceType(t, script{}), chatType(t)}
	}
	config.OnJoin = func(ctx context.Context, m *host.Match, p actors.Player) {
		if v.note(m, "join "+p.Name); own.OnJoin != nil {
			own.OnJoin(ctx, m, p)
		}
	}
	config.OnLeave = func(ctx context.Context, m *host.Match, p actors.Player, why error) {
		if v.note(m, fmt.Sprintf("leave %s %s", p.Name, reasonIn(why))); own.OnLeave != nil {
			own.OnLeave(ctx, m, p, why)
		}
	}
	config.OnOutcome = func(ctx context.Context, m *host.Match, o world.Outcome) {
		v.note(m, "outcome "+string(o.Reason))
		v.mu.Lock()
		v.outcomes[m] = o
		if v.mu.Unlock(); own.OnOutcome != nil {
			own.OnOutcome(ctx, m, o)
		}
	}
	v.Host = listen(t, config)
	return v
}

func reasonIn(err error) string {
	reason, _ := errors.AsType[actors.Reason](err)
	return cmp.Or(string(reason), "with no reason")
}

func (v *venue) note(m *host.Match, line string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.news[m] = append(v.news[m], line)
}

func (v *venue) told(m *host.Match) []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.news[m])
}

func (v *venue) hear(m *host.Match, line string) {
	v.t.Helper()
	eventually(v.t, line, func() bool { return slices.Contains(v.told(m), line) })
}

func (v *venue) outcome(m *host.Match) (o world.Outcome) {
	v.t.Helper()
	eventually(v.t, "the outcome", func() (ok bool) {
		v.mu.Lock()
		defer v.mu.Unlock()
		o, ok = v.outcomes[m]
		return ok
	})
	return o
}

func (v *venue) create(options host.MatchOptions) *host.Match {
	v.t.Helper()
	m, err := v.Create("", options)
	require.NoError(v.t, err)
	return m
}

// entrant is the client of a race.
type entrant struct {
	*client.Client
	t *testing.T
}

func dialRace(t *testing.T, token []byte) (entrant, error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c, err := client.Dial(ctx, token, client.Config{Game: raceType(t, script{}).World.Game, Logger: zap.NewNop()})
	if err == nil {
		t.Cleanup(c.Close)
	}
	return entrant{c, t}, err
}

func enterWith(t *testing.T, token []byte) entrant {
	t.Helper()
	e, err := dialRace(t, token)
	require.NoError(t, err)
	eventually(t, "a controller", func() bool {
		require.NoError(t, e.Update())
		return e.Player().Controller != 0
	})
	return e
}

func enter(t *testing.T, m *host.Match, name string, options ...world.JoinOption) entrant {
	t.Helper()
	token, err := m.Token(name, options...)
	require.NoError(t, err)
	return enterWith(t, token)
}

func (e entrant) wins() int32 {
	r, ok := client.Behaviour[*runner](e.Client, e.Player().Controller)
	require.True(e.t, ok)
	return r.State.Wins
}

func (e entrant) end() error {
	e.t.Helper()
	eventually(e.t, "the client to end", func() bool { return e.Update() != nil })
	return e.Err()
}

// rulesOf asks a race for its parameters.
func rulesOf(t *testing.T, m *host.Match) map[string]int32 {
	t.Helper()
	standings, err := host.Ask[*racepb.Standings](t.Context(), m, &racepb.StandingsQuery{})
	require.NoError(t, err)
	return standings.Strides
}

// barrier returns a channel that is closed by open, or at the end of the test before
// the cleanups that were registered earlier.
func barrier(t *testing.T) (gate chan struct{}, open func()) {
	gate = make(chan struct{})
	open = sync.OnceFunc(func() { close(gate) })
	t.Cleanup(open)
	return gate, open
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		require.FailNow(t, "gave up waiting for a channel")
	}
	return value
}
