package world

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/grid"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/sched"
)

const (
	// farIDs starts the ids of what is spawned by an actor that has overrun.
	farIDs = 1 << 52
	// laneSize is how many connections share a goroutine under the Batched scheduler.
	laneSize = 64
)

// World is one match. Its methods are safe for concurrent use.
type World struct {
	// desk comes first, for the sake of Pulse.
	desk desk

	config  Config
	runtime drive.Runtime
	env     cell.Env
	links   link.ServerConfig
	workers *cell.Workers
	pid     *actor.PID
	// props holds a lane each. The first runs the world and its actors, and the
	// others the connections of a large match.
	props []*actor.Props
	// spawning is the actor that is being spawned, and its mailbox.
	spawning struct {
		actor   actor.Actor
		mailbox *sched.Mailbox
	}
	// actorMail and peerMail bound the mailboxes of actors and of connections.
	actorMail, peerMail sched.Bounds
	salt                uint64
	far                 atomic.Uint64

	// waiting counts the actors or connections that the present step awaits.
	waiting atomic.Int64

	// mu guards what actors read: entities, the grid, players, the level and each entity's
	// relations and published state. The world takes it to write. Only an actor
	// that has overrun can be kept waiting by that.
	mu       sync.RWMutex
	entities map[uint64]*entity
	byClass  [][]*entity
	space    grid.Grid[*entity]
	players  map[uint64]*player
	level    level
	past     past

	// The rest belongs to the world's actor alone.
	ticker
	cast
	audience
	lobby
	sharing
	ending ending
	// measuredAt is the tick at which the desk's gauges were last set.
	measuredAt uint64
	watch      watch
}

// New is for packages host and worldtest, which alone can make a harness. Start a match with one of those.
func New(config Config, harness *drive.Harness) (*World, error) {
	if harness == nil {
		return nil, errors.New("a world cannot run by itself; start it with host.Host.Start, or in a test with worldtest.New")
	}
	if err := config.resolve(); err != nil {
		return nil, err
	}
	w := &World{config: config, entities: map[uint64]*entity{}, players: map[uint64]*player{}}
	w.runtime = drive.Hitch(harness, (*driver)(w))
	rt := &w.runtime
	game := (*cell.Game)(config.Game)
	w.byClass = make([][]*entity, len(game.Table().Classes))
	w.env = cell.Env{Game: game, Host: (*reader)(w), Report: rt.Report, Limits: config.Limits, TickRate: config.TickRate, Seed: sha256.Sum256(config.Seed)}
	if len(config.Seed) == 0 {
		_, _ = rand.Read(w.env.Seed[:]) // It never fails.
	}
	if err := w.startServices(); err != nil {
		return nil, err
	}
	w.past.init(&w.env)
	salt := sha256.Sum256(w.env.Seed[:])
	w.salt = binary.LittleEndian.Uint64(salt[:])
	w.links = link.ServerConfig{
		Table: game.Table(), Limits: config.Limits, TickRate: config.TickRate,
		MinBuild: config.MinBuild, DropUnreliable: config.DropUnreliable, Report: rt.Report,
	}
	w.workers = cell.NewWorkers(cmp.Or(rt.Context, context.Background()), &w.env, func(id uint64, then func(*cell.Instance)) { w.desk.submit(request{actor: id, run: then}) })
	overflow := func(any) { w.env.Report.Drop(reasons.MailboxFull, "", "") }
	// Each piece of an actor's mail is two messages at most, and the turn comes on top.
	w.actorMail = sched.Bounds{Limit: 2*config.Limits.Mailbox + 64, Overflow: overflow}
	w.peerMail = sched.Bounds{Limit: connectionMailbox, Overflow: overflow}
	w.nextID = 1
	w.turn = new(mailpb.Turn)
	w.desk.init(w, max(rt.FirstTick, 1)-1)
	w.desk.main = w.addLane()
	w.pid = w.spawnActor((*shell)(w), 0, new(sched.Mailbox).Init(&sched.Bounds{Limit: 2*config.Limits.Connections + 16, Overflow: overflow, Hoards: true}, nil))
	return w, nil
}

// addLane adds a dispatcher, and the props of the actors that run on it. The
// result is nil under the Parallel scheduler.
func (w *World) addLane() (batch *sched.Batch) {
	dispatcher := actor.NewDefaultDispatcher(300)
	if w.config.Scheduler == Batched {
		batch = &sched.Batch{}
		dispatcher = batch
	}
	w.props = append(w.props, actor.PropsFromProducer(func() actor.Actor { return w.spawning.actor },
		actor.WithDispatcher(dispatcher),
		actor.WithMailbox(func() actor.Mailbox { return w.spawning.mailbox }),
		actor.WithReceiverMiddleware(w.runtime.Middleware...)))
	return batch
}

// laneOf returns the lane for the n-th connection.
func (w *World) laneOf(n int) int {
	if w.config.Scheduler != Batched {
		return 0
	}
	lane := n / laneSize % runtime.GOMAXPROCS(0)
	for lane >= len(w.props) {
		w.addLane()
	}
	return lane
}

// spawnActor gives an actor its PID and mailbox. All are children of the root,
// because a parent would wait for a child that is stuck.
func (w *World) spawnActor(a actor.Actor, lane int, mailbox *sched.Mailbox) *actor.PID {
	w.spawning.actor, w.spawning.mailbox = a, mailbox
	pid := w.runtime.System.Root.Spawn(w.props[lane])
	w.spawning.actor, w.spawning.mailbox = nil, nil
	return pid
}

func (w *World) send(to *actor.PID, message any) { w.runtime.System.Root.Send(to, message) }

// shuffle returns a key that orders ids differently in each tick, so that ties
// favour nobody over time. It is SplitMix64's mixer.
func (w *World) shuffle(id uint64) uint64 {
	x := id*0x9E3779B97F4A7C15 + w.tick*0xD1B54A32D192ED03 + w.salt
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}
