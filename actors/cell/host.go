package cell

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/geom"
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
}

// Host is the match, as an instance reads it. The world and the client each
// implement it. No method runs game code.
type Host interface {
	// Read fills into with an actor's published state, reusing its Nums.
	Read(id uint64, into *Published) bool
	// Locate returns where Read would say that an actor is.
	Locate(id uint64) (geom.Transform, bool)
	// Near returns the actors within radius of a point, nearest first. A class
	// that is not nil selects its own.
	Near(point geom.Vec3, radius float64, class *schema.Class) []uint64
	// Live returns an actor's present relations, which on the server are ahead
	// of the published ones.
	Live(id uint64) (Live, bool)
	// Player returns a connected player, and Players all of them, oldest first.
	// A client knows only its own.
	Player(id uint64) (Player, bool)
	Players() []Player
	// Mode returns the id of the game mode, or 0.
	Mode() uint64
	// NewID returns an id for a spawn that has none reserved.
	NewID() uint64
}

// Uplink is a client's connection, as an instance uses it.
type Uplink interface {
	// Replica returns the client's instance of an actor, or nil.
	Replica(id uint64) *Instance
	// Call sends a call. If reply is not zero, the answer is posted to it.
	Call(target *Part, call *schema.Call, args []byte, reply Request) error
	// Input sends the current tick's input for an actor.
	Input(target *Instance, data []byte) error
	// Refer adds n to the count of notifying references from in to target.
	Refer(in *Instance, target uint64, n int)
}

// Neighbours collects the result of Near.
type Neighbours []neighbour

type neighbour struct {
	id       uint64
	distance float64
}

// Add adds an actor at a distance, or at any measure that grows with it.
func (n *Neighbours) Add(id uint64, distance float64) { *n = append(*n, neighbour{id, distance}) }

// Sorted returns the actors, nearest first and then by id.
func (n Neighbours) Sorted() []uint64 {
	slices.SortFunc(n, func(a, b neighbour) int { return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.id, b.id)) })
	ids := make([]uint64, len(n))
	for i := range n {
		ids[i] = n[i].id
	}
	return ids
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

// Player is somebody who is connected to the match.
type Player struct {
	ID               uint64
	Name             string
	Controller, Pawn uint64
}

// Outcome is how an instance stands after a turn. The host may read it while
// the instance is idle, and then calls Committed.
type Outcome struct {
	Nums     []int64
	Body     *frame.Body
	Settings schema.Settings
	// Effects holds values of the types below, in the order that they happened.
	Effects []any
	// NextTimer is the tick of the earliest timer, or 0.
	NextTimer uint64
	// Ended is why the actor has ended, if it has.
	Ended report.Reason
	// Ticks says that it wants a turn every tick, Force that it forced an update,
	// and Notify that it has OnRep handlers to run on the server.
	Ticks, Force, Notify bool
}

// The effects of a turn.
type (
	// Spawn adds an actor.
	Spawn struct {
		Instance *Instance
		Owner    uint64
	}
	// Destroy ends another actor.
	Destroy struct{ Actor uint64 }
	// SetOwner changes the actor's own owner.
	SetOwner struct{ Owner uint64 }
	// Possess gives a controller a pawn, or none.
	Possess struct{ Controller, Pawn uint64 }
	// TearOff ends the actor's replication.
	TearOff struct{}
	// Post is mail for an actor. The payload, if any, follows the header.
	Post struct {
		To              uint64
		Header, Payload proto.Message
	}
	// Emit is a message for one player's client, or for all if Player is 0.
	Emit struct {
		Player  uint64
		Message *frame.Message
	}
	// Watch asks for mail when an actor ends.
	Watch struct{ Actor uint64 }
	// Kick disconnects a player.
	Kick struct {
		Player uint64
		Why    *report.Error
	}
	// SetViewPoint fixes where a player looks from, or with nil returns it to the pawn.
	SetViewPoint struct {
		Player uint64
		Point  *geom.Vec3
	}
	// SetGroups replaces a player's groups.
	SetGroups struct {
		Player uint64
		Groups []uint64
	}
	// EndMatch ends the match.
	EndMatch struct{ Detail string }
	// Go runs Work off the tick, and then Then in the actor. Work's panic, or
	// the reason that it was not started, is Then's argument.
	Go struct {
		Work func(context.Context)
		Then func(*Instance, error)
	}
)
