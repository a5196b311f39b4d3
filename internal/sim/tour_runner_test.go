package sim

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/sim/tour"
)

// wall is how far from the origin a runner gets.
const wall = 25

// stepCall names a call of a step, which makes each at most once in a tick.
type stepCall struct {
	name string
	tick uint64
}

// runner is the predicted pawn. With no input it comes to rest.
type runner struct {
	tour.RunnerActor
	life
	// x and y are where its player is heading.
	x, y float64
	// stepped is the last tick for which Step ran, apart from replays.
	stepped uint64
	ran     map[stepCall]bool
	// since is the server's last tick when a client's copy began.
	since uint64
}

func (r *runner) BeginPlay(ctx *actors.Context) {
	if r.life.BeginPlay(ctx); !ctx.IsServer() {
		r.since = r.sim.match.LastTick()
	}
}

// Tick plays, for a client or a bot.
func (r *runner) Tick(ctx *actors.Context) {
	r.runs("Tick")
	who, _ := ctx.OwningPlayer()
	if !r.sim.busy || !ctx.IsLocallyControlled() {
		return
	}
	random := r.sim.Rand // A client's own stream is not seeded.
	if ctx.IsServer() {
		random = ctx.Rand()
	}
	if in := r.choose(random); in != nil {
		in.Player, in.Pawn, in.Tick = who.ID, uint64(r.id), ctx.Tick()
		r.sim.must(r.SendInput(ctx, in))
	}
}

func (r *runner) choose(random *rand.Rand) *tour.Stride {
	d := dice{random}
	if d.chance(0.1) {
		r.x, r.y = pick(d, -1, 0, 1, d.Float64()), pick(d, -1.0, 0, 0, 1)
	}
	if d.chance(0.05) {
		return nil
	}
	in := &tour.Stride{X: r.x, Y: r.y, Shout: d.chance(0.05)}
	if d.chance(0.15) {
		in.Darts = pick[uint32](d, 1, 1, 2)
	}
	return in
}

func (r *runner) Step(ctx *actors.Context, in *tour.Stride) {
	r.checkStep(ctx, in)
	mark := &tour.Mark{Number: ctx.Tick()}
	v := ctx.Velocity().Scale(0.7).Add(actors.Vec3{X: 4 * in.X, Y: 4 * in.Y})
	if v.Length() < 0.1 {
		v = actors.Vec3{}
	}
	at := ctx.Position().Add(v.Scale(ctx.DeltaTime()))
	// A call may find no owner or no connection. The handlers check what does run.
	if math.Abs(at.X) > wall || math.Abs(at.Y) > wall {
		at.X, at.Y, v = min(max(at.X, -wall), wall), min(max(at.Y, -wall), wall), v.Scale(-1)
		_ = r.Thud(ctx, mark)
	}
	ctx.SetVelocity(v)
	ctx.SetPosition(at)
	r.State.Fuel = min(r.State.Fuel+0.17, 4)
	if in.Shout {
		_, _, _ = r.Shout(ctx, mark), r.Puff(ctx, mark), r.Echo(ctx, mark)
	}
	if in.Darts == 0 || r.State.Fuel < float64(in.Darts) {
		return
	}
	r.State.Fuel -= float64(in.Darts)
	r.State.Throws = append(r.State.Throws[max(len(r.State.Throws)-2, 0):], ctx.Tick())
	for nth := range in.Darts {
		tour.SpawnDart(ctx, func(d *tour.Dart) { d.Player, d.Thrower, d.Tick, d.Nth = in.Player, uint64(r.id), ctx.Tick(), nth }, actors.At(at))
	}
	_ = r.Bang(ctx, mark)
}

// checkStep requires one step in each tick, with no input but that which was given for it.
func (r *runner) checkStep(ctx *actors.Context, in *tour.Stride) {
	s, tick := r.sim, ctx.Tick()
	r.runs("Step")
	if in.Pawn != 0 && (in.Tick != tick || in.Pawn != uint64(r.id)) {
		s.failf("T4: %v stepped at tick %d with the input {%v}", &r.life, tick, in)
	}
	if ctx.IsReplaying() {
		return
	}
	if tick <= r.stepped || ctx.IsServer() && r.stepped != 0 && tick != r.stepped+1 {
		s.failf("T4: %v stepped at tick %d, after %d", &r.life, tick, r.stepped)
	}
	if r.stepped = tick; !ctx.IsServer() {
		s.countIf(s.plan.clean && in.Pawn != 0, predictedCleanly)
		return
	}
	caller, _ := ctx.Caller()
	if owner, _ := ctx.OwningPlayer(); (caller.ID == 0) != (in.Pawn == 0) || in.Pawn != 0 && (owner.ID != caller.ID || !s.together(caller.ID, in.Player)) {
		s.failf("T4, R4: %v, of player %d, stepped with the input {%v} from player %d", &r.life, owner.ID, in, caller.ID)
	}
	s.countIf(in.Pawn != 0 && !caller.Bot, inputApplied)
	s.countIf(caller.Bot, botInputApplied)
}

