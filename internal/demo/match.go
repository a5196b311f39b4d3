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
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

const (
	playersPerMatch = 4
	frameTime       = time.Second / 60
	// patience bounds the wait for the players to join, and that for the checks to pass.
	patience = 30 * time.Second
	// parting is what remains of the latter after an interrupt.
	parting = 3 * time.Second
	// handlerLimit is generous because the clients compete with the server for
	// the same cores, and a handler that was merely descheduled is not at fault.
	handlerLimit = time.Second
)

// The phases of a match.
const (
	joining int32 = iota
	playing
	checking
)

// seat is one scripted player.
type seat struct {
	name string
	// client is nil until it has connected.
	client *client.Client
	// lost is why it could not connect, or was disconnected.
	lost error
	// view is what the server held for it at the last check.
	view world.Snapshot
}

// match is a match and its clients. One goroutine drives it, and others read
// only phase and ledger until that has finished.
type match struct {
	number int
	config Config
	log    *zap.Logger
	server *host.Match
	seats  [playersPerMatch]seat
	ledger *ledger
	phase  atomic.Int32

	played time.Duration
	// interrupted says that the context ended before the match had run its course.
	interrupted bool
	findings
}

func startMatch(h *host.Host, number int, config Config, log *zap.Logger) (*match, error) {
	m := &match{number: number, config: config, log: log, ledger: newLedger()}
	for i := range m.seats {
		m.seats[i].name = fmt.Sprintf("client %d", i+1)
	}
	game, err := arena.NewServer(clerk{ledger: m.ledger})
	if err != nil {
		return nil, err
	}
	m.server, err = h.Start(world.Config{Game: game, Limits: world.Limits{Handler: handlerLimit}})
	return m, err
}

func (m *match) run(ctx context.Context) {
	defer m.close()
	if m.join(ctx) {
		m.play(ctx)
		m.verify(ctx, patience)
	}
	m.interrupted = ctx.Err() != nil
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

// join connects the players, and reports whether all have their heroes. Until
// then none of them plays, so every call has recipients that are certain.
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
			c, err := m.dial(bounded, m.seats[i].name)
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
	awaited := func(s seat) bool { return s.lost == nil && (s.client == nil || s.client.Player().Pawn == 0) }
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

func (m *match) dial(ctx context.Context, name string) (*client.Client, error) {
	autopilot := arena.Autopilot()
	game, err := arena.NewClient(func(ctx *actors.Context) arena.Controls {
		if m.phase.Load() != playing {
			return arena.Controls{}
		}
		return autopilot(ctx)
	}, clerk{ledger: m.ledger})
	if err != nil {
		return nil, err
	}
	token, err := m.server.Token(name)
	if err != nil {
		return nil, err
	}
	eachWay := emulate.Conditions{Loss: m.config.Loss / 100, Delay: m.config.Latency / 2}
	return client.Dial(ctx, token, client.Config{
		Game: game, Logger: m.log, Network: emulate.Config{Send: eachWay, Receive: eachWay, Seed: rand.Uint64()},
	})
}

// play lets the scripts play for the duration, and then ends the round.
func (m *match) play(ctx context.Context) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, m.config.Duration)
	defer cancel()
	m.phase.Store(playing)
	m.frames(ctx, m.anyLost)
	m.phase.Store(checking)
	m.played = min(time.Since(start), m.config.Duration)
	_ = m.server.Do(arena.EndRound) // If the match has ended, the checks find its players gone.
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
