package actors

import "github.com/troupe-net/troupe/internal/cell"

// Part is something that a game is made of: a [Class], a [Level], or several [Parts].
type Part interface{ addTo(*cell.Recipe) }

// Parts is several parts as one.
type Parts []Part

func (parts Parts) addTo(r *cell.Recipe) {
	for _, p := range parts {
		if p == nil {
			p = Class{} // NewGame says what is wrong with that.
		}
		p.addTo(r)
	}
}

func (parts Parts) recipe() (r cell.Recipe) {
	parts.addTo(&r)
	return r
}

// Class is a class of the schema, joined to a behaviour. The generator writes a
// function that returns one for each class, such as HeroClass.
type Class cell.Def

func (c Class) addTo(r *cell.Recipe) { r.Classes = append(r.Classes, cell.Def(c)) }

// Game is the classes and levels of one side of a game. It never changes, and any
// number of matches or clients can share it.
type Game cell.Game

// NewGame checks each behaviour against its class, and returns the game or all
// that is wrong. A match starts in the first level. A game without levels has
// one, with no name.
func NewGame(parts ...Part) (*Game, error) { return checked(cell.NewGame(Parts(parts).recipe())) }

// With returns a game with further parts. A class or a level replaces the one of
// its name. So a client can give a class a behaviour that embeds the shared one
// and adds sights and sounds. The class keeps the services that [Uses] gave it.
func (g *Game) With(parts ...Part) (*Game, error) {
	return checked((*cell.Game)(g).With(Parts(parts).recipe()))
}

func checked(g *cell.Game, err error) (*Game, error) {
	if err != nil {
		return nil, err
	}
	return (*Game)(g), nil
}

// New is the constructor of a behaviour that needs nothing from outside.
func New[T any]() *T { return new(T) }
