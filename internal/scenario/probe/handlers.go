// Package probe is the game that scenarios script: a class with a property of
// each kind, and a call for each way that one can travel.
package probe

//go:generate go run ../../../cmd/troupe gen probe.proto

import (
	"errors"

	"github.com/troupe-net/troupe/actors"
)

// Handlers gives a behaviour of Probe or Part every handler and validator.
type Handlers struct {
	// Ran is told of each call that runs.
	Ran func(*Shot)
}

func validate(s *Shot) error {
	if s.Invalid {
		return errors.New("the call is marked invalid")
	}
	return nil
}

func (h Handlers) OnLocal(_ *actors.Context, s *Shot)                        { h.Ran(s) }
func (h Handlers) OnServerUnreliableImmediate(_ *actors.Context, s *Shot)    { h.Ran(s) }
func (h Handlers) OnServerUnreliableQueued(_ *actors.Context, s *Shot)       { h.Ran(s) }
func (h Handlers) OnServerOrderedImmediate(_ *actors.Context, s *Shot)       { h.Ran(s) }
func (h Handlers) OnServerOrderedQueued(_ *actors.Context, s *Shot)          { h.Ran(s) }
func (h Handlers) OnServerReliableImmediate(_ *actors.Context, s *Shot)      { h.Ran(s) }
func (h Handlers) OnServerReliableQueued(_ *actors.Context, s *Shot)         { h.Ran(s) }
func (h Handlers) OnServerAnyUnreliableImmediate(_ *actors.Context, s *Shot) { h.Ran(s) }
func (h Handlers) OnServerAnyUnreliableQueued(_ *actors.Context, s *Shot)    { h.Ran(s) }
func (h Handlers) OnServerAnyOrderedImmediate(_ *actors.Context, s *Shot)    { h.Ran(s) }
func (h Handlers) OnServerAnyOrderedQueued(_ *actors.Context, s *Shot)       { h.Ran(s) }
func (h Handlers) OnServerAnyReliableImmediate(_ *actors.Context, s *Shot)   { h.Ran(s) }
func (h Handlers) OnServerAnyReliableQueued(_ *actors.Context, s *Shot)      { h.Ran(s) }
func (h Handlers) OnClientUnreliableImmediate(_ *actors.Context, s *Shot)    { h.Ran(s) }
func (h Handlers) OnClientUnreliableQueued(_ *actors.Context, s *Shot)       { h.Ran(s) }
func (h Handlers) OnClientOrderedImmediate(_ *actors.Context, s *Shot)       { h.Ran(s) }
func (h Handlers) OnClientOrderedQueued(_ *actors.Context, s *Shot)          { h.Ran(s) }
func (h Handlers) OnClientReliableImmediate(_ *actors.Context, s *Shot)      { h.Ran(s) }
func (h Handlers) OnClientReliableQueued(_ *actors.Context, s *Shot)         { h.Ran(s) }
func (h Handlers) OnMulticastUnreliableImmediate(_ *actors.Context, s *Shot) { h.Ran(s) }
func (h Handlers) OnMulticastUnreliableQueued(_ *actors.Context, s *Shot)    { h.Ran(s) }
func (h Handlers) OnMulticastOrderedImmediate(_ *actors.Context, s *Shot)    { h.Ran(s) }
func (h Handlers) OnMulticastOrderedQueued(_ *actors.Context, s *Shot)       { h.Ran(s) }
func (h Handlers) OnMulticastReliableImmediate(_ *actors.Context, s *Shot)   { h.Ran(s) }
func (h Handlers) OnMulticastReliableQueued(_ *actors.Context, s *Shot)      { h.Ran(s) }
func (h Handlers) OnPlayersUnreliableImmediate(_ *actors.Context, s *Shot)   { h.Ran(s) }
func (h Handlers) OnPlayersUnreliableQueued(_ *actors.Context, s *Shot)      { h.Ran(s) }
func (h Handlers) OnPlayersOrderedImmediate(_ *actors.Context, s *Shot)      { h.Ran(s) }
func (h Handlers) OnPlayersOrderedQueued(_ *actors.Context, s *Shot)         { h.Ran(s) }
func (h Handlers) OnPlayersReliableImmediate(_ *actors.Context, s *Shot)     { h.Ran(s) }
func (h Handlers) OnPlayersReliableQueued(_ *actors.Context, s *Shot)        { h.Ran(s) }

func (Handlers) ValidateServerUnreliableImmediate(_ *actors.Context, s *Shot) error {
	return validate(s)
}
func (Handlers) ValidateServerUnreliableQueued(_ *actors.Context, s *Shot) error  { return validate(s) }
func (Handlers) ValidateServerOrderedImmediate(_ *actors.Context, s *Shot) error  { return validate(s) }
func (Handlers) ValidateServerOrderedQueued(_ *actors.Context, s *Shot) error     { return validate(s) }
func (Handlers) ValidateServerReliableImmediate(_ *actors.Context, s *Shot) error { return validate(s) }
func (Handlers) ValidateServerReliableQueued(_ *actors.Context, s *Shot) error    { return validate(s) }
func (Handlers) ValidateServerAnyUnreliableImmediate(_ *actors.Context, s *Shot) error {
	return validate(s)
}
func (Handlers) ValidateServerAnyUnreliableQueued(_ *actors.Context, s *Shot) error {
	return validate(s)
}
func (Handlers) ValidateServerAnyOrderedImmediate(_ *actors.Context, s *Shot) error {
	return validate(s)
}
func (Handlers) ValidateServerAnyOrderedQueued(_ *actors.Context, s *Shot) error { return validate(s) }
func (Handlers) ValidateServerAnyReliableImmediate(_ *actors.Context, s *Shot) error {
	return validate(s)
}
func (Handlers) ValidateServerAnyReliableQueued(_ *actors.Context, s *Shot) error { return validate(s) }
