// Command door hosts a match with one door, joins it over UDP, and pushes the door open.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/door/doorpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

type door struct{ pb.DoorActor }

func (d *door) OnPush(*actors.Context) { d.State.Open = true } // On the server.

func (d *door) OnRepOpen(*actors.Context, bool) { fmt.Println("open:", d.State.Open) } // On each client.

func main() {
	hall := actors.Level{Name: "hall", Place: func(ctx *actors.Context) { pb.SpawnDoor(ctx, nil) }}
	game := must(actors.NewGame(pb.DoorClass(actors.New[door]), hall))

	server := must(host.New(host.Config{}))
	defer func() { check(server.Close()) }()
	match := must(server.Start(world.Config{Game: game}))
	token := must(match.Token("alice")) // A matchmaker hands this to the player.

	c := must(client.Dial(context.Background(), token, client.Config{Game: game}))
	defer c.Close()
	for open := false; !open; time.Sleep(time.Second / 30) {
		check(c.Update())
		check(c.Do(func(ctx *actors.Context) {
			for _, d := range pb.AllDoor(ctx) {
				view, _ := d.Read(ctx)
				if open = view.GetOpen(); !open {
					check(d.Push(ctx))
				}
			}
		}))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
