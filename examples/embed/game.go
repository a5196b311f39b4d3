package main

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/embed/racepb"
)

func newGame() (*actors.Game, error) {
	return actors.NewGame(racepb.RefereeClass(actors.New[referee]), racepb.RunnerClass(actors.New[runner]))
}

// referee has the match's parameters as its Args.
type referee struct{ racepb.RefereeActor }

func (r *referee) ReceiveProgress(ctx *actors.Context, p *racepb.Progress) {
	if p.Strides >= r.Args.Strides {
		_ = ctx.SetResult(p)
		_ = ctx.EndMatch("the race is over")
	}
}

// runner has its player's join data as its Args.
type runner struct{ racepb.RunnerActor }

func (r *runner) OnStride(ctx *actors.Context) {
	player, _ := ctx.Caller()
	r.State.Strides += 1 + r.Args.Wins // Each win lengthens the stride.
	ctx.Send(ctx.GameMode(), &racepb.Progress{Player: player.Name, Strides: r.State.Strides})
}
