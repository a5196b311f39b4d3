// These tests need GOLANG_PROTOBUF_REGISTRATION_CONFLICT=ignore, with which
// TestP12_SchemasEvolve runs them.
package evolution_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	v1 "github.com/troupe-net/troupe/internal/rules/state/testdata/evolution/v1"
	v2 "github.com/troupe-net/troupe/internal/rules/state/testdata/evolution/v2"
	v3 "github.com/troupe-net/troupe/internal/rules/state/testdata/evolution/v3"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

type oldHero struct {
	v1.HeroActor
	waves []int32
}

func (h *oldHero) OnWave(_ *actors.Context, item *v1.Item) { h.waves = append(h.waves, item.Count) }

func (h *oldHero) OnBuy(ctx *actors.Context, item *v1.Item, reply actors.Reply[*v1.Item]) {
	_ = reply.Send(ctx, &v1.Item{Count: item.Count + 1}) // The caller gets its error.
}

type newHero struct {
	v2.HeroActor
	waves []int32
}

func (h *newHero) OnWave(_ *actors.Context, item *v2.Item) { h.waves = append(h.waves, item.Count) }

func (h *newHero) OnBuy(ctx *actors.Context, item *v2.Item, reply actors.Reply[*v2.Item]) {
	_ = reply.Send(ctx, &v2.Item{Count: item.Count + 2, Rune: "new"}) // The caller gets its error.
}

func (h *newHero) OnSell(*actors.Context, *v2.Item, actors.Reply[*v2.Item]) { panic("nobody sells") }

func games(t *testing.T) (first, second, third *actors.Game) {
	first, err1 := actors.NewGame(v1.HeroClass(actors.New[oldHero]), v1.SwordClass(actors.New[v1.SwordComponent]))
	second, err2 := actors.NewGame(v2.HeroClass(actors.New[newHero]), v2.SwordClass(actors.New[v2.SwordComponent]),
		v2.ArmourClass(actors.New[v2.ArmourComponent]), v2.DragonClass(actors.New[v2.DragonActor]))
	third, err3 := actors.NewGame(v3.HeroClass(actors.New[v3.HeroActor]))
	require.NoError(t, errors.Join(err1, err2, err3))
	return first, second, third
}

// connect starts a match with one client, and returns what that client logs.
func connect(t *testing.T, server, game *actors.Game) (*worldtest.Match, *worldtest.Client, *observer.ObservedLogs) {
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: server}})
	core, logs := observer.New(zap.InfoLevel)
	c := m.Connect("ann", client.Config{Game: game, Logger: zap.New(core)})
	m.Tick(30)
	return m, c, logs
}

func TestP12_AnOldClientSkipsAndReportsWhatIsNew(t *testing.T) {
	first, second, _ := games(t)
	m, c, logs := connect(t, second, first)
	var hero v2.HeroRef
	var dragon v2.DragonRef
	m.Do(func(ctx *actors.Context) {
		dragon = v2.SpawnDragon(ctx, func(s *v2.Dragon) { s.Lair = "cave" })
		hero = v2.SpawnHero(ctx, func(s *v2.Hero) { s.HitPoints, s.Titles, s.Name = 80, []string{"Sir"}, "Ann" })
	})
	m.Settle()
	m.On(dragon.Ref, func(ctx *actors.Context) {
		d, _ := actors.Behaviour[*v2.DragonActor](ctx)
		d.State.Lair = "peak"
	})
	m.On(hero.Ref, func(ctx *actors.Context) {
		h, _ := actors.Behaviour[*newHero](ctx)
		h.State.Mana, h.State.HitPoints, h.State.Item, h.State.Speed = 5, 70, &v2.Item{Count: 3, Rune: "fire"}, 2.4
		_, err1 := v2.AddArmour(ctx, 0, func(s *v2.Armour) { s.Weight = 4 })
		_, err2 := v2.AddSword(ctx, 0, func(s *v2.Sword) { s.Edge = 6 })
		assert.NoError(t, errors.Join(err1, err2, h.Dance(ctx, &v2.Item{Count: 1}), h.Wave(ctx, &v2.Item{Count: 2, Rune: "ice"})))
	})
	m.Settle()
	var bought *v1.Item
	c.On(hero.Ref, func(ctx *actors.Context) {
		h, _ := actors.Behaviour[*oldHero](ctx)
		assert.True(t, proto.Equal(&v1.Hero{Health: 70, Name: "Ann", Retired: 9, Item: &v1.Item{Count: 3}, Speed: 2.5}, &h.State), "%v", &h.State)
		assert.Equal(t, []int32{2}, h.waves)
		assert.EqualValues(t, 6, v1.SwordOf(ctx, 0).State.Edge)
		assert.False(t, ctx.Exists(dragon.Ref))
		h.Buy(ctx, &v1.Item{Count: 10}, func(_ *actors.Context, item *v1.Item, _ error) { bought = item })
	})
	m.Settle()
	assert.EqualValues(t, 12, bought.GetCount())
	unknown := fmt.Sprint(logs.FilterField(zap.String("reason", "unknown")).All())
	for _, name := range []string{"Dragon", "Armour", "mana", "titles", "rune", "Dance"} {
		assert.Contains(t, unknown, name)
	}
}

func TestP12_ANewClientKeepsItsDefaultsAndCannotCallWhatIsNew(t *testing.T) {
	first, second, _ := games(t)
	m, c, logs := connect(t, first, second)
	var hero v1.HeroRef
	m.Do(func(ctx *actors.Context) {
		hero = v1.SpawnHero(ctx, func(s *v1.Hero) { s.Health, s.Item = 80, &v1.Item{Count: 3} })
		assert.NoError(t, hero.Wave(ctx, &v1.Item{Count: 2}))
	})
	m.Settle()
	var bought *v2.Item
	var unsold error
	c.On(hero.Ref, func(ctx *actors.Context) {
		h, _ := actors.Behaviour[*newHero](ctx)
		assert.True(t, proto.Equal(&v2.Hero{Mana: 30, HitPoints: 80, Item: &v2.Item{Count: 3}}, &h.State), "%v", &h.State)
		assert.Equal(t, []int32{2}, h.waves)
		h.Sell(ctx, &v2.Item{}, func(_ *actors.Context, _ *v2.Item, err error) { unsold = err })
		h.Buy(ctx, &v2.Item{Count: 10, Rune: "fire"}, func(_ *actors.Context, item *v2.Item, _ error) { bought = item })
	})
	m.Settle()
	assert.ErrorIs(t, unsold, reasons.Unknown)
	assert.EqualValues(t, 11, bought.GetCount())
	told := strings.Contains(fmt.Sprint(logs.FilterField(zap.String("reason", "unknown")).All()), "rune")
	assert.True(t, told || m.World.Drops()[reasons.Unknown] > 0, "neither side reports that the server skips the rune")
}

func TestP12_AChangedTypeStepOrKindOfCallIsRefusedWithWhatDiffers(t *testing.T) {
	first, _, third := games(t)
	_, c, _ := connect(t, first, third)
	for _, err := range []error{c.Err(), c.ServerErr()} {
		assert.ErrorIs(t, err, reasons.Incompatible)
		for _, difference := range []string{
			"Hero.health is int32 on the server and string on the client",
			"Hero.speed is float with step 0.5 on the server and float with step 0.25 on the client",
			"Hero.item.count is int32 on the server and sint32 on the client",
			"Hero.Wave is reliable MULTICAST on the server and unreliable queued MULTICAST on the client",
		} {
			assert.ErrorContains(t, err, difference)
		}
	}
	assert.Zero(t, c.Player().Controller)
}
