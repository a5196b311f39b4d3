package connection

import (
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/prefetch"
	"github.com/troupe-net/troupe/internal/report"
)

// World is a world, as its connections report to it.
type World interface {
	// Deliver answers Intake.
	Deliver(batch *mailpb.Batch)
	// Done answers Send.
	Done()
	// Wake asks for a tick. It may be called from any goroutine.
	Wake()
	// Now returns the time.
	Now() time.Time
}

// Actor is the Proto.Actor actor around the server's end of a connection. The
// world may touch the Server between an answer and its next message.
type Actor struct {
	link.Server
	conn    transport.Conn
	batcher transport.Batcher // Nil if conn is none.
	world   World
	arrived atomic.Bool
	batch   mailpb.Batch
	buffer  [transport.MaxPayload]byte
}

// NewActor returns the actor of a new connection.
func NewActor(config *link.ServerConfig, conn transport.Conn, id uint64, players []uint64, world World) *Actor {
	a := &Actor{conn: conn, world: world}
	var sender link.Sender = conn
	if a.batcher, _ = conn.(transport.Batcher); a.batcher != nil {
		sender = holder{a.batcher}
	}
	a.Init(config, sender, id, players, world.Now())
	conn.Notify(func() {
		a.arrived.Store(true)
		world.Wake()
	})
	return a
}

// holder is the Sender of a transport that can batch.
type holder struct{ transport.Batcher }

func (h holder) Send(packet []byte) { h.Hold(packet) }

// Flush sends what the transport holds. The world calls it once all its
// connections have answered Send, so that their packets leave together.
func (a *Actor) Flush() {
	if a.batcher != nil {
		a.batcher.Flush()
	}
}

// WantsIntake reports whether Intake would find anything.
func (a *Actor) WantsIntake() bool { return a.arrived.Load() || a.Holding() }

// Prefetch implements sched.Prefetcher.
func (a *Actor) Prefetch(stage int, message any) {
	const transportBytes = 384
	_, sends := message.(*mailpb.Send)
	switch stage {
	case 0:
		prefetch.Boxed(a, unsafe.Offsetof(a.buffer)+1)
		return
	case 1:
		prefetch.Boxed(a.conn, transportBytes)
		prefetch.Slice(a.batch.Inputs)
	}
	if sends {
		a.PrefetchSend(stage - 1)
	} else {
		a.PrefetchIntake(stage - 1)
	}
}

// Receive implements actor.Actor.
func (a *Actor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *mailpb.Intake:
		defer a.world.Deliver(&a.batch)
		defer a.contain()
		a.intake(m.Tick)
	case *mailpb.Send:
		defer a.world.Done()
		defer a.contain()
		a.Send(m.Tick, a.world.Now())
	}
}

func (a *Actor) intake(tick uint64) {
	a.arrived.Store(false)
	ended := a.conn.Err() // Asked first, so that all that came before the end is read.
	for n, at := a.conn.Receive(a.buffer[:]); n > 0; n, at = a.conn.Receive(a.buffer[:]) {
		a.Server.Receive(a.buffer[:n], at, tick)
	}
	if ended != nil {
		a.Lost(ended)
	}
	a.Due(tick, &a.batch)
}

// contain makes a fault of the runtime end one connection, and not the process.
func (a *Actor) contain() {
	if value := recover(); value != nil {
		a.Crashed(value)
		a.batch.Calls, a.batch.Inputs = nil, nil
	}
}

// Close tells the client why the connection ends, and closes its transport.
func (a *Actor) Close(why *report.Error) {
	a.Server.Close(why)
	a.conn.Close()
}
