package compare

import (
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// measured returns a run whose lateness is a tenth of its CPU.
func measured(server string, matches, round int, cpu, ticks float64) run {
	r := run{Server: server, Matches: matches, Round: round, Figures: map[string]float64{cpuKey: cpu, ticksKey: ticks, lateKey: cpu / 10, bytesKey: 1000}}
	r.Verdict, r.Why = judge(r.Figures, nil)
	return r
}

func sample() results {
	return results{servers: []string{"Ours", "A&B"}, matches: []int{10, 20, 40}, runs: []run{
		measured("Ours", 10, 1, 10, 30), measured("A&B", 10, 1, 40, 30),
		measured("Ours", 20, 1, 100, 30), {Server: "A&B", Matches: 20, Round: 1, Verdict: failed, Why: "exit status 1"},
		measured("Ours", 40, 1, 100, 30), measured("A&B", 40, 1, 1000, 21),
	}}
}

func TestMediansIncludeBadRuns(t *testing.T) {
	s := series{measured("", 1, 1, 9, 30), measured("", 1, 2, 50, 20), {Verdict: failed}, measured("", 1, 4, 1, 30), measured("", 1, 5, 11, 30)}
	for runs, want := range map[int]float64{1: 9, 2: 29.5, 3: 29.5, 4: 9, 5: 10} {
		got, ok := s[:runs].median(cpuKey)
		assert.True(t, ok)
		assert.Equal(t, want, got, "of %d runs", runs)
	}
	_, ok := s.median(memoryKey)
	assert.False(t, ok)
	assert.Equal(t, "3 good, 1 overloaded, 1 failed", s.verdicts())
	assert.True(t, s.sound())
	assert.False(t, s[:4].sound(), "half is not most")
}

func TestVerdicts(t *testing.T) {
	exit := errors.New("a client dropped")
	for _, c := range []struct {
		figures map[string]float64
		exit    error
		want    string
	}{
		{map[string]float64{ticksKey: 29.7, driverKey: 89}, nil, "good: "},
		{map[string]float64{ticksKey: 29.6}, nil, "overloaded: 29.6 ticks a second"},
		{map[string]float64{ticksKey: 0}, exit, "overloaded: 0 ticks a second, and a client dropped"},
		{map[string]float64{ticksKey: 30}, exit, "invalid: a client dropped"},
		{map[string]float64{ticksKey: 30, driverKey: 90}, nil, "driver-bound: the driver took 90% of its core"},
		{nil, exit, "failed: a client dropped"},
		{nil, nil, "failed: it printed no figures"},
	} {
		v, why := judge(c.figures, c.exit)
		assert.Equal(t, c.want, fmt.Sprintf("%s: %s", v, why))
	}
}

func TestTheTableShowsRatiosAndEveryBadRun(t *testing.T) {
	got := table(sample())
	assert.True(t, strings.HasPrefix(got, `| Matches | Median | Ours | A&B | Ours ÷ A&B |
|--:|---|--:|--:|--:|
| **10** | Runs | 1 good | 1 good |  |
|  | CPU, ms per match-second | 10.0 | 40.0 | 0.25 |
|  | Payload bytes per client-second | 1000 | 1000 | 1.00 |
|  | RSS per match, KiB | – | – | – |
|  | Ticks per second | 30.0 | 30.0 | 1.00 |
|  | Tick lateness p99, ms | 1.0 | 4.0 | 0.25 |
| **20** | Runs | 1 good | 1 failed |  |
|  | CPU, ms per match-second | 100.0 | – | – |
`), got)
	assert.Contains(t, got, "| **40** | Runs | 1 good | 1 overloaded |  |\n|  | CPU, ms per match-second | 100.0 | 1000.0 † | 0.10 † |\n")
	assert.Contains(t, got, "\n† Half or more")
	assert.Contains(t, got, "- A&B at 20 matches, round 1: failed (exit status 1)\n- A&B at 40 matches, round 1: overloaded (21 ticks a second)\n")

	allGood := sample()
	allGood.matches, allGood.runs = allGood.matches[:1], allGood.runs[:2]
	assert.NotContains(t, table(allGood), "not good")
}

func TestThePlotHasALineForEachServer(t *testing.T) {
	type shape struct {
		D    string `xml:"d,attr"`
		Fill string `xml:"fill,attr"`
	}
	var svg struct {
		Texts  []string `xml:"text"`
		Groups []struct {
			Paths   []shape `xml:"path"`
			Circles []shape `xml:"circle"`
		} `xml:"g"`
	}
	require.NoError(t, xml.Unmarshal([]byte(plot(sample())), &svg))
	assert.Subset(t, svg.Texts, []string{"Ours", "A&B", "1", "10", "100", "40"})
	ours, theirs := svg.Groups[0], svg.Groups[1]
	assert.Equal(t, "M180.0 364.0L300.0 214.0L540.0 214.0", ours.Paths[0].D, "10 ms is halfway from 1 to 100")
	assert.Equal(t, []shape{{}, {Fill: "none"}}, theirs.Circles, "an overload is hollow")
	assert.Contains(t, theirs.Paths[0].D, "l10 10", "a failure is a cross")
	assert.Equal(t, "M180.0 273.7M540.0 64.0", theirs.Paths[1].D, "and breaks the line")
}

func TestThePlotTakesZeroAndNothing(t *testing.T) {
	for _, runs := range [][]run{nil, {measured("Ours", 1, 1, 0, 30)}} {
		assert.NotRegexp(t, "NaN|Inf", plot(results{servers: []string{"Ours"}, matches: []int{1}, runs: runs}))
	}
}

func TestColoursShowOnLightAndDarkPages(t *testing.T) {
	// As the Web Content Accessibility Guidelines define it.
	luminance := func(colour string) (sum float64) {
		var rgb [3]int
		_, err := fmt.Sscanf(colour, "#%02x%02x%02x", &rgb[0], &rgb[1], &rgb[2])
		require.NoError(t, err)
		for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
			sum += weight * math.Pow((float64(rgb[i])/255+0.055)/1.055, 2.4)
		}
		return sum + 0.05
	}
	for _, p := range append(pens(), pen{colour: ink}) {
		assert.Greater(t, luminance("#ffffff")/luminance(p.colour), 3.0, p.colour)
		assert.Greater(t, luminance(p.colour)/luminance("#22272e"), 3.0, p.colour)
	}
}
