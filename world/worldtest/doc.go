// Package worldtest runs a match and its clients inside a test, in virtual time
// and with no sockets. It runs the same actors and wire format as a host does.
//
//	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: game}})
//	alice := m.Join("alice")
//	door := worldtest.Get(m, func(ctx *actors.Context) gamepb.DoorRef { return gamepb.SpawnDoor(ctx, nil) })
//	m.Settle()
//
//	alice.Link.Lose(worldtest.Call("Door.Push"))
//	require.NoError(t, worldtest.Get(alice, door.Push))
//	m.Tick(10)
//	alice.Link.Heal()
//	m.Converge()
//	assert.True(t, worldtest.Read(alice, door.Read).GetOpen())
//
// # Sides
//
// The [Match], which stands for the server, and each [Client] are a [Side]. Do and
// On run code there, and [Get], [Read] and [Behaviour] fetch something from it.
// All of them fail the test if they cannot.
//
// # Time
//
// Ticks run only within the calls that say so, so a test may read its behaviours
// between them. [Match.Tick] runs a number of ticks, [Match.Await] runs them until
// something is true, and [Match.Settle] until nothing is under way. [Match.Converge]
// then compares every client with the server, and [Match.ConvergePaused] does so in a
// game that never rests. [Match.End] and [Match.Outcome] run the match to its end.
//
// The same seed and the same calls give the same match.
//
// # The network
//
// Each client has a [Link], which is perfect until the test gives it conditions,
// cuts it, or has it lose or hold the packets that a [Filter] selects.
package worldtest
