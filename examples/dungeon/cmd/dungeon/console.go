package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/dungeon"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
)

const help = "say look, north, south, east, west, stop, use, mark, show PLAYER CARD, trade PLAYER, offer ITEM..., accept or cancel"

var ways = map[string]actors.Vec3{"north": {Y: -1}, "south": {Y: 1}, "east": {X: 1}, "west": {X: -1}, "stop": {}}

// obey carries out one line that the person has typed.
func obey(ctx *actors.Context, me actors.Player, ui *dungeon.UI, line string) error {
	verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	if way, ok := ways[verb]; ok {
		ui.Wish = way
		return nil
	}
	member := pb.MemberRef{Ref: me.PlayerState}
	hero, _ := ctx.Read(me.Pawn)
	number, card, _ := strings.Cut(rest, " ")
	other, _ := strconv.ParseUint(number, 10, 64) // No player has the id 0.
	var trade pb.TradeRef
	if trades := pb.AllTrade(ctx); len(trades) > 0 {
		trade = trades[0]
	}
	switch verb {
	case "look":
		look(ctx, ui, hero.Position)
		return nil
	case "use":
		return use(ctx, hero.Position)
	case "mark":
		return member.Mark(ctx, hero.Position.Proto())
	case "show":
		return member.Hand().Show(ctx, &pb.Reveal{Player: other, Card: card})
	case "trade":
		return member.Propose(ctx, &pb.Partner{Player: other})
	case "offer":
		return trade.Offer(ctx, &pb.Goods{Items: strings.Fields(rest)})
	case "accept":
		terms, _ := trade.Read(ctx)
		return trade.Accept(ctx, &pb.Terms{Revision: terms.GetRevision()})
	case "cancel":
		return trade.Cancel(ctx)
	}
	return errors.New(help)
}

// look tells all that this client has been sent, which is all that its player may know.
func look(ctx *actors.Context, ui *dungeon.UI, here actors.Vec3) {
	for _, member := range pb.AllMember(ctx) {
		who, _ := member.Identity().Read(ctx)
		hand, _ := member.Hand().Read(ctx)
		ui.Tell(fmt.Sprintf("player %d is %s, with the cards %v, showing you %q", who.GetPlayer(), who.GetName(), hand.GetCards(), hand.GetShown()))
	}
	for _, actor := range ctx.Nearby(here, 20) {
		view, _ := ctx.Read(actor)
		ui.Tell(fmt.Sprintf("%s at %.0f, %.0f", strings.TrimPrefix(view.Class, "dungeon."), view.Position.X, view.Position.Y))
	}
}

// use works the nearest chest, door or cart. The server checks the reach again.
func use(ctx *actors.Context, here actors.Vec3) error {
	for _, actor := range ctx.Nearby(here, 1.5) {
		if chest, ok := pb.AsChest(ctx, actor); ok {
			return chest.Loot(ctx)
		} else if door, ok := pb.AsDoor(ctx, actor); ok {
			return door.Open(ctx)
		} else if cart, ok := pb.AsCart(ctx, actor); ok {
			return cart.Board(ctx)
		}
	}
	return errors.New("nothing is within reach")
}
