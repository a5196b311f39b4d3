package harness

import (
	"errors"
	"fmt"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
)

const (
	// checkedClients is how many clients are compared with the server.
	checkedClients = 16
	// minInputsPct is how many of the scheduled inputs a run must apply, to count.
	minInputsPct = 99
)

// Verdict says whether a run's figures can be trusted. Its counts are of the whole run.
type Verdict struct {
	MulticastsOwed     int64 `json:"multicasts_owed"`
	MulticastsReceived int64 `json:"multicasts_received"`
	Disconnects        int   `json:"disconnects"`
	// ClientTracksServer says that multicasts arrived, and that a sample of the
	// clients came to hold the server's state once that had stopped changing.
	ClientTracksServer bool `json:"client_tracks_server"`
	// Counts says that the run has no Faults.
	Counts bool     `json:"counts"`
	Faults []string `json:"faults,omitempty"`
}

// Err says why the run does not count: too few inputs were applied, or a client was
// disconnected, missed a multicast or did not track the server. With Config.Faults it
// also says if a match was slow.
func (v Verdict) Err() (err error) {
	for _, fault := range v.Faults {
		err = errors.Join(err, errors.New(fault))
	}
	return err
}

func (v *Verdict) fault(format string, args ...any) {
	v.Counts, v.Faults = false, append(v.Faults, fmt.Sprintf(format, args...))
}

// judgeLoad says whether the server had all of its load.
func (v *Verdict) judgeLoad(w workload.Workload, inputsPct float64, driver driverSample) {
	v.Disconnects, v.Counts = driver.Disconnects, len(v.Faults) == 0
	if !w.Quiet && inputsPct < minInputsPct {
		v.fault("%v%% of the scheduled inputs were applied, and a run counts only from %d%%", inputsPct, minInputsPct)
	}
	if v.Disconnects > 0 {
		v.fault("%d of the clients were disconnected, the first as: %s", v.Disconnects, driver.FirstDisconnect)
	}
}

// judge is judgeLoad, with what is known once the clients have caught up.
func (v *Verdict) judge(w workload.Workload, inputsPct float64, final samples, diffs []string) {
	v.judgeLoad(w, inputsPct, final.driver.Driver)
	v.MulticastsOwed, v.MulticastsReceived = final.server.Server.MulticastsOwed, final.driver.Driver.Multicasts
	heard := v.MulticastsReceived > 0 || w.Quiet // A short run can end before the first of a quiet match.
	v.ClientTracksServer = len(diffs) == 0 && heard
	if v.MulticastsReceived != v.MulticastsOwed || !heard {
		v.fault("the clients received %d multicasts, and were owed %d", v.MulticastsReceived, v.MulticastsOwed)
	}
	for _, diff := range diffs {
		v.fault("%s", diff)
	}
}

// check freezes the matches, and waits for the clients to catch up. It returns
// the last totals, and how the clients that it compared still differ.
func (r *run) check() (final samples, diffs []string, err error) {
	r.log.stage("comparing clients with the server")
	if _, err := r.server.call(r.ctx, request{Op: opFreeze}); err != nil {
		return samples{}, nil, err
	}
	deadline := time.Now().Add(checkLimit)
	clients := decoders(r.workload.Matches * r.workload.Clients)
	for i, n := 0, min(checkedClients, clients); i < n; i++ {
		// The first and the last are among them.
		found, err := r.converge(i*(clients-1)/max(n-1, 1)*decodeEvery, deadline)
		if err != nil {
			return samples{}, nil, err
		}
		diffs = append(diffs, found...)
		r.log.show(float64(i+1) / float64(n))
	}
	for {
		final, err = r.after(pollTime, opSample)
		driver := final.driver.Driver
		if err != nil || driver.Multicasts >= final.server.Server.MulticastsOwed || driver.Disconnects > 0 || time.Now().After(deadline) {
			return final, diffs, err
		}
	}
}

// converge compares a client with its match until they agree, it has ended, or the time is up.
func (r *run) converge(client int, deadline time.Time) ([]string, error) {
	match := client / r.workload.Clients
	for {
		seen, err := r.driver.call(r.ctx, request{Op: opLook, Index: client})
		if err != nil {
			return nil, err
		}
		compared, err := r.server.call(r.ctx, request{Op: opDiff, Index: match, View: seen.View})
		if err != nil || len(compared.Diffs) == 0 {
			return nil, err
		}
		if seen.View.Actors == 0 || time.Now().After(deadline) {
			return []string{fmt.Sprintf("player %d of match %d differs from the server in %d ways, the first being: %s",
				seen.View.Player, match+1, len(compared.Diffs), compared.Diffs[0])}, nil
		}
		if err := r.pass(pollTime); err != nil {
			return nil, err
		}
	}
}
