//go:build etcd && unix

package cluster_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

// BenchmarkJoinOrCreate fills matches of ten in one pool, through three nodes at once.
func BenchmarkJoinOrCreate(b *testing.B) {
	_, nodes := startFleet(b)
	var count atomic.Int64
	b.SetParallelism(16)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			a := nodes[count.Add(1)%3].do("POST /v1/join-or-create", `{"max_players": 10}`)
			assert.Equal(b, http.StatusOK, a.status, a.text)
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "joins/s")
}
