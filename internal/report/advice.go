package report

import "github.com/troupe-net/troupe/actors/reasons"

// advice says what a game's author can do about a case.
func (e *Error) advice() string {
	switch {
	case e.skipped():
		return "nothing is broken: the sides have different versions of the schema; update the older one to use this"
	case e.Reason == reasons.Unknown && e.Member != "":
		return "the server's schema is older than the client's, or has dropped the call; update the older side"
	}
	return fix(e.Reason)
}

// fix says what a game's author can do about most cases of a reason.
func fix(r reasons.Reason) string {
	switch r {
	case reasons.NotOwner:
		return "give the actor an owner with SetOwner or Possess, or declare the call any_client"
	case reasons.NoOwner:
		return "give the actor a player's controller as its owner, with SetOwner or Possess"
	case reasons.NoActor:
		return "the target has ended or has not arrived; use Watch to learn when an actor ends"
	case reasons.NotRelevant:
		return "no channel carries the actor to that client; keep what must last in a property, or widen the actor's relevancy"
	case reasons.NotAuthority:
		return "do this on the server, through a SERVER call if a client asks for it"
	case reasons.Stale:
		return "a later call overtook it; declare the call reliable if each one must run"
	case reasons.TooLarge:
		return "send less, declare the call reliable, or raise the limit"
	case reasons.Saturated:
		return "send less, declare the call reliable, or raise the byte budget"
	case reasons.BadValue:
		return "keep numbers finite and within their range, and strings in UTF-8"
	case reasons.Unknown:
		return "give the class to NewGame on both sides"
	case reasons.NoHandler:
		return "list the message in the class's receives or answers, and give its behaviour the handler"
	case reasons.WrongClass:
		return "check the class of the actor that the reference names"
	case reasons.Cycle:
		return "an actor cannot be its own owner or parent, however indirectly"
	case reasons.MailboxFull:
		return "send fewer messages to one actor, or raise the limit Mailbox"
	case reasons.AlreadyAnswered:
		return "answer once, from the actor that was asked, within the limit Reply"
	case reasons.InputLate:
		return "the link lost or delayed it; the pawn got no input for that tick"
	case reasons.ClientStalled:
		return "call Update every frame"
	case reasons.TooManyActors:
		return "destroy actors that are no longer needed, or raise the limit Actors"
	case reasons.Overrun, reasons.ActorStuck:
		return "move slow work off the tick with actors.Go"
	case reasons.RateLimited:
		return "call less often, or raise the rate"
	case reasons.ReliableOverflow:
		return "make fewer reliable calls, or keep the data in a property"
	case reasons.NotPredicted:
		return "declare the property predicted, or write it only where IsServer is true"
	case reasons.ViewTooOld:
		return "the player's delay passes the limit Rewind, so it has to lead its targets; raise the limit to spare it that"
	case reasons.NoService:
		return "list the service in Services, and if it is mutable wrap the class in actors.Uses"
	case reasons.NoLevel:
		return "give the level to NewGame"
	case reasons.NoComponent:
		return "list the component in the components of the actor's class, or add it first"
	case reasons.OutOfReach:
		return "call from nearer, or raise the call's reach"
	case reasons.Overloaded, reasons.Draining:
		return "start the match on another host"
	case reasons.Incompatible:
		return "update the client"
	}
	return ""
}
