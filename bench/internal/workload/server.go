package workload

import (
	"math"
	"strconv"
	"sync/atomic"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/internal/workload/benchpb"
)

// spawnsPerTick keeps the filling of a large map within a handler's time limit.
const spawnsPerTick = 1000

// Server is the server's side of a workload, which any number of matches share.
type Server struct {
	Game *actors.Game

	workload Workload
	frozen   atomic.Bool
	faults   atomic.Pointer[faults]

	filled, inputs, owed atomic.Int64
}

// ServerCounts holds the totals of all of a server's matches.
type ServerCounts struct {
	// Filled counts the matches that have spawned all their actors.
	Filled int64
	// Inputs counts those that pawns have been given.
	Inputs int64
	// MulticastsOwed counts each multicast once for each player in its match.
	MulticastsOwed int64
}

// NewServer returns the server's side of a workload.
func NewServer(w Workload) (*Server, error) {
	s := &Server{workload: w}
	var err error
	s.Game, err = actors.NewGame(
		benchpb.RulesClass(func() *rules { return &rules{server: s} }),
		benchpb.BodyClass(func() *body { return &body{server: s} }),
		benchpb.SeatClass(actors.New[seat]),
		benchpb.HeraldClass(func() *herald { return &herald{server: s} }),
		w.framework(),
	)
	return s, err
}

// Freeze stops all movement, hits and multicasts, so that clients can catch up.
func (s *Server) Freeze() { s.frozen.Store(true) }

// Counts returns the totals so far.
func (s *Server) Counts() ServerCounts {
	return ServerCounts{Filled: s.filled.Load(), Inputs: s.inputs.Load(), MulticastsOwed: s.owed.Load()}
}

type rules struct {
	benchpb.RulesActor
	server *Server
	herald benchpb.HeraldRef
	// bodies holds the pawns first. Those before claimed have had a controller.
	bodies  []actors.Ref
	claimed int
	// hit and event are reused, so that the workload allocates nothing.
	hit     benchpb.Hit
	event   benchpb.Event
	faulted bool
}

func (r *rules) BeginPlay(ctx *actors.Context) {
	r.herald = benchpb.SpawnHerald(ctx, nil)
	r.spawn(ctx, max(spawnsPerTick, r.server.workload.Clients))
	if r.server.workload.Quiet {
		ctx.SetTicking(false)
		// Matches that start together do not have their events together.
		ctx.AfterTicks(1+ctx.Rand().IntN(quietTicks), func(ctx *actors.Context) {
			ctx.EveryTicks(quietTicks, r.stir)
			r.stir(ctx)
		})
	}
}

func (r *rules) spawn(ctx *actors.Context, most int) {
	w, random := &r.server.workload, ctx.Rand()
	for range min(most, w.Actors+w.Outliers-len(r.bodies)) {
		i := len(r.bodies)
		at := actors.Vec3{X: (random.Float64() - 0.5) * w.Side, Y: (random.Float64() - 0.5) * w.Side}
		if i >= w.Actors {
			at = onSquare(w.Side/2*math.Sqrt(float64(i+1)/float64(w.Actors)), random.Float64())
		}
		spawned := benchpb.SpawnBody(ctx, &benchpb.Gait{Moves: i < w.Movers},
			func(state *benchpb.Body) { state.Name = namePrefix + strconv.Itoa(i) },
			actors.At(at), actors.Facing(actors.Rotation{Yaw: random.Float64() * 360}))
		r.bodies = append(r.bodies, spawned.Ref)
	}
	if len(r.bodies) == w.Actors+w.Outliers {
		r.server.filled.Add(1)
	}
}

// onSquare returns the point a share of the way round a square, whose edges lie half from the origin.
func onSquare(half, share float64) actors.Vec3 {
	edge, along := math.Modf(4 * share)
	at := actors.Vec3{X: half, Y: (2*along - 1) * half}
	for range int(edge) {
		at.X, at.Y = -at.Y, at.X
	}
	return at
}

func (r *rules) Tick(ctx *actors.Context) {
	if w := &r.server.workload; len(r.bodies) < w.Actors+w.Outliers {
		r.spawn(ctx, spawnsPerTick)
		return
	}
	if f := r.server.faults.Load(); f != nil && !r.faulted {
		r.takeFault(ctx, f)
	}
	r.stir(ctx)
}

// stir changes one body's health, and makes a multicast if one is due.
func (r *rules) stir(ctx *actors.Context) {
	if r.server.frozen.Load() {
		return
	}
	w := &r.server.workload
	victim := ctx.Rand().IntN(w.Actors)
	ctx.Send(r.bodies[victim], &r.hit)
	if w.Quiet || ctx.Tick()%announceEvery == 0 {
		r.event.Tick, r.event.Victim = int32(ctx.Tick()), int32(victim)
		_ = r.herald.Announce(ctx, &r.event) // It reports its fault.
	}
}

// ReceiveClaim gives out the next pawn. A player beyond the workload's clients gets none.
func (r *rules) ReceiveClaim(ctx *actors.Context, _ *benchpb.Claim) {
	if w := &r.server.workload; r.claimed < w.Clients && !w.Quiet {
		_ = ctx.Possess(ctx.Sender(), r.bodies[r.claimed]) // It reports its fault.
		r.claimed++
	}
}

type seat struct{ benchpb.SeatActor }

func (*seat) BeginPlay(ctx *actors.Context) { ctx.Send(ctx.GameMode(), &benchpb.Claim{}) }

type herald struct {
	benchpb.HeraldActor
	server  *Server
	players int
}

func (h *herald) OnAnnounce(ctx *actors.Context, _ *benchpb.Event) {
	if h.players < h.server.workload.Clients { // Listing them allocates.
		h.players = len(ctx.Players())
	}
	h.server.owed.Add(int64(h.players))
}

type body struct {
	benchpb.BodyActor
	server *Server
	// x and y are the last input. It does not steer, so that a pawn moves as any mover does.
	x, y int32
}

func (b *body) BeginPlay(ctx *actors.Context) {
	ctx.SetTicking(b.Args.GetMoves())
	if sight := b.server.workload.Sight; sight > 0 {
		_ = ctx.SetCullDistance(sight) // These report their faults.
	} else {
		_ = ctx.SetRelevancy(actors.RelevancyAlways)
	}
}

func (b *body) OnInput(_ *actors.Context, input *benchpb.Axes) {
	b.x, b.y = input.X, input.Y
	b.server.inputs.Add(1)
}

func (b *body) ReceiveHit(*actors.Context, *benchpb.Hit) {
	if b.State.Health--; b.State.Health == 0 {
		b.State.Health = fullHealth
	}
}

func (b *body) Tick(ctx *actors.Context) {
	if b.server.frozen.Load() {
		return
	}
	heading := ctx.Rotation().Yaw + (2*ctx.Rand().Float64()-1)*maxTurn
	at, heading := stride(ctx.Position(), heading, b.server.workload.Side/2)
	ctx.SetPosition(at)
	ctx.SetRotation(actors.Rotation{Yaw: heading})
}

// stride moves one tick along a heading, which it mirrors at the map's edge.
func stride(from actors.Vec3, heading, edge float64) (actors.Vec3, float64) {
	sin, cos := math.Sincos(heading * math.Pi / 180)
	step := actors.Vec3{X: cos, Y: sin}.Scale(speed / TickRate)
	if math.Abs(from.X+step.X) > edge {
		step.X, heading = -step.X, 180-heading
	}
	if math.Abs(from.Y+step.Y) > edge {
		step.Y, heading = -step.Y, -heading
	}
	return from.Add(step), heading - 360*math.Floor(heading/360)
}
