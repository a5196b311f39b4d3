package prediction_test

import (
	"math"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/prediction/predictionpb"
)

const (
	// runSpeed and rocketSpeed are in metres a second.
	runSpeed, rocketSpeed = 6, 30
	// hitRadius is how near to its aim a shot finds a target. It allows for a view being sent
	// in eighths of a tick, and is less than half of what any target moves in a tick.
	hitRadius = 0.04
)

// side is the game on the server or on a client. It records its callbacks, and a test can add to them.
type side struct {
	now    func() time.Time
	events []event
	// pilot gives each tick's input for a runner that is controlled here, or nil for none.
	pilot func(ctx *actors.Context) *pb.Stick
	// next, if not nil, replaces that for one tick.
	next *pb.Stick
	// beforeStep may change the input, and afterStep what the step has done.
	beforeStep, afterStep func(ctx *actors.Context, r *runner, input *pb.Stick)
	// fuse is in ticks, for the rockets that are fired here.
	fuse int32
	// blind makes shots do without AsSeen.
	blind bool
	// on runs fn in one of its actors.
	on func(actor actors.Ref, fn func(*actors.Context))
}

// event is a callback.
type event struct {
	what   string
	actor  actors.Ref
	tick   uint64
	time   time.Time
	number uint64
	// position is the actor's, and why its reason to end.
	position   actors.Vec3
	why        actors.Reason
	standIn    bool
	correction actors.Correction
	// found is what a shot has hit, and other what a step has spawned.
	found []actors.Ref
	other actors.Ref
}

// record returns the event, which the caller may add to at once.
func (s *side) record(ctx *actors.Context, what string, number uint64) *event {
	s.events = append(s.events, event{
		what: what, actor: ctx.Self(), tick: ctx.Tick(), time: s.now(), number: number, position: ctx.Position(), standIn: ctx.IsStandIn(),
	})
	return &s.events[len(s.events)-1]
}

// find returns the events of some kinds.
func (s *side) find(what ...string) []event {
	return slices.DeleteFunc(slices.Clone(s.events), func(e event) bool { return !slices.Contains(what, e.what) })
}

// numbers is find, with only the number of each.
func (s *side) numbers(what string) (numbers []uint64) {
	for _, e := range s.find(what) {
		numbers = append(numbers, e.number)
	}
	return numbers
}

// path returns where an actor stood after each tick, the last time that events of some kinds ran for it.
func (s *side) path(actor actors.Ref, what ...string) map[uint64]actors.Vec3 {
	path := map[uint64]actors.Vec3{}
	for _, e := range s.find(what...) {
		if e.actor == actor {
			path[e.tick] = e.position
		}
	}
	return path
}

func (s *side) game() (*actors.Game, error) {
	return actors.NewGame(
		pb.RunnerClass(func() *runner { return &runner{side: s} }),
		pb.EngineClass(actors.New[pb.EngineComponent]),
		pb.RocketClass(func() *rocket { return &rocket{side: s} }),
		pb.TargetClass(func() *target { return &target{drifter: drifter{s}} }),
		pb.SlowTargetClass(func() *slowTarget { return &slowTarget{drifter: drifter{s}} }),
		pb.BombClass(func() *bomb { return &bomb{drifter: drifter{s}} }),
	)
}

type runner struct {
	pb.RunnerActor
	*side
}

func (r *runner) BeginPlay(ctx *actors.Context) {
	if ctx.HasAuthority() {
		_, _ = pb.AddEngine(ctx, 0, nil) // A refusal is among the match's drops.
	}
}

func (r *runner) Tick(ctx *actors.Context) {
	if r.record(ctx, "Tick", 0); !ctx.IsLocallyControlled() {
		return
	}
	input := r.next
	if r.next = nil; input == nil && r.pilot != nil {
		input = r.pilot(ctx)
	}
	if input != nil {
		_ = r.SendInput(ctx, input) // A refusal is among the match's drops.
	}
}

func (r *runner) Step(ctx *actors.Context, input *pb.Stick) {
	if r.beforeStep != nil {
		r.beforeStep(ctx, r, input)
	}
	velocity := actors.Vec3{X: input.X, Y: input.Y}.Scale(runSpeed)
	ctx.SetVelocity(velocity)
	if velocity != (actors.Vec3{}) {
		ctx.SetOffset(actors.Transform{
			Position: ctx.Offset().Position.Add(velocity.Scale(ctx.DeltaTime())), Rotation: actors.Rotation{Yaw: math.Atan2(input.Y, input.X) * 180 / math.Pi},
		})
		r.exert(ctx, velocity.Length()*ctx.DeltaTime())
	}
	if input.Fire != 0 && r.State.Ammo > 0 {
		r.fire(ctx, input.Fire)
	}
	if input.Say != 0 {
		r.say(ctx, &pb.Note{Number: input.Say})
	}
	if input.Shoot != nil {
		r.OnShoot(ctx, input.Shoot)
	}
	if r.afterStep != nil {
		r.afterStep(ctx, r, input)
	}
	if ctx.IsReplaying() {
		r.record(ctx, "Replay", input.Say)
	} else {
		r.record(ctx, "Step", input.Say)
	}
}

