package dungeon

import (
	"fmt"
	"math"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
)

// plan is the crypt, at a metre to a tile. Clients have it too, so they predict its walls.
var plan = []string{
	"####################",
	"#@@....#....~~~~...#", // @ start, # wall, ~ chasm
	"#@@c...D....~~~~.c.#", // c chest, D door
	"#..c...#...=~~~~+..#", // = cart, + its far stop
	"#......#.m..~~~~..>#", // m monster, > stairs
	"#......#..m.~~~~...#",
	"####################",
}

// treasure holds each chest's items, in reading order. An item is its name, so no two are alike.
var treasure = [][]string{{"sword", "torch"}, {"crown"}, {"shield", "rope"}}

type tile struct{ x, y int }

func tileAt(p actors.Vec3) tile { return tile{int(math.Round(p.X)), int(math.Round(p.Y))} }

func (t tile) centre() actors.Vec3 { return actors.Vec3{X: float64(t.x), Y: float64(t.y)} }
func (t tile) is(symbol byte) bool { return plan[t.y][t.x] == symbol }
func (t tile) solid() bool         { return t.is('#') || t.is('~') }

// key names the actor that is placed on the tile.
func (t tile) key() string { return fmt.Sprintf("%d,%d", t.x, t.y) }

// tiles returns those with a symbol, in reading order.
func tiles(symbol byte) (found []tile) {
	for y, row := range plan {
		for x := range row {
			if t := (tile{x, y}); t.is(symbol) {
				found = append(found, t)
			}
		}
	}
	return found
}

func place(ctx *actors.Context) {
	for _, t := range tiles('D') {
		pb.SpawnDoor(ctx, nil, actors.At(t.centre()), actors.Keyed(t.key()))
	}
	for i, t := range tiles('c') {
		pb.SpawnChest(ctx, &pb.Goods{Items: treasure[i]}, nil, actors.At(t.centre()), actors.Keyed(t.key()))
	}
	for _, t := range tiles('m') {
		pb.SpawnMonster(ctx, nil, actors.At(t.centre()))
	}
	near, far := tiles('=')[0], tiles('+')[0]
	pb.SpawnCart(ctx, far.centre().Proto(), nil, actors.At(near.centre()), actors.Keyed(near.key()))
}
