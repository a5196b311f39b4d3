// Package actors is what game code sees of Troupe.
//
// A game declares its classes in a .proto file, and "troupe gen" turns each
// into Go. A behaviour is a struct that embeds the generated type, and has a
// method for each call that it handles:
//
//	type hero struct{ game.HeroActor }
//
//	func (h *hero) OnFire(ctx *actors.Context, s *game.Shot) {
//		h.State.Ammo--   // An ordinary assignment replicates.
//		h.Tracer(ctx, s) // A call goes where the schema says.
//	}
//
//	g, err := actors.NewGame(game.HeroClass(actors.New[hero]))
//
// An actor's callbacks run one at a time, so game code takes no locks. It
// changes only its own state, reads other actors as they were at the end of
// the last tick, and asks them to change by message.
//
// A behaviour may also have any of the hooks: see [BeginPlayHook], [TickHook],
// [PostTickHook], [EndPlayHook], [PostRepNotifiesHook], [RoleChangedHook],
// [UndeliveredHook] and [IsRelevantForHook]. Some kinds of actor have more:
//
//   - a game mode: [PreLoginHook], [PostLoginHook], [LogoutHook], [HostDrainingHook]
//   - a controller: [PawnChangedHook]
//   - both of those, and a player state: [ConnectionChangedHook], [SpectatorChangedHook]
//   - a predicted pawn: [CorrectedHook]
//   - the server's game instance: [HostDrainingHook]
//   - a client's game instance: [LoadLevelHook], [PlacedDestroyedHook]
//
// Package gameplay has a default for each of those kinds. Method names that start
// with On, Receive, Answer or Validate are reserved for handlers and for the hooks of
// later releases, and [NewGame] refuses one that would never run.
//
// Whatever fails is counted and logged with a [Reason], so an error that a
// method returns may be ignored without being lost. docs/actors.md is the guide.
package actors
