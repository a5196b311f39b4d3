package dungeon

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/gameplay"
)

const maxPlayers = 4

// Server returns the configuration of a match. Any number of matches can share it.
func Server(store Store) (world.Config, error) {
	game, err := newGame()
	return world.Config{Game: game, MaxPlayers: maxPlayers, Services: []actors.Service{
		actors.Shared(store), actors.Mutable(newLedger), actors.Mutable(newPathfinder),
	}}, err
}

// newGame returns what the server and the clients have in common.
func newGame() (*actors.Game, error) {
	return actors.NewGame(
		gameplay.Defaults(),
		actors.Level{Name: "crypt", Place: place},
		actors.Uses[*ledger](pb.ModeClass(newMode)),
		actors.Uses[*ledger](pb.InventoryClass(actors.New[inventory])),
		actors.Uses[*ledger](pb.TradeClass(actors.New[trade])),
		actors.Uses[*ledger](pb.ChestClass(actors.New[chest])),
		actors.Uses[*pathfinder](pb.DoorClass(actors.New[door])),
		actors.Uses[*pathfinder](pb.MonsterClass(actors.New[monster])),
		pb.MemberClass(actors.New[member]),
		pb.HandClass(actors.New[hand]),
		pb.MarkerClass(actors.New[pb.MarkerActor]),
		pb.CartClass(actors.New[cart]),
		pb.HeroClass(newHero),
	)
}
