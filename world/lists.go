package world

import (
	"slices"
)

// seat is one more than an entity's index in a list, or 0 if it is not in it.
type seat int32

// sit adds e to a list or removes it, in constant time. of returns an entity's
// seat in that list.
func sit(list *[]*entity, e *entity, in bool, of func(*entity) *seat) {
	switch at := *of(e); {
	case in && at == 0:
		*list = append(*list, e)
		*of(e) = seat(len(*list))
	case !in && at != 0:
		last := (*list)[len(*list)-1]
		(*list)[at-1], *of(last) = last, at
		*list, *of(e) = slices.Delete(*list, len(*list)-1, len(*list)), 0
	}
}

func tickingSeat(e *entity) *seat     { return &e.ticking }
func postTickingSeat(e *entity) *seat { return &e.postTicking }
func globalSeat(e *entity) *seat      { return &e.global }
func ownedSeat(e *entity) *seat       { return &e.owned }
func classedSeat(e *entity) *seat     { return &e.classed }
func attachedSeat(e *entity) *seat    { return &e.attached }

// enlist adds e to a list, unless its flag says that it is there.
func enlist(list *[]*entity, e *entity, flag *bool) {
	if !*flag {
		*flag, *list = true, append(*list, e)
	}
}

// shrunk is empty, but gives back the memory of a burst that is over.
func shrunk[T any](list []T) []T {
	if cap(list) > 4*len(list)+256 {
		return nil
	}
	return empty(list)
}

// empty returns a list with nothing in it, and nothing kept alive by it.
func empty[T any](list []T) []T {
	clear(list)
	return list[:0]
}
