package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// mainHand is the key of a hero's weapon among its components.
const mainHand = 0

type hero struct {
	pb.HeroActor
	observer Observer
	// stick is this tick's input.
	stick  actors.Vec3
	wounds uint64
}

// inPlay reports whether a hero can move, shoot and be hit.
func inPlay(h interface {
	GetHealth() int32
	GetFrozen() bool
}) bool {
	return h.GetHealth() > 0 && !h.GetFrozen()
}

func (h *hero) BeginPlay(ctx *actors.Context) {
	_, _ = pb.AddWeapon(ctx, mainHand, func(w *pb.Weapon) { w.Ammo = fullAmmo })
}

// OnInput runs at most once a tick. The length is capped, because a client can send any.
func (h *hero) OnInput(_ *actors.Context, stick *pb.Vec2) {
	if h.stick = toVec3(stick); h.stick.Length() > 1 {
		h.stick = unit(h.stick)
	}
}

func (h *hero) Tick(ctx *actors.Context) {
	var velocity actors.Vec3
	if inPlay(&h.State) {
		velocity = h.stick.Scale(heroSpeed)
		ctx.SetPosition(onMap(ctx.Position().Add(velocity.Scale(ctx.DeltaTime()))))
		h.claimPickups(ctx)
	}
	ctx.SetVelocity(velocity)
	h.stick = actors.Vec3{}
}

// claimPickups asks for what lies within reach. It reads the last tick, in which
// a rival may have seen the same pickup stocked, so the pickup decides.
func (h *hero) claimPickups(ctx *actors.Context) {
	for _, pickup := range pb.NearbyPickup(ctx, ctx.Position(), pickupReach) {
		if view, _ := pickup.Read(ctx); view.GetStocked() {
			pickup.AskClaim(ctx, &pb.Claim{}, h.collect)
		}
	}
}

func (h *hero) collect(ctx *actors.Context, prize *pb.Prize, err error) {
	if err != nil || !inPlay(&h.State) {
		return
	}
	h.State.Health = min(h.State.Health+prize.Health, fullHealth)
	weapon := pb.WeaponOf(ctx, mainHand)
	weapon.State.Ammo = min(weapon.State.Ammo+prize.Ammo, fullAmmo)
}

func (h *hero) OnDamage(ctx *actors.Context, damage *pb.Damage) {
	if !inPlay(&h.State) {
		return // Another shot of this tick came first.
	}
	h.State.Health = max(h.State.Health-damage.Amount, 0)
	h.wounds++
	wound := &pb.Wound{Number: h.wounds, From: damage.From}
	h.observer.Wound(ctx, wound)
	_ = h.Hurt(ctx, wound)
	if h.State.Health == 0 {
		ctx.Send(ctx.Owner(), &pb.Death{Killer: damage.Shooter, Victim: playerOf(ctx)})
	}
}

func (h *hero) OnRespawn(ctx *actors.Context, respawn *pb.Respawn) {
	ctx.Teleport(toVec3(respawn.At))
	h.State.Health = fullHealth
	pb.WeaponOf(ctx, mainHand).State.Ammo = fullAmmo
}

func (h *hero) OnWhistle(*actors.Context, *pb.Whistle) { h.State.Frozen = true }
