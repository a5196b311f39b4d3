package host_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

func TestANodeOffersNoMatchThatWouldRefuseTheToken(t *testing.T) {
	h := listen(t, host.Config{})
	m := start(t, h, world.Config{MaxPlayers: 2})
	m.token("ann")
	search := func(names ...string) [2]bool {
		listing, own, found := hidden.Get(h).Search("", "", drive.Party{Names: names})
		require.Equal(t, found, listing.ID == m.ID())
		return [2]bool{found, own}
	}
	assert.Equal(t, [2]bool{true, true}, search("ann"))
	assert.Equal(t, [2]bool{true, false}, search("bob"))
	assert.Equal(t, [2]bool{}, search("bob", "cat"))
	m.End("")
	assert.Equal(t, [2]bool{}, search("ann"))
}
