// Package game is written as a user's would be, in a module of its own.
package game

//go:generate go run github.com/troupe-net/troupe/cmd/troupe gen -I . loot/loot.proto play/hero.proto play/crate.proto play/race.proto
//go:generate go run github.com/troupe-net/troupe/cmd/troupe gen -I odd odd/names.proto odd/imports.proto odd/old.proto odd/edition.proto odd/state/state.proto odd/m/m.proto odd/v/v.proto odd/ctx/ctx.proto odd/type/type.proto odd/actors/actors.proto odd/impl/impl.proto

import (
	"github.com/troupe-net/troupe/actors"

	"example.com/game/loot"
	"example.com/game/play"
)

type hero struct{ play.HeroActor }

func (h *hero) OnOpen(ctx *actors.Context, order *play.Hero_Order, reply actors.Reply[*loot.Item]) {
	crate := play.Level_CrateRef{Ref: actors.RefOf(order.Crate)}
	crate.AskHero_Order(ctx, order, func(ctx *actors.Context, item *loot.Item, err error) {
		if err != nil {
			_ = reply.Fail(ctx, err) // The caller gets it.
			return
		}
		h.State.Bag = append(h.State.Bag, item)
		h.State.Best = max(h.State.Best, item.Rarity)
		_ = reply.Send(ctx, item) // The caller gets its error.
	})
}

type crate struct{ play.Level_CrateActor }

func (c *crate) AnswerHero_Order(ctx *actors.Context, _ *play.Hero_Order, reply actors.Reply[*loot.Item]) {
	_ = reply.Send(ctx, c.Args) // The asker gets its error.
	c.State.Open = true
}

// New returns the game.
func New() (*actors.Game, error) {
	return actors.NewGame(play.HeroClass(actors.New[hero]), play.Level_CrateClass(actors.New[crate]))
}
