package arena

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

const (
	pickupReach = 1.5
	restockTime = 5 * time.Second
)

// placePickups furnishes a round's level.
func placePickups(ctx *actors.Context) {
	for _, pad := range mapOf(ctx).Pads {
		stock := func(p *pb.Pickup) { p.Prize = proto.CloneOf(pad.Prize) }
		pb.SpawnPickup(ctx, stock, actors.At(pad.At), actors.Keyed(pad.Key))
	}
}

// pickup has no Tick, so it costs nothing until it is claimed.
type pickup struct{ pb.PickupActor }

// AnswerClaim takes claims one at a time, so only one hero wins even if several
// arrive in the same tick. The others get an empty prize.
func (p *pickup) AnswerClaim(ctx *actors.Context, _ *pb.Claim, reply actors.Reply[*pb.Prize]) {
	if !p.State.Stocked {
		_ = reply.Send(ctx, &pb.Prize{})
		return
	}
	p.State.Stocked = false
	ctx.After(restockTime, func(*actors.Context) { p.State.Stocked = true })
	_ = reply.Send(ctx, p.State.Prize)
}

// supplies is a hero's state, or a view of it.
type supplies interface {
	GetHealth() int32
	GetBullets() int32
	GetRockets() int32
}

// usefulNear returns the stocked pickups within a radius that a hero has room for, nearest first.
func usefulNear(ctx *actors.Context, has supplies, point actors.Vec3, radius float64) (useful []pb.PickupView) {
	for _, pickup := range pb.NearbyPickup(ctx, point, radius) {
		view, _ := pickup.Read(ctx)
		if prize := view.GetPrize(); view.GetStocked() && (prize.GetHealth() > 0 && has.GetHealth() < fullHealth ||
			prize.GetBullets() > 0 && has.GetBullets() < fullBullets ||
			prize.GetRockets() > 0 && has.GetRockets() < fullRockets) {
			useful = append(useful, view)
		}
	}
	return useful
}

// claimPickups asks for what lies within reach. It reads the last tick, in which
// a rival may have seen the same pickup stocked, so the pickup decides.
func (h *hero) claimPickups(ctx *actors.Context) {
	for _, pickup := range usefulNear(ctx, &h.State, ctx.Position(), pickupReach) {
		pb.PickupRef{Ref: pickup.Ref}.AskClaim(ctx, &pb.Claim{}, h.collect)
	}
}

func (h *hero) collect(_ *actors.Context, prize *pb.Prize, err error) {
	s := &h.State
	if err != nil || s.Health == 0 {
		return
	}
	s.Health = min(s.Health+prize.Health, fullHealth)
	if prize.Bullets > 0 || prize.Rockets > 0 {
		s.Bullets, s.Rockets = min(s.Bullets+prize.Bullets, fullBullets), min(s.Rockets+prize.Rockets, fullRockets)
		s.Refills++
	}
}
