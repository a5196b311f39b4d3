package host_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/rules/racepb"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/world/host"
)

// seriesIn returns the values of Troupe's series in a scrape.
func seriesIn(t *testing.T, scrape string) map[string]float64 {
	series := map[string]float64{}
	for line := range strings.Lines(scrape) {
		if cut := strings.LastIndex(line, " "); strings.HasPrefix(line, "troupe_") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[cut:]), 64)
			require.NoError(t, err)
			series[line[:cut]] = value
		}
	}
	return series
}

func (c *console) series() map[string]float64 {
	return seriesIn(c.t, c.expect(http.StatusOK, "GET /metrics", "").Body.String())
}

func gathered(t *testing.T, registry *prometheus.Registry) map[string]float64 {
	w := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	require.Equal(t, http.StatusOK, w.Code, w.Body)
	return seriesIn(t, w.Body.String())
}

func TestTheMetricsShowTicksTrafficLossAndDrops(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{Name: "a", Network: emulate.Config{Down: emulate.Conditions{Loss: 0.2}, Seed: 1}})
	m, over := c.create(host.MatchOptions{}), c.create(host.MatchOptions{})
	ann := enter(t, m, "ann")
	require.NoError(t, m.On(ann.Player().Controller, func(ctx *actors.Context) {
		r, _ := actors.Behaviour[*runner](ctx)
		ctx.EveryTicks(1, func(*actors.Context) { r.State.Wins++ })
	}))
	require.ErrorIs(t, m.Send(t.Context(), &racepb.Account{}), reasons.NoHandler)
	_, err := loopback(t).WriteToUDPAddrPort([]byte("junk"), c.Addr())
	require.NoError(t, err)
	over.End("")
	c.outcome(over)

	const race = `{game="race",host="a"}`
	for _, name := range []string{
		"tick_duration_seconds_sum" + race, "tick_lateness_seconds_sum" + race, "packet_loss_ratio" + race, "actors" + race, "connections" + race,
		`sent_payload_bytes_total{host="a"}`, `sent_wire_bytes_total{host="a"}`, `received_wire_bytes_total{host="a"}`,
		`sent_packets_total{host="a"}`, `received_packets_total{host="a"}`, `packet_drops_total{host="a",reason="malformed"}`,
	} {
		eventually(t, name, func() bool { return ann.Update() == nil && c.series()["troupe_"+name] > 0 })
	}
	series := c.series()
	assert.Subset(t, series, map[string]float64{
		"troupe_matches" + race: 1, `troupe_matches{game="chat",host="a"}`: 0, "troupe_connections" + race: 1, "troupe_matches_started_total" + race: 2,
		`troupe_matches_ended_total{game="race",host="a",reason="match_ended"}`: 1, `troupe_drops_total{host="a",reason="no_handler"}`: 1,
	})
	assert.Contains(t, c.expect(http.StatusOK, "GET /metrics", "").Body.String(), "\ngo_goroutines ")

	guide, err := os.ReadFile("../../docs/hosting.md")
	require.NoError(t, err)
	for name := range series {
		if name, _, _ = strings.Cut(name, "{"); !strings.Contains(name, "_seconds_") {
			assert.True(t, strings.Contains(string(guide), "`"+name+"`"), "the guide lacks %s", name)
		}
	}
}

func TestABlockedActorShowsInTheQueuesAndDoesNotBlockAScrape(t *testing.T) {
	t.Parallel()
	race := raceType(t, script{})
	race.World.Limits.Handler = 0
	c := openConsole(t, host.Config{Name: "a", Games: []host.GameType{race}})
	gate, _ := barrier(t)
	m := c.create(host.MatchOptions{})
	mode := make(chan actors.Ref, 1)
	_ = m.Do(func(ctx *actors.Context) { mode <- ctx.GameMode() }) // It runs even if it overruns.
	require.ErrorIs(t, m.On(receive(t, mode), func(*actors.Context) { <-gate }), reasons.Overrun)
	for range 3 {
		require.NoError(t, m.Send(t.Context(), &racepb.Announcement{}))
	}
	eventually(t, "the gauges", func() bool {
		series := c.series()
		return series[`troupe_overrunning_actors{game="race",host="a"}`] == 1 && series[`troupe_queued_mail{game="race",host="a"}`] >= 3
	})
}

func TestNoMatchPoolOrPlayerAddsASeries(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	play := func(i int) {
		m := c.create(host.MatchOptions{Pool: fmt.Sprint("pool ", i)})
		enter(t, m, fmt.Sprint("player ", i))
		m.End(fmt.Sprint("text ", i))
		c.outcome(m)
	}
	names := func() []string { // Which drops occur depends on timing.
		return slices.DeleteFunc(slices.Sorted(maps.Keys(c.series())), func(name string) bool { return strings.Contains(name, "drops_total") })
	}
	play(0)
	before := names()
	play(1)
	play(2)
	assert.Equal(t, before, names())
}

func TestTwoHostsOnOneRegistererAndOneSystemDoNotMeet(t *testing.T) {
	t.Parallel()
	registry, system := prometheus.NewPedanticRegistry(), sched.NewSystem(zap.NewNop())
	t.Cleanup(system.Shutdown)
	config := host.Config{Registerer: registry, System: system, Name: "a"}
	a, b := openConsole(t, config), openConsole(t, host.Config{Registerer: registry, System: system})
	_, err := host.New(config)
	assert.ErrorContains(t, err, "a Name of its own")

	first, second := a.create(host.MatchOptions{}), b.create(host.MatchOptions{})
	b.create(host.MatchOptions{})
	ann, namesake := enter(t, first, "ann"), enter(t, second, "ann")
	b.refused(http.StatusNotFound, "no_match", "", "GET /v1/matches/"+first.ID(), "")
	ofA, ofB := `troupe_matches{game="race",host="a"}`, fmt.Sprintf(`troupe_matches{game="race",host="%s"}`, b.Addr())
	assert.Subset(t, gathered(t, registry), map[string]float64{ofA: 1, ofB: 2})
	assert.NotContains(t, a.series(), ofB)

	require.NoError(t, a.Close())
	assert.ErrorIs(t, ann.end(), reasons.HostStopped)
	assert.NoError(t, namesake.Update())
	assert.NotEmpty(t, rulesOf(t, second))
	assert.Empty(t, b.told(first))
	assert.NotContains(t, gathered(t, registry), ofA)
	openConsole(t, config)
	assert.Subset(t, gathered(t, registry), map[string]float64{ofA: 0, ofB: 2}, "the name is free again")

	global, err := prometheus.DefaultGatherer.Gather()
	require.NoError(t, err)
	for _, family := range global {
		assert.NotContains(t, family.GetName(), "troupe")
	}
}
