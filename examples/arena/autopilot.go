package arena

import (
	"math"
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

const (
	// wobble is by how many degrees the autopilot's aim can be off.
	wobble = 5.0
	// It turns aside for pickups within detour metres, and launches rockets within closeRange.
	detour, closeRange = 8.0, 14.0
	// legTime is for how long it holds a course, and markEvery how often it points at a place.
	legTime, markEvery = 700 * time.Millisecond, 500 * time.Millisecond
)

// Autopilot returns a scripted player, for one client or one bot. It is always
// ready. It heads for what its team has marked, turns aside for pickups, and shoots
// at the nearest enemy in sight. It uses only what a client is sent.
func Autopilot(nickname string) Pilot { return (&autopilot{nickname: nickname}).controls }

type autopilot struct {
	nickname string
	course   actors.Vec3
	// turnAt and markAt are the ticks at which it next changes course, and marks a place.
	turnAt, markAt uint64
}

func (a *autopilot) controls(ctx *actors.Context) Controls {
	c := Controls{Nickname: a.nickname, Ready: true}
	player, _ := ctx.OwningPlayer()
	me, alive := pb.HeroRef{Ref: player.Pawn}.Read(ctx)
	if !alive {
		return c
	}
	c.Move = a.steer(ctx, me)
	interest := actors.Vec3{} // With nobody in sight, it calls its team to the middle.
	if enemy, found := nearestInSight(ctx, me); found {
		offset := enemy.Sub(me.Position)
		c.Aim = forward(actors.Rotation{Yaw: yawOf(offset) + wobble*(2*ctx.Rand().Float64()-1)})
		c.Shoot, c.Launch = me.GetBullets() > 0, me.GetRockets() > 0 && offset.Length() < closeRange
		interest = enemy
	}
	if ctx.Tick() >= a.markAt {
		c.Mark, a.markAt = &interest, ctx.Tick()+ctx.Ticks(markEvery)
	}
	return c
}

// nearestInSight returns where the player's screen shows an enemy, which is where a person would aim.
func nearestInSight(ctx *actors.Context, me pb.HeroView) (at actors.Vec3, found bool) {
	ctx.AsSeen(func(ctx *actors.Context) {
		for _, enemy := range enemiesNear(ctx, me.GetTeam(), me.Position, rifleRange) {
			if mapOf(ctx).inSight(me.Position, enemy.Position) {
				at, found = enemy.Position, true
				return
			}
		}
	})
	return at, found
}

func (a *autopilot) steer(ctx *actors.Context, me pb.HeroView) actors.Vec3 {
	for _, pickup := range usefulNear(ctx, me, me.Position, detour) {
		if mapOf(ctx).inSight(me.Position, pickup.Position) {
			return pickup.Position.Sub(me.Position)
		}
	}
	if ctx.Tick() >= a.turnAt {
		a.course, a.turnAt = chooseCourse(ctx, me.Position, rallyPoint(ctx, me)), ctx.Tick()+ctx.Ticks(legTime)
	}
	return a.course
}

// rallyPoint returns the mark of one of the team, or the middle of the map.
func rallyPoint(ctx *actors.Context, me pb.HeroView) actors.Vec3 {
	if rows := Profiles(ctx); len(rows) > 0 {
		if row := rows[ctx.Rand().IntN(len(rows))]; row.GetTeam() == me.GetTeam() {
			return toVec3(row.GetMark().GetAt())
		}
	}
	return actors.Vec3{}
}

// chooseCourse tries a few directions, and returns the one whose leg ends nearest to a
// goal. That gets round this map's walls, and weaves enough to be hard to hit.
func chooseCourse(ctx *actors.Context, from, goal actors.Vec3) (best actors.Vec3) {
	const tries = 6
	nearest := math.Inf(1)
	for range tries {
		course := forward(actors.Rotation{Yaw: 360 * ctx.Rand().Float64()})
		leg := mapOf(ctx).clearFor(from, course, heroSpeed*legTime.Seconds())
		if left := from.Add(course.Scale(leg)).Distance(goal) - leg/2; left < nearest {
			best, nearest = course, left
		}
	}
	return best
}
