package worldtest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestAFilterWithANameThatTheGameLacksFailsTheTest(t *testing.T) {
	for want, filter := range map[string]worldtest.Filter{
		`call "Pokee", which the game lacks; it has [Gadget.`: worldtest.Call("Pokee"),
		`call "Gadget.Down"`:   worldtest.Call("Gadget.Down"),
		`call "hing.Down"`:     worldtest.Call("hing.Down"),
		`call ""`:              worldtest.Call(""),
		`call "n"`:             worldtest.Call("n"),
		`property "N"`:         worldtest.Property(1, "N"),
		`property "Spy.blob"`:  worldtest.Property(1, "Spy.blob"),
		`call "WithinAnother"`: func(p worldtest.Packet) bool { return p.Up && worldtest.Call("WithinAnother")(p) },
	} {
		assert.Contains(t, failures(func(m *worldtest.Match, c *worldtest.Client, _ actors.Ref) {
			c.Link.Lose(filter)
			m.Tick(1)
			t.Errorf("the test went on after %s", want)
		}), want)
	}
}

func TestAClassTellsCallsOfOneNameApart(t *testing.T) {
	for name, lost := range map[string]bool{
		"AllReliable": true, "Thing.AllReliable": true, "troupe.rules.delivery.Thing.AllReliable": true, "Gadget.AllReliable": false,
	} {
		m, ann, thing := start(t, worldtest.Config{})
		ann.Link.Lose(worldtest.Call(name))
		m.On(thing, func(ctx *actors.Context) { assert.NoError(t, delivery.Self(ctx).AllReliable(ctx, &delivery.Note{})) })
		assert.Equal(t, lost, !m.Until(time.Second, m.Settled), name)
	}
}

func TestTheMatchsConditionsHoldForPresentAndLaterClientsWithNoneOfTheirOwn(t *testing.T) {
	m, ann, thing := start(t, worldtest.Config{})
	m.SetConditions(emulate.Conditions{}, emulate.Conditions{Delay: time.Second})
	bob := m.Join("bob")
	cat := m.Connect("cat", client.Config{Network: emulate.Config{Up: emulate.Conditions{Delay: time.Millisecond}}})
	m.Converge()
	m.On(thing, change)
	m.Tick(15)
	for c, want := range map[*worldtest.Client]int64{ann: 0, bob: 0, cat: 1} {
		assert.Equal(t, want, worldtest.Behaviour[*delivery.Puppet](c, thing).State.N, c.Name)
	}
}

func TestACutLinkTimesOutOnTheServerAndTheClientCanRedial(t *testing.T) {
	m, ann, thing := start(t, worldtest.Config{})
	controller := ann.Player().Controller
	ann.Link.Cut()
	m.Settle()
	require.ErrorIs(t, ann.ServerErr(), reasons.Timeout)
	m.On(thing, change)
	m.Tick(60)
	assert.Zero(t, worldtest.Behaviour[*delivery.Puppet](ann, thing).State.N)

	ann.Redial()
	ann.AwaitLevel()
	m.Converge()
	assert.Equal(t, controller, ann.Player().Controller)
	assert.EqualValues(t, 1, worldtest.Behaviour[*delivery.Puppet](ann, thing).State.N)
}

func TestAGoodbyeSurvivesOrdinaryLoss(t *testing.T) {
	for seed := range uint64(100) {
		m, ann, _ := start(t, worldtest.Config{Seed: seed, Logger: zap.NewNop()})
		ann.Link.SetConditions(emulate.Conditions{Loss: 0.2}, emulate.Conditions{})
		ann.Close()
		m.Tick(3)
		require.ErrorIs(t, ann.ServerErr(), reasons.Left, "seed %d", seed)
	}
}

func TestAGoodbyeThatIsLostLooksLikeAnAccident(t *testing.T) {
	for reason, filter := range map[actors.Reason]worldtest.Filter{
		reasons.Timeout:      worldtest.Up,
		reasons.Disconnected: func(p worldtest.Packet) bool { return p.Up && p.Data != nil },
	} {
		m, ann, _ := start(t, worldtest.Config{})
		ann.Link.Lose(filter)
		ann.Close()
		m.Await(11*time.Second, "the server to miss ann", func() bool { return ann.ServerErr() != nil })
		assert.ErrorIs(t, ann.ServerErr(), reason)
		players, err := m.World.Players()
		require.NoError(t, err)
		require.Len(t, players, 1)
		assert.True(t, players[0].Away)
	}
}
