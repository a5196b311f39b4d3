// Package dungeon is a co-op game for four, written on Troupe's public API: loot
// the chests, trade, open the door, ride the cart over the chasm, and reach the
// stairs together. Where the arena is about speed, this is about actors that work
// together and keep secrets.
//
//	go run ./examples/dungeon/cmd/dungeon            # The server.
//	go run ./examples/dungeon/cmd/dungeon play ann   # A text client, in another terminal.
//
// # Where things are
//
// Start with dungeonpb/dungeon.proto, which declares every actor, call and message.
//
//	game.go          the classes, the services, and the server's configuration
//	presentation.go  what a client adds to the shared behaviours
//	level.go         the plan, and the actors that it places
//	mode.go          teams, the end, and a slow save
//
//	member.go        the player state, and markers that only one team has
//	components.go    its inventory, and a hand with a card for one chosen player
//	ledger.go        a mutable service that says who holds each item
//	trade.go         an actor that only two players have
//
//	hero.go          predicted walking, against walls and doors
//	fixtures.go      doors and chests, for whoever is within reach
//	cart.go          attachment
//	monster.go       an actor that ticks on the server alone
//	pathfinder.go    the service that the monsters share
//
// # A trade
//
// Items never travel in messages, which end with their actors. One ledger holds them
// all, a trade only collects consent, and one callback swaps both offers. Inventories
// are then told to look again. So a player may leave at any moment, and nothing needs
// a refund. The ledger is saved once, when the game mode ends: a crash of the
// process, or a panic in the game mode, loses that match's loot.
package dungeon
