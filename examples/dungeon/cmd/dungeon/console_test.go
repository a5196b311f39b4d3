package main

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/dungeon"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestTwoPeopleLootAndTradeByTyping(t *testing.T) {
	server, err := dungeon.Server(func(context.Context, map[string][]string) error { return nil })
	require.NoError(t, err)
	m := worldtest.New(t, worldtest.Config{World: server})
	// sit returns a function that types lines, half a second apart, and returns all that the person has been told.
	sit := func(name string) func(lines ...string) string {
		var told strings.Builder
		ui := &dungeon.UI{Tell: func(text string) { told.WriteString(text + "\n") }}
		config, err := dungeon.Client(ui)
		require.NoError(t, err)
		c := m.Connect(name, config)
		c.AwaitLevel()
		m.Settle()
		return func(lines ...string) string {
			for _, line := range lines {
				c.Do(func(ctx *actors.Context) {
					if err := obey(ctx, c.Player(), ui, line); err != nil {
						ui.Tell(err.Error())
					}
				})
				m.Tick(15)
			}
			return told.String()
		}
	}
	ann, bob := sit("ann"), sit("bob")

	assert.Equal(t, help+"\nnothing is within reach\n", ann("dance", "use"))
	assert.Contains(t, ann("east", "stop", "use"), "you hold [sword torch]")
	ann("trade 2", "cancel", "trade 2", "offer torch", "accept")
	assert.Contains(t, bob("accept"), "you hold [torch]")
	assert.Contains(t, ann("mark", "look"), "Marker at 3, 1")
	assert.Regexp(t, `player 1 is ann, with the cards \[\], showing you ""\nplayer 2 is bob, with the cards \[\w`, bob("look"))
	assert.NotContains(t, bob(), "Marker")

	_, cards, _ := strings.Cut(ann(), "with the cards [")
	card := strings.Fields(cards)[0]
	ann("show 2 " + card)
	assert.Contains(t, bob("look"), `showing you "`+card)
}