// exert changes every field by amounts that are no multiples of their steps, and feeds each from another.
func (r *runner) exert(ctx *actors.Context, metres float64) {
	s := &r.State
	s.Odometer += metres
	s.Stamina = math.Mod(s.Stamina+99.63-metres, 100)
	s.Spin += 47.3
	s.Trail = append(s.Trail[max(len(s.Trail)-3, 0):], ctx.Offset().Position.X+s.Stamina)
	if s.Charge == nil {
		s.Charge, s.Wear = &pb.Charge{Cells: []float64{0, 0}}, map[uint32]float32{}
	}
	s.Charge.Level += 0.033
	s.Charge.Cells[ctx.Tick()%2] += float64(s.Charge.Level)/7 + s.Trail[0]/100
	s.Wear[uint32(ctx.Tick()%3)] += 0.013 + s.Spin/1000
	if engine := pb.EngineOf(ctx, 0); engine != nil {
		engine.State.Heat += 0.13 + metres
	}
}

func (r *runner) fire(ctx *actors.Context, number uint64) {
	r.State.Ammo--
	spawned := pb.SpawnRocket(ctx, func(s *pb.Rocket) { s.Number, s.Fuse = number, r.fuse }, actors.At(ctx.Position()))
	r.record(ctx, "Fire", number).other = spawned.Ref
}

// say does one of everything that must not happen twice.
func (r *runner) say(ctx *actors.Context, note *pb.Note) {
	_, _, _, _ = r.Local(ctx, note), r.Server(ctx, note), r.Client(ctx, note), r.Multicast(ctx, note) // Refusals are among the drops.
	number := note.Number
	ctx.Send(ctx.Self(), note)
	ctx.AfterTicks(2, func(ctx *actors.Context) { r.record(ctx, "Timer", number) })
}

func (r *runner) OnLocal(ctx *actors.Context, n *pb.Note)     { r.record(ctx, "Local", n.Number) }
func (r *runner) OnServer(ctx *actors.Context, n *pb.Note)    { r.record(ctx, "Server", n.Number) }
func (r *runner) OnClient(ctx *actors.Context, n *pb.Note)    { r.record(ctx, "Client", n.Number) }
func (r *runner) OnMulticast(ctx *actors.Context, n *pb.Note) { r.record(ctx, "Multicast", n.Number) }
func (r *runner) ReceiveNote(ctx *actors.Context, n *pb.Note) { r.record(ctx, "Note", n.Number) }

func (r *runner) OnRepAmmo(ctx *actors.Context, _ int32) {
	r.record(ctx, "OnRepAmmo", uint64(r.State.Ammo))
}

func (r *runner) OnRepHealth(ctx *actors.Context, _ int32) {
	r.record(ctx, "OnRepHealth", uint64(r.State.Health))
}

func (r *runner) OnRequest(ctx *actors.Context, n *pb.Note, reply actors.Reply[*pb.Note]) {
	r.record(ctx, "Request", n.Number)
	_ = reply.Send(ctx, n) // A refusal is among the drops.
}

func (r *runner) OnShoot(ctx *actors.Context, aim *pb.Aim) {
	look := func(ctx *actors.Context) {
		r.record(ctx, "Shot", aim.Number).found = ctx.Nearby(actors.Vec3{X: aim.X, Y: aim.Y, Z: aim.Z}, hitRadius)
	}
	if r.blind {
		look(ctx)
	} else {
		ctx.AsSeen(look)
	}
}

func (r *runner) Corrected(ctx *actors.Context, c actors.Correction) {
	r.record(ctx, "Corrected", 0).correction = c
}

type rocket struct {
	pb.RocketActor
	*side
}

func (r *rocket) BeginPlay(ctx *actors.Context) {
	if r.record(ctx, "Launch", r.State.Number); ctx.HasAuthority() {
		ctx.SetVelocity(actors.Vec3{Z: rocketSpeed})
	}
}

func (r *rocket) Tick(ctx *actors.Context) {
	if !ctx.HasAuthority() {
		return
	}
	ctx.SetPosition(ctx.Position().Add(ctx.Velocity().Scale(ctx.DeltaTime())))
	if r.State.Fuse--; r.State.Fuse == 0 {
		_ = ctx.Destroy(ctx.Self()) // It has authority.
	}
}

func (r *rocket) EndPlay(ctx *actors.Context, why actors.Reason) {
	r.record(ctx, "Burst", r.State.Number).why = why
}

// drifter moves an actor by its velocity.
type drifter struct{ *side }

func (d drifter) Tick(ctx *actors.Context) {
	if ctx.HasAuthority() {
		ctx.SetPosition(ctx.Position().Add(ctx.Velocity().Scale(ctx.DeltaTime())))
		d.record(ctx, "Drift", 0)
	}
}

func (d drifter) EndPlay(ctx *actors.Context, why actors.Reason) { d.record(ctx, "End", 0).why = why }

type target struct {
	pb.TargetActor
	drifter
}

func (t *target) OnPing(ctx *actors.Context, n *pb.Note) { t.record(ctx, "Ping", n.Number) }

type slowTarget struct {
	pb.SlowTargetActor
	drifter
}

type bomb struct {
	pb.BombActor
	drifter
}

func (b *bomb) OnBeep(ctx *actors.Context, n *pb.Note) { b.record(ctx, "Beep", n.Number) }
