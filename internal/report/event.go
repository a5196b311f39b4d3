package report

import (
	"cmp"

	"go.uber.org/zap/zapcore"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/troupe-net/troupe/actors/reasons"
)

// events holds the log's message for each reason that names a drop.
var events = map[reasons.Reason]string{
	reasons.NotOwner:        "a client acted for an actor that is not its own",
	reasons.NoOwner:         "a call found no owning client",
	reasons.NoActor:         "the target actor is not there",
	reasons.NoComponent:     "the target component is not there",
	reasons.NotRelevant:     "a call missed a client that lacks the actor",
	reasons.NotAuthority:    "a client tried what only the server may do",
	reasons.OutOfReach:      "a call came from out of reach",
	reasons.Stale:           "something came after its successor",
	reasons.TooLarge:        "something is too large",
	reasons.Saturated:       "the byte budget had no room for a call or an input",
	reasons.BadValue:        "a value is not allowed",
	reasons.Unknown:         "a class or a call is unknown",
	reasons.NoHandler:       "a message has no handler",
	reasons.WrongClass:      "an actor is of the wrong class",
	reasons.Cycle:           "owners or parents would form a loop",
	reasons.MailboxFull:     "a mailbox is full",
	reasons.AlreadyAnswered: "an answer came twice or too late",
	reasons.Refused:         "the game refused something",
	reasons.InputLate:       "input came after its tick",
	reasons.Duplicate:       "something came twice",
	reasons.ClientStalled:   "a call was dropped while the client stalled",
	reasons.TooManyActors:   "the match has too many actors",
	reasons.Overrun:         "a callback ran for too long",
	reasons.Emulated:        "DropUnreliable dropped a call",
	reasons.NotPredicted:    "a step wrote a property that is not predicted",
	reasons.ViewTooOld:      "a player's view is too old to rewind to",
	reasons.NoService:       "a service is missing",
	reasons.NoLevel:         "a level is missing",
	reasons.SaveFailed:      "a save failed",
	reasons.ActorPanicked:   "a panic was contained",
	reasons.ActorStuck:      "an actor is stuck",
	reasons.RateLimited:     "a rate limit was passed",
}

// event returns the log's message for a case.
func (e *Error) event() string {
	if e.skipped() {
		return "the client skips what only one side's schema has"
	}
	return cmp.Or(events[e.Reason], "dropped or refused as "+string(e.Reason))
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
