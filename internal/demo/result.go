package demo

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/troupe-net/troupe/internal/figure"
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

	Seconds   float64 `json:"seconds"`
	LossPct   float64 `json:"loss_pct"`
	LatencyMs float64 `json:"latency_ms"`
	// RoundTripMs is the mean of what the clients measured.
	RoundTripMs float64 `json:"round_trip_ms"`

	// PredictedTicks counts the clients' ticks with input. Corrections counts the server's
	// states that differed from a prediction, apart from those that brought a pickup; a
	// respawn or a travel makes a new hero, and so causes none. InputsLate counts the
	// inputs that reached the server after their tick.
	PredictedTicks uint64 `json:"predicted_ticks"`
	Corrections    uint64 `json:"corrections"`
	InputsLate     uint64 `json:"inputs_late"`

	// Rounds counts those that were begun. It and the next four are the servers' counts, with the bots.
	Rounds  int `json:"rounds"`
	Shots   int `json:"shots"`
	Rockets int `json:"rockets"`
	Hits    int `json:"hits"`
	Kills   int `json:"kills"`
	// WireBytes counts all that the server sent, with its UDP and IP headers.
	WireBytes uint64 `json:"wire_bytes"`

	// Faults describes the first few things that were wrong.
	Faults []string `json:"faults,omitempty"`

	// wrongRoutes counts the routes whose calls were wrong. Equal totals could hide them.
	wrongRoutes int
	// scores is the first match's scoreboard.
	scores []string
}

func summarise(config Config, matches []*match, stats host.Stats) Result {
	r := Result{
		Matches: len(matches), Clients: len(matches) * playersPerMatch, Converged: true,
		LossPct: config.Loss, LatencyMs: figure.Ms(config.Latency), WireBytes: stats.WireBytesSent, scores: matches[0].scores,
	}
	var played, roundTrips time.Duration
	for _, m := range matches {
		r.add(m)
		played, roundTrips = max(played, m.played), roundTrips+m.roundTrips
	}
	r.Seconds = played.Round(time.Millisecond).Seconds()
	r.RoundTripMs = figure.Ratio(figure.Ms(roundTrips), float64(r.Clients-r.Disconnects), 3)
	if more := len(r.Faults) - maxFaults; more > 0 {
		r.Faults = append(r.Faults[:maxFaults], fmt.Sprintf("and %d more", more))
	}
	return r
}

func (r *Result) add(m *match) {
	calls := m.clerk.ledger.total()
	r.ReliableSent += calls.sent
	r.ReliableRun += calls.run
	r.OrderViolations += calls.violations
	r.PredictedTicks += m.predicted
	r.Corrections += m.clerk.corrections.Load()
	r.InputsLate += m.late
	r.Rounds += int(m.clerk.rounds.Load())
	r.Shots += int(m.clerk.shots.Load())
	r.Rockets += int(m.clerk.rockets.Load())
	r.Hits += int(m.clerk.hits.Load())
	r.Kills += int(m.clerk.kills.Load())
	r.Replicas += m.replicas
	r.Converged = r.Converged && m.converged()
	r.Interrupted = r.Interrupted || m.interrupted

	wrongCalls, _ := m.clerk.ledger.audit()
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
	if len(r.scores) > 0 {
		fmt.Fprintf(&b, "Match 1  %s\n\n", strings.Join(r.scores, "\n         "))
	}
	fmt.Fprintf(&b, "Played   %s with %d clients for %.1f s%s: %s, %s, %s, %s, %s\n", count(r.Matches, "match", "matches"), r.Clients,
		r.Seconds, early, count(r.Rounds, "round", "rounds"), count(r.Shots, "shot", "shots"), count(r.Rockets, "rocket", "rockets"),
		count(r.Hits, "hit", "hits"), count(r.Kills, "kill", "kills"))
	fmt.Fprintf(&b, "Network  %g%% loss each way, %g ms added to the round trip; the server sent %.1f kB to each client\n",
		r.LossPct, r.LatencyMs, float64(r.WireBytes)/1000/float64(r.Clients))
	fmt.Fprintf(&b, "Input    ticks predicted: %d, corrections: %d, inputs late: %d\n\n", r.PredictedTicks, r.Corrections, r.InputsLate)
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
