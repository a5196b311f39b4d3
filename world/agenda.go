package world

import (
	"cmp"
	"container/heap"
	"slices"
)

// appointment is something to look at again in a later tick. It is not
// cancelled; whoever takes it checks that it still holds.
type appointment struct {
	tick        uint64
	actor, link uint64
}

// agenda holds appointments, earliest first.
type agenda []appointment

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].tick < a[j].tick }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }

// Push and Pop complete heap.Interface. Using heap.Fix instead of them saves an allocation.
func (a *agenda) Push(x any) { *a = append(*a, x.(appointment)) }

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

func (a *agenda) add(x appointment) {
	*a = append(*a, x)
	heap.Fix(a, len(*a)-1)
}

// next returns the earliest tick, or never.
func (a agenda) next() uint64 {
	if len(a) == 0 {
		return never
	}
	return a[0].tick
}

// take removes and returns the earliest appointment.
func (a *agenda) take() appointment {
	first, last := (*a)[0], len(*a)-1
	(*a)[0], *a = (*a)[last], (*a)[:last]
	if last > 0 {
		heap.Fix(a, 0)
	}
	return first
}

// keep leaves one of each appointment that still holds. A sorted list is a heap.
func (a *agenda) keep(holds func(appointment) bool) {
	*a = slices.DeleteFunc(*a, func(x appointment) bool { return !holds(x) })
	slices.SortFunc(*a, func(x, y appointment) int { return cmp.Or(cmp.Compare(x.tick, y.tick), cmp.Compare(x.actor, y.actor)) })
	*a = slices.Compact(*a)
}
