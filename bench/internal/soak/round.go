package soak

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/bench/internal/soakgame/soakpb"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/usage"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// longMatch lasts for a whole round, while visitors come and go.
type longMatch struct {
	*host.Match
	name     string
	guests   atomic.Int32
	visitors int
}

// round is what a spell of churn did, and left behind.
type round struct {
	tally   Tally
	samples []Sample
	took    time.Duration
	cpu     time.Duration
	// long holds the long matches, and idle is the host once they too have ended.
	long []held
	idle reading
}

// held is the heap that a long match freed when it ended.
type held struct {
	name     string
	visitors int
	bytes    int64
}

// round churns, lets all but the long matches end, and then ends those one by one.
func (s *soak) round(ctx context.Context, length time.Duration, profile string, baseline *reading) (r round, err error) {
	long, err := s.startLong()
	if err != nil {
		return r, err
	}
	if err := s.churn(ctx, length, long, &r); err != nil {
		return r, err
	}
	s.busy.Wait()
	await(ctx, func() bool { return s.ledger.open() <= len(long) && s.host.Stats().Connections == 0 && onlyBots(long) })
	if err := s.writeProfile(profile); err != nil {
		return r, err
	}
	r.idle = rest(ctx, nil)
	for i := range long {
		with, open, h := r.idle, s.ledger.open(), held{name: long[i].name, visitors: long[i].visitors}
		long[i].End("the round is over")
		long[i] = nil
		await(ctx, func() bool { return s.ledger.open() < open })
		if i < len(long)-1 {
			r.idle = rest(ctx, nil)
		} else {
			r.idle = rest(ctx, baseline)
		}
		h.bytes = with.heap - r.idle.heap
		r.long = append(r.long, h)
	}
	r.tally = s.ledger.close()
	t, c := &r.tally, &s.counts
	t.Travels, t.Bots, t.Reconnects, t.Saves = c.Travels.Swap(0), c.Bots.Swap(0), c.Reconnects.Swap(0), c.Saves.Swap(0)
	s.log.Say("idle: %d KiB of live heap, %d goroutines", kib(r.idle.heap), r.idle.goroutines)
	return r, context.Cause(ctx)
}

// startLong starts two matches, since travel would hide what grows within a level.
func (s *soak) startLong() ([]*longMatch, error) {
	long := []*longMatch{{name: "in one level"}, {name: "that travels"}}
	for i, script := range []*pb.Script{{}, {TravelAfter: travelTicks}} {
		var err error
		long[i].Match, err = s.ledger.enter(reasons.MatchEnded, func() (*host.Match, error) {
			return s.host.Create(batchedGame, host.MatchOptions{Params: script, EmptyTimeout: limits.None})
		})
		if err != nil {
			return nil, err
		}
	}
	return long, nil
}

func onlyBots(long []*longMatch) bool {
	return !slices.ContainsFunc(long, func(m *longMatch) bool {
		players, _ := m.Players() // One that has ended has none.
		return slices.ContainsFunc(players, func(p actors.Player) bool { return !p.Bot })
	})
}

// churn starts a round's short matches at the pace, and with each sends a visitor to a long one.
func (s *soak) churn(ctx context.Context, length time.Duration, long []*longMatch, r *round) error {
	c, began := s.config, time.Now()
	first, err := usage.Read()
	if err != nil {
		return err
	}
	total, perSample := c.matches(length), c.matches(max(length/mostSamples, sampleGap))
	for n := 1; n <= total; n++ {
		roomy := await(ctx, func() bool { return s.ledger.open() < len(long)+c.matches(backlog) })
		if ctx.Err() == nil && (!roomy || time.Since(began) > 2*length+settleLimit) {
			s.ledger.fail("only %d of %d matches started, as the earlier ones did not end in time; if the machine is busy, lower --rate", n-1, total)
			break
		}
		s.busy.Go(func() { s.playMatch(ctx, n) })
		if m := long[n%len(long)]; m.guests.Load() < mostGuests {
			m.guests.Add(1)
			m.visitors++
			s.invite(ctx, doorOf(m.Match), func() { m.guests.Add(-1) })
		}
		if n%c.matches(time.Second) == 0 {
			s.scrape(ctx)
		}
		if err := cli.Sleep(ctx, time.Until(began.Add(time.Duration(float64(n)/c.Rate*float64(time.Second))))); err != nil {
			return err
		}
		if n%perSample == 0 || n == total {
			r.samples = append(r.samples, s.sample(began, n))
		}
	}
	last, err := usage.Read()
	r.took, r.cpu = time.Since(began), last.User+last.System-first.User-first.System
	return err
}

// await reports whether something came true within settleLimit.
func await(ctx context.Context, done func() bool) bool {
	for deadline := time.Now().Add(settleLimit); !done(); {
		if cli.Sleep(ctx, pollTime) != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}
