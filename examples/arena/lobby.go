package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// lobby is the game mode of the first level, where nobody has a hero.
type lobby struct {
	pb.LobbyActor
	series
}

func (l *lobby) BeginPlay(ctx *actors.Context) {
	l.SpawnPawn = func(*actors.Context, actors.Player, actors.Transform) actors.Ref { return 0 }
	l.resume(ctx, &pb.Series{Params: l.Args}, pb.Phase_LOBBY)
}

// Tick looks at everybody afresh, so joining, leaving and losing a connection need no code of their own.
func (l *lobby) Tick(ctx *actors.Context) {
	if l.standing.Phase == pb.Phase_LOBBY {
		l.countDown(ctx, allReady(ctx))
	}
}
