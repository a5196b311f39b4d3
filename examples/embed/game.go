package main

import (
	"context"
	"errors"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/embed/racepb"
)

// newGame gives the referee the service's database. A client needs none.
func newGame(db *database) (*actors.Game, error) {
	return actors.NewGame(
		racepb.RefereeClass(func() *referee { return &referee{db: db, standings: racepb.Standings{Strides: map[string]int32{}}} }),
		racepb.RunnerClass(actors.New[runner]))
}

type referee struct {
	racepb.RefereeActor
	db        *database
	standings racepb.Standings
}

// PreLogin asks the database off the tick, and the login waits for it. What it
// carries becomes the Args of the player's runner.
func (r *referee) PreLogin(ctx *actors.Context, login actors.Login) error {
	decide, db := ctx.Defer(), r.db
	actors.Go(ctx, func(context.Context) (account, error) { return db.account(login.Name), nil },
		func(ctx *actors.Context, a account, err error) {
			if a.banned {
				err = errors.New("your account is banned")
			} else if err == nil {
				err = ctx.Carry(login.ID, &racepb.Account{Wins: a.wins})
			}
			decide(ctx, err)
		})
	return nil
}

func (r *referee) ReceiveProgress(ctx *actors.Context, p *racepb.Progress) {
	if r.standings.Strides[p.Player]++; r.standings.Winner == "" && r.standings.Strides[p.Player] >= r.Args.Strides {
		r.standings.Winner = p.Player
		_ = ctx.SetResult(&r.standings)
		_ = ctx.EndMatch(p.Player + " has won on the " + r.Args.Track)
	}
}

func (r *referee) AnswerStandingsQuery(ctx *actors.Context, _ *racepb.StandingsQuery, reply actors.Reply[*racepb.Standings]) {
	_ = reply.Send(ctx, &r.standings)
}

func (r *referee) ReceiveAnnouncement(ctx *actors.Context, a *racepb.Announcement) {
	for _, player := range ctx.Players() {
		ctx.Send(player.Controller, a)
	}
}

type runner struct{ racepb.RunnerActor }

func (r *runner) BeginPlay(ctx *actors.Context) {
	if ctx.IsServer() {
		r.State.Wins = r.Args.GetWins()
	}
}

func (r *runner) OnStride(ctx *actors.Context) {
	player, _ := ctx.Caller()
	ctx.Send(ctx.GameMode(), &racepb.Progress{Player: player.Name})
}

func (r *runner) ReceiveAnnouncement(_ *actors.Context, a *racepb.Announcement) {
	r.State.Announcement = a.Text
}
