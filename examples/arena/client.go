package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// Controls is what a player does in one tick.
type Controls struct {
	// Move is the stick, of length 0 to 1.
	Move actors.Vec3
	// Aim is the direction in which to fire, or zero to hold fire.
	Aim actors.Vec3
}

// Pilot is a keyboard or a script. It runs every tick while the client's own
// hero is in play, with that hero's context.
type Pilot func(ctx *actors.Context) Controls

// clientHero is any hero that the client sees, its own among them.
type clientHero struct {
	pb.HeroActor
	pilot    Pilot
	observer Observer
}

func (h *clientHero) Tick(ctx *actors.Context) {
	if ctx.Role() != actors.AutonomousProxy || !inPlay(&h.State) {
		return
	}
	controls := h.pilot(ctx)
	if controls.Move.Length() > 0 {
		_ = h.SendInput(ctx, toVec2(controls.Move))
	}
	if weapon, ok := actors.Component[*clientWeapon](ctx, mainHand); ok && unit(controls.Aim).Length() > 0 {
		weapon.pullTrigger(ctx, controls.Aim)
	}
}

func (h *clientHero) OnRepHealth(ctx *actors.Context, old int32) {
	h.observer.Health(ctx, old, h.State.Health)
}

func (h *clientHero) OnHurt(ctx *actors.Context, wound *pb.Wound) { h.observer.Wound(ctx, wound) }

type clientWeapon struct {
	pb.WeaponComponent
	observer       Observer
	shots, readyAt uint64
}

// pullTrigger keeps the server's rules too, to spare it calls that it would ignore.
func (w *clientWeapon) pullTrigger(ctx *actors.Context, aim actors.Vec3) {
	if w.State.Ammo == 0 || ctx.Tick() < w.readyAt {
		return
	}
	w.readyAt = ctx.Tick() + uint64(ctx.Ticks(cooldown))
	w.shots++
	shot := &pb.Shot{Number: w.shots, Aim: toVec2(unit(aim))}
	w.observer.Shot(ctx, shot)
	_ = w.Fire(ctx, shot)
}

func (w *clientWeapon) OnTracer(ctx *actors.Context, trace *pb.Trace) { w.observer.Tracer(ctx, trace) }

type clientScoreboard struct {
	pb.ScoreboardActor
	observer Observer
}

func (s *clientScoreboard) OnAnnounce(ctx *actors.Context, kill *pb.Kill) { s.observer.Kill(ctx, kill) }
