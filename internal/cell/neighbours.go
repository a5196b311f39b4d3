package cell

import (
	"cmp"
	"slices"
)

// Neighbours collects the result of Near.
type Neighbours []neighbour

type neighbour struct {
	id       uint64
	distance float64
}

// Add adds an actor at a distance, or at any measure that grows with it.
func (n *Neighbours) Add(id uint64, distance float64) { *n = append(*n, neighbour{id, distance}) }

// Sorted returns the actors, nearest first and then by id.
func (n Neighbours) Sorted() []uint64 {
	slices.SortFunc(n, func(a, b neighbour) int { return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.id, b.id)) })
	ids := make([]uint64, len(n))
	for i := range n {
		ids[i] = n[i].id
	}
	return ids
}