// together reports whether input from one player may count as another's. A
// connection sends it for a pawn, whichever of its players has that by then.
func (s *journey) together(caller actors.PlayerID, sender uint64) bool {
	return caller == sender || slices.ContainsFunc(s.visitors, func(v *visitor) bool { return v.seated[caller] && v.seated[sender] })
}

func (r *runner) Corrected(_ *actors.Context, c actors.Correction) {
	r.runs("Corrected")
	r.sim.count(corrected)
	if r.sim.tell("%v is corrected: %+v", &r.life, c); r.sim.plan.clean {
		r.sim.failf("T5: %v was corrected by %+v, though nothing disturbed it", &r.life, c)
	}
}

func (r *runner) OnRepFuel(*actors.Context, float64) { r.runs("OnRepFuel") }

func (r *runner) OnBang(ctx *actors.Context, m *tour.Mark)  { r.called(ctx, "Bang", m) }
func (r *runner) OnPuff(ctx *actors.Context, m *tour.Mark)  { r.called(ctx, "Puff", m) }
func (r *runner) OnShout(ctx *actors.Context, m *tour.Mark) { r.called(ctx, "Shout", m) }
func (r *runner) OnThud(ctx *actors.Context, m *tour.Mark)  { r.called(ctx, "Thud", m) }
func (r *runner) OnEcho(ctx *actors.Context, m *tour.Mark)  { r.called(ctx, "Echo", m) }

func (r *runner) called(ctx *actors.Context, name string, m *tour.Mark) {
	r.runs("On" + name)
	r.sim.count(event(name))
	r.sim.tell("%v runs the %s of tick %d at tick %d", &r.life, name, m.Number, ctx.Tick())
	call := stepCall{name, m.Number}
	if r.ran[call] || ctx.IsReplaying() {
		r.sim.failf("T6: %v ran the %s of tick %d again, or in a replay", &r.life, name, m.Number)
	}
	// The last calls of a client that leaves do not wait.
	caller, _ := ctx.Caller()
	if r.ran[call] = true; ctx.IsServer() && ctx.Tick() < m.Number && !r.sim.quitters[caller.Name] {
		r.sim.failf("T2: %v ran the %s of tick %d at tick %d", &r.life, name, m.Number, ctx.Tick())
	}
}

func (r *runner) OnEnquire(ctx *actors.Context, m *tour.Mark, reply actors.Reply[*tour.Mark]) {
	r.serve(ctx, m, reply)
}

// throw names one spawn of one step, on any side. A client that has yet to hear
// that its pawn is another's may throw in the same tick as that player.
type throw struct {
	player, thrower, tick uint64
	nth                   uint32
}

type dart struct {
	tour.DartActor
	life
	throw throw
}

func (d *dart) BeginPlay(ctx *actors.Context) {
	s, v := d.sim, d.visitor
	d.life.BeginPlay(ctx)
	d.throw = throw{d.State.Player, d.State.Thrower, d.State.Tick, d.State.Nth}
	if s.tell("%v is the throw %+v", &d.life, d.throw); ctx.IsServer() || ctx.IsStandIn() && s.plan.ownEnd {
		ctx.AfterTicks(s.plan.dartTicks, func(ctx *actors.Context) { s.must(ctx.Destroy(d.id)) })
	}
	if v == nil {
		return
	}
	for _, l := range v.live {
		if other, ok := l.behaviour.(*dart); ok && other != d && other.throw == d.throw {
			s.failf("T8: %v and %v are both the throw %+v", &d.life, l, d.throw)
		}
	}
	if !ctx.IsStandIn() {
		v.thrown[d.throw] = true
	} else if v.thrown[d.throw] {
		s.failf("T8: %v stands in for the throw %+v, which has arrived before", &d.life, d.throw)
	}
}

func (d *dart) Tick(ctx *actors.Context) {
	if d.runs("Tick"); ctx.HasAuthority() {
		ctx.SetPosition(ctx.Position().Add(actors.Vec3{Z: 0.25}))
	}
}

func (d *dart) EndPlay(ctx *actors.Context, why actors.Reason) {
	s := d.sim
	d.life.EndPlay(ctx, why)
	s.countIf(ctx.IsStandIn() && why == reasons.Confirmed, dartReplaced)
	s.countIf(why == reasons.Mispredicted, dartMispredicted)
}
