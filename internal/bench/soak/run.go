package soak

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/bench/soakgame"
	pb "github.com/troupe-net/troupe/internal/bench/soakgame/soakpb"
	"github.com/troupe-net/troupe/internal/usage"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

const (
	// backlogSeconds is how many seconds' worth of matches may be open before the next waits.
	backlogSeconds = 10
	// mostGuests bounds the visitors of a long match at one time.
	mostGuests = 16
	// travelTicks is for how long the long match that travels stays in a level.
	travelTicks = 4 * tickRate
	// settleLimit bounds each wait for what should soon end by itself.
	settleLimit = 30 * time.Second
	pollTime    = 50 * time.Millisecond
	// mostSamples bounds those of a round, which are at least sampleSeconds apart.
	mostSamples, sampleSeconds = 40, 5
)

// soak is a run.
type soak struct {
	config Config
	log    io.Writer
	logger *zap.Logger
	game   *actors.Game
	counts soakgame.Counts
	host   *host.Host
	admin  http.Handler
	ledger *ledger
	// busy counts the goroutines of matches and visitors, and visitors all that there have been.
	busy     sync.WaitGroup
	visitors atomic.Uint64
}

// longMatch lasts for a whole round, while visitors come and go.
type longMatch struct {
	*host.Match
	name     string
	guests   atomic.Int32
	visitors int
}

// Run runs a soak test, and writes its progress to log. A run that went badly
// still has a result, whose Err says so.
func Run(ctx context.Context, config Config, log io.Writer) (Result, error) {
	if err := config.Validate(); err != nil {
		return Result{}, err
	}
	if dir := config.HeapProfiles; dir != "" {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return Result{}, fmt.Errorf("%w; give --heapprofiles a folder that can be written", err)
		}
	}
	s := &soak{config: config, log: log, ledger: newLedger()}
	if err := s.open(); err != nil {
		return Result{}, err
	}
	running, stop := context.WithCancel(ctx)
	r, err := s.compare(running)
	stop()
	closeErr := s.host.Close()
	s.busy.Wait()
	switch {
	case ctx.Err() != nil:
		return Result{}, fmt.Errorf("the soak test was stopped: %w", context.Cause(ctx))
	case err != nil:
		return Result{}, err
	}
	r.judge(s.ledger.faults)
	return r, closeErr
}

func (s *soak) open() (err error) {
	s.logger = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(s.ledger), zap.WarnLevel))
	if s.game, err = soakgame.New(&s.counts); err != nil {
		return err
	}
	s.host, err = host.New(host.Config{
		UDP: "127.0.0.1:0", TokenLifetime: tokenLifetime, MaxLoad: limits.None, Logger: s.logger,
		Games: []host.GameType{
			{Name: batchedGame, World: s.matchConfig(world.Batched)},
			{Name: parallelGame, World: s.matchConfig(world.Parallel)},
		},
		OnJoin: s.ledger.onJoin, OnLeave: s.ledger.onLeave, OnOutcome: s.ledger.onOutcome,
	})
	if err == nil {
		s.admin = s.host.Handler("")
	}
	return err
}

func (s *soak) say(format string, args ...any) { fmt.Fprintf(s.log, format+"\n", args...) }

// compare runs the warm-up and the run, which differ only in their length.
func (s *soak) compare(ctx context.Context) (Result, error) {
	c := s.config
	s.say("warming up with %d matches in %v s", c.matches(c.Warmup), c.Warmup)
	before, err := s.round(ctx, c.Warmup, "before.pprof", nil)
	if err != nil {
		return Result{}, err
	}
	s.say("churning %d matches in %v s", c.matches(c.Seconds), c.Seconds)
	after, err := s.round(ctx, c.Seconds, "after.pprof", &before.idle)
	if err != nil {
		return Result{}, err
	}
	if after.idle.goroutines > before.idle.goroutines {
		err = pprof.Lookup("goroutine").WriteTo(s.log, 1)
	}
	return summarise(c, before, after), err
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
func (s *soak) round(ctx context.Context, seconds float64, profile string, baseline *reading) (r round, err error) {
	long, err := s.startLong()
	if err != nil {
		return r, err
	}
	if err := s.churn(ctx, seconds, long, &r); err != nil {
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
	s.say("idle: %d KiB of live heap, %d goroutines", kib(r.idle.heap), r.idle.goroutines)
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
func (s *soak) churn(ctx context.Context, seconds float64, long []*longMatch, r *round) error {
	c, began := s.config, time.Now()
	first, err := usage.Read()
	if err != nil {
		return err
	}
	total, perSample := c.matches(seconds), c.matches(max(seconds/mostSamples, sampleSeconds))
	for n := 1; n <= total; n++ {
		roomy := await(ctx, func() bool { return s.ledger.open() < len(long)+c.matches(backlogSeconds) })
		if ctx.Err() == nil && (!roomy || time.Since(began) > duration(2*seconds)+settleLimit) {
			s.ledger.fail("only %d of %d matches started, as the earlier ones did not end in time; if the machine is busy, lower --rate", n-1, total)
			break
		}
		s.busy.Go(func() { s.playMatch(ctx, n) })
		if m := long[n%len(long)]; m.guests.Load() < mostGuests {
			m.guests.Add(1)
			m.visitors++
			s.invite(ctx, doorOf(m.Match), func() { m.guests.Add(-1) })
		}
		if n%c.matches(1) == 0 {
			s.scrape(ctx)
		}
		if err := sleep(ctx, time.Until(began.Add(duration(float64(n)/c.Rate)))); err != nil {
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
		if sleep(ctx, pollTime) != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// sleep waits, or returns why the context has ended.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
