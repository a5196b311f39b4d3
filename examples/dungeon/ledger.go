package dungeon

import (
	"maps"
	"slices"
)

// ledger says who holds each item. An item is a key, so it cannot be in two places, and no key is
// ever deleted. Items that travelled in messages instead would be lost with an actor that ends.
//
// Holders are players' names, so what a player had outlasts its stay. As a mutable service
// the ledger has one user at a time, which makes each method a transaction.
type ledger struct{ holders map[string]string }

// lot is some items of one holder.
type lot struct {
	holder string
	items  []string
}

func newLedger() *ledger { return &ledger{holders: map[string]string{}} }

func (l *ledger) give(holder string, items []string) {
	for _, item := range items {
		l.holders[item] = holder
	}
}

func (l *ledger) has(o lot) bool {
	return !slices.ContainsFunc(o.items, func(item string) bool {
		holder, found := l.holders[item]
		return !found || holder != o.holder
	})
}

// swap exchanges two lots, or nothing if an item has changed hands since it was offered.
func (l *ledger) swap(a, b lot) bool {
	if !l.has(a) || !l.has(b) {
		return false
	}
	l.give(b.holder, a.items)
	l.give(a.holder, b.items)
	return true
}

// byHolder returns a copy of the ledger, with each holder's items sorted.
func (l *ledger) byHolder() map[string][]string {
	held := map[string][]string{}
	for _, item := range slices.Sorted(maps.Keys(l.holders)) {
		held[l.holders[item]] = append(held[l.holders[item]], item)
	}
	return held
}
