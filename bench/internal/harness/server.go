package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"strconv"
	"sync"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// server is the child that hosts the matches, and is measured.
type server struct {
	began   time.Time
	clients int // In each match.
	game    *workload.Server
	host    *host.Host
	matches []*host.Match
	profile *os.File // Nil if none is wanted.

	mu         sync.Mutex
	late, took histogram
	paces      []*pace
	sampled    time.Time
}

func (s *server) handle(ctx context.Context, r request) (out reply, err error) {
	switch r.Op {
	case opBegin:
		err = s.begin(r.Config)
	case opStart:
		out.Tokens, err = s.start()
	case opSample:
		out.Sample, err = s.sample()
	case opOpen:
		if s.profile != nil {
			if err := pprof.StartCPUProfile(s.profile); err != nil {
				return out, err
			}
		}
		out.Sample, err = s.sample()
	case opClose:
		if out.Sample, err = s.sample(); s.profile != nil {
			pprof.StopCPUProfile()
			err = errors.Join(err, s.profile.Close())
		}
	case opFault:
		err = s.injectFaults(ctx)
	case opFreeze:
		s.game.Freeze()
	case opDiff:
		var failure error
		if out.Diffs, failure = s.game.Diff(s.matches[r.Index].World, r.View); failure != nil {
			out.Diffs = []string{failure.Error()} // A player who is gone is a result of the run.
		}
	default:
		err = fmt.Errorf("%q is not among its requests", r.Op)
	}
	return out, err
}

func (s *server) begin(config Config) (err error) {
	if config.CPUProfile != "" {
		if s.profile, err = os.Create(config.CPUProfile); err != nil {
			return fmt.Errorf("%w; give --cpuprofile a file that can be written", err)
		}
	}
	w := config.resolve()
	s.began, s.clients = time.Now(), w.Clients
	if s.game, err = workload.NewServer(w); err != nil {
		return err
	}
	s.host, err = host.New(host.Config{UDP: "127.0.0.1:0", TokenLifetime: joinLimit, MaxLoad: limits.None})
	return err
}

func (s *server) start() ([][]byte, error) {
	p := &pace{}
	match, err := s.host.Start(world.Config{Game: s.game.Game, TickRate: workload.TickRate, OnTick: func(tick world.TickReport) { s.record(p, tick) }})
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.matches, s.paces = append(s.matches, match), append(s.paces, p)
	s.mu.Unlock()
	tokens := make([][]byte, s.clients)
	for i := range tokens {
		if tokens[i], err = match.Token("player-" + strconv.Itoa(i)); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

// injectFaults returns once both have happened. The blocked actor is let go only as the process ends.
func (s *server) injectFaults(ctx context.Context) error {
	for s.game.InjectFaults(ctx.Done()); ; {
		if panicked, blocked := s.game.Faults(); panicked > 0 && blocked > 0 && s.host.Stats().Drops[reasons.ActorPanicked] > 0 {
			return nil
		}
		if err := sleep(ctx, tickPeriod); err != nil {
			return err
		}
	}
}

func (s *server) record(p *pace, tick world.TickReport) {
	due := time.Now().Add(-tick.Took - tick.Late)
	s.mu.Lock()
	defer s.mu.Unlock()
	p.tick(due)
	s.late.add(tick.Late)
	s.took.add(tick.Took)
}

func (s *server) sample() (sample, error) {
	out, err := measure(s.began)
	out.Server = serverSample{ServerCounts: s.game.Counts(), Host: s.host.Stats()}
	s.mu.Lock()
	defer s.mu.Unlock()
	out.Server.Ticks, out.Server.LateP99 = s.late.total, s.late.percentile(99)
	out.Server.TookP50, out.Server.TookP99 = s.took.percentile(50), s.took.percentile(99)
	out.Server.Panicked, out.Server.Blocked = s.game.Faults()
	now := time.Now()
	for i, p := range s.paces {
		if rate := p.lap(now) / now.Sub(s.sampled).Seconds(); i == 0 || rate < out.Server.SlowestTicksPerS {
			out.Server.SlowestTicksPerS = rate
		}
	}
	s.late, s.took, s.sampled = histogram{}, histogram{}, now
	return out, err
}
