package report

import (
	"strings"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
)

// Error is a reason with its circumstances.
type Error struct {
	Reason reasons.Reason
	// Class and Member name what was concerned, where that is known.
	Class, Member string
	Detail        string
	// Routine says that this case comes of ordinary play, even if others of its reason do not.
	Routine bool
}

// Because returns an error that concerns no class.
func Because(reason reasons.Reason, detail string) *Error {
	return &Error{Reason: reason, Detail: detail}
}

// Unwrap returns the reason.
func (e *Error) Unwrap() error { return e.Reason }

func (e *Error) Error() string {
	text := string(e.Reason)
	if subject := strings.Trim(e.Class+"."+e.Member, "."); subject != "" {
		text = subject + ": " + text
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	if advice := e.advice(); advice != "" {
		text += "; " + advice
	}
	return text
}

// Clip makes text fit to travel with a reason.
func Clip(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), limits.ReasonBytes)], "")
}

// Accidental reports whether a connection that ended for the reason may have
// done so through nobody's will or fault, so that its players may reconnect.
func Accidental(r reasons.Reason) bool {
	return r == reasons.Timeout || r == reasons.Disconnected || r == reasons.ReliableOverflow
}
