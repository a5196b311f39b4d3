package actors

import "github.com/troupe-net/troupe/internal/cell"

// Level is a map, a lobby or a round: what a match can travel to. Only the
// server needs it, as clients are told just its name.
type Level struct {
	Name string
	// Place, if not nil, spawns the level's actors, and may give them keys with
	// [Keyed]. It runs in the game mode, before that one's BeginPlay.
	Place func(ctx *Context)
	// Classes replaces the game's game mode, game state, controller or player
	// state in this level. Levels that share a class must share the value.
	Classes []Class
}

func (l Level) addTo(r *cell.Recipe) {
	def := cell.LevelDef{Name: l.Name}
	for _, c := range l.Classes {
		def.Classes = append(def.Classes, cell.Def(c))
	}
	if l.Place != nil {
		def.Place = func(in *cell.Instance) { l.Place((*Context)(in)) }
	}
	r.Levels = append(r.Levels, def)
}

// Level returns the name of the present level.
func (c *Context) Level() string { return c.in().Env().Host.Stage().Level }

// GameInstance returns this side's actor of kind GAME_INSTANCE, or zero.
func (c *Context) GameInstance() Ref { return Ref(c.in().Env().Host.Stage().Instance) }

// GameMode returns the level's actor of kind GAME_MODE, or zero, as it is on clients.
func (c *Context) GameMode() Ref { return Ref(c.in().Env().Host.Stage().Mode) }

// GameState returns the level's actor of kind GAME_STATE, or zero.
func (c *Context) GameState() Ref { return Ref(c.in().Env().Host.Stage().State) }

// Travel moves the match to a level, which may be the present one, once this
// tick's messages have been handled. Every actor but the game instance ends as
// [reasons.Travelled]. Players stay connected, and enter the new level when their client
// has loaded it. params, if not nil, becomes the Args of its game mode, and else
// the match's Params do.
func (c *Context) Travel(level string, params Message) error { return c.in().Travel(level, params) }

// Carry gives a player data, which becomes the Args of each later controller and
// player state that has its type as spawn_args, until other data of that type
// replaces it. Call it in PreLogin to set up a newcomer, and in EndPlay to take
// something into the next level.
func (c *Context) Carry(id PlayerID, data Message) error { return c.in().Carry(id, data) }

// Keyed, in a level's Place function, spawns the actor under a key by which
// clients can bind it to their map.
func Keyed(key string) SpawnOption { return option(func(b *cell.Birth) { b.Key = key }) }

// Key returns the key under which the level placed the running actor, or nothing.
func (c *Context) Key() string { return c.in().Provenance().Key }

// Placed returns the actor that the level placed under a key, and whether this side has it.
func (c *Context) Placed(key string) (Ref, bool) {
	id, _ := c.in().Placed(key)
	return Ref(id), id != 0
}

// IsPlacedDestroyed reports whether the actor that the level placed under a key is
// gone for good. A client knows that also of actors that it never had.
func (c *Context) IsPlacedDestroyed(key string) bool {
	_, destroyed := c.in().Placed(key)
	return destroyed
}
