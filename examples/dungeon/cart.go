package dungeon

import (
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
)

const (
	cartSpeed = 3
	// cartWait is for how long after the first rider others can board.
	cartWait = 2 * time.Second
)

// cart crosses with its riders, and comes back for those who missed it. It ticks only while it moves.
type cart struct {
	pb.CartActor
	home, goal actors.Vec3
	// boarded counts this trip's riders. Children would miss one who boarded in the same round.
	boarded int
}

func (c *cart) BeginPlay(ctx *actors.Context) {
	c.home, c.goal = ctx.Position(), ctx.Position()
	ctx.SetTicking(false)
}

func (c *cart) OnBoard(ctx *actors.Context) {
	if ctx.Position() != c.home {
		ctx.Refuse("the cart has left")
		return
	}
	player, _ := ctx.Caller()
	seat := actors.Vec3{Y: 0.2*float64(c.boarded%maxPlayers) - 0.3}
	_ = ctx.Attach(player.Pawn, ctx.Self(), actors.Transform{Position: seat})
	if c.boarded++; c.boarded == 1 {
		ctx.After(cartWait, func(ctx *actors.Context) {
			c.goal = actors.Vec3Of(c.Args)
			ctx.SetTicking(true)
		})
	}
}

func (c *cart) Tick(ctx *actors.Context) {
	switch at := ctx.Position(); {
	case at != c.goal:
		ctx.SetPosition(at.Towards(c.goal, cartSpeed*ctx.DeltaTime()))
	case at != c.home:
		for _, rider := range ctx.Children() {
			_ = ctx.Detach(rider)
		}
		c.goal, c.boarded = c.home, 0
	default:
		ctx.SetTicking(false)
	}
}
