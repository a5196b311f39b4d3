// Package reasons names why something was dropped, refused or ended. The same
// names appear in errors, logs, metrics and on the wire.
//
//	if err := door.Push(ctx); errors.Is(err, reasons.NotOwner) { ... }
//
// Later releases may add reasons, so give a switch on them a default.
package reasons

// Reason is a name such as "not_owner". It is an error, which errors.Is finds in
// any that Troupe returns.
type Reason string

func (r Reason) Error() string { return string(r) }

// Why something was dropped or refused.
const (
	// NotOwner is a client's SERVER call on an actor that it does not own, or input for one that it does
	// not control.
	NotOwner Reason = "not_owner"
	// NoOwner is a CLIENT call on an actor that no client owns.
	NoOwner Reason = "no_owner"
	// NoActor is a target that has ended, or has not arrived.
	NoActor Reason = "no_actor"
	// NoComponent is a target that lacks the component.
	NoComponent Reason = "no_component"
	// NotRelevant is a call that missed a client which lacks the actor. It is also why a client's copy
	// ends.
	NotRelevant Reason = "not_relevant"
	// NotAuthority is a client's try at what only the server may do.
	NotAuthority Reason = "not_authority"
	// OutOfReach is a call from a player whose pawn is beyond the call's reach.
	OutOfReach Reason = "out_of_reach"
	// Stale is an unreliable call that a later one has overtaken.
	Stale Reason = "stale"
	// TooLarge is a call, input or state above its limit.
	TooLarge Reason = "too_large"
	// Saturated is an unreliable call, or an input, for which the byte budget had no room.
	Saturated Reason = "saturated"
	// BadValue is a number that is not finite or is out of range, or a string that is not UTF-8.
	BadValue Reason = "bad_value"
	// Unknown is a class, field or call that this side does not have.
	Unknown Reason = "unknown"
	// NoHandler is a message that its target does not take.
	NoHandler Reason = "no_handler"
	// WrongClass is an actor of another class or kind than is needed.
	WrongClass Reason = "wrong_class"
	// Cycle is a loop of owners or parents.
	Cycle Reason = "cycle"
	// MailboxFull is mail beyond the limit Mailbox.
	MailboxFull Reason = "mailbox_full"
	// AlreadyAnswered is a second or late answer.
	AlreadyAnswered Reason = "already_answered"
	// Refused is the game's own refusal of a call, a question or a login.
	Refused Reason = "refused"
	// InputLate is input that came after its tick.
	InputLate Reason = "input_late"
	// Duplicate is a packet or a bot's input that came twice, a key that is taken, or a second Travel.
	Duplicate Reason = "duplicate"
	// ClientStalled is an unreliable call to a client that does not call Update.
	ClientStalled Reason = "client_stalled"
	// TooManyActors is a spawn beyond the limit Actors.
	TooManyActors Reason = "too_many_actors"
	// Overrun is a callback that passed the limit Handler.
	Overrun Reason = "overrun"
	// Emulated is a call dropped by the option DropUnreliable.
	Emulated Reason = "emulated"
	// NotPredicted is a write by a client's Step to a property that is not declared predicted.
	NotPredicted Reason = "not_predicted"
	// ViewTooOld is a view that is older than the limit Rewind.
	ViewTooOld Reason = "view_too_old"
	// NoService is a service that this side lacks, or that the class has not declared.
	NoService Reason = "no_service"
	// NoLevel is a level that the game lacks.
	NoLevel Reason = "no_level"
	// SaveFailed is an error from the work of actors.Save.
	SaveFailed Reason = "save_failed"
	// Overloaded is a match for which the host has no headroom.
	Overloaded Reason = "overloaded"
	// Draining is a match that a stopping host does not start.
	Draining Reason = "draining"
)

// Why an actor, a connection or a match ended. Some also name drops.
const (
	// Destroyed is an actor that the game destroyed, or whose lifespan is over.
	Destroyed Reason = "destroyed"
	// Travelled is an actor whose level has ended.
	Travelled Reason = "travelled"
	// Confirmed is a stand-in whose actor has arrived from the server.
	Confirmed Reason = "confirmed"
	// Mispredicted is a stand-in for which the server spawned nothing.
	Mispredicted Reason = "mispredicted"
	// ActorPanicked is a panic in game code.
	ActorPanicked Reason = "actor_panicked"
	// ActorStuck is an actor that blocked for longer than it could be waited for.
	ActorStuck Reason = "actor_stuck"
	// Left is a client that closed.
	Left Reason = "left"
	// Kicked is a player whom the game or the host removed.
	Kicked Reason = "kicked"
	// Replaced is a connection whose player has made another.
	Replaced Reason = "replaced"
	// Timeout is a silent link, or an answer that did not come.
	Timeout Reason = "timeout"
	// Disconnected is a transport that ended and gave no reason.
	Disconnected Reason = "disconnected"
	// RateLimited is a call over its rate, or a client over an upstream limit.
	RateLimited Reason = "rate_limited"
	// ValidationFailed is a client whose call a validator refused.
	ValidationFailed Reason = "validation_failed"
	// ReliableOverflow is a connection with too many unacknowledged reliable calls.
	ReliableOverflow Reason = "reliable_overflow"
	// ProtocolViolation is a peer that sent what the protocol forbids.
	ProtocolViolation Reason = "protocol_violation"
	// Incompatible is a client whose schema or build the server cannot play with.
	Incompatible Reason = "incompatible"
	// LoadFailed is a client whose LoadLevel failed.
	LoadFailed Reason = "load_failed"
	// MatchFull is a player for whom the match has no room.
	MatchFull Reason = "match_full"
	// MatchEnded is a match that the game or the host ended.
	MatchEnded Reason = "match_ended"
	// MatchEmpty is a match that had nobody in it for the limit EmptyTimeout.
	MatchEmpty Reason = "match_empty"
	// MatchStalled is a match with a tick that passed the limit Stall.
	MatchStalled Reason = "match_stalled"
	// HostStopped is a match whose host closed.
	HostStopped Reason = "host_stopped"
)
