package workload

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/internal/workload/benchpb"
)

// Clients is the clients' side of every workload. The clients that share one
// must be updated one at a time.
type Clients struct {
	Game   *actors.Game
	Counts ClientCounts
}

// ClientCounts holds the totals of all the clients.
type ClientCounts struct {
	// Updates counts the new states of their own pawns, which change every tick.
	Updates    int64
	InputsSent int64
	Multicasts int64
}

// NewClients returns the clients' side.
func NewClients() (*Clients, error) {
	c := &Clients{}
	var err error
	c.Game, err = actors.NewGame(
		benchpb.BodyClass(func() *replica { return &replica{counts: &c.Counts} }),
		benchpb.SeatClass(func() *pilot { return &pilot{counts: &c.Counts, axes: benchpb.Axes{X: 45, Y: -28}} }),
		benchpb.HeraldClass(func() *listener { return &listener{counts: &c.Counts} }),
	)
	return c, err
}

// pilot sends its pawn's input.
type pilot struct {
	benchpb.SeatActor
	counts *ClientCounts
	axes   benchpb.Axes
}

func (p *pilot) Tick(ctx *actors.Context) {
	player, _ := ctx.OwningPlayer()
	if pawn := (benchpb.BodyRef{Ref: player.Pawn}); pawn.Ref != 0 && pawn.SendInput(ctx, &p.axes) == nil {
		p.counts.InputsSent++
	}
}

type replica struct {
	benchpb.BodyActor
	counts *ClientCounts
}

func (r *replica) PostRepNotifies(ctx *actors.Context) {
	if ctx.Role() == actors.AutonomousProxy {
		r.counts.Updates++
	}
}

type listener struct {
	benchpb.HeraldActor
	counts *ClientCounts
}

func (l *listener) OnAnnounce(*actors.Context, *benchpb.Event) { l.counts.Multicasts++ }
