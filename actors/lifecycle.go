package actors

import (
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
)

// SpawnOption is an option of a generated function such as SpawnHero.
type SpawnOption cell.BirthOption

func option(apply func(*cell.Birth)) SpawnOption { return SpawnOption(cell.NewBirthOption(apply)) }

// At spawns the actor at a position.
func At(position Vec3) SpawnOption {
	return option(func(b *cell.Birth) { b.Transform.Position = position })
}

// Facing spawns the actor with a rotation.
func Facing(rotation Rotation) SpawnOption {
	return option(func(b *cell.Birth) { b.Transform.Rotation = rotation })
}

// OwnedBy spawns the actor with an owner.
func OwnedBy(owner Ref) SpawnOption {
	return option(func(b *cell.Birth) { b.Owner = uint64(owner) })
}

// WithAudience spawns the actor as [Context.SetAudience] would leave it.
func WithAudience(to Audience) SpawnOption {
	audience := to.clone()
	return option(func(b *cell.Birth) { b.Audience = &audience })
}

// AttachedTo spawns the actor attached to a parent. [At] and [Facing] are then
// relative to it.
func AttachedTo(parent Ref) SpawnOption {
	return option(func(b *cell.Birth) { b.Parent = uint64(parent) })
}

// Destroy ends an actor. The running actor ends once its callback returns, and
// another after the messages and calls that it has been sent. A client can
// destroy only what it has authority over.
func (c *Context) Destroy(actor Ref) error { return c.in().Destroy(uint64(actor)) }

// Watch runs fn when an actor ends on this side, with the reason. If it has
// ended already, fn runs in the next round with [reasons.NoActor].
func (c *Context) Watch(actor Ref, fn func(ctx *Context, why Reason)) {
	c.in().Watch(uint64(actor), func(in *cell.Instance, why Reason) { fn((*Context)(in), why) })
}

// Owner returns the actor's owner.
func (c *Context) Owner() Ref { return Ref(c.in().Owner()) }

// SetOwner changes the actor's owner, or with zero removes it. The player whose
// controller is at the top of the chain owns all below it. The change applies
// from the actor's next call on.
func (c *Context) SetOwner(owner Ref) error { return c.in().SetOwner(uint64(owner)) }

// Possess gives a controller a pawn, which it then owns and its client
// controls. The controller's former pawn becomes unowned. A zero pawn leaves it
// with none.
func (c *Context) Possess(controller, pawn Ref) error {
	return c.in().Possess(uint64(controller), uint64(pawn))
}

// EndMatch ends the match after this tick. Clients are told the text.
func (c *Context) EndMatch(text string) error {
	return c.onServer("EndMatch", cell.EndMatch{Detail: text})
}

// SetResult gives the match's outcome a copy of a message, such as the scores.
// The last one counts however the match ends, so a game may keep it up to date.
func (c *Context) SetResult(result Message) error {
	if result == nil {
		return c.in().Refuse(reasons.BadValue, "SetResult", "the message is nil")
	}
	return c.onServer("SetResult", cell.SetResult{Result: cell.Clone(result)})
}

// SetJoinable says whether the host's join-or-create may send further players to
// the match, as it may at first. It refuses no token; PreLogin does that.
func (c *Context) SetJoinable(on bool) error {
	return c.onServer("SetJoinable", cell.SetJoinable{On: on})
}

// onServer adds an effect that only the server may have.
func (c *Context) onServer(member string, effect any) error {
	err := c.in().RequireServer(member)
	if err == nil {
		c.in().Effect(effect)
	}
	return err
}
