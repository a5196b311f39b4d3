package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// Observer is told what happens on one side of the game: a client's draws and
// plays sounds, and a server's keeps statistics. ctx is that of the actor
// concerned. A server's actors may call it at the same time.
type Observer interface {
	// Shot runs on a client as it pulls the trigger, and on the server as that arrives.
	Shot(ctx *actors.Context, shot *pb.Shot)
	// Wound runs on the server as a hero is hit, and then on that hero's client.
	Wound(ctx *actors.Context, wound *pb.Wound)
	// Kill runs on the server as a hero dies, and then on every client.
	Kill(ctx *actors.Context, kill *pb.Kill)
	// Tracer runs on the clients that see a shot.
	Tracer(ctx *actors.Context, trace *pb.Trace)
	// Health runs on the clients that see a hero's health change.
	Health(ctx *actors.Context, old, now int32)
}

// Unobserved is the observer that does nothing. Embed it to observe only some things.
type Unobserved struct{}

// Shot does nothing.
func (Unobserved) Shot(*actors.Context, *pb.Shot) {}

// Wound does nothing.
func (Unobserved) Wound(*actors.Context, *pb.Wound) {}

// Kill does nothing.
func (Unobserved) Kill(*actors.Context, *pb.Kill) {}

// Tracer does nothing.
func (Unobserved) Tracer(*actors.Context, *pb.Trace) {}

// Health does nothing.
func (Unobserved) Health(*actors.Context, int32, int32) {}
