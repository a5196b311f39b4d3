package actors

import "github.com/troupe-net/troupe/internal/report"

// Reason names why something was dropped, refused or ended. It is a string such
// as "not_owner", and an error: match what a method returns with errors.Is.
type Reason = report.Reason

// Why something was dropped or refused. docs/replication.md says when each occurs.
const (
	NotOwner        = report.NotOwner
	NoOwner         = report.NoOwner
	NoActor         = report.NoActor
	NotRelevant     = report.NotRelevant
	NotAuthority    = report.NotAuthority
	Stale           = report.Stale
	TooLarge        = report.TooLarge
	Saturated       = report.Saturated
	BadValue        = report.BadValue
	Unknown         = report.Unknown
	NoHandler       = report.NoHandler
	WrongClass      = report.WrongClass
	Cycle           = report.Cycle
	MailboxFull     = report.MailboxFull
	AlreadyAnswered = report.AlreadyAnswered
	Refused         = report.Refused
	InputLate       = report.InputLate
	Duplicate       = report.Duplicate
	ClientStalled   = report.ClientStalled
	TooManyActors   = report.TooManyActors
	Overrun         = report.Overrun
	Emulated        = report.Emulated
	NotPredicted    = report.NotPredicted
	ViewTooOld      = report.ViewTooOld
	NoService       = report.NoService
	NoLevel         = report.NoLevel
	SaveFailed      = report.SaveFailed
	Overloaded      = report.Overloaded
	Draining        = report.Draining
)

// Why an actor, a connection or a match ended. Some also name drops.
const (
	Destroyed         = report.Destroyed
	Left              = report.Left
	Kicked            = report.Kicked
	Timeout           = report.Timeout
	RateLimited       = report.RateLimited
	ValidationFailed  = report.ValidationFailed
	ReliableOverflow  = report.ReliableOverflow
	ProtocolViolation = report.ProtocolViolation
	Incompatible      = report.Incompatible
	Disconnected      = report.Disconnected
	MatchFull         = report.MatchFull
	MatchEnded        = report.MatchEnded
	MatchStalled      = report.MatchStalled
	HostStopped       = report.HostStopped
	ActorPanicked     = report.ActorPanicked
	ActorStuck        = report.ActorStuck
	Travelled         = report.Travelled
	Replaced          = report.Replaced
	Mispredicted      = report.Mispredicted
	LoadFailed        = report.LoadFailed
	MatchEmpty        = report.MatchEmpty
)
