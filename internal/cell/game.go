package cell

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Level is a level of a game, with the classes that the runtime spawns in it.
type Level struct {
	Name string
	// Place may be nil, and so may each class but Controller.
	Place                                func(*Instance)
	Mode, State, Controller, PlayerState *Class
}

// slot returns where the level holds its class of a kind, or nil.
func (l *Level) slot(kind troupepb.ActorOptions_Kind) **Class {
	switch kind {
	case troupepb.ActorOptions_GAME_MODE:
		return &l.Mode
	case troupepb.ActorOptions_GAME_STATE:
		return &l.State
	case troupepb.ActorOptions_CONTROLLER:
		return &l.Controller
	case troupepb.ActorOptions_PLAYER_STATE:
		return &l.PlayerState
	}
	return nil
}

// Game is the classes and levels of one side of a game. Any number of matches can share it.
type Game struct {
	recipe  Recipe
	table   *schema.Table
	classes []*Class // As in the table.
	byKey   map[any]*Class
	// levels is never empty.
	levels []*Level
	// instance may be nil. director is the class of the runtime's own actors,
	// such as the one in which an embedder's functions run.
	instance, director *Class

	onServer error
	encoders sync.Pool
}

// assembly is a game that is being put together.
type assembly struct {
	*Game
	all    []*Class
	faults []error
}

// NewGame returns the game of a recipe, or all that is wrong with it on either
// side. With no level it has one with no name.
func NewGame(recipe Recipe) (*Game, error) {
	a := assembly{Game: &Game{recipe: recipe, byKey: map[any]*Class{}}}
	defs, levels := recipe.Classes, recipe.Levels
	a.encoders.New = func() any { return new(codec.Encoder) }
	usual := a.usual(defs)
	if len(levels) == 0 {
		levels = []LevelDef{{}}
	}
	for _, def := range levels {
		a.addLevel(def, usual)
	}
	a.equip()
	a.director, _ = newClass(bareController()) // It is the runtime's own.
	a.director.Name, a.director.Kind, a.director.Defaults.Replicates = "(embedder)", troupepb.ActorOptions_GAME_MODE, false
	return a.Game, errors.Join(append(a.faults, a.index())...)
}

// With returns a game in which further classes and levels are added, or replace those of the same name.
func (g *Game) With(more Recipe) (*Game, error) { return NewGame(g.recipe.with(more)) }

// equip finds the classes of each actor's components. An actor uses the services that they do.
func (a *assembly) equip() {
	for _, c := range a.all {
		for _, d := range c.Components {
			i := slices.IndexFunc(a.all, func(other *Class) bool { return other.Name == string(d.FullName()) })
			if i < 0 {
				a.faults = append(a.faults, fmt.Errorf("%s has the component %s, which the game lacks; give NewGame its %sClass", c.Name, d.FullName(), d.Name()))
				continue
			}
			c.components, c.uses = append(c.components, a.all[i]), slices.Concat(c.uses, a.all[i].uses)
		}
	}
}

// usual adds the game's classes, and returns a level with those that hold where
// a level names none.
func (a *assembly) usual(defs []Def) (usual Level) {
	for _, def := range defs {
		if !def.fallback {
			a.assign(&usual, a.add(def))
		}
	}
	for _, def := range defs {
		if !def.fallback || a.byKey[def.code.Key] != nil {
			continue
		}
		// It is in the table even if it gives way, as the other side may spawn it.
		c := a.add(def)
		if slot := usual.slot(c.Kind); slot != nil && *slot == nil {
			*slot = c
		} else if c.Kind == troupepb.ActorOptions_GAME_INSTANCE && a.instance == nil {
			a.instance = c
		}
	}
	if usual.Controller == nil {
		usual.Controller = a.add(Define(bareController()))
	}
	return usual
}

// add returns the class of a definition, or nil if that is faulty.
func (a *assembly) add(def Def) *Class {
	if def.code == nil {
		a.faults = append(a.faults, errors.New("a class is the zero value; get each from its generated function, such as HeroClass"))
		return nil
	}
	c, err := newClass(def.code)
	if err != nil {
		a.faults = append(a.faults, err)
		return nil
	}
	c.uses = def.uses
	a.all, a.byKey[def.code.Key] = append(a.all, c), c
	a.faults = append(a.faults, def.code.Check(c.Class, false))
	a.onServer = errors.Join(a.onServer, def.code.Check(c.Class, true))
	return c
}

