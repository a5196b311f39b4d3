package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// Observer is told what happens on one side of the game: a client's draws and
// plays sounds, and a server's keeps statistics. ctx is that of the actor concerned,
// and the arguments are only lent. A server's actors may call it at the same time.
type Observer interface {
	// Phase runs on every side as a phase begins there.
	Phase(ctx *actors.Context, standing *pb.Standing)
	// Kill is the kill feed. It runs on the server as a hero dies, and then on every client.
	Kill(ctx *actors.Context, kill *pb.Kill)
	// Wound runs on the server as a hero is hit, and then on that hero's client.
	Wound(ctx *actors.Context, wound *pb.Wound)
	// Mark runs on a client as its player points a place out, and on the server as that arrives.
	Mark(ctx *actors.Context, mark *pb.Mark)
	// Tracer runs for a rifle's shot, on the server and on the clients that see it.
	Tracer(ctx *actors.Context, trace *pb.Trace)
	// Blast runs for a rocket's burst, on the server and on the clients that see it.
	Blast(ctx *actors.Context, at *pb.Vec2)
	// Mispredicted runs on a client for each correction of its hero, unless a pickup caused it.
	Mispredicted(ctx *actors.Context, correction actors.Correction)
}

// Unobserved is the observer that does nothing. Embed it to observe only some things.
type Unobserved struct{}

// Phase does nothing.
func (Unobserved) Phase(*actors.Context, *pb.Standing) {}

// Kill does nothing.
func (Unobserved) Kill(*actors.Context, *pb.Kill) {}

// Wound does nothing.
func (Unobserved) Wound(*actors.Context, *pb.Wound) {}

// Mark does nothing.
func (Unobserved) Mark(*actors.Context, *pb.Mark) {}

// Tracer does nothing.
func (Unobserved) Tracer(*actors.Context, *pb.Trace) {}

// Blast does nothing.
func (Unobserved) Blast(*actors.Context, *pb.Vec2) {}

// Mispredicted does nothing.
func (Unobserved) Mispredicted(*actors.Context, actors.Correction) {}
