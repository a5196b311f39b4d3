package sim

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/sim/arena"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

const (
	slabBytes, slabChange = 200_000, 2000
	slabTick              = time.Second / 30
)

// slab fills a stretch of its state with new noise in each tick.
type slab struct {
	arena.SlabActor
	noise *rand.ChaCha8
	where func(ctx *actors.Context) int
	// sums holds the checksum of the server's state at each tick.
	sums map[uint64]uint32
}

func (s *slab) Tick(ctx *actors.Context) {
	if !ctx.IsServer() {
		return
	}
	stretch := s.State.Data
	if stretch == nil {
		s.State.Data = make([]byte, slabBytes)
		stretch = s.State.Data
	} else {
		stretch = stretch[s.where(ctx):][:slabChange]
	}
	_, _ = s.noise.Read(stretch) // It cannot fail.
	s.State.Tick = ctx.Tick()
	s.sums[ctx.Tick()] = crc32.ChecksumIEEE(s.State.Data)
}

// ages describes how old a client's copy was.
type ages struct {
	// arrival is its age when it came, and worst the most that it ever had.
	arrival, worst time.Duration
	// steady is the most in the second half of the run.
	steady time.Duration
}

func followSlab(t *testing.T, seed uint64, delay time.Duration, where func(*actors.Context) int) (a ages) {
	sums := map[uint64]uint32{}
	game, err := actors.NewGame(arena.SlabClass(func() *slab {
		return &slab{noise: rand.NewChaCha8([32]byte{byte(seed)}), where: where, sums: sums}
	}))
	require.NoError(t, err)
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: game}, Seed: seed})
	var id actors.Ref
	m.Do(func(ctx *actors.Context) { id = arena.SpawnSlab(ctx, nil).Ref })
	link := emulate.Conditions{Loss: 0.2, Delay: delay}
	c := m.Connect("client", client.Config{Network: emulate.Config{Up: link, Down: link}})
	var held *slab
	require.True(t, m.Until(20*time.Second, func() bool {
		held, _ = client.Behaviour[*slab](c.Client, id)
		return held != nil
	}), "the actor has not arrived")
	const ticks = 900
	for i := range ticks {
		require.NoError(t, c.Err())
		require.Equal(t, sums[held.State.Tick], crc32.ChecksumIEEE(held.State.Data), "the copy is not the state of one tick")
		age := time.Duration(m.LastTick()-held.State.Tick) * slabTick
		if a.worst = max(a.worst, age); i == 0 {
			a.arrival = age
		} else if i >= ticks/2 {
			a.steady = max(a.steady, age)
		}
		m.Tick(1)
	}
	return a
}

func TestALargeStateStaysFreshUnderLoss(t *testing.T) {
	seeds := uint64(4)
	if brisk() {
		seeds = 1
	}
	for name, where := range map[string]func(*actors.Context) int{
		"same place":    func(*actors.Context) int { return slabBytes / 2 },
		"random place":  func(ctx *actors.Context) int { return ctx.Rand().IntN(slabBytes - slabChange + 1) },
		"moving window": func(ctx *actors.Context) int { return int(ctx.Tick() * slabChange % slabBytes) },
	} {
		for _, delay := range []time.Duration{0, 50 * time.Millisecond, 100 * time.Millisecond} {
			t.Run(fmt.Sprint(name, " ", delay), func(t *testing.T) {
				t.Parallel()
				var most ages
				for seed := range seeds {
					a := followSlab(t, seed+1, delay, where)
					most = ages{max(most.arrival, a.arrival), max(most.worst, a.worst), max(most.steady, a.steady)}
				}
				t.Logf("the oldest copy was %.2f s on arrival, %.2f s after it, and %.2f s in the last 15 s", most.arrival.Seconds(), most.worst.Seconds(), most.steady.Seconds())
				assert.LessOrEqual(t, most.worst, 2*time.Second)
			})
		}
	}
}
