package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/examples/arena"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

const (
	playersPerMatch = 4
	// teamSize leaves room for a bot on each team.
	teamSize  = 3
	frameTime = time.Second / 60
	// patience bounds the wait for the players to join, and that for the checks to pass.
	patience = 30 * time.Second
	// parting is what remains of the latter after an interrupt.
	parting = 3 * time.Second
	// handlerLimit is generous because the clients compete with the server for
	// the same cores, and a handler that was merely descheduled is not at fault.
	handlerLimit = time.Second
	// longTrip is the round trip above which clients must lead, and shots look back,
	// further than the default limits allow.
	longTrip = 250 * time.Millisecond
)

// The phases of a match.
const (
	joining int32 = iota
	playing
	checking
)

// seat is one scripted player.
type seat struct {
	name, nickname string
	// started says that its client has seen the first round begin.
	started bool
	// client is nil until it has connected.
	client *client.Client
	// lost is why it could not connect, or was disconnected.
	lost error
	// view is what the server held for it at the last check.
	view world.Snapshot
}

// match is a match and its clients. One goroutine drives it, and others read
// only phase and clerk until that has finished.
type match struct {
	number int
	config Config
	log    *zap.Logger
	server *host.Match
	seats  [playersPerMatch]seat
	clerk  *clerk
	phase  atomic.Int32

	played time.Duration
	// predicted and late count the clients' ticks with input, and the inputs that missed their tick.
	predicted, late uint64
	// scores is the scoreboard at the end.
	scores []string
	// interrupted says that the context ended before the match had run its course.
	interrupted bool
	findings
}

// rules fits the game to a run, so that one of 10 s goes from the lobby into its second round.
func rules(duration time.Duration) *pb.Params {
	return &pb.Params{
		TeamSize:         teamSize,
		RoundSeconds:     min(max(duration*6/10, 4*time.Second), time.Minute).Seconds(),
		CountdownSeconds: 0.5,
		// A round that went on without a player would owe it calls that it cannot get.
		PatienceSeconds: maxDuration.Seconds(),
	}
}

func startMatch(h *host.Host, number int, config Config, log *zap.Logger) (*match, error) {
	m := &match{number: number, config: config, log: log, clerk: &clerk{ledger: newLedger()}}
	for i, nickname := range [playersPerMatch]string{"Ada", "Bea", "Cy", "Dov"} {
		m.seats[i] = seat{name: fmt.Sprintf("client %d", i+1), nickname: nickname}
	}
	game, err := arena.Server(rules(config.Duration), m.clerk)
	if err != nil {
		return nil, err
	}
	game.Limits.Handler = handlerLimit
	if config.Latency > longTrip {
		game.Limits.Lead, game.Limits.Rewind = config.Latency+time.Second, config.Latency+time.Second
	}
	m.server, err = h.Start(game)
	return m, err
}

func (m *match) run(ctx context.Context) {
	defer m.close()
	if m.join(ctx) {
		m.play(ctx)
		m.verify(ctx, patience)
	}
	m.interrupted = ctx.Err() != nil
	m.takeStock()
	m.phase.Store(checking)
}

// frames is the clients' frame loop. It runs until done is true or ctx ends.
func (m *match) frames(ctx context.Context, done func() bool) {
	ticker := time.NewTicker(frameTime)
	defer ticker.Stop()
	for {
		for i := range m.seats {
			if s := &m.seats[i]; s.client != nil && s.lost == nil {
				s.lost = s.client.Update()
			}
		}
		if done() {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// join connects the players and takes them through the lobby, and reports whether
// all have seen the first round begin.
func (m *match) join(ctx context.Context) bool {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	type arrival struct {
		seat   *seat
		client *client.Client
		err    error
	}
	arrivals := make(chan arrival, len(m.seats))
	for i := range m.seats {
		go func() {
			c, err := m.dial(bounded, &m.seats[i])
			arrivals <- arrival{&m.seats[i], c, err}
		}()
	}
	dialling := len(m.seats)
	admit := func() {
		a := <-arrivals
		if dialling--; a.err == nil {
			a.seat.client = a.client
		} else if bounded.Err() == nil {
			a.seat.lost = fmt.Errorf("could not connect: %w", a.err)
		}
	}
	awaited := func(s seat) bool { return s.lost == nil && !s.started }
	m.frames(bounded, func() bool {
		for len(arrivals) > 0 {
			admit()
		}
		return !slices.ContainsFunc(m.seats[:], awaited)
	})
	for dialling > 0 {
		admit()
	}
	for i := range m.seats {
		if s := &m.seats[i]; awaited(*s) && ctx.Err() == nil {
			s.lost = errors.New("could not join within " + patience.String())
		}
	}
	return ctx.Err() == nil && !m.anyLost()
}

func (m *match) dial(ctx context.Context, s *seat) (*client.Client, error) {
	config, err := arena.Client(m.pilot(s), m.clerk)
	if err != nil {
		return nil, err
	}
	token, err := m.server.Token(s.name)
	if err != nil {
		return nil, err
	}
	eachWay := emulate.Conditions{Loss: m.config.Loss / 100, Delay: m.config.Latency / 2}
	config.Logger, config.Network = m.log, emulate.Config{Up: eachWay, Down: eachWay, Seed: rand.Uint64()}
	return client.Dial(ctx, token, config)
}

// pilot returns the autopilot, kept from playing outside the duration. It is ready
// only while everybody is there and no call is owed. So every call has recipients
// that are certain, and travel, which ends all actors, cuts none off.
func (m *match) pilot(s *seat) arena.Pilot {
	autopilot := arena.Autopilot(s.nickname)
	return func(ctx *actors.Context) arena.Controls {
		controls, standing := autopilot(ctx), arena.Standing(ctx)
		s.started = s.started || standing.GetPhase() >= pb.Phase_PLAYING
		if m.phase.Load() != playing {
			controls = arena.Controls{Nickname: controls.Nickname}
		}
		if standing.GetPhase() != pb.Phase_PLAYING {
			_, waiting := m.clerk.ledger.audit()
			controls.Ready = !waiting && !slices.ContainsFunc(m.seats[:], func(s seat) bool { return s.client == nil })
		}
		return controls
	}
}

// play lets the scripts play for the duration, and then halts the game.
func (m *match) play(ctx context.Context) {
	start := time.Now()
	timed, cancel := context.WithTimeout(ctx, m.config.Duration)
	defer cancel()
	m.phase.Store(playing)
	m.frames(timed, m.anyLost)
	m.phase.Store(checking)
	m.played = min(time.Since(start), m.config.Duration)

	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), parting)
	defer cancel()
	m.frames(bounded, func() bool {
		var halted atomic.Bool
		err := m.server.Do(func(ctx *actors.Context) { halted.Store(arena.Halt(ctx)) })
		return err != nil || halted.Load() // If the match has ended, the checks find its players gone.
	})
}

// takeStock notes what is to be had only while the server and the clients run.
func (m *match) takeStock() {
	m.late = m.server.Drops()[reasons.InputLate]
	for _, s := range m.seats {
		if s.client != nil {
			m.predicted += s.client.Stats().PredictedTicks
		}
	}
	scores := make(chan []string, 1)
	if m.server.Do(func(ctx *actors.Context) { scores <- scoreboard(ctx) }) == nil {
		m.scores = <-scores
	}
}

func (m *match) anyLost() bool {
	return slices.ContainsFunc(m.seats[:], func(s seat) bool { return s.lost != nil })
}

func (m *match) close() {
	m.server.End("the demo is over")
	for _, s := range m.seats {
		if s.client != nil {
			s.client.Close()
		}
	}
}
