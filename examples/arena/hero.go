package arena

import (
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world/gameplay"
)

const (
	// heroSpeed is in metres a second, and heroRadius in metres.
	heroSpeed, heroRadius = 8.0, 0.75
	// The most that a hero can hold.
	fullHealth, fullBullets, fullRockets = 100, 30, 4
	// For how long each weapon keeps the hero from using either.
	rifleCooldown, launcherCooldown = 250 * time.Millisecond, 600 * time.Millisecond
)

// hero is a player's body. Death destroys it, and the player gets a new one, so
// Step has no rule for the dead that a client would learn of too late.
type hero struct {
	pb.HeroActor
	observer Observer
	body     gameplay.Character
	wounds   uint32
}

func (h *hero) BeginPlay(ctx *actors.Context) {
	h.body = gameplay.Character{Speed: heroSpeed, Collider: mapOf(ctx).collider()}
}

// Step runs on the server, and ahead of it on the player's client. The two agree
// because what it changes depends only on the input, the walls and the predicted
// properties. That is why heroes walk through each other.
func (h *hero) Step(ctx *actors.Context, input *pb.Input) {
	h.body.Move(ctx, actors.Vec3{X: input.X, Y: input.Y}, false)
	if input.Yaw != nil {
		ctx.SetRotation(actors.Rotation{Yaw: *input.Yaw})
	}
	s := &h.State
	switch s.Cooldown = max(s.Cooldown-1, 0); {
	case s.Cooldown > 0:
	case input.Launch && s.Rockets > 0:
		s.Rockets, s.Cooldown = s.Rockets-1, int32(ctx.Ticks(launcherCooldown))
		h.launch(ctx)
	case input.Shoot && s.Bullets > 0:
		s.Bullets, s.Cooldown = s.Bullets-1, int32(ctx.Ticks(rifleCooldown))
		h.shoot(ctx)
	}
}

// Corrected tells the correction that the game expects from those that mean trouble.
// It bears the name "refills" only if the movement and the rockets launched were right.
func (h *hero) Corrected(ctx *actors.Context, correction actors.Correction) {
	if correction.Property != "refills" {
		h.observer.Mispredicted(ctx, correction)
	}
}

// Tick does what only the server can decide.
func (h *hero) Tick(ctx *actors.Context) {
	if ctx.IsServer() && h.State.Health > 0 {
		h.claimPickups(ctx)
	}
}

func (h *hero) ReceiveDamage(ctx *actors.Context, damage *pb.Damage) {
	s := &h.State
	if s.Health == 0 || Standing(ctx).GetPhase() != pb.Phase_PLAYING {
		return
	}
	s.Health = max(s.Health-damage.Amount, 0)
	h.wounds++
	wound := &pb.Wound{Number: h.wounds, From: damage.From}
	h.observer.Wound(ctx, wound)
	_ = h.Hurt(ctx, wound)
	if s.Health > 0 {
		return
	}
	ctx.Send(ctx.GameMode(), &pb.Kill{
		Killer: &pb.Fighter{Player: damage.Player, Team: damage.Team},
		Victim: &pb.Fighter{Player: s.Player, Team: s.Team},
		Weapon: damage.Weapon,
	})
	// Others go on reading it as alive until the tick is over, and may still send it damage.
	ctx.AfterTicks(1, func(ctx *actors.Context) { _ = ctx.Destroy(ctx.Self()) })
}

// OnHurt also runs on the server, for a bot, where the observer has heard already.
func (h *hero) OnHurt(ctx *actors.Context, wound *pb.Wound) {
	if !ctx.IsServer() {
		h.observer.Wound(ctx, wound)
	}
}

// enemiesNear returns the living heroes of the other team within a radius, nearest first.
func enemiesNear(ctx *actors.Context, team pb.Team, point actors.Vec3, radius float64) (enemies []pb.HeroView) {
	for _, other := range pb.NearbyHero(ctx, point, radius) {
		if view, ok := other.Read(ctx); ok && view.GetTeam() != team && view.GetHealth() > 0 {
			enemies = append(enemies, view)
		}
	}
	return enemies
}

// strike sends damage to a hero, unless that has died since it was seen.
func strike(ctx *actors.Context, target actors.Ref, damage *pb.Damage) {
	if now, ok := (pb.HeroRef{Ref: target}).Read(ctx); ok && now.GetHealth() > 0 && ctx.Exists(target) {
		ctx.Send(target, damage)
	}
}
