// Package arena is a top-down team shooter, written on Troupe's public API.
// "troupe play" serves it to browsers, "troupe demo" plays it by itself, and it is meant to be copied.
//
//	server, err := arena.Server(&arenapb.Params{TeamSize: 3}, arena.Unobserved{})
//	match, err := h.Start(server) // h is a host.Host.
//	token, err := match.Token("ann's account")
//
//	config, err := arena.Client(arena.Autopilot("Ann"), arena.Unobserved{})
//	c, err := client.Dial(ctx, token, config)
//
// A real client replaces the autopilot with a [Pilot] that reads the keyboard,
// and draws each actor where the client's Display says.
//
// # Where things are
//
// Start with arenapb/arena.proto, which declares every actor, call and message.
// The server and the clients run the same behaviours.
//
//	game.go        the classes, the levels, and the two configurations
//	params.go      a match's rules, with their defaults and bounds
//	map.go         walls, starts and pickups, from map.json: a shared service
//	page.go        the client for browsers, whose TypeScript is in web/arena
//
//	lobby.go       the first level's game mode, which waits until all are ready
//	referee.go     a round's game mode: heroes, respawns, the score and the end
//	series.go      what both do: login, the countdown, and travel
//	teams.go       who is on which team, and the bots that fill them
//	scoreboard.go  the game state: the standing and the kill feed
//	profile.go     the player state: totals that travel, and a team's secret
//	nickname.go    checking what a player writes
//
//	controller.go  from a pilot's controls to input and calls, for people and bots
//	autopilot.go   the pilot of the bots
//	hero.go        the predicted step, damage and death
//	rifle.go       a lag-compensated shot
//	rocket.go      a predicted spawn
//	pickup.go      a prize that only one player can win
//	observer.go    the events that a client shows, or a server counts
//
// # A match
//
// Players meet in the lobby, choose nicknames and get ready. The match then travels
// to a round, which starts once all have loaded it, and ends by the clock or the
// score. In the break they get ready again, and it travels to the next. Every actor
// ends with its level, so the game mode hands a Series to the next one, and each
// profile carries a Record.
//
// # A shot
//
// The controller sends an Input with shoot set. The hero's Step runs with it on
// the client at once, which spends a bullet and shows a tracer, and on the server
// when that tick comes. There it looks at the world as the player saw it, and sends
// Damage to the first enemy in line. A hero that dies tells the referee, which scores
// the kill, has the scoreboard announce it, and later gives the player a new hero.
//
// # Porting the client
//
// A client in another language needs the schema, map.json, and to predict, the
// hero's Step. That reads only the input, the hero's predicted properties and the
// walls, which is why nothing but a pickup corrects it on a sound network.
// web/arena is such a port.
package arena
