package cluster_test

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/world/cluster"
	"github.com/troupe-net/troupe/world/host"
)

// A service that embeds a host joins the cluster, and seats a player on whichever node has room.
func ExampleJoin() {
	ctx := context.Background()
	game, err := arena.Server(nil, arena.Unobserved{})
	if err != nil {
		log.Fatal(err)
	}
	h, err := host.New(host.Config{Games: []host.GameType{{Name: "arena", World: game}}})
	if err != nil {
		log.Fatal(err)
	}
	node, err := cluster.Join(ctx, h, cluster.Config{Etcd: []string{"http://127.0.0.1:2379"}, Addr: "127.0.0.1:7000"})
	if err != nil {
		log.Fatal(err)
	}
	ticket, err := node.JoinOrCreate(ctx, "arena", host.MatchOptions{Pool: "eu"}, "ann")
	if err != nil {
		log.Fatal(err)
	}
	_ = json.NewEncoder(os.Stdout).Encode(ticket) // For Ann's client.

	_ = h.Drain(ctx)
	_ = node.Close()
}
