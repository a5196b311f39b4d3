package game

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/starter/template/gamepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

// start returns a match with two players. It has no sockets, and its time is virtual.
func start(t *testing.T) (m *worldtest.Match, ann, bob *worldtest.Client) {
	g, err := New()
	require.NoError(t, err)
	m = worldtest.New(t, worldtest.Config{World: world.Config{Game: g}})
	ann, bob = m.Join("ann"), m.Join("bob")
	m.Settle()
	return m, ann, bob
}

// ring makes a client call the bell, and returns that.
func ring(t *testing.T, c *worldtest.Client) (bell gamepb.BellRef) {
	c.Do(func(ctx *actors.Context) {
		bell = gamepb.AllBell(ctx)[0]
		assert.NoError(t, bell.Ring(ctx))
	})
	return bell
}

func TestAHeroWalksToTheBellAndRingsIt(t *testing.T) {
	m, ann, bob := start(t)
	bad := emulate.Conditions{Loss: 0.2, Delay: 50 * time.Millisecond}
	ann.Link.SetConditions(bad, bad)

	hero := worldtest.Behaviour[*Hero](ann, ann.Player().Pawn)
	hero.Wish = actors.Vec3{X: 1}
	m.Await(5*time.Second, "ann to reach the bell", func() bool {
		at, _ := ann.Display(ann.Player().Pawn)
		return at.Position.Length() < 1
	})
	hero.Wish = actors.Vec3{}
	bell := ring(t, ann)
	m.Converge() // This fails unless every client ends with what the server has.

	seen := worldtest.Behaviour[*Bell](bob, bell.Ref)
	assert.EqualValues(t, 1, seen.State.Rings)
	assert.Equal(t, "ann", seen.State.LastRinger)
}

func TestNobodyRingsTheBellFromAfar(t *testing.T) {
	m, ann, _ := start(t)
	bell := ring(t, ann)
	m.Converge()
	assert.Zero(t, worldtest.Behaviour[*Bell](ann, bell.Ref).State.Rings)
	assert.EqualValues(t, 1, m.Drops()[reasons.OutOfReach])
}
