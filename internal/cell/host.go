package cell

import (
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
)

// Env is what the instances of one match, on one side, have in common.
type Env struct {
	Game *Game
	Host Host
	// Uplink is nil on the server.
	Uplink   Uplink
	Report   *report.Reporter
	Limits   limits.Limits
	TickRate int
	Seed     [32]byte
	Services []Service
}

// Host is the match, as an instance reads it. The world and the client each
// implement it. No method runs game code.
type Host interface {
	// Read fills into with an actor's published state, reusing its Nums.
	Read(id uint64, as Sight, into *Published) bool
	// Locate returns where Read would say that an actor is, or where a new one was spawned.
	Locate(id uint64) (geom.Transform, bool)
	// Near returns the actors within radius of a point, nearest first. A class
	// that is not nil selects its own.
	Near(point geom.Vec3, radius float64, class *schema.Class, as Sight) []uint64
	// All returns the actors of a class that Read would find, by id.
	All(class *schema.Class) []uint64
	// Children returns the actors that are attached to one, by id.
	Children(id uint64) []uint64
	// Live returns an actor's present relations, which on the server are ahead
	// of the published ones.
	Live(id uint64) (Live, bool)
	// Player returns a player of the match. Players returns those who are in the
	// level, or else those who are yet to enter it, oldest first. A client knows
	// only its own.
	Player(id uint64) (Player, bool)
	Players(entered bool) []Player
	// Groups returns those that a player is in. A client knows none.
	Groups(player uint64) []uint64
	// PlayerStates returns the actors of that kind, by id.
	PlayerStates() []uint64
	// Stage returns the present level.
	Stage() Stage
	// Placed returns the actor that the level placed under a key, or 0, and
	// whether it has been destroyed.
	Placed(key string) (id uint64, destroyed bool)
	// NewID returns an id for a spawn that has none reserved.
	NewID() uint64
}

// Uplink is a client's connection, as an instance uses it.
type Uplink interface {
	// Replica returns the client's instance of an actor, or nil.
	Replica(id uint64) *Instance
	// Call sends a call that from made. If reply is not zero, the answer is posted to it.
	Call(from *Instance, target *Part, call *schema.Call, args []byte, reply Request) error
	// Input sends the current tick's input for an actor.
	Input(target *Instance, data []byte) error
	// View returns by how many ticks what the client shows of others is behind its own tick.
	View() float64
	// Display returns where the client shows an actor, and whether it does.
	Display(id uint64) (geom.Transform, bool)
	// Foreseen returns the actor that already stands for a step's spawn, or 0.
	// rank counts the step's earlier spawns of the class.
	Foreseen(origin frame.Origin, class *Class, rank int) uint64
	// Reconciled says that a predicted pawn was compared with the server's, which
	// had made a number of spawns, and whether its later steps were run again.
	Reconciled(pawn *Instance, spawns uint64, replayed bool)
	// Corrected says that the two differed.
	Corrected(c Correction)
	// Refer adds n to the count of notifying references from in to target.
	Refer(in *Instance, target uint64, n int)
}

// Published is an actor as others read it.
type Published struct {
	Nums  []int64
	Body  *frame.Body
	World geom.Transform
	Owner uint64
}

// Live is an actor's place among the others.
type Live struct {
	Class *schema.Class
	// Owner is an actor, or 0. Player is set for a player's controller, and on
	// a client for all that it owns.
	Owner, Player uint64
}

// Player is somebody who takes part in the match.
type Player struct {
	ID                      uint64
	Name                    string
	Controller, State, Pawn uint64
	Bot, Spectator, Away    bool
}

// Stage is a level, with the actors of which a side has one. Each may be 0.
type Stage struct {
	Level                 string
	Instance, Mode, State uint64
}

// Sight says as of when actors are read. The zero value means the present.
type Sight struct {
	// The moment lies Age ticks before Tick.
	Tick uint64
	Age  float64
	// Player sees the present of what it controls.
	Player uint64
}