// assign notes a class, which may be nil, if the runtime spawns it by itself. A
// client may have several of a kind, as the server's levels may.
func (a *assembly) assign(l *Level, c *Class) {
	if c == nil {
		return
	}
	slot := l.slot(c.Kind)
	if c.Kind == troupepb.ActorOptions_GAME_INSTANCE {
		slot = &a.instance
	}
	if slot == nil {
		return
	}
	if *slot != nil && (*slot).Name != c.Name {
		err := fmt.Errorf("%s and %s are both of kind %s; register only one, or give one to a level", (*slot).Name, c.Name, c.Kind)
		if c.NeverSent() {
			a.faults = append(a.faults, err)
		} else {
			a.onServer = errors.Join(a.onServer, err)
		}
	}
	*slot = c
}

func (a *assembly) addLevel(def LevelDef, level Level) {
	if len(def.Name) > limits.KeyBytes || !utf8.ValidString(def.Name) || a.Level(def.Name) != nil {
		a.faults = append(a.faults, fmt.Errorf("a level is named %.200q; give each its own name, in UTF-8 of at most %d bytes", def.Name, limits.KeyBytes))
	}
	var own Level
	for _, d := range def.Classes {
		var c *Class
		if d.code != nil {
			c = a.byKey[d.code.Key]
		}
		if c == nil || c.code != d.code { // Levels may share a class.
			c = a.add(d)
		}
		if c != nil && level.slot(c.Kind) == nil {
			a.faults = append(a.faults, fmt.Errorf("the level %q has %s among its classes, which are for its game mode, game state, controller and player state; give it to NewGame", def.Name, c.Name))
		} else if c != nil {
			a.assign(&own, c)
			*level.slot(c.Kind) = c
		}
	}
	level.Name, level.Place = def.Name, def.Place
	a.levels = append(a.levels, &level)
}

func (a *assembly) index() (err error) {
	described := make([]*schema.Class, len(a.all))
	for i, c := range a.all {
		described[i] = c.Class
	}
	if a.table, err = schema.NewTable(described); err != nil {
		return err
	}
	a.classes = make([]*Class, len(a.all))
	for _, c := range a.all {
		a.classes[c.Index] = c
	}
	return nil
}

// Table returns the game's class table.
func (g *Game) Table() *schema.Table { return g.table }

// Class returns the game's class for an entry of its table.
func (g *Game) Class(c *schema.Class) *Class { return g.classes[c.Index] }

// FirstLevel returns the level in which a match starts, unless it is told another.
func (g *Game) FirstLevel() *Level { return g.levels[0] }

// Level returns the level of a name, or nil.
func (g *Game) Level(name string) *Level {
	if i := slices.IndexFunc(g.levels, func(l *Level) bool { return l.Name == name }); i >= 0 {
		return g.levels[i]
	}
	return nil
}

// Instance returns the class of which each side spawns one for the whole match, or nil.
func (g *Game) Instance() *Class { return g.instance }

// Director returns the class of the runtime's own actors.
func (g *Game) Director() *Class { return g.director }

// TakesForPlayer reports whether a controller or a player state of any level
// has a message's type as its spawn_args.
func (g *Game) TakesForPlayer(data proto.Message) bool {
	return slices.ContainsFunc(g.levels, func(l *Level) bool { return l.Controller.Takes(data) || l.PlayerState.Takes(data) })
}

// TakesForMatch is TakesForPlayer, for the game instance and the game modes.
func (g *Game) TakesForMatch(params proto.Message) bool {
	return g.instance.Takes(params) || slices.ContainsFunc(g.levels, func(l *Level) bool { return l.Mode.Takes(params) })
}

// CheckServer returns what keeps the game's behaviours from running a server.
func (g *Game) CheckServer() error { return g.onServer }

func (g *Game) encoder() *codec.Encoder {
	e := g.encoders.Get().(*codec.Encoder)
	codec.Begin(e)
	return e
}

func (g *Game) classOf(c *schema.Class) *Class {
	if c == g.director.Class {
		return g.director
	}
	return g.Class(c)
}
