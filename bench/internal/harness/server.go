package harness

import (
	"context"
	"fmt"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

// server is the child that hosts the matches, and is measured.
type server struct {
	meter
	clients int // In each match.
	game    *workload.Server
	world   world.Config
	host    *host.Host
	matches []*host.Match
}

func (s *server) handle(ctx context.Context, r request) (out reply, err error) {
	switch r.Op {
	case opBegin:
		err = s.listen(r.Config)
	case opStart:
		for i := 0; i < r.Count && err == nil; i++ {
			err = s.start(&out)
		}
	case opSample, opOpen, opClose, opHeap:
		out.Sample, err = s.sample(r.Op, func(to *serverSample) {
			to.ServerCounts, to.Host = s.game.Counts(), s.host.Stats()
			to.Panicked, to.Blocked = s.game.Faults()
		})
	case opFault:
		err = s.injectFaults(ctx)
	case opFreeze:
		s.game.Freeze()
	case opDiff:
		out.Diffs = diff(s.game, hidden.Get(s.matches[r.Index]), r.View)
	default:
		err = fmt.Errorf("%q is not among its requests", r.Op)
	}
	return out, err
}

func diff(game *workload.Server, match *world.World, view workload.View) []string {
	diffs, err := game.Diff(match, view)
	if err != nil {
		return []string{err.Error()} // A player who is gone is a result of the run.
	}
	return diffs
}

func (s *server) listen(config Config) (err error) {
	w := config.resolve()
	if s.game, err = workload.NewServer(w); err != nil {
		return err
	}
	s.clients, s.world = w.Clients, config.world(s.game)
	if err := s.begin(config, func() int64 { return s.game.Counts().Inputs }); err != nil {
		return err
	}
	s.host, err = newHost(config.Transport)
	return err
}

// start starts a match, and adds its clients' tokens to a reply.
func (s *server) start(out *reply) error {
	config := s.world
	config.OnTick = s.watch()
	match, err := s.host.Start(config)
	if err != nil {
		return err
	}
	s.matches = append(s.matches, match)
	for i := range s.clients {
		ticket, err := match.Ticket(playerName(i))
		if err != nil {
			return err
		}
		out.Tokens, out.Endpoints = append(out.Tokens, ticket.Token), ticket.Endpoints
	}
	return nil
}

func playerName(i int) string { return fmt.Sprint("player-", i) }

// injectFaults returns once both have happened. The blocked actor is let go only as the process ends.
func (s *server) injectFaults(ctx context.Context) error {
	for s.game.InjectFaults(ctx.Done()); ; {
		if panicked, blocked := s.game.Faults(); panicked > 0 && blocked > 0 && s.host.Stats().Drops[reasons.ActorPanicked] > 0 {
			return nil
		}
		if err := cli.Sleep(ctx, tickPeriod); err != nil {
			return err
		}
	}
}
