package cell

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
)

// Outcome is how an instance stands after a turn. The host may read it while
// the instance is idle, and then calls Committed.
type Outcome struct {
	Nums     []int64
	Body     *frame.Body
	Settings schema.Settings
	// Audience is who has the actor if that is its relevancy, or nil. It is never changed.
	Audience *frame.Audience
	// Effects holds values of the types below, in the order that they happened.
	Effects []any
	// NextTimer is the tick of the earliest timer, or 0.
	NextTimer uint64
	// Ended is why the actor has ended, if it has.
	Ended reasons.Reason
	// Ticks says that it wants a turn every tick, and PostTicks another at its
	// end. Force says that it forced an update, and Notify that it has OnRep
	// handlers to run on the server.
	Ticks, PostTicks, Force, Notify bool
}

// The effects of a turn.
type (
	// Spawn adds an actor.
	Spawn struct {
		Instance *Instance
		Owner    uint64
		// Rank counts the earlier spawns of its class in a client's step.
		Rank int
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
	// Emit is a message for one player's client, or for all if Player is 0. With
	// a Link it is for that connection alone, and not for one that replaced it.
	Emit struct {
		Player, Link uint64
		Message      *frame.Message
	}
	// Watch asks for mail when an actor ends.
	Watch struct{ Actor uint64 }
	// Kick ends a player's stay.
	Kick struct {
		Player uint64
		Why    *report.Error
	}
	// SetViewPoint makes a player look from a point or an actor, or with neither from the pawn.
	SetViewPoint struct {
		Player, Target uint64
		Point          *geom.Vec3
	}
	// SetSpectator says whether a player only watches.
	SetSpectator struct {
		Player uint64
		On     bool
	}
	// Decide answers the login of a connection. Refusal is nil to accept it.
	Decide struct {
		Link    uint64
		Refusal *report.Error
	}
	// AddBot adds a player with no connection. Data may be nil.
	AddBot struct {
		Player uint64
		Name   string
		Data   proto.Message
	}
	// Carry gives a player the Args of its later controllers or player states.
	Carry struct {
		Player uint64
		Data   proto.Message
	}
	// Travel moves the match to a level. Params may be nil.
	Travel struct {
		Level  *Level
		Params proto.Message
	}
	// Loaded says that a client has loaded the level of a visit, or why not.
	Loaded struct {
		Visit uint64
		Err   error
	}
	// SetGroups replaces a player's groups.
	SetGroups struct {
		Player uint64
		Groups []uint64
	}
	// EndMatch ends the match.
	EndMatch struct{ Detail string }
	// SetResult replaces what the match's outcome says of it.
	SetResult struct{ Result proto.Message }
	// SetJoinable says whether the host may send further players to the match.
	SetJoinable struct{ On bool }
	// Save runs Work off the tick, and lets it outlive the match.
	Save struct{ Work func(context.Context) error }
	// Go runs Work off the tick, and then Then in the actor. Work's panic, or
	// the reason that it was not started, is Then's argument.
	Go struct {
		Work func(context.Context)
		Then func(*Instance, error)
	}
)
