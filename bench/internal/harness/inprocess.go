package harness

import (
	"context"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/internal/figure"
)

// TickResult is what [RunInProcess] measured. Its seconds are the match's, of 30 ticks
// each, and its fields mean what those of a [Result] do.
type TickResult struct {
	Workload  string  `json:"workload"`
	InProcess bool    `json:"in_process"`
	Scheduler string  `json:"scheduler"`
	Clients   int     `json:"clients"`
	Actors    int     `json:"actors"`
	Budget    int     `json:"budget,omitempty"`
	Seconds   float64 `json:"seconds"`
	// ServerCores is how many cores the tick could use.
	ServerCores int `json:"server_cores"`

	TickMsMean          float64 `json:"tick_ms_mean"`
	TickMsP50           float64 `json:"tick_ms_p50"`
	TickMsP99           float64 `json:"tick_ms_p99"`
	DownBytesPerClientS float64 `json:"down_bytes_per_client_s"`
	StalestMs           float64 `json:"stalest_ms"`
	InputsAppliedPct    float64 `json:"inputs_applied_pct"`

	Verdict
	Placement
}

// RunInProcess runs one match and its clients in one child, with no sockets and in
// virtual time. Server and clients take turns, and only the server's turns are timed.
func RunInProcess(ctx context.Context, config Config, log io.Writer) (result TickResult, err error) {
	r, err := newRun(ctx, config, log)
	if err != nil {
		return result, err
	}
	defer r.end(&err)
	result.Placement = place(config.cores())
	if r.server, err = r.start(rigRole, config.cores(), result.Cores); err != nil {
		return result, err
	}
	r.driver = r.server
	if _, err := r.server.call(r.ctx, request{Op: opBegin, Config: config}); err != nil {
		return result, err
	}
	r.pass = r.play
	window, err := r.measureTicks()
	if err != nil {
		return result, err
	}
	final, diffs, err := r.check()
	if err != nil {
		return result, err
	}
	result.summarise(config, window[0], window[1])
	result.judge(r.workload, result.InputsAppliedPct, final, diffs)
	return result, nil
}

// play has the rig run the ticks of some of its time.
func (r *run) play(d time.Duration) error {
	_, err := r.server.call(r.ctx, request{Op: opPlay, Count: int(math.Round(d.Seconds() * workload.TickRate))})
	return err
}

func (r *run) measureTicks() (window [2]sample, err error) {
	r.log.stage("%s: joining %d clients", r.workload.Name, r.workload.Clients)
	if err := r.awaitJoins(); err != nil {
		return window, err
	}
	for i, stage := range []struct {
		name   string
		length time.Duration
		end    op
	}{{"warming up", r.config.Warmup, opOpen}, {"measuring", r.config.Duration, opClose}} {
		r.log.stage("%s for %v of the match's time", stage.name, stage.length)
		for length, done := stage.length, time.Duration(0); done < length; done += pollTime {
			if err := r.play(min(pollTime, length-done)); err != nil {
				return window, err
			}
			r.log.show(float64(done+pollTime) / float64(length))
		}
		now, err := r.sample(stage.end)
		if window[i] = now.server; err != nil {
			return window, err
		}
	}
	return window, nil
}

func (r *TickResult) summarise(config Config, first, last sample) {
	w, a, b := config.resolve(), first.Server, last.Server
	ticks := float64(b.Ticks)
	r.Workload, r.InProcess, r.Scheduler, r.Budget, r.ServerCores = w.Name, true, config.Scheduler, config.Budget, config.cores()
	r.Clients, r.Actors, r.Seconds = w.Clients, w.Actors+w.Outliers, figure.Round(ticks/workload.TickRate, 1)
	r.TickMsMean, r.TickMsP50, r.TickMsP99 = figure.Ratio(figure.Ms(b.Took), ticks, 3), figure.Round(figure.Ms(b.TookP50), 3), figure.Round(figure.Ms(b.TookP99), 3)
	r.DownBytesPerClientS = figure.Ratio(float64(b.Host.PayloadBytesSent-a.Host.PayloadBytesSent), float64(w.Clients)*ticks/workload.TickRate, 0)
	r.StalestMs = figure.Round(figure.Ms(last.Driver.Stalest), 0)
	r.InputsAppliedPct = figure.Ratio(100*float64(b.Applied-a.Applied), ticks*float64(w.Clients), 2)
}

// String returns the result as a table.
func (r TickResult) String() string {
	t := newTable()
	t.Row("Workload", "%s, with %d clients and %d actors, for %.1f s of the match's time", r.Workload, r.Clients, r.Actors, r.Seconds)
	t.Row("Network", "none: server and clients take turns in one process")
	t.Row("Scheduler", "%s", r.Scheduler)
	where := fmt.Sprint("pinned to ", r.Cores)
	if !r.Pinned {
		where = "not pinned: " + r.NotPinned
	}
	t.Row("Cores", "%d, %s", r.ServerCores, where)
	t.Row("Tick duration", "%.3f ms on average, %.3f ms at p50, %.3f ms at p99", r.TickMsMean, r.TickMsP50, r.TickMsP99)
	t.Row("Bytes to a client", "%.0f a second%s", r.DownBytesPerClientS, ofBudget(r.Budget))
	t.Row("Stalest mover", "%.0f ms without an update", r.StalestMs)
	t.Row("Inputs", "%.2f%% of those scheduled were applied", r.InputsAppliedPct)
	addVerdict(t, r.Verdict, true)
	return t.String()
}
