package host_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

func TestOnlyANamesNewestTokensStayValid(t *testing.T) {
	m := start(t, listen(t, host.Config{}), world.Config{})
	other, oldest, next := m.token("bob"), m.token("ann"), m.token("ann")
	for range 7 {
		m.token("ann")
	}
	_, err := dial(t.Context(), oldest, client.Config{})
	assert.ErrorIs(t, err, reasons.Timeout)
	m.joinWith(next, client.Config{})
	m.joinWith(other, client.Config{})
}

func TestAMatchKeepsOnlySoManyUnusedTokens(t *testing.T) {
	m := start(t, listen(t, host.Config{}), world.Config{Limits: world.Limits{Connections: 4}})
	m.join("ann")
	for i := range 1024 {
		m.token(fmt.Sprint(i))
	}
	_, err := m.Token("bob")
	assert.ErrorIs(t, err, reasons.Overloaded)
	_, err = m.Token("ann")
	require.NoError(t, err, "a player can still reconnect")
}
