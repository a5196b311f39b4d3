package codec

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
)

// BenchmarkStride encodes 80 of 1,000 movers for one client after another.
func BenchmarkStride(b *testing.B) {
	const movers, seen, tick = 1000, 80, 40
	root := blankPart(testClasses()[moverClass])
	dice, histories := rand.New(rand.NewPCG(1, 1)), make([]frame.History, movers)
	for i := range histories {
		var x, y float64
		nums, heading := make([]int64, root.Class.Nums), 2*math.Pi*dice.Float64()
		for t := range uint64(tick) {
			heading += (dice.Float64() - 0.5) * math.Pi / 9
			x, y = x+17*math.Cos(heading), y+17*math.Sin(heading)
			nums[schema.X], nums[schema.Y], nums[schema.Yaw] = int64(x), int64(y), int64(heading*turn/(2*math.Pi)+10*turn)%turn
			histories[i].Push(t+1, nums, 0)
		}
	}
	for name, known := range map[string]*Strides{"alone": nil, "shared": new(Strides)} {
		b.Run(name, func(b *testing.B) {
			var w Writer
			for b.Loop() {
				w.Reset(tick)
				for n, i := 0, 0; n < seen; n, i = n+1, i+1+dice.IntN(movers/seen) {
					w.Stride(uint64(i+1), &root, &histories[i], tick-1, tick-2, known)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/seen, "ns/block")
		})
	}
}
