package main

import (
	"context"
	"errors"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/embed/racepb"
)

func newGame() (*actors.Game, error) {
	return actors.NewGame(racepb.RefereeClass(actors.New[referee]), racepb.RunnerClass(actors.New[runner]))
}

// referee has the match's parameters as its Args.
type referee struct {
	racepb.RefereeActor
	leader *racepb.Progress
}

// PreLogin asks the database off the tick, and the login waits for that.
func (r *referee) PreLogin(ctx *actors.Context, login actors.Login) error {
	decide := ctx.Defer()
	actors.Go(ctx, func(context.Context) (bool, error) { return licensed[login.Name], nil }, func(ctx *actors.Context, ok bool, err error) {
		if !ok {
			err = errors.New("you have no licence to race")
		}
		decide(ctx, err)
	})
	return nil
}

func (r *referee) ReceiveRules(_ *actors.Context, rules *racepb.Rules) { r.Args = rules }

func (r *referee) AnswerLeader(ctx *actors.Context, _ *racepb.Leader, reply actors.Reply[*racepb.Progress]) {
	_ = reply.Send(ctx, r.leader)
}

func (r *referee) ReceiveProgress(ctx *actors.Context, p *racepb.Progress) {
	if p.Strides > r.leader.GetStrides() {
		r.leader = p
	}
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
