package demo

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/troupe-net/troupe/world/host"
)

// maxFaults bounds the faults that a result spells out.
const maxFaults = 10

// Result is what a run found.
type Result struct {
	Matches int `json:"matches"`
	Clients int `json:"clients"`
	// Converged says that in the end every client's replicas equalled the server's view.
	Converged bool `json:"converged"`
	// Replicas counts the actors that were compared for that.
	Replicas int `json:"replicas"`
	// ReliableSent counts the deliveries owed, so a multicast counts once for each client.
	ReliableSent int `json:"reliable_sent"`
	ReliableRun  int `json:"reliable_run"`
	// OrderViolations counts the calls that ran out of turn: twice, early or late.
	OrderViolations int `json:"order_violations"`
	// Disconnects counts the clients that could not join or did not stay.
	Disconnects int  `json:"disconnects"`
	Interrupted bool `json:"interrupted"`

	Seconds     float64 `json:"seconds"`
	LossPercent float64 `json:"loss_percent"`
	LatencyMS   float64 `json:"latency_ms"`
	// RoundTripMS is the mean of what the clients measured.
	RoundTripMS float64 `json:"round_trip_ms"`
	Shots       int     `json:"shots"`
	Hits        int     `json:"hits"`
	Kills       int     `json:"kills"`
	// WireBytes counts all that the server sent, with its UDP and IP headers.
	WireBytes uint64 `json:"wire_bytes"`

	// Faults describes the first few things that were wrong.
	Faults []string `json:"faults,omitempty"`

	// wrongRoutes counts the routes whose calls were wrong. Equal totals could hide them.
	wrongRoutes int
}

func summarise(config Config, matches []*match, stats host.Stats) Result {
	r := Result{
		Matches: len(matches), Clients: len(matches) * playersPerMatch, Converged: true,
		LossPercent: config.Loss, LatencyMS: milliseconds(config.Latency), WireBytes: stats.WireBytesSent,
	}
	var played, roundTrips time.Duration
	for _, m := range matches {
		r.add(m)
		played, roundTrips = max(played, m.played), roundTrips+m.roundTrips
	}
	r.Seconds = played.Round(time.Millisecond).Seconds()
	r.RoundTripMS = milliseconds(roundTrips / time.Duration(max(r.Clients-r.Disconnects, 1)))
	if more := len(r.Faults) - maxFaults; more > 0 {
		r.Faults = append(r.Faults[:maxFaults], fmt.Sprintf("and %d more", more))
	}
	return r
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (r *Result) add(m *match) {
	calls := m.ledger.total(fire, hurt, announce)
	r.ReliableSent += calls.sent
	r.ReliableRun += calls.run
	r.OrderViolations += calls.violations
	r.Shots += m.ledger.total(fire).sent
	r.Hits += m.ledger.total(hurt).sent
	r.Kills += m.ledger.total(announce).sent / playersPerMatch
	r.Replicas += m.replicas
	r.Converged = r.Converged && m.converged()
	r.Interrupted = r.Interrupted || m.interrupted

	wrongCalls, _ := m.ledger.audit()
	r.wrongRoutes += len(wrongCalls)

	fault := func(texts ...string) {
		for _, text := range texts {
			r.Faults = append(r.Faults, fmt.Sprintf("match %d: %s", m.number, text))
		}
	}
	for _, s := range m.seats {
		if s.lost != nil {
			r.Disconnects++
			fault(s.name + ": " + s.lost.Error())
		}
	}
	if m.anyLost() {
		return // Whatever else is wrong follows from that.
	}
	if !m.quiet && m.interrupted {
		fault("it was interrupted before it could be checked")
	} else if !m.quiet {
		fault("the server's actors were still changing when the time was up")
	}
	fault(wrongCalls...)
	fault(m.differences...)
}

// Err is the verdict: nil if every check passed, and else what was wrong.
func (r Result) Err() error {
	if r.Converged && r.wrongRoutes == 0 && r.Disconnects == 0 {
		return nil
	}
	headline := "the demo failed its checks:"
	if r.Interrupted {
		headline = "the demo was interrupted, and its checks had not passed by then:"
	}
	return errors.New(strings.Join(append([]string{headline}, r.Faults...), "\n  "))
}

// String returns the summary for people.
func (r Result) String() string {
	var b strings.Builder
	early := ""
	if r.Interrupted {
		early = " (interrupted)"
	}
	fmt.Fprintf(&b, "Played   %s with %d clients for %.1f s%s: %s, %s, %s\n", count(r.Matches, "match", "matches"), r.Clients,
		r.Seconds, early, count(r.Shots, "shot", "shots"), count(r.Hits, "hit", "hits"), count(r.Kills, "kill", "kills"))
	fmt.Fprintf(&b, "Network  %g%% loss each way, %g ms added to the round trip; the server sent %.1f kB to each client\n\n",
		r.LossPercent, r.LatencyMS, float64(r.WireBytes)/1000/float64(r.Clients))
	check := func(passed bool, format string, args ...any) {
		mark := "FAILED"
		if passed {
			mark = "ok"
		}
		fmt.Fprintf(&b, "%-8s %s\n", mark, fmt.Sprintf(format, args...))
	}
	check(r.Converged, "replicas equal the server's view: %d compared", r.Replicas)
	check(r.wrongRoutes == 0, "reliable calls ran once and in order: %d sent, %d run, %d out of order", r.ReliableSent, r.ReliableRun, r.OrderViolations)
	check(r.Disconnects == 0, "clients stayed connected: %d of %d", r.Clients-r.Disconnects, r.Clients)
	return b.String()
}
