package workload

import (
	"strconv"
	"strings"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/internal/workload/benchpb"
)

// Clients is the clients' side of a workload. The clients that share one must be
// updated one at a time.
type Clients struct {
	// Game is for the clients that decode everything, and SkimGame for those with Skim.
	// That lacks the player state, whose arrivals its clients then acknowledge, report as
	// unknown and skip: a thousand clients would otherwise hold a million actors.
	Game, SkimGame *actors.Game
	Workload       Workload
	Counts         ClientCounts

	now func() time.Time
	// movers holds the decoding clients' copies of the bodies that move.
	movers map[*replica]struct{}
	// stalest is the longest wait of any of them that has ended since the last call of Stalest.
	stalest time.Duration
}

// ClientCounts holds the totals of all the clients.
type ClientCounts struct {
	// Updates counts the new states of the decoding clients' own pawns, which change every tick.
	Updates    int64
	InputsSent int64
	Multicasts int64
}

// NewClients returns the clients' side, which times updates by a clock.
func NewClients(w Workload, now func() time.Time) (c *Clients, err error) {
	c = &Clients{Workload: w, now: now, movers: map[*replica]struct{}{}}
	shared := actors.Parts{
		benchpb.SeatClass(func() *pilot { return &pilot{clients: c, axes: benchpb.Axes{X: 45, Y: -28}} }),
		benchpb.HeraldClass(func() *listener { return &listener{counts: &c.Counts} }),
	}
	if c.Game, err = actors.NewGame(shared, w.framework(), benchpb.BodyClass(func() *replica { return &replica{clients: c} })); err != nil {
		return nil, err
	}
	c.SkimGame, err = actors.NewGame(shared, benchpb.BodyClass(actors.New[benchpb.BodyActor]))
	return c, err
}

// Stalest returns the longest that a decoding client has been without news of a mover,
// among the waits that have ended since the last call or still go on.
func (c *Clients) Stalest() time.Duration {
	stalest, now := c.stalest, c.now()
	for r := range c.movers {
		stalest = max(stalest, now.Sub(r.updated))
	}
	c.stalest = 0
	return stalest
}

// pilot sends its pawn's input.
type pilot struct {
	benchpb.SeatActor
	clients *Clients
	axes    benchpb.Axes
}

func (p *pilot) BeginPlay(ctx *actors.Context) { ctx.SetTicking(!p.clients.Workload.Quiet) }

func (p *pilot) Tick(ctx *actors.Context) {
	player, _ := ctx.OwningPlayer()
	if pawn := (benchpb.BodyRef{Ref: player.Pawn}); pawn.Ref != 0 && pawn.SendInput(ctx, &p.axes) == nil {
		p.clients.Counts.InputsSent++
	}
}

// replica is a body on a decoding client.
type replica struct {
	benchpb.BodyActor
	clients *Clients
	// updated is when a mover's last state was applied. It is zero for other bodies.
	updated time.Time
}

func (r *replica) BeginPlay(ctx *actors.Context) {
	c := r.clients
	if i, _ := strconv.Atoi(strings.TrimPrefix(r.State.Name, namePrefix)); i < c.Workload.Movers {
		r.updated, c.movers[r] = c.now(), struct{}{}
		c.stalest = max(c.stalest, r.overdue(ctx))
	}
}

// overdue returns for how long at least an arriving mover has been in sight: as long
// as it and the client's pawn would take to come this near, if they met head on.
func (r *replica) overdue(ctx *actors.Context) time.Duration {
	for _, player := range ctx.Players() {
		if pawn, ok := ctx.Read(player.Pawn); ok {
			within := r.clients.Workload.Sight - pawn.Position.Sub(ctx.Position()).Length()
			return time.Duration(max(within, 0) / (2 * speed) * float64(time.Second))
		}
	}
	return 0
}

func (r *replica) PostRepNotifies(ctx *actors.Context) {
	if ctx.Role() == actors.AutonomousProxy {
		r.clients.Counts.Updates++
	}
	r.endWait()
}

func (r *replica) EndPlay(*actors.Context, actors.Reason) {
	r.endWait()
	delete(r.clients.movers, r)
}

func (r *replica) endWait() {
	if c := r.clients; !r.updated.IsZero() {
		now := c.now()
		c.stalest, r.updated = max(c.stalest, now.Sub(r.updated)), now
	}
}

type listener struct {
	benchpb.HeraldActor
	counts *ClientCounts
}

func (l *listener) OnAnnounce(*actors.Context, *benchpb.Event) { l.counts.Multicasts++ }
