// Package figure works out and lays out the figures that benchmarks and load tests report.
package figure

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// Ms returns a time in milliseconds.
func Ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// Round keeps a number of digits after the point.
func Round(v float64, digits int) float64 {
	scale := math.Pow10(digits)
	return math.Round(v*scale) / scale
}

// Ratio divides and rounds. Out of nothing it is zero, since JSON has no NaN.
func Ratio(part, whole float64, digits int) float64 {
	if whole == 0 {
		return 0
	}
	return Round(part/whole, digits)
}

// Counts returns a text such as "2 kicked, 5 left", in the order of the keys, or "none".
func Counts[K ~string, N int | uint64](counts map[K]N) string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, fmt.Sprintf("%d %s", counts[key], string(key)))
	}
	return cmp.Or(strings.Join(items, ", "), "none")
}

// Table is a result for people to read.
type Table struct {
	strings.Builder
	// Width is that of the labels.
	Width int
}

// Row adds a line.
func (t *Table) Row(label, format string, args ...any) {
	fmt.Fprintf(t, "%-*s %s\n", t.Width, label, fmt.Sprintf(format, args...))
}
