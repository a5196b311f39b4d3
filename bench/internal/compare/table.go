package compare

import (
	"fmt"
	"strings"

	"github.com/troupe-net/troupe/bench/internal/harness"
)

// doubt marks a figure that rests on bad runs.
const doubt = " †"

// row is a figure's line in the table.
type row struct {
	label, key string
	digits     int
}

func rows() []row {
	return []row{
		{"CPU, ms per match-second", cpuKey, 1},
		{"Payload bytes per client-second", bytesKey, 0},
		{"RSS per match, KiB", memoryKey, 0},
		{"Ticks per second", ticksKey, 1},
		{"Tick lateness p99, ms", lateKey, 1},
	}
}

// table returns the medians as Markdown, and then what was wrong with each bad run.
func table(r results) string {
	var b strings.Builder
	line := func(cells ...string) { fmt.Fprintf(&b, "| %s |\n", strings.Join(cells, " | ")) }
	header := append([]string{"Matches", "Median"}, r.servers...)
	for _, other := range r.servers[1:] {
		header = append(header, r.servers[0]+" ÷ "+other)
	}
	line(header...)
	fmt.Fprintf(&b, "|--:|---|%s\n", strings.Repeat("--:|", len(header)-2))
	for _, matches := range r.matches {
		var all []series
		verdicts := []string{fmt.Sprintf("**%d**", matches), "Runs"}
		for i, server := range r.servers {
			all = append(all, r.series(server, matches))
			verdicts = append(verdicts, all[i].verdicts())
		}
		line(append(verdicts, make([]string, len(all)-1)...)...)
		for _, row := range rows() {
			line(row.cells(all)...)
		}
	}
	if strings.Contains(b.String(), doubt) {
		fmt.Fprintf(&b, "\n† Half or more of the runs behind it were not good. A server below %v ticks a second does less work than was asked.\n", harness.MinTicksPerS)
	}
	heading := "\nThe runs that were not good:\n\n"
	for _, run := range r.runs {
		if run.Verdict != good {
			fmt.Fprintf(&b, "%s- %s at %d matches, round %d: %s (%s)\n", heading, run.Server, run.Matches, run.Round, run.Verdict, run.Why)
			heading = ""
		}
	}
	return b.String()
}

// cells returns each server's median, and then the first's ratio to each of the others.
func (r row) cells(all []series) []string {
	cells := []string{"", r.label}
	for _, s := range all {
		v, ok := s.median(r.key)
		cells = append(cells, cell(v, r.digits, ok, s.sound()))
	}
	ours, known := all[0].median(r.key)
	for _, s := range all[1:] {
		theirs, _ := s.median(r.key)
		cells = append(cells, cell(ours/theirs, 2, known && theirs > 0, all[0].sound() && s.sound()))
	}
	return cells
}

func cell(v float64, digits int, known, sound bool) string {
	switch {
	case !known:
		return "–"
	case !sound:
		return fmt.Sprintf("%.*f%s", digits, v, doubt)
	}
	return fmt.Sprintf("%.*f", digits, v)
}
