package gameplay

import (
	"cmp"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/world/gameplay/gameplaypb"
)

// Mode is the usual rules of a game mode: it gives each player a pawn, respawns
// it, and removes it when the player leaves. A game mode's behaviour embeds it, and
// so gets the hooks PostLogin, SpectatorChanged and Logout. Its own hook of the
// same name can call Mode's. The zero value works.
type Mode struct {
	// Starts holds where pawns are spawned, in turn. The default is the origin.
	Starts []actors.Transform
	// ChooseStart, if not nil, replaces Starts.
	ChooseStart func(ctx *actors.Context, player actors.Player) actors.Transform
	// SpawnPawn spawns a player's pawn, or returns zero to give it none. The
	// default spawns a gameplaypb.Character.
	SpawnPawn func(ctx *actors.Context, player actors.Player, at actors.Transform) actors.Ref
	// RespawnDelay is how long after its pawn has ended a player gets another. With
	// zero that waits for RestartPlayer.
	RespawnDelay time.Duration

	// pawns holds the last that each player was given, even if it has ended.
	pawns   map[actors.PlayerID]actors.Ref
	started int
}

// PostLogin gives a player who is no spectator a pawn.
func (m *Mode) PostLogin(ctx *actors.Context, player actors.Player) {
	if !player.Spectator {
		m.RestartPlayer(ctx, player.ID)
	}
}

// SpectatorChanged takes the pawn of a player who now watches, and gives one to
// a spectator who now plays.
func (m *Mode) SpectatorChanged(ctx *actors.Context, player actors.Player) {
	if player.Spectator {
		if m.disembody(ctx, player); ctx.Exists(player.Controller) {
			_ = ctx.Possess(player.Controller, 0) // It may be in a vehicle.
		}
	} else if player.Controller != 0 { // Else PostLogin is still to come.
		m.RestartPlayer(ctx, player.ID)
	}
}

// Logout destroys the player's pawn.
func (m *Mode) Logout(ctx *actors.Context, player actors.Player, _ actors.Reason) {
	m.disembody(ctx, player)
}

func (m *Mode) disembody(ctx *actors.Context, player actors.Player) {
	m.discard(ctx, player.ID, cmp.Or(m.pawns[player.ID], player.Pawn))
	delete(m.pawns, player.ID)
}

// RestartPlayer gives a player a new pawn at a start, and destroys the last that
// it gave. It returns zero if the player is not in the level, or gets no pawn.
func (m *Mode) RestartPlayer(ctx *actors.Context, id actors.PlayerID) actors.Ref {
	player, ok := ctx.Player(id)
	if !ok || !ctx.Exists(player.Controller) {
		return 0
	}
	pawn := m.spawn(ctx, player)
	if pawn == 0 || ctx.Possess(player.Controller, pawn) != nil {
		return 0
	}
	if m.discard(ctx, id, m.pawns[id]); m.pawns == nil {
		m.pawns = map[actors.PlayerID]actors.Ref{}
	}
	m.pawns[id] = pawn
	ctx.Watch(pawn, func(ctx *actors.Context, _ actors.Reason) { m.respawnLater(ctx, id, pawn) })
	return pawn
}

func (m *Mode) spawn(ctx *actors.Context, player actors.Player) actors.Ref {
	var at actors.Transform
	if m.ChooseStart != nil {
		at = m.ChooseStart(ctx, player)
	} else if len(m.Starts) > 0 {
		at = m.Starts[m.started%len(m.Starts)]
		m.started++
	}
	if m.SpawnPawn != nil {
		return m.SpawnPawn(ctx, player, at)
	}
	return pb.SpawnCharacter(ctx, nil, actors.At(at.Position), actors.Facing(at.Rotation)).Ref
}

// respawnLater replaces a pawn that has ended. If its player has another by
// then, such as a vehicle, it waits for that one to end.
func (m *Mode) respawnLater(ctx *actors.Context, id actors.PlayerID, ended actors.Ref) {
	if m.RespawnDelay <= 0 || m.pawns[id] != ended {
		return
	}
	ctx.After(m.RespawnDelay, func(ctx *actors.Context) {
		switch player, _ := ctx.Player(id); {
		case m.pawns[id] != ended:
		case player.Pawn == 0:
			m.RestartPlayer(ctx, id)
		default:
			ctx.Watch(player.Pawn, func(ctx *actors.Context, _ actors.Reason) { m.respawnLater(ctx, id, ended) })
		}
	})
}

// discard destroys a player's former pawn, unless another has taken it over.
func (m *Mode) discard(ctx *actors.Context, id actors.PlayerID, pawn actors.Ref) {
	if ctx.Exists(pawn) && !slices.ContainsFunc(ctx.Players(), func(p actors.Player) bool { return p.Pawn == pawn && p.ID != id }) {
		_ = ctx.Destroy(pawn) // It exists, and this is the server.
	}
}
