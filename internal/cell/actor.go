package cell

import (
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/prefetch"
)

// Rounds is the world, as an actor reports to it.
type Rounds interface {
	// Done says that an actor of the current round has ended its turn.
	Done()
	// DoneLate says that an actor has ended a turn on which the world gave up.
	DoneLate(id uint64)
}

const (
	idle int32 = iota
	running
	abandoned
)

// Actor is the Proto.Actor actor around an instance. The world may touch the
// instance only between the end of one turn and the start of the next.
type Actor struct {
	*Instance
	rounds Rounds
	state  atomic.Int32
	// start is the beat at which the turn was posted.
	start uint32
}

// Init makes a the actor of an instance.
func (a *Actor) Init(in *Instance, rounds Rounds) { a.Instance, a.rounds = in, rounds }

// Receive implements actor.Actor.
func (a *Actor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *mailpb.Turn:
		defer a.endTurn()
		a.Handle(m)
	case actor.SystemMessage, actor.AutoReceiveMessage:
	case proto.Message:
		a.Handle(m)
	}
}

func (a *Actor) endTurn() {
	if a.state.CompareAndSwap(running, idle) {
		a.rounds.Done()
	} else {
		a.rounds.DoneLate(a.id)
	}
}

// StartTurn is called before a round's mail is posted.
func (a *Actor) StartTurn() {
	a.start = a.beat.Load()
	a.state.Store(running)
}

// Progress returns a number that changes with each callback, and whether the
// actor is in the middle of its turn.
func (a *Actor) Progress() (beat uint32, busy bool) {
	beat = a.beat.Load()
	return beat, beat != a.start && a.state.Load() == running
}

// Abandon stops waiting for the turn, and reports false if it has ended already.
func (a *Actor) Abandon() bool { return a.state.CompareAndSwap(running, abandoned) }

// Prefetch implements sched.Prefetcher.
func (a *Actor) Prefetch(stage int, _ any) {
	const behaviourBytes = 192
	switch stage {
	case 0:
		prefetch.Value(a.Instance)
	case 1:
		prefetch.Slice(a.out.Nums)
		prefetch.Value(a.out.Body)
		prefetch.Boxed(a.root.behaviour, behaviourBytes)
		prefetch.Value(a.steering)
		prefetch.Value(a.random)
	case 2:
		prefetch.Slice(a.out.Body.Root.Blobs)
		if a.steering != nil {
			prefetch.Boxed(a.steering.input, 1)
		}
	case 3:
		if blobs := a.out.Body.Root.Blobs; len(blobs) > 0 {
			prefetch.Text(blobs[0])
		}
	}
}
