package worldtest

import (
	"reflect"

	"github.com/troupe-net/troupe/actors"
)

// Side is the server, as a [*Match], or a [*Client]. A type that embeds either is one too.
type Side interface {
	// Do runs fn in an actor that only this side has, and fails the test if it cannot.
	Do(fn func(ctx *actors.Context))
	// On runs fn in one of this side's actors, and fails the test if it cannot.
	On(actor actors.Ref, fn func(ctx *actors.Context))
	// tested returns the side's test, and what a failure calls the side.
	tested() (T, string)
}

func (m *Match) tested() (T, string)  { return m.t, "the server" }
func (c *Client) tested() (T, string) { return c.match.t, c.Name }

// Do runs fn on the server, as World.Do does, and fails the test if it cannot.
func (m *Match) Do(fn func(ctx *actors.Context)) {
	m.t.Helper()
	if err := m.World.Do(fn); err != nil {
		m.t.Fatalf("Do: %v", err)
	}
}

// On runs fn in one of the server's actors, as World.On does, and fails the test if it cannot.
func (m *Match) On(actor actors.Ref, fn func(ctx *actors.Context)) {
	m.t.Helper()
	if err := m.World.On(actor, fn); err != nil {
		m.t.Fatalf("On actor %d: %v", actor, err)
	}
}

// Do runs fn on the client, and fails the test if it cannot.
func (c *Client) Do(fn func(ctx *actors.Context)) {
	c.match.t.Helper()
	if err := c.Client.Do(fn); err != nil {
		c.match.t.Fatalf("%s: Do: %v", c.Name, err)
	}
}

// On runs fn in one of the client's actors, and fails the test if it cannot.
func (c *Client) On(actor actors.Ref, fn func(ctx *actors.Context)) {
	c.match.t.Helper()
	if err := c.Client.On(actor, fn); err != nil {
		c.match.t.Fatalf("%s: On actor %d: %v", c.Name, actor, err)
	}
}

// Get runs fn on a side, as Do does, and returns its result. A call without
// arguments fits as it is: Get(alice, door.Push) is the call's error.
func Get[V any](side Side, fn func(ctx *actors.Context) V) (value V) {
	t, _ := side.tested()
	t.Helper()
	side.Do(func(ctx *actors.Context) { value = fn(ctx) })
	return value
}

// Read is [Get] for a lookup, such as a reference's Read, and fails the test if
// that finds nothing. The server reads what its last tick published.
func Read[V any](side Side, lookup func(ctx *actors.Context) (V, bool)) (value V) {
	t, name := side.tested()
	t.Helper()
	found := false
	if side.Do(func(ctx *actors.Context) { value, found = lookup(ctx) }); !found {
		t.Fatalf("%s has no such %v; the actor has ended, or has not arrived", name, reflect.TypeFor[V]())
	}
	return value
}

// Behaviour returns the B of an actor on a side, which is its own behaviour or that
// of a component, and fails the test if there is none. Use it between ticks. To
// change a property on the server, use On, as nothing else notices the change at once.
func Behaviour[B any](side Side, actor actors.Ref) (behaviour B) {
	t, name := side.tested()
	t.Helper()
	found := false
	if side.On(actor, func(ctx *actors.Context) { behaviour, found = actors.Behaviour[B](ctx) }); !found {
		t.Fatalf("on %s, neither actor %d nor any of its components is a %v", name, actor, reflect.TypeFor[B]())
	}
	return behaviour
}
