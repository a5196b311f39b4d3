package host

import (
	"cmp"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/troupe-net/troupe/internal/drive"
)

// metrics is a host's prometheus.Collector. Its labels are the host's name, game
// types, transports and reasons, so no client or match can add a series.
type metrics struct {
	host   *Host
	labels prometheus.Labels
	// registry is what the admin route serves.
	registry       *prometheus.Registry
	took, late     *prometheus.HistogramVec
	started, ended *prometheus.CounterVec
	scraped        []scraped
}

// scraped is a metric that is read when it is asked for. read gives its values,
// each with its label, if it has one.
type scraped struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
	read func(s *scrape, emit func(value float64, label ...string))
}

// scrape is the host at one moment.
type scrape struct {
	Stats
	headroom, load float64
	// games holds the sums over each game type's matches. Loss is weighted by connections.
	games map[string]*gameTotals
}

type gameTotals struct {
	drive.Gauges
	matches int
}

func newMetrics(h *Host) (*metrics, error) {
	labels := prometheus.Labels{"host": cmp.Or(h.config.Name, h.Addr().String())}
	histogram := func(name, help string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets((62500 * time.Nanosecond).Seconds(), 2, 13)
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, ConstLabels: labels, Buckets: buckets}, []string{"game"})
	}
	counter := func(name, help string, by ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help, ConstLabels: labels}, by)
	}
	m := &metrics{
		host: h, labels: labels, registry: prometheus.NewRegistry(), scraped: scrapedMetrics(labels),
		took:    histogram("troupe_tick_duration_seconds", "How long ticks ran, from intake to the last send."),
		late:    histogram("troupe_tick_lateness_seconds", "How long after their time ticks began."),
		started: counter("troupe_matches_started_total", "Matches that have started.", "game"),
		ended:   counter("troupe_matches_ended_total", "Matches that have ended, by reason.", "game", "reason"),
	}
	for _, g := range h.config.Games {
		m.took.WithLabelValues(g.Name)
		m.late.WithLabelValues(g.Name)
		m.started.WithLabelValues(g.Name)
	}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	err := m.registry.Register(m)
	if r := h.config.Registerer; r != nil && err == nil {
		err = r.Register(m)
	}
	if err != nil {
		return nil, fmt.Errorf("the host's metrics cannot be registered: %w; give each host a Name of its own, in UTF-8", err)
	}
	return m, nil
}

func (m *metrics) unregister() {
	if r := m.host.config.Registerer; r != nil {
		r.Unregister(m)
	}
}

