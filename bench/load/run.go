package load

import (
	"context"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/internal/cli"
)

const (
	// maxJoins bounds the joins in flight, and joinPatience how long each may take, with its wait for a turn.
	maxJoins     = 256
	joinPatience = 30 * time.Second
	rejoinPause  = time.Second
	// progressEvery is the time between two lines of progress.
	progressEvery = 5 * time.Second
)

// test is a run in progress. Each client has a goroutine that joins, hands the
// client to a driver, and sleeps until that has ended.
type test struct {
	config  Config
	out     *cli.Screen
	logger  *zap.Logger
	drivers []*driver
	// turns holds a value for each join in flight.
	turns     chan struct{}
	measuring atomic.Bool
	connected atomic.Int64
	// setup is held while Config.Setup runs.
	setup sync.Mutex

	mu    sync.Mutex
	tally tally
}

// Run runs a test, and leaves no client behind. It ends early when the context does,
// or when no client is left, and then reports what it has measured. Its error is for a
// Config that cannot work; [Report.Err] tells of a test that went badly.
func Run(ctx context.Context, config Config) (Report, error) {
	config = config.withDefaults()
	if err := config.validate(); err != nil {
		return Report{}, err
	}
	t := newTest(config)
	var driving, staying, arriving sync.WaitGroup
	leave := make(chan struct{})
	for _, d := range t.drivers {
		driving.Go(func() { d.run(leave) })
	}
	playing, stop := context.WithCancel(ctx)
	defer stop()
	t.out.Say("joining %d clients over %v", config.Clients, config.Ramp)
	seats, began := make([]seat, config.Clients), time.Now()
	arriving.Add(len(seats))
	for i := range seats {
		due := began.Add(config.Ramp / time.Duration(len(seats)) * time.Duration(i))
		staying.Go(func() { t.play(playing, i, &seats[i], due, sync.OnceFunc(arriving.Done)) })
	}
	arrived, gone := whenDone(&arriving), whenDone(&staying)
	t.await(arrived, nil)

	var window time.Duration
	if ctx.Err() == nil {
		t.out.Say("measuring for %v, with %d clients connected", config.Duration, t.connected.Load())
		opened := time.Now()
		t.measuring.Store(true)
		t.await(gone, time.After(config.Duration))
		t.measuring.Store(false)
		window = time.Since(opened)
	}
	connected, interrupted := int(t.connected.Load()), ctx.Err() != nil
	stop()
	<-gone
	close(leave)
	driving.Wait()
	report := summarise(config, window, &t.tally, seats, t.drivers)
	report.Connected, report.Interrupted = connected, interrupted
	return report, nil
}

func newTest(config Config) *test {
	if config.Log == nil {
		config.Log = io.Discard
	}
	t := &test{config: config, out: cli.NewScreen(config.Log), turns: make(chan struct{}, maxJoins), tally: newTally()}
	t.logger = t.out.Logger(1)
	count := min(runtime.GOMAXPROCS(0), config.Clients)
	for range count {
		t.drivers = append(t.drivers, newDriver(config.FrameRate, config.Clients/count+1, &t.measuring))
	}
	return t
}

func whenDone(group *sync.WaitGroup) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	return done
}

// await tells of the progress until either channel is ready.
func (t *test) await(done <-chan struct{}, over <-chan time.Time) {
	for progress := time.Tick(progressEvery); ; {
		select {
		case <-done:
			return
		case <-over:
			return
		case <-progress:
			t.out.Say("%d of %d clients are connected", t.connected.Load(), t.config.Clients)
		}
	}
}
