package arena

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
)

// The names of the levels.
const (
	lobbyLevel = "lobby"
	roundLevel = "round"
)

// seats is how many people may play, unless the host says otherwise. Bots make way for them.
const seats = 16

// Server returns the configuration of a match, or what is wrong with params, which
// may be nil. Any number of matches can share it, and so its observer.
func Server(params *pb.Params, observer Observer) (world.Config, error) {
	if err := CheckParams(params); err != nil {
		return world.Config{}, err
	}
	game, services, err := newGame(nil, observer,
		actors.Level{Name: lobbyLevel, Classes: []actors.Class{pb.LobbyClass(actors.New[lobby])}},
		actors.Level{Name: roundLevel, Classes: []actors.Class{pb.RefereeClass(actors.New[referee])}, Place: placePickups},
	)
	return world.Config{Game: game, MaxPlayers: seats, Params: proto.CloneOf(cmp.Or(params, &pb.Params{})), Services: services}, err
}

// Client returns the configuration of one client. A spectator's pilot may be nil.
func Client(pilot Pilot, observer Observer) (client.Config, error) {
	game, services, err := newGame(pilot, observer)
	return client.Config{Game: game, Services: services}, err
}

// newGame returns what the server and the clients have in common, with any levels.
func newGame(pilot Pilot, observer Observer, levels ...actors.Part) (*actors.Game, []actors.Service, error) {
	m, err := LoadMap()
	if err != nil {
		return nil, nil, err
	}
	game, err := actors.NewGame(
		gameplay.Defaults(),
		pb.ScoreboardClass(func() *scoreboard { return &scoreboard{observer: observer} }),
		pb.ProfileClass(func() *profile { return &profile{observer: observer} }),
		pb.ControllerClass(func() *controller { return &controller{pilot: pilot, observer: observer} }),
		pb.HeroClass(func() *hero { return &hero{observer: observer} }),
		pb.RocketClass(func() *rocket { return &rocket{observer: observer} }),
		pb.PickupClass(actors.New[pickup]),
		actors.Parts(levels),
	)
	return game, []actors.Service{actors.Shared(m)}, err
}

// Halt stops play for good, and leaves the players connected to read the scores.
// Call it within the match's Do. Between two levels there is nobody to tell, and
// it returns false: try again after a tick.
func Halt(ctx *actors.Context) bool {
	if !ctx.Exists(ctx.GameMode()) {
		return false
	}
	ctx.Send(ctx.GameMode(), &pb.Halt{})
	return true
}
