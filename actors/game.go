package actors

import "github.com/troupe-net/troupe/internal/cell"

// Class is a class of the schema, joined to a behaviour. The generator writes a
// function that returns one for each class, such as HeroClass.
type Class cell.Def

// Game is the classes of one side of a game. It never changes, and any number
// of matches or clients can share it.
type Game cell.Game

// NewGame checks each behaviour against its class, and returns the game or all
// that is wrong. A server and its clients may share one game, or each have
// their own behaviours.
func NewGame(classes ...Class) (*Game, error) { return checked(cell.NewGame(defs(classes), nil)) }

func defs(classes []Class) []cell.Def {
	defs := make([]cell.Def, len(classes))
	for i, c := range classes {
		defs[i] = cell.Def(c)
	}
	return defs
}

func checked(g *cell.Game, err error) (*Game, error) {
	if err != nil {
		return nil, err
	}
	return (*Game)(g), nil
}

// New is the constructor of a behaviour that needs nothing from outside.
func New[T any]() *T { return new(T) }