func scrapedMetrics(labels prometheus.Labels) []scraped {
	type emitter = func(float64, ...string)
	one := func(kind prometheus.ValueType, name, help string, value func(*scrape) float64) scraped {
		return scraped{prometheus.NewDesc(name, help, nil, labels), kind, func(s *scrape, emit emitter) { emit(value(s)) }}
	}
	total := func(name, help string, value func(*scrape) uint64) scraped {
		return one(prometheus.CounterValue, name, help, func(s *scrape) float64 { return float64(value(s)) })
	}
	byGame := func(name, help string, value func(*gameTotals) float64) scraped {
		return scraped{prometheus.NewDesc(name, help, []string{"game"}, labels), prometheus.GaugeValue, func(s *scrape, emit emitter) {
			for game, totals := range s.games {
				emit(value(totals), game)
			}
		}}
	}
	count := func(name, help string, value func(*gameTotals) int) scraped {
		return byGame(name, help, func(g *gameTotals) float64 { return float64(value(g)) })
	}
	byReason := func(name, help string, read func(*scrape, emitter)) scraped {
		return scraped{prometheus.NewDesc(name, help, []string{"reason"}, labels), prometheus.CounterValue, read}
	}
	return []scraped{
		one(prometheus.GaugeValue, "troupe_headroom_ratio", "The free share of the host's capacity; at 0 it refuses matches.", func(s *scrape) float64 { return s.headroom }),
		one(prometheus.GaugeValue, "troupe_load_ratio", "The share of its cores that the process uses, with what new matches will add.", func(s *scrape) float64 { return s.load }),
		total("troupe_sent_payload_bytes_total", "Bytes of Troupe's packets that were sent.", func(s *scrape) uint64 { return s.PayloadBytesSent }),
		total("troupe_sent_wire_bytes_total", "Bytes that were sent, with all framing.", func(s *scrape) uint64 { return s.WireBytesSent }),
		total("troupe_received_wire_bytes_total", "Bytes that were received, with all framing.", func(s *scrape) uint64 { return s.WireBytesReceived }),
		total("troupe_sent_packets_total", "Datagrams that were sent.", func(s *scrape) uint64 { return s.PacketsSent }),
		total("troupe_received_packets_total", "Datagrams that were received.", func(s *scrape) uint64 { return s.PacketsReceived }),
		count("troupe_matches", "Matches that are running.", func(g *gameTotals) int { return g.matches }),
		count("troupe_connections", "Clients that are connected.", func(g *gameTotals) int { return g.Connections }),
		{prometheus.NewDesc("troupe_transport_connections", "Open connections, by transport.", []string{"transport"}, labels), prometheus.GaugeValue, func(s *scrape, emit emitter) {
			for name, n := range s.Transports {
				emit(float64(n), name)
			}
		}},
		count("troupe_actors", "Actors that are alive.", func(g *gameTotals) int { return g.Actors }),
		count("troupe_overrunning_actors", "Actors that miss ticks because a callback is past its deadline.", func(g *gameTotals) int { return g.Overrunning }),
		count("troupe_queued_mail", "Messages that wait for actors beyond their tick.", func(g *gameTotals) int { return g.Mail }),
		count("troupe_queued_reliable_bytes", "Reliable messages that clients have yet to acknowledge.", func(g *gameTotals) int { return g.ReliableBytes }),
		count("troupe_queued_updates", "Updates of actors that wait to be sent to a client.", func(g *gameTotals) int { return g.WaitingUpdates }),
		byGame("troupe_packet_loss_ratio", "The mean share of packets to clients that were recently lost.", func(g *gameTotals) float64 { return g.Loss / float64(max(g.Connections, 1)) }),
		byReason("troupe_drops_total", "What matches dropped or refused, by reason.", func(s *scrape, emit emitter) {
			for reason, n := range s.Drops {
				emit(float64(n), string(reason))
			}
		}),
		byReason("troupe_packet_drops_total", "Datagrams and handshakes that the transports dropped, by reason.", func(s *scrape, emit emitter) {
			for reason, n := range s.PacketDrops {
				emit(float64(n), reason)
			}
		}),
	}
}

func (m *metrics) vectors() []prometheus.Collector {
	return []prometheus.Collector{m.took, m.late, m.started, m.ended}
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, v := range m.vectors() {
		v.Describe(out)
	}
	for _, s := range m.scraped {
		out <- s.desc
	}
}

// Collect implements prometheus.Collector. It waits for no match.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for _, v := range m.vectors() {
		v.Collect(out)
	}
	now := m.host.scrape()
	for _, s := range m.scraped {
		s.read(now, func(value float64, label ...string) {
			out <- prometheus.MustNewConstMetric(s.desc, s.kind, value, label...)
		})
	}
}

func (h *Host) scrape() *scrape {
	s := &scrape{Stats: h.Stats(), headroom: h.Headroom(), games: map[string]*gameTotals{}}
	s.load, _ = h.load.estimate(s.Matches)
	for _, g := range h.config.Games {
		s.games[g.Name] = &gameTotals{}
	}
	for _, m := range h.Matches() {
		if s.games[m.game] == nil {
			s.games[m.game] = &gameTotals{}
		}
		sum, g := s.games[m.game], m.driver.Gauges()
		sum.matches++
		sum.Actors += g.Actors
		sum.Connections += g.Connections
		sum.Mail += g.Mail
		sum.Overrunning += g.Overrunning
		sum.ReliableBytes += g.ReliableBytes
		sum.WaitingUpdates += g.WaitingUpdates
		sum.Loss += g.Loss * float64(g.Connections)
	}
	return s
}
