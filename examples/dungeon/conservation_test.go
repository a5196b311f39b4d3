package dungeon

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	"github.com/troupe-net/troupe/world/worldtest"
)

// Replay one seed with: go test ./examples/dungeon -run 'TestItemsAreConserved/seed=7$'
func TestItemsAreConserved(t *testing.T) {
	all := slices.Concat(treasure...)
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r, dice := start(t, seed), rand.New(rand.NewPCG(seed, 0))
			party := []*player{r.ann, r.bob, r.cat, r.dan}
			for chest := range treasure {
				party[chest].loot(chest)
			}

			before, swaps := r.holdings(), 0
			for range 1000 {
				switch i, roll := dice.IntN(len(party)), dice.IntN(300); roll {
				case 0:
					party[i].Redial()
					party[i].AwaitLevel()
				case 1:
					require.NoError(t, r.World.Kick(party[i].ID, "unlucky"))
					party[i] = party[i].rejoin()
				case 2:
					party[i].Close()
					party[i] = party[i].rejoin()
				default:
					party[i].haggle(dice, party[dice.IntN(len(party))])
				}
				r.Tick(1)
				now := r.holdings()
				require.ElementsMatch(t, all, slices.Concat(slices.Collect(maps.Values(now))...))
				if !maps.EqualFunc(before, now, slices.Equal) {
					before, swaps = now, swaps+1
				}
			}
			assert.Positive(t, swaps, "a run with no swap proves nothing")

			r.Converge()
			seen := r.holdings()
			for _, p := range party {
				assert.Equal(t, seen[p.Name], p.items(), "what %s's client shows", p.Name)
			}
			require.NoError(t, r.End("").SaveErr)
			assert.Equal(t, seen, r.saved)
		})
	}
}

// holdings returns what the server's inventories show, which unlike the ledger could hold an item twice.
func (r *run) holdings() map[string][]string {
	held := map[string][]string{}
	r.Do(func(ctx *actors.Context) {
		for _, p := range ctx.Players() {
			if inventory, _ := (pb.MemberRef{Ref: p.PlayerState}).Inventory().Read(ctx); len(inventory.GetItems()) > 0 {
				held[p.Name] = inventory.GetItems()
			}
		}
	})
	return held
}

// rejoin lets the others' calls land while the player is gone, and then brings it back under its name.
func (p *player) rejoin() *player {
	p.run.Await(patience, "its connection to end", func() bool { return p.ServerErr() != nil })
	p.run.Tick(10)
	return p.run.join(p.Name)
}

// haggle makes one random move, from what the player's client shows.
func (p *player) haggle(dice *rand.Rand, other *player) {
	if !slices.Contains(p.Actors(), p.Player().PlayerState) {
		return // It has yet to arrive.
	}
	tables := worldtest.Get(p, pb.AllTrade)
	if len(tables) < 2 && dice.IntN(5) == 0 {
		p.ask(other)
	}
	if len(tables) == 0 {
		return
	}
	switch table, roll := tables[dice.IntN(len(tables))], dice.IntN(20); {
	case roll == 0:
		p.do(table.Cancel)
	case roll == 1:
		p.offer(table, treasure[dice.IntN(len(treasure))]...) // Likely not its own.
	case roll < 7:
		p.offer(table, slices.DeleteFunc(p.items(), func(string) bool { return dice.IntN(2) == 0 })...)
	default:
		p.accept(table)
	}
}
