package soak

import (
	"context"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/bench/internal/soakgame/soakpb"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

// The game types, which differ in their scheduler.
const batchedGame, parallelGame = "batched", "parallel"

// The limits are short, so that what takes a real host minutes takes seconds.
const (
	tickRate      = 30
	tokenLifetime = 2 * time.Second
	silenceLimit  = time.Second
	graceLimit    = 1500 * time.Millisecond
	emptyLimit    = 500 * time.Millisecond
	stallLimit    = time.Second
	// A short match lasts from shortestLife to twice that, unless it waits to be found empty.
	shortestLife = 2 * time.Second
	mostVisitors = 3
)

// fate is how a match ends.
type fate int

const (
	endedByGame fate = iota
	endedByHost
	deletedByAdmin
	// deserted matches are filled by join-or-create, and end once their players have gone.
	deserted
	neverVisited
	panicked
	// blocked matches have an actor that blocks until the host has ended them.
	blocked
	stalled
	fates
)

func (f fate) reason() actors.Reason {
	switch f {
	case deserted, neverVisited:
		return reasons.MatchEmpty
	case panicked:
		return reasons.ActorPanicked
	case stalled:
		return reasons.MatchStalled
	default:
		return reasons.MatchEnded
	}
}

// plan is all that is decided about a short match before it starts.
type plan struct {
	fate     fate
	game     string
	options  host.MatchOptions
	life     time.Duration
	visitors int
}

// planOf returns the same plan for a number in every run.
func planOf(number int) plan {
	random := rand.New(rand.NewPCG(uint64(number), 0))
	p := plan{
		fate: fate(number) % fates, game: batchedGame, visitors: 1 + random.IntN(mostVisitors),
		life: shortestLife + time.Duration(random.Int64N(int64(shortestLife))),
	}
	ticks := uint32(p.life.Seconds() * tickRate)
	script := &pb.Script{Blocks: p.fate == blocked, SaveFails: number%9 == 1}
	if p.options.Params = script; number%5 == 0 {
		p.game = parallelGame
	}
	if number%3 == 0 {
		script.TravelAfter = ticks * 3 / 5
	}
	switch p.fate {
	case endedByGame:
		script.EndAfter = ticks
	case panicked:
		script.PanicAfter = ticks
	case deserted:
		p.options.EmptyTimeout, p.options.Pool = emptyLimit, "party-"+strconv.Itoa(number)
	case neverVisited:
		p.options.EmptyTimeout, p.visitors = emptyLimit, 0
	}
	return p
}

// playMatch starts a short match and its visitors, and does the host's part in ending it.
func (s *soak) playMatch(ctx context.Context, number int) {
	p := planOf(number)
	if p.fate == deserted {
		for range p.visitors {
			s.invite(ctx, s.matchmaker(p), nil)
		}
		return
	}
	m, err := s.ledger.enter(p.fate.reason(), func() (*host.Match, error) { return s.start(p) })
	if err != nil {
		s.ledger.fail("a match did not start: %w", err)
		return
	}
	for range p.visitors {
		s.invite(ctx, doorOf(m), nil)
	}
	if cli.Sleep(ctx, p.life/2) != nil {
		return
	}
	_, _ = host.Ask[*pb.Count](ctx, m, &pb.Census{}) // The match may have ended.
	if cli.Sleep(ctx, p.life/2) != nil {
		return
	}
	switch p.fate {
	case endedByHost, blocked:
		m.End("the host ends it")
	case deletedByAdmin:
		s.request(ctx, http.MethodDelete, "/v1/matches/"+m.ID())
	}
}

func (s *soak) start(p plan) (*host.Match, error) {
	if p.fate != stalled {
		return s.host.Create(p.game, p.options)
	}
	// A hook that blocks holds up the match's own actor, until the host gives up on it.
	started := make(chan *host.Match, 1)
	config := s.matchConfig(world.Batched)
	config.Params, config.Limits.Stall = p.options.Params, stallLimit
	stallAt := time.Now().Add(p.life - stallLimit)
	config.OnTick = func(world.TickReport) {
		if time.Now().After(stallAt) {
			if m, ok := <-started; ok {
				<-m.Done()
			}
		}
	}
	defer close(started)
	m, err := s.host.Start(config)
	if err == nil {
		started <- m
	}
	return m, err
}

func (s *soak) matchConfig(scheduler world.Scheduler) world.Config {
	return world.Config{
		Game: s.game, TickRate: tickRate, Scheduler: scheduler,
		Limits: world.Limits{Timeout: silenceLimit, ReconnectGrace: graceLimit},
	}
}

// door gives a player a token, and says for which match.
type door func(name string, options ...world.JoinOption) (*host.Match, []byte, error)

func doorOf(m *host.Match) door {
	return func(name string, options ...world.JoinOption) (*host.Match, []byte, error) {
		token, err := m.Token(name, options...)
		return m, token, err
	}
}

func (s *soak) matchmaker(p plan) door {
	return func(name string, options ...world.JoinOption) (m *host.Match, _ []byte, err error) {
		var ticket host.Ticket
		m, err = s.ledger.enter(p.fate.reason(), func() (*host.Match, error) {
			m, ticket, err = s.host.JoinOrCreate(p.game, p.options, name, options...)
			return m, err
		})
		return m, ticket.Token, err
	}
}

// request calls an admin route, with no socket between.
func (s *soak) request(ctx context.Context, method, path string) {
	answer := httptest.NewRecorder()
	if s.admin.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, method, path, nil)); answer.Code >= http.StatusMultipleChoices {
		s.ledger.fail("%s %s answered %d: %s", method, path, answer.Code, answer.Body)
	}
}

// scrape does what an operator's monitoring does.
func (s *soak) scrape(ctx context.Context) {
	s.request(ctx, http.MethodGet, "/metrics")
	s.request(ctx, http.MethodGet, "/v1/matches")
	s.ledger.count(func(t *Tally) { t.Scrapes++ })
}
