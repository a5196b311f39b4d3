package limits

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/rules/state/statepb"
)

// newGame returns a game that records nothing, so that all growth is the runtime's.
func newGame(t *testing.T) *actors.Game {
	game, err := actors.NewGame(delivery.SeatClass(actors.New[seat]), delivery.ThingClass(actors.New[thing]), statepb.ZooClass(actors.New[zoo]))
	require.NoError(t, err)
	return game
}

// seat takes its pawn with it.
type seat struct {
	delivery.SeatActor
	pawn actors.Ref
}

func (s *seat) EndPlay(ctx *actors.Context, why actors.Reason) {
	if s.pawn != 0 && why != reasons.MatchEnded {
		_ = ctx.Destroy(s.pawn) // Drops would show a failure.
	}
}

// thing counts its clients' calls in its property N, and the server's in heard.
type thing struct {
	delivery.ThingActor
	heard int
}

func (p *thing) OnUp(*actors.Context, *delivery.Note)                     { p.State.N++ }
func (p *thing) OnUpOrdered(*actors.Context, *delivery.Note)              { p.State.N++ }
func (p *thing) OnUpReliable(*actors.Context, *delivery.Note)             { p.State.N++ }
func (p *thing) OnUpReliableQueued(*actors.Context, *delivery.Note)       { p.State.N++ }
func (p *thing) OnDown(*actors.Context, *delivery.Note)                   { p.heard++ }
func (p *thing) OnDownReliable(*actors.Context, *delivery.Note)           { p.heard++ }
func (p *thing) ReceiveNote(*actors.Context, *delivery.Note)              {}
func (p *thing) OnInput(*actors.Context, *delivery.Stick)                 {}
func (p *thing) ValidateUpReliable(*actors.Context, *delivery.Note) error { return nil }

// zoo counts its calls in its property Last, and keeps the arguments of the last.
type zoo struct {
	statepb.ZooActor
	got *statepb.Values
}

func (z *zoo) OnEcho(ctx *actors.Context, args *statepb.Values, reply actors.Reply[*statepb.Values]) {
	z.State.Last, z.got = z.State.Last+1, args
	_ = reply.Send(ctx, &statepb.Values{}) // It is small, and sent once.
}

// note returns arguments whose encoding has exactly size bytes, for a size over 200.
func note(size int) *delivery.Note {
	framing := 3
	if size > 1<<14+2 {
		framing = 4
	}
	return &delivery.Note{Padding: make([]byte, size-framing)}
}
