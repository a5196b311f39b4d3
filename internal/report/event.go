package report

import (
	"go.uber.org/zap/zapcore"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/troupe-net/troupe/actors/reasons"
)

// eventOf returns the log's message for most cases of a reason.
func eventOf(r reasons.Reason) string {
	switch r {
	case reasons.NotOwner:
		return "a client acted for an actor that is not its own"
	case reasons.NoOwner:
		return "a call found no owning client"
	case reasons.NoActor:
		return "the target actor is not there"
	case reasons.NoComponent:
		return "the target component is not there"
	case reasons.NotRelevant:
		return "a call missed a client that lacks the actor"
	case reasons.NotAuthority:
		return "a client tried what only the server may do"
	case reasons.OutOfReach:
		return "a call came from out of reach"
	case reasons.Stale:
		return "something came after its successor"
	case reasons.TooLarge:
		return "something is too large"
	case reasons.Saturated:
		return "the byte budget had no room for a call or an input"
	case reasons.BadValue:
		return "a value is not allowed"
	case reasons.Unknown:
		return "a class or a call is unknown"
	case reasons.NoHandler:
		return "a message has no handler"
	case reasons.WrongClass:
		return "an actor is of the wrong class"
	case reasons.Cycle:
		return "owners or parents would form a loop"
	case reasons.MailboxFull:
		return "a mailbox is full"
	case reasons.AlreadyAnswered:
		return "an answer came twice or too late"
	case reasons.Refused:
		return "the game refused something"
	case reasons.InputLate:
		return "input came after its tick"
	case reasons.Duplicate:
		return "something came twice"
	case reasons.ClientStalled:
		return "a call was dropped while the client stalled"
	case reasons.TooManyActors:
		return "the match has too many actors"
	case reasons.Overrun:
		return "a callback ran for too long"
	case reasons.Emulated:
		return "DropUnreliable dropped a call"
	case reasons.NotPredicted:
		return "a step wrote a property that is not predicted"
	case reasons.ViewTooOld:
		return "a player's view is too old to rewind to"
	case reasons.NoService:
		return "a service is missing"
	case reasons.NoLevel:
		return "a level is missing"
	case reasons.SaveFailed:
		return "a save failed"
	case reasons.ActorPanicked:
		return "a panic was contained"
	case reasons.ActorStuck:
		return "an actor is stuck"
	case reasons.RateLimited:
		return "a rate limit was passed"
	}
	return "dropped or refused as " + string(r)
}

// event returns the log's message for a case.
func (e *Error) event() string {
	if e.skipped() {
		return "the client skips what only one side's schema has"
	}
	return eventOf(e.Reason)
}

// level is debug for what any network does, info for what comes of ordinary play,
// and a warning for what is likely to be a mistake.
func (e *Error) level() zapcore.Level {
	switch r := e.Reason; {
	case r == reasons.Stale, r == reasons.Emulated, r == reasons.Duplicate && e.Class == "":
		return zapcore.DebugLevel
	case e.Routine, e.skipped(), r == reasons.Duplicate, r == reasons.InputLate, r == reasons.ViewTooOld, r == reasons.OutOfReach:
		return zapcore.InfoLevel
	}
	return zapcore.WarnLevel
}

// skipped reports whether a client passes over something because its version of the
// schema is not the server's. Such a drop has no detail, unlike a refusal of the game's code.
//
// A whole class counts only if the program has its package and that lacks it. Any
// other may well have been left out of NewGame.
func (e *Error) skipped() bool {
	if e.Reason != reasons.Unknown || e.Detail != "" {
		return false
	}
	if e.Member != "" {
		return true
	}
	class := protoreflect.FullName(e.Class)
	_, err := protoregistry.GlobalFiles.FindDescriptorByName(class)
	return err != nil && protoregistry.GlobalFiles.NumFilesByPackage(class.Parent()) > 0
}
