package sched

import (
	"log/slog"
	"slices"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"
	"go.uber.org/zap"
	"go.uber.org/zap/exp/zapslog"
)

// NewSystem returns an actor system that logs its warnings and errors to log. It leaves no goroutine behind.
func NewSystem(log *zap.Logger) *actor.ActorSystem {
	if log.Core().Enabled(zap.InfoLevel) {
		log = log.WithOptions(zap.IncreaseLevel(zap.WarnLevel))
	}
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(zapslog.NewHandler(log.Core(), zapslog.WithName("protoactor")))
	}))
	// The first stream's subscribers log below the warnings, and one keeps a goroutine for a second
	// after each dead letter. They also answer requests and watches of stopped actors, which Troupe never makes.
	system.EventStream = eventstream.NewEventStream()
	narrow(system.ProcessRegistry.LocalPIDs)
	return system
}

// narrow leaves a new registry one of its 1,024 buckets, which has 32 shards. A shard
// allocates when it is first used and never frees, so with all of them the heap
// creeps up by 9 MiB over a host's first 100,000 actors.
func narrow(registry *actor.SliceMap) {
	kept := registry.LocalPIDs[0]
	for _, bucket := range registry.LocalPIDs[1:] {
		bucket.IterCb(kept.Set) // The system has registered processes of its own.
	}
	registry.LocalPIDs = slices.Clone(registry.LocalPIDs[:1])
}
