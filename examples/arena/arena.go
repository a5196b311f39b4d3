// Package arena is a small top-down shooter, written on Troupe's public API.
// "troupe demo" plays it, and it is meant to be copied.
//
// Start with arenapb/arena.proto, which declares the actors. Each has its
// server behaviour in a file of its name, and client.go has the client's.
//
// One shot touches most of them. A client calls Fire on its hero's weapon,
// which sends Damage to the first hero in the line of fire. If that one dies
// it tells its controller, which respawns it later and tells the referee, and
// the scoreboard announces the kill to everybody.
package arena

import (
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// The rules. Lengths are in metres.
const (
	// The map reaches this far from its centre each way, well past what a hero can see.
	mapReach   = 50.0
	spawnReach = 12.0

	heroSpeed   = 10.0
	heroRadius  = 1.5
	fullHealth  = 100
	respawnTime = 1500 * time.Millisecond

	weaponRange = 30.0
	shotDamage  = 25
	fullAmmo    = 20
	cooldown    = 250 * time.Millisecond

	pickupCount = 16
	pickupReach = 2.0
	restockTime = 4 * time.Second
)

// NewServer returns the server's side of the game, for world.Config. Any number
// of matches can share it, and so its observer.
func NewServer(observer Observer) (*actors.Game, error) {
	return actors.NewGame(
		pb.RefereeClass(actors.New[referee]),
		pb.ControllerClass(actors.New[controller]),
		pb.PickupClass(actors.New[pickup]),
		pb.HeroClass(func() *hero { return &hero{observer: observer} }),
		pb.WeaponClass(func() *weapon { return &weapon{observer: observer} }),
		pb.ScoreboardClass(func() *scoreboard { return &scoreboard{observer: observer} }),
	)
}

// NewClient returns one client's side of the game, for client.Config.
func NewClient(pilot Pilot, observer Observer) (*actors.Game, error) {
	return actors.NewGame(
		pb.ControllerClass(actors.New[pb.ControllerActor]),
		pb.PickupClass(actors.New[pb.PickupActor]),
		pb.HeroClass(func() *clientHero { return &clientHero{pilot: pilot, observer: observer} }),
		pb.WeaponClass(func() *clientWeapon { return &clientWeapon{observer: observer} }),
		pb.ScoreboardClass(func() *clientScoreboard { return &clientScoreboard{observer: observer} }),
	)
}

// EndRound stops all play, and leaves the players connected to read the scores.
// Give it to the match's Do.
func EndRound(ctx *actors.Context) { ctx.Send(ctx.GameMode(), &pb.Whistle{}) }
