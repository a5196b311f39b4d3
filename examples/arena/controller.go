package arena

import (
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// renameEvery keeps a client well within the rate of Rename.
const renameEvery = 500 * time.Millisecond

// Controls is what a player wants in one tick.
type Controls struct {
	// Nickname, unless it is empty, is sent from the lobby. One that fails
	// [CheckNickname] is logged instead.
	Nickname string
	// Ready counts in the lobby, and in the break after a round.
	Ready bool

	// Move is the stick; a length of 1 or more is full speed. Aim is the direction to face, or zero.
	Move, Aim actors.Vec3
	// Shoot and Launch are the triggers of the rifle and the launcher.
	Shoot, Launch bool
	// Mark, if not nil, points a place out to the team.
	Mark *actors.Vec3
}

// Pilot is a keyboard or a script. It runs every tick, with the context of the player's controller.
type Pilot func(ctx *actors.Context) Controls

// controller plays for a person on that one's client, and for a bot on the server.
// The two differ in nothing but their pilot.
type controller struct {
	pb.ControllerActor
	pilot    Pilot
	observer Observer

	// nickname and ready are what it has last asked for. ready is nil at first, as
	// after a reconnect the server may hold either.
	nickname string
	ready    *pb.Readiness
	// renameAt is the first tick at which it may rename again.
	renameAt uint64
	marks    uint32
}

func (c *controller) BeginPlay(ctx *actors.Context) {
	if ctx.IsBot() {
		c.pilot = Autopilot("")
	}
	ctx.SetTicking(c.pilot != nil)
}

func (c *controller) Tick(ctx *actors.Context) {
	me, _ := ctx.OwningPlayer()
	if !ctx.Exists(me.PlayerState) {
		return
	}
	controls, profile := c.pilot(ctx), pb.ProfileRef{Ref: me.PlayerState}
	switch Standing(ctx).GetPhase() {
	case pb.Phase_LOBBY:
		c.rename(ctx, profile, controls.Nickname)
		c.setReady(ctx, profile, controls.Ready)
	case pb.Phase_BREAK:
		c.setReady(ctx, profile, controls.Ready)
	case pb.Phase_PLAYING:
		c.point(ctx, profile, controls.Mark)
		if hero, ok := pb.AsHero(ctx, me.Pawn); ok {
			_ = hero.SendInput(ctx, controls.input())
		}
	}
}

func (c Controls) input() *pb.Input {
	input := &pb.Input{X: c.Move.X, Y: c.Move.Y, Shoot: c.Shoot, Launch: c.Launch}
	if c.Aim != (actors.Vec3{}) {
		input.Yaw = new(yawOf(c.Aim))
	}
	return input
}

func (c *controller) rename(ctx *actors.Context, profile pb.ProfileRef, nickname string) {
	if nickname == "" || nickname == c.nickname || ctx.Tick() < c.renameAt {
		return
	}
	c.nickname, c.renameAt = nickname, ctx.Tick()+ctx.Ticks(renameEvery)
	if err := CheckNickname(nickname); err != nil {
		ctx.Logger().Warn("the nickname was not sent", zap.Error(err))
		return
	}
	_ = profile.Rename(ctx, &pb.Nickname{Text: nickname})
}

func (c *controller) setReady(ctx *actors.Context, profile pb.ProfileRef, ready bool) {
	if c.ready == nil || c.ready.Ready != ready {
		c.ready = &pb.Readiness{Ready: ready}
		_ = profile.SetReady(ctx, c.ready)
	}
}

func (c *controller) point(ctx *actors.Context, profile pb.ProfileRef, at *actors.Vec3) {
	if at == nil {
		return
	}
	c.marks++
	mark := &pb.Mark{Number: c.marks, At: toVec2(*at)}
	if profile.Point(ctx, mark) == nil && !ctx.IsServer() {
		c.observer.Mark(ctx, mark)
	}
}
