package workload

import (
	"sync/atomic"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/internal/workload/benchpb"
)

// FaultyMatches is how many matches get a fault.
const FaultyMatches = 2

// faults is what the matches share once faults have been ordered.
type faults struct {
	release <-chan struct{}
	// taken counts the matches that have asked for one.
	taken, panicked, blocked atomic.Int64
}

// InjectFaults makes a mover panic in the next match to tick, and one in the match
// after that block until release is closed. Neither is a pawn.
func (s *Server) InjectFaults(release <-chan struct{}) { s.faults.Store(&faults{release: release}) }

// Faults returns how many actors have panicked, and how many are blocked now.
func (s *Server) Faults() (panicked, blocked int64) {
	if f := s.faults.Load(); f != nil {
		return f.panicked.Load(), f.blocked.Load()
	}
	return 0, 0
}

func (r *rules) takeFault(ctx *actors.Context, f *faults) {
	r.faulted = true
	if n := f.taken.Add(1); n <= FaultyMatches {
		ctx.Send(r.bodies[r.server.workload.Clients], &benchpb.Fault{Blocks: n == FaultyMatches})
	}
}

func (b *body) ReceiveFault(_ *actors.Context, fault *benchpb.Fault) {
	f := b.server.faults.Load()
	if !fault.Blocks {
		f.panicked.Add(1)
		panic("the benchmark was asked for this panic")
	}
	f.blocked.Add(1)
	<-f.release
	f.blocked.Add(-1)
}
