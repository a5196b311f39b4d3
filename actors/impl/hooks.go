package impl

import (
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/geom"
)

// Player returns a player as games see it.
func Player(p cell.Player) actors.Player {
	return actors.Player{
		ID: actors.PlayerID(p.ID), Name: p.Name, Bot: p.Bot, Spectator: p.Spectator, Away: p.Away,
		Controller: actors.Ref(p.Controller), State: actors.Ref(p.State), Pawn: actors.Ref(p.Pawn),
	}
}

func addHooks(code *cell.Code, sample any) {
	if _, ok := sample.(actors.BeginPlayer); ok {
		code.BeginPlay = func(b any, in *cell.Instance) { b.(actors.BeginPlayer).BeginPlay((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.Ticker); ok {
		code.Tick = func(b any, in *cell.Instance) { b.(actors.Ticker).Tick((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.PostTicker); ok {
		code.PostTick = func(b any, in *cell.Instance) { b.(actors.PostTicker).PostTick((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.PostRepNotifier); ok {
		code.PostRepNotifies = func(b any, in *cell.Instance) { b.(actors.PostRepNotifier).PostRepNotifies((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.RoleWatcher); ok {
		code.RoleChanged = func(b any, in *cell.Instance) { b.(actors.RoleWatcher).RoleChanged((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.EndPlayer); ok {
		code.EndPlay = func(b any, in *cell.Instance, why actors.Reason) {
			b.(actors.EndPlayer).EndPlay((*actors.Context)(in), why)
		}
	}
	if _, ok := sample.(actors.UndeliveredHandler); ok {
		code.Undelivered = func(b any, in *cell.Instance, to uint64, m proto.Message, why actors.Reason) {
			b.(actors.UndeliveredHandler).Undelivered((*actors.Context)(in), actors.Ref(to), m, why)
		}
	}
	if _, ok := sample.(actors.RelevancyJudge); ok {
		code.IsRelevantFor = func(b any, in *cell.Instance, p cell.Player, from geom.Vec3) bool {
			return b.(actors.RelevancyJudge).IsRelevantFor((*actors.Context)(in), Player(p), from)
		}
	}
}

// addFrameworkHooks adds the hooks that only some kinds of actor have.
func addFrameworkHooks(code *cell.Code, sample any) {
	if _, ok := sample.(actors.PawnWatcher); ok {
		code.PawnChanged = func(b any, in *cell.Instance, pawn uint64) {
			b.(actors.PawnWatcher).PawnChanged((*actors.Context)(in), actors.Ref(pawn))
		}
	}
	if _, ok := sample.(actors.CorrectionWatcher); ok {
		code.Corrected = func(b any, in *cell.Instance, c cell.Correction) {
			b.(actors.CorrectionWatcher).Corrected((*actors.Context)(in), actors.Correction(c))
		}
	}
	if _, ok := sample.(actors.PreLoginHandler); ok {
		code.PreLogin = func(b any, in *cell.Instance, l cell.Login) error {
			return b.(actors.PreLoginHandler).PreLogin((*actors.Context)(in), actors.Login{
				ID: actors.PlayerID(l.Player.ID), Name: l.Player.Name, Guests: l.Guests, Data: l.Data,
				Spectator: l.Player.Spectator, Reconnecting: l.Reconnecting, Newcomers: l.Newcomers, Players: l.Players, Spectators: l.Spectators,
			})
		}
	}
	if _, ok := sample.(actors.PostLoginHandler); ok {
		code.PostLogin = func(b any, in *cell.Instance, p cell.Player) {
			b.(actors.PostLoginHandler).PostLogin((*actors.Context)(in), Player(p))
		}
	}
	if _, ok := sample.(actors.LogoutHandler); ok {
		code.Logout = func(b any, in *cell.Instance, p cell.Player, why actors.Reason) {
			b.(actors.LogoutHandler).Logout((*actors.Context)(in), Player(p), why)
		}
	}
	if _, ok := sample.(actors.ConnectionWatcher); ok {
		code.ConnectionChanged = func(b any, in *cell.Instance, p cell.Player) {
			b.(actors.ConnectionWatcher).ConnectionChanged((*actors.Context)(in), Player(p))
		}
	}
	if _, ok := sample.(actors.SpectatorWatcher); ok {
		code.SpectatorChanged = func(b any, in *cell.Instance, p cell.Player) {
			b.(actors.SpectatorWatcher).SpectatorChanged((*actors.Context)(in), Player(p))
		}
	}
	if _, ok := sample.(actors.DrainWatcher); ok {
		code.HostDraining = func(b any, in *cell.Instance, ticksLeft int) {
			b.(actors.DrainWatcher).HostDraining((*actors.Context)(in), ticksLeft)
		}
	}
	if _, ok := sample.(actors.LevelLoader); ok {
		code.LoadLevel = func(b any, in *cell.Instance, name string) error {
			return b.(actors.LevelLoader).LoadLevel((*actors.Context)(in), name)
		}
	}
	if _, ok := sample.(actors.PlacedWatcher); ok {
		code.PlacedDestroyed = func(b any, in *cell.Instance, key string) {
			b.(actors.PlacedWatcher).PlacedDestroyed((*actors.Context)(in), key)
		}
	}
}
