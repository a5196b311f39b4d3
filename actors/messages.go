package actors

import (
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/cell"
)

// Message is a message of the schema.
type Message = proto.Message

// Send posts a copy of a message to an actor on this side. It arrives in the next
// round of this tick, at the actor if its class lists it under receives, and else at
// its oldest component that does. One that cannot be delivered is reported, and
// returns to an [UndeliveredHook] if the sender is still alive.
func (c *Context) Send(to Ref, message Message) {
	c.in().Send(cell.Target{Actor: uint64(to)}, message, nil)
}

// Sender returns the actor whose message or call is being handled, or zero.
func (c *Context) Sender() Ref { return Ref(c.in().Sender()) }

// Reply is the answer that a handler owes. It may keep the value and answer
// from a later callback of the same actor. If the actor ends first, or the
// limit Reply passes, the asker gets an error instead.
type Reply[T Message] cell.Pending

// Send answers with a copy of a message.
func (r Reply[T]) Send(ctx *Context, answer T) error {
	return ctx.in().Answer(cell.Pending(r).Request(), answer)
}

// Fail answers with an error. The asker gets [reasons.Refused] with its text, or the
// reason of an error that came from Troupe.
func (r Reply[T]) Fail(ctx *Context, err error) error {
	return ctx.in().Fail(cell.Pending(r).Request(), err)
}
