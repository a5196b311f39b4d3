package report

// Reason names why something was dropped, refused or ended. It is an error, so
// errors.Is matches it.
type Reason string

func (r Reason) Error() string { return string(r) }

// Why something was dropped or refused.
const (
	NotOwner        Reason = "not_owner"
	NoOwner         Reason = "no_owner"
	NoActor         Reason = "no_actor"
	NotRelevant     Reason = "not_relevant"
	NotAuthority    Reason = "not_authority"
	Stale           Reason = "stale"
	TooLarge        Reason = "too_large"
	Saturated       Reason = "saturated"
	BadValue        Reason = "bad_value"
	Unknown         Reason = "unknown"
	NoHandler       Reason = "no_handler"
	WrongClass      Reason = "wrong_class"
	Cycle           Reason = "cycle"
	MailboxFull     Reason = "mailbox_full"
	AlreadyAnswered Reason = "already_answered"
	Refused         Reason = "refused"
	InputLate       Reason = "input_late"
	Duplicate       Reason = "duplicate"
	ClientStalled   Reason = "client_stalled"
	TooManyActors   Reason = "too_many_actors"
	Overrun         Reason = "overrun"
	Emulated        Reason = "emulated"
	NotPredicted    Reason = "not_predicted"
	ViewTooOld      Reason = "view_too_old"
	NoService       Reason = "no_service"
	NoLevel         Reason = "no_level"
	SaveFailed      Reason = "save_failed"
	Overloaded      Reason = "overloaded"
	Draining        Reason = "draining"
)

// Why an actor, a connection or a match ended. Some also name drops.
const (
	Destroyed         Reason = "destroyed"
	Left              Reason = "left"
	Kicked            Reason = "kicked"
	Timeout           Reason = "timeout"
	RateLimited       Reason = "rate_limited"
	ValidationFailed  Reason = "validation_failed"
	ReliableOverflow  Reason = "reliable_overflow"
	ProtocolViolation Reason = "protocol_violation"
	Incompatible      Reason = "incompatible"
	Disconnected      Reason = "disconnected"
	MatchFull         Reason = "match_full"
	MatchEnded        Reason = "match_ended"
	MatchStalled      Reason = "match_stalled"
	HostStopped       Reason = "host_stopped"
	ActorPanicked     Reason = "actor_panicked"
	ActorStuck        Reason = "actor_stuck"
	Travelled         Reason = "travelled"
	Replaced          Reason = "replaced"
	Mispredicted      Reason = "mispredicted"
	LoadFailed        Reason = "load_failed"
	MatchEmpty        Reason = "match_empty"
)

// fix says what a game's author can do about a reason.
func (r Reason) fix() string {
	switch r {
	case NotOwner:
		return "give the actor an owner with SetOwner or Possess, or declare the call any_client"
	case NoOwner:
		return "give the actor a player's controller as its owner, with SetOwner or Possess"
	case NoActor:
		return "the target has ended or has not arrived; use Watch to learn when an actor ends"
	case NotRelevant:
		return "no channel carries the actor to that client; keep what must last in a property, or widen the actor's relevancy"
	case NotAuthority:
		return "do this on the server, through a SERVER call if a client asks for it"
	case Stale:
		return "a later call overtook it; declare the call reliable if each one must run"
	case TooLarge:
		return "send less, declare the call reliable, or raise the limit"
	case Saturated:
		return "send less, declare the call reliable, or raise the byte budget"
	case BadValue:
		return "keep numbers finite and within their range, and strings in UTF-8"
	case Unknown:
		return "register the class on both sides, and generate both from the same schema"
	case NoHandler:
		return "list the message in the class's receives or answers, and give its behaviour the handler"
	case WrongClass:
		return "check the class of the actor that the reference names"
	case Cycle:
		return "an actor cannot be its own owner or parent, however indirectly"
	case MailboxFull:
		return "send fewer messages to one actor, or raise the limit Mailbox"
	case AlreadyAnswered:
		return "answer once, from the actor that was asked, within the limit Reply"
	case InputLate:
		return "the link lost or delayed it; the pawn got no input for that tick"
	case ClientStalled:
		return "call Update every frame"
	case TooManyActors:
		return "destroy actors that are no longer needed, or raise the limit Actors"
	case Overrun, ActorStuck:
		return "move slow work off the tick with actors.Go"
	case RateLimited:
		return "call less often, or raise the rate"
	case ReliableOverflow:
		return "make fewer reliable calls, or keep the data in a property"
	case NotPredicted:
		return "declare the property predicted, or write it only where IsServer is true"
	case ViewTooOld:
		return "the player's delay passes the limit Rewind, so it has to lead its targets; raise the limit to spare it that"
	case NoService:
		return "list the service in Services, and if it is mutable wrap the class in actors.Uses"
	case NoLevel:
		return "give the game the level with WithLevels"
	case Overloaded, Draining:
		return "start the match on another host"
	case Incompatible:
		return "update the client"
	}
	return ""
}

// routine reports whether a reason comes from the network and not from a
// mistake, so that it is logged as information and not as a warning.
func (r Reason) routine() bool {
	return r == Stale || r == Duplicate || r == InputLate || r == Emulated || r == ViewTooOld
}

// Accidental reports whether a connection that ended for the reason may have
// done so through nobody's will or fault, so that its players may reconnect.
func (r Reason) Accidental() bool { return r == Timeout || r == Disconnected || r == ReliableOverflow }
