package cell

import "slices"

// Recipe is what a game is made of.
type Recipe struct {
	Classes []Def
	Levels  []LevelDef
}

// LevelDef is a level that is not yet in a game.
type LevelDef struct {
	Name    string
	Place   func(*Instance)
	Classes []Def
}

// with returns a copy of r, in which the classes and levels of more replace their
// namesakes or else follow.
func (r Recipe) with(more Recipe) Recipe {
	used := make([]bool, len(more.Classes))
	replace := func(defs []Def) []Def {
		defs = slices.Clone(defs)
		for i, old := range defs {
			if j := slices.IndexFunc(more.Classes, func(d Def) bool { return d.code != nil && !d.fallback && d.code.Key == old.code.Key }); j >= 0 {
				defs[i], used[j] = more.Classes[j], true
				defs[i].uses = slices.Concat(old.uses, defs[i].uses)
			}
		}
		return defs
	}
	next := Recipe{replace(r.Classes), slices.Clone(r.Levels)}
	for i := range next.Levels {
		next.Levels[i].Classes = replace(next.Levels[i].Classes)
	}
	for j, d := range more.Classes {
		if !used[j] {
			next.Classes = append(next.Classes, d)
		}
	}
	for _, l := range more.Levels {
		if i := slices.IndexFunc(r.Levels, func(old LevelDef) bool { return old.Name == l.Name }); i >= 0 {
			next.Levels[i] = l
		} else {
			next.Levels = append(next.Levels, l)
		}
	}
	return next
}
