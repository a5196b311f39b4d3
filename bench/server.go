package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"strconv"
	"sync"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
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
}

func (s *server) handle(_ context.Context, r request) (out reply, err error) {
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
	s.host, err = host.New(host.Config{Addr: "127.0.0.1:0", TokenLifetime: joinLimit, MaxLoad: -1})
	return err
}

func (s *server) start() ([][]byte, error) {
	match, err := s.host.Start(world.Config{Game: s.game.Game, TickRate: workload.TickRate, OnTick: s.record})
	if err != nil {
		return nil, err
	}
	s.matches = append(s.matches, match)
	tokens := make([][]byte, s.clients)
	for i := range tokens {
		if tokens[i], err = match.Token("player-" + strconv.Itoa(i)); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

func (s *server) record(tick world.TickReport) {
	s.mu.Lock()
	defer s.mu.Unlock()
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
	s.late, s.took = histogram{}, histogram{}
	return out, err
}
