package impl

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/convert"
)

func addHooks(code *cell.Code, sample any) {
	if _, ok := sample.(actors.BeginPlayHook); ok {
		code.BeginPlay = func(b any, in *cell.Instance) { b.(actors.BeginPlayHook).BeginPlay((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.TickHook); ok {
		code.Tick = func(b any, in *cell.Instance) { b.(actors.TickHook).Tick((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.PostTickHook); ok {
		code.PostTick = func(b any, in *cell.Instance) { b.(actors.PostTickHook).PostTick((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.PostRepNotifiesHook); ok {
		code.PostRepNotifies = func(b any, in *cell.Instance) { b.(actors.PostRepNotifiesHook).PostRepNotifies((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.RoleChangedHook); ok {
		code.RoleChanged = func(b any, in *cell.Instance) { b.(actors.RoleChangedHook).RoleChanged((*actors.Context)(in)) }
	}
	if _, ok := sample.(actors.EndPlayHook); ok {
		code.EndPlay = func(b any, in *cell.Instance, why actors.Reason) {
			b.(actors.EndPlayHook).EndPlay((*actors.Context)(in), why)
		}
	}
	if _, ok := sample.(actors.UndeliveredHook); ok {
		code.Undelivered = func(b any, in *cell.Instance, to uint64, m proto.Message, why actors.Reason) {
			b.(actors.UndeliveredHook).Undelivered((*actors.Context)(in), actors.Ref(to), m, why)
		}
	}
	if _, ok := sample.(actors.IsRelevantForHook); ok {
		code.IsRelevantFor = func(b any, in *cell.Instance, p cell.Player, from geom.Vec3) bool {
			return b.(actors.IsRelevantForHook).IsRelevantFor((*actors.Context)(in), convert.Player(p), from)
		}
	}
}

// addFrameworkHooks adds the hooks that only some kinds of actor have.
func addFrameworkHooks(code *cell.Code, sample any) {
	if _, ok := sample.(actors.PawnChangedHook); ok {
		code.PawnChanged = func(b any, in *cell.Instance, pawn uint64) {
			b.(actors.PawnChangedHook).PawnChanged((*actors.Context)(in), actors.Ref(pawn))
		}
	}
	if _, ok := sample.(actors.CorrectedHook); ok {
		code.Corrected = func(b any, in *cell.Instance, c cell.Correction) {
			b.(actors.CorrectedHook).Corrected((*actors.Context)(in), actors.Correction(c))
		}
	}
	if _, ok := sample.(actors.PreLoginHook); ok {
		code.PreLogin = func(b any, in *cell.Instance, l cell.Login) error {
			var guests []actors.Player
			for _, guest := range l.Guests {
				guests = append(guests, convert.Player(guest))
			}
			return b.(actors.PreLoginHook).PreLogin((*actors.Context)(in), actors.Login{
				ID: l.Player.ID, Name: l.Player.Name, Guests: guests, JoinData: l.Data,
				Spectator: l.Player.Spectator, Reconnecting: l.Reconnecting, Newcomers: l.Newcomers, Players: l.Players, Spectators: l.Spectators,
			})
		}
	}
	if _, ok := sample.(actors.PostLoginHook); ok {
		code.PostLogin = func(b any, in *cell.Instance, p cell.Player) {
			b.(actors.PostLoginHook).PostLogin((*actors.Context)(in), convert.Player(p))
		}
	}
	if _, ok := sample.(actors.LogoutHook); ok {
		code.Logout = func(b any, in *cell.Instance, p cell.Player, why actors.Reason) {
			b.(actors.LogoutHook).Logout((*actors.Context)(in), convert.Player(p), why)
		}
	}
	if _, ok := sample.(actors.ConnectionChangedHook); ok {
		code.ConnectionChanged = func(b any, in *cell.Instance, p cell.Player) {
			b.(actors.ConnectionChangedHook).ConnectionChanged((*actors.Context)(in), convert.Player(p))
		}
	}
	if _, ok := sample.(actors.SpectatorChangedHook); ok {
		code.SpectatorChanged = func(b any, in *cell.Instance, p cell.Player) {
			b.(actors.SpectatorChangedHook).SpectatorChanged((*actors.Context)(in), convert.Player(p))
		}
	}
	if _, ok := sample.(actors.HostDrainingHook); ok {
		code.HostDraining = func(b any, in *cell.Instance, left time.Duration) {
			b.(actors.HostDrainingHook).HostDraining((*actors.Context)(in), left)
		}
	}
	if _, ok := sample.(actors.LoadLevelHook); ok {
		code.LoadLevel = func(b any, in *cell.Instance, name string) error {
			return b.(actors.LoadLevelHook).LoadLevel((*actors.Context)(in), name)
		}
	}
	if _, ok := sample.(actors.PlacedDestroyedHook); ok {
		code.PlacedDestroyed = func(b any, in *cell.Instance, key string) {
			b.(actors.PlacedDestroyedHook).PlacedDestroyed((*actors.Context)(in), key)
		}
	}
}
