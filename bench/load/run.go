package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/world/client"
)

const (
	// maxJoins bounds the joins in flight, and joinPatience how long each may take, with its wait for a turn.
	maxJoins     = 256
	joinPatience = 30 * time.Second
	rejoinPause  = time.Second
	// progressEvery is the time between two lines of progress.
	progressEvery = 5 * time.Second
)

// The reasons for a failed join that are neither the host's nor the match's.
const (
	noToken    reasons.Reason = "no_token"
	dialFailed reasons.Reason = "dial_failed"
)

// test is a run in progress. Each client has a goroutine that joins, hands the
// client to a driver, and sleeps until that has ended.
type test struct {
	config  Config
	out     zapcore.WriteSyncer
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
	t.say("joining %d clients over %v", config.Clients, config.Ramp)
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
		t.say("measuring for %v, with %d clients connected", config.Duration, t.connected.Load())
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
	t := &test{config: config, out: zapcore.Lock(zapcore.AddSync(config.Log)), turns: make(chan struct{}, maxJoins), tally: newTally()}
	core := zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig()), t.out, zap.WarnLevel)
	t.logger = zap.New(zapcore.NewSamplerWithOptions(core, maxLength, 1, 0))
	count := min(runtime.GOMAXPROCS(0), config.Clients)
	for range count {
		t.drivers = append(t.drivers, newDriver(config.FrameRate, config.Clients/count+1, &t.measuring))
	}
	return t
}

func (t *test) say(format string, args ...any) { fmt.Fprintf(t.out, format+"\n", args...) }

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
			t.say("%d of %d clients are connected", t.connected.Load(), t.config.Clients)
		}
	}
}

// play is the life of one client. It calls arrived once its first join has succeeded or failed.
func (t *test) play(ctx context.Context, index int, seat *seat, due time.Time, arrived func()) {
	defer arrived()
	for ; sleepUntil(ctx, due); due = time.Now().Add(rejoinPause) {
		s, err := t.join(ctx, index, due)
		if err != nil && ctx.Err() != nil {
			return // The end of the test is no failure.
		} else if err != nil {
			t.count(t.tally.failures, "failed to join", err)
			arrived()
		} else {
			s.seat = seat
			t.connected.Add(1)
			t.drivers[index%len(t.drivers)].arrivals <- s
			arrived()
			select {
			case <-ctx.Done():
				return
			case err := <-s.ended:
				t.connected.Add(-1)
				t.count(t.tally.disconnects, "was disconnected", err)
			}
		}
		if !t.config.Rejoin {
			return
		}
	}
}

// sleepUntil reports whether a time came before the context's end.
func sleepUntil(ctx context.Context, due time.Time) bool {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(due)):
	}
	return ctx.Err() == nil
}

// describe runs Setup, and fills in what that leaves open.
func (t *test) describe(index int) Client {
	described := Client{Index: index}
	if t.config.Setup != nil {
		t.setup.Lock()
		defer t.setup.Unlock()
		t.config.Setup(&described)
	}
	c, join, network := &described.Config, t.config.Join, t.config.Network
	join.Player = fmt.Sprintf("%s-%d", join.Player, index)
	network.Seed += uint64(index)
	if c.TokenSource == nil {
		c.TokenSource = join.Token
	}
	c.Game, c.Logger, c.Network = cmp.Or(c.Game, t.config.Game), cmp.Or(c.Logger, t.logger), cmp.Or(c.Network, network)
	c.Manual, c.Skim = true, c.Skim || t.config.skims(index)
	return described
}

// join connects a client. Its time counts from when it was due, so that a queue is not hidden.
// The error wraps a reason.
func (t *test) join(ctx context.Context, index int, due time.Time) (*stay, error) {
	ctx, cancel := context.WithDeadline(ctx, due.Add(joinPatience))
	defer cancel()
	select {
	case t.turns <- struct{}{}:
		defer func() { <-t.turns }()
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: the client waited %v behind other joins; lengthen the ramp", reasons.Timeout, joinPatience)
	}
	described := t.describe(index)
	config := described.Config
	token, err := config.TokenSource(ctx)
	if err != nil {
		return nil, withReason(err, noToken)
	}
	config.TokenSource = nil // A reconnect would hide the loss of a connection.
	c, err := client.Dial(ctx, token, config)
	if errors.Is(err, transport.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
		return nil, withReason(err, reasons.Timeout)
	} else if err != nil {
		return nil, withReason(err, dialFailed)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tally.joinMs.add(ms(time.Since(due)))
	return &stay{client: c, frame: described.Frame, skims: config.Skim, ended: make(chan error, 1)}, nil
}

// withReason gives a reason to an error that has none.
func withReason(err error, reason reasons.Reason) error {
	if _, ok := errors.AsType[reasons.Reason](err); ok {
		return err
	}
	return fmt.Errorf("%w: %w", reason, err)
}

// count adds an error to one of the tally's maps, and tells of the first of its reason.
func (t *test) count(counts map[reasons.Reason]int, event string, err error) {
	reason, _ := errors.AsType[reasons.Reason](err)
	t.mu.Lock()
	defer t.mu.Unlock()
	if counts[reason]++; counts[reason] > 1 {
		return
	}
	t.say("a client %s: %v", event, err)
	if t.tally.firstErrors[reason] == "" {
		t.tally.firstErrors[reason] = err.Error()
	}
}
