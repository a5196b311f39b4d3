package dungeon

import (
	"context"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	"github.com/troupe-net/troupe/world/gameplay"
)

// Store keeps what each player carried out, by name. It may be slow, and matches call it concurrently.
type Store func(ctx context.Context, loot map[string][]string) error

// mode starts and ends the run. The gameplay.Mode in it gives each player a hero.
type mode struct {
	pb.ModeActor
	gameplay.Mode
	logins uint64
}

func newMode() *mode {
	m := &mode{Mode: gameplay.Mode{
		RespawnDelay: 3 * time.Second,
		SpawnPawn: func(ctx *actors.Context, _ actors.Player, at actors.Transform) actors.Ref {
			return pb.SpawnHero(ctx, nil, actors.At(at.Position)).Ref
		},
	}}
	for _, t := range tiles('@') {
		m.Starts = append(m.Starts, actors.Transform{Position: t.centre()})
	}
	return m
}

// PreLogin deals the newcomers into two teams.
func (m *mode) PreLogin(ctx *actors.Context, login actors.Login) error {
	for _, p := range append(login.Guests, actors.Player{ID: login.ID}) {
		if _, back := ctx.Player(p.ID); !back {
			m.logins++
			_ = ctx.Carry(p.ID, &pb.Enlistment{Team: 2 - m.logins%2})
		}
	}
	return nil
}

// Tick ends the match once nobody is left behind.
func (m *mode) Tick(ctx *actors.Context) {
	behind := func(p actors.Player) bool {
		hero, ok := ctx.Read(p.Pawn)
		return !ok || !tileAt(hero.Position).is('>')
	}
	if party := ctx.Players(); len(party) > 0 && !slices.ContainsFunc(party, behind) {
		_ = ctx.EndMatch("the party escaped")
	}
}

// EndPlay saves everybody's items in one write, so that the store never has half a trade.
func (m *mode) EndPlay(ctx *actors.Context, _ actors.Reason) {
	store, loot := actors.ServiceOf[Store](ctx), actors.ServiceOf[*ledger](ctx).byHolder()
	actors.Save(ctx, func(c context.Context) error { return store(c, loot) })
}
