package soak

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/internal/soakgame"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

const (
	// backlog bounds the open matches, to those that start in so much time. The next then waits.
	backlog = 10 * time.Second
	// mostGuests bounds the visitors of a long match at one time.
	mostGuests = 16
	// travelTicks is for how long the long match that travels stays in a level.
	travelTicks = 4 * tickRate
	// settleLimit bounds each wait for what should soon end by itself.
	settleLimit = 30 * time.Second
	pollTime    = 50 * time.Millisecond
	// mostSamples bounds those of a round, which are at least sampleGap apart.
	mostSamples, sampleGap = 40, 5 * time.Second
)

// soak is a run.
type soak struct {
	config Config
	log    *cli.Screen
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

// Run runs a soak test, and writes its progress to log. A run that went badly
// still has a result, whose Err says so.
func Run(ctx context.Context, config Config, log io.Writer) (Result, error) {
	if err := config.Validate(); err != nil {
		return Result{}, err
	}
	if dir := config.HeapProfiles; dir != "" {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return Result{}, fmt.Errorf("%w; give --heap-profiles a folder that can be written", err)
		}
	}
	s := &soak{config: config, log: cli.NewScreen(log), ledger: newLedger()}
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

// compare runs the warm-up and the run, which differ only in their length.
func (s *soak) compare(ctx context.Context) (Result, error) {
	c := s.config
	s.log.Say("warming up with %d matches in %v", c.matches(c.Warmup), c.Warmup)
	before, err := s.round(ctx, c.Warmup, "before.pprof", nil)
	if err != nil {
		return Result{}, err
	}
	s.log.Say("churning %d matches in %v", c.matches(c.Duration), c.Duration)
	after, err := s.round(ctx, c.Duration, "after.pprof", &before.idle)
	if err != nil {
		return Result{}, err
	}
	if after.idle.goroutines > before.idle.goroutines {
		err = pprof.Lookup("goroutine").WriteTo(s.log, 1)
	}
	return summarise(c, before, after), err
}
