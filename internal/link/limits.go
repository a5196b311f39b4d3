package link

import (
	"cmp"
	"time"

	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

func limitsToWire(l limits.Limits) *wirepb.Limits {
	return &wirepb.Limits{
		CallBytes: uint64(l.CallBytes), StateBytes: uint64(l.StateBytes), HeldBytes: uint64(l.HeldBytes),
		ReliableCalls: uint64(l.ReliableCalls), ReliableBytes: uint64(l.ReliableBytes),
		UpBytesPerSecond: uint64(l.UpBytesPerSecond), UpBurstBytes: uint64(l.UpBurstBytes),
		UpPacketsPerSecond: uint64(l.UpPacketsPerSecond), UpCallsPerSecond: uint64(l.UpCallsPerSecond),
		LeadMs: uint64(l.Lead.Milliseconds()), ReplyMs: uint64(l.Reply.Milliseconds()),
		GraceMs: uint64(max(l.ReconnectGrace, 0).Milliseconds()), Actors: uint64(l.Actors),
	}
}

func limitsFromWire(w *wirepb.Limits) (limits.Limits, error) {
	bounded := func(v uint64) int { return int(min(v, 1<<28)) }
	duration := func(ms uint64) time.Duration { return time.Duration(bounded(ms)) * time.Millisecond }
	defaults, _ := limits.Resolve(limits.Limits{}) // The defaults are valid.
	return limits.Resolve(limits.Limits{
		CallBytes: bounded(w.GetCallBytes()), StateBytes: bounded(w.GetStateBytes()), HeldBytes: bounded(w.GetHeldBytes()),
		ReliableCalls: bounded(w.GetReliableCalls()), ReliableBytes: bounded(w.GetReliableBytes()),
		UpBytesPerSecond: bounded(w.GetUpBytesPerSecond()), UpBurstBytes: bounded(w.GetUpBurstBytes()),
		UpPacketsPerSecond: bounded(w.GetUpPacketsPerSecond()), UpCallsPerSecond: bounded(w.GetUpCallsPerSecond()),
		Lead: duration(w.GetLeadMs()), Reply: duration(w.GetReplyMs()), ReconnectGrace: cmp.Or(duration(w.GetGraceMs()), -1),
		// A client also holds actors whose close is on its way, and its own.
		Actors: max(bounded(w.GetActors()), defaults.Actors),
	})
}
