package gameplay

import (
	"cmp"
	"math"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/proto/troupepb"
)

const (
	// footing is how far below its feet the ground may be for a character to stand,
	// and stride how far it follows the ground down without falling. In metres.
	footing, stride = 0.02, 0.3
	// maxFall is in metres a second.
	maxFall = 60
)

// Collider is the game's collision. It must give the same answer on the server and
// on the client, so it may not look at actors that move. It may read one that seldom
// changes, such as a door, at the cost of a correction to whoever is in its way just then.
type Collider interface {
	// Sweep tries to move a character's feet from one point to another, sliding along
	// what it meets. Positions are rounded to the class's step, so from may lie a
	// little inside a surface.
	Sweep(ctx *actors.Context, from, to actors.Vec3) Hit
}

// Hit is the result of a sweep.
type Hit struct {
	// End is where the character's feet end up.
	End actors.Vec3
	// Grounded says that it has landed on something.
	Grounded bool
}

// Character is walking, falling and jumping for a predicted pawn. A behaviour whose
// input is troupe.CharacterInput embeds it, and so gets its Step. With an input
// of its own it calls [Character.Move] from its Step.
//
// All of its state is the pawn's position and velocity, so it needs no property,
// and the server can push a character by setting those. Its settings must be the
// same on both sides. A zero one means its default, and a negative one zero.
type Character struct {
	// Speed and JumpSpeed are in metres a second. The defaults are 6 and 7.
	Speed, JumpSpeed float64
	// Acceleration and Gravity are in metres a second squared. The defaults are 60 and 20.
	Acceleration, Gravity float64
	// AirControl is the share of Acceleration that it has off the ground. The default is 0.3.
	AirControl float64
	// Collider defaults to flat ground at height zero.
	Collider Collider
}

func setting(value, standard float64) float64 { return max(cmp.Or(value, standard), 0) }

// Step moves the pawn by a tick's input.
func (c *Character) Step(ctx *actors.Context, input *troupepb.CharacterInput) {
	wish := actors.Vec3{X: input.X, Y: input.Y}
	if c.Move(ctx, wish, input.Jump); ctx.Parent() != 0 {
		return
	}
	facing := ctx.Rotation()
	if input.Yaw != nil {
		facing.Yaw = *input.Yaw
	} else if wish != (actors.Vec3{}) {
		facing.Yaw = math.Atan2(wish.Y, wish.X) * 180 / math.Pi
	}
	ctx.SetRotation(facing)
}

func (c *Character) sweep(ctx *actors.Context, from, to actors.Vec3) (actors.Vec3, bool) {
	collider := c.Collider
	if collider == nil {
		collider = Boxes{}
	}
	hit := collider.Sweep(ctx, from, to)
	return hit.End, hit.Grounded
}

// Grounded reports whether the pawn stands on something.
func (c *Character) Grounded(ctx *actors.Context) bool {
	at := ctx.Position()
	_, grounded := c.sweep(ctx, at, at.Sub(actors.Vec3{Z: footing}))
	return grounded && ctx.Velocity().Z <= 0
}

// Move advances the pawn by one tick. wish is where it wants to walk; a length of
// 1 or more is full speed, so no input makes it faster. It jumps only from the ground.
// While it is attached, as to a vehicle, it stays in its seat.
func (c *Character) Move(ctx *actors.Context, wish actors.Vec3, jump bool) {
	if ctx.Parent() != 0 {
		ctx.SetVelocity(actors.Vec3{})
		return
	}
	dt, from, grounded := ctx.DeltaTime(), ctx.Position(), c.Grounded(ctx)
	v := c.walk(ctx.Velocity(), wish, grounded, dt)
	if speed := setting(c.JumpSpeed, 7); grounded && jump && speed > 0 {
		v.Z, grounded = speed, false
	}
	// The mean of the speeds before and after makes a jump as high at any tick rate.
	rise := v.Z
	v.Z = max(v.Z-setting(c.Gravity, 20)*dt, -maxFall)
	to := from.Add(actors.Vec3{X: v.X, Y: v.Y, Z: (rise + v.Z) / 2}.Scale(dt))
	end, landed := c.sweep(ctx, from, to)
	if grounded && !landed {
		if below, found := c.sweep(ctx, end, end.Sub(actors.Vec3{Z: stride})); found {
			end, landed = below, true
		}
	}
	if moved := (actors.Vec3{X: end.X - from.X, Y: end.Y - from.Y}).Scale(1 / dt); end.X != to.X || end.Y != to.Y {
		moved = capped(moved, math.Hypot(v.X, v.Y))
		v.X, v.Y = moved.X, moved.Y
	}
	if landed && v.Z < 0 || end.Z < to.Z && v.Z > 0 {
		v.Z = 0
	}
	ctx.SetPosition(end)
	ctx.SetVelocity(v)
}

// walk returns a velocity, turned towards the wished one. In the air, with no
// wish, a character keeps its course.
func (c *Character) walk(v, wish actors.Vec3, grounded bool, dt float64) actors.Vec3 {
	if wish.Z = 0; !(wish.Length() <= math.MaxFloat64) { // A float with no step can be NaN or infinite.
		wish = actors.Vec3{}
	}
	grip := setting(c.Acceleration, 60) * dt
	if !grounded {
		grip *= setting(c.AirControl, 0.3) * min(wish.Length(), 1)
	}
	wanted := capped(wish, 1).Scale(setting(c.Speed, 6))
	return v.Add(capped(actors.Vec3{X: wanted.X - v.X, Y: wanted.Y - v.Y}, grip))
}

// capped returns v, shortened to a length if it is longer.
func capped(v actors.Vec3, most float64) actors.Vec3 {
	if length := v.Length(); length > most {
		return v.Scale(most / length)
	}
	return v
}
