package netcode

import (
	"bytes"
	"encoding/hex"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// redeem answers one challenge with a token, and has the server check that against another.
func (s *sim) redeem(token []byte, answered, asked string) drop {
	answer, _, err := Answer(token, []byte(answered))
	require.NoError(s.t, err)
	_, why := s.hub.gate.redeem(s.now, []byte(asked), answer)
	return why
}

func TestATokenConnectsOnceOverAllTransports(t *testing.T) {
	s := newSim(t)
	first := s.token()
	s.newPlayer(first).join()
	assert.Equal(t, dropTokenReused, s.redeem(first, "a", "a"))

	second := s.token()
	assert.Equal(t, kept, s.redeem(second, "a", "a"))
	assert.Equal(t, dropTokenReused, s.redeem(second, "b", "b"))
	s.newPlayer(second).step()
	assert.Equal(t, drops{"token_reused": 1}, s.stats().Drops)

	third := s.token()
	halfway := s.newPlayer(third)
	halfway.step()
	assert.Equal(t, kept, s.redeem(third, "a", "a"))
	halfway.step()
	assert.False(t, halfway.shake.connected)
	assert.Equal(t, drops{"token_reused": 1, "unknown_peer": 1}, s.stats().Drops)
}

func TestAHandshakeThatOutlastsARedeemedTokenDoesNotConnect(t *testing.T) {
	s := newSim(t)
	token := s.token(withLifetime(time.Second), withTimeout(time.Minute))
	halfway := s.newPlayer(token)
	halfway.step()
	response := halfway.next()
	require.Equal(t, kept, s.redeem(token, "a", "a"))
	s.run(2 * historySweepInterval)
	require.Empty(t, s.hub.gate.history.uses)
	s.route(halfway.addr, response)
	assert.Empty(t, s.accepted)
}

func TestAnAnswerIsGoodOnlyForItsChallenge(t *testing.T) {
	s := newSim(t)
	token := s.token()
	assert.Equal(t, dropForged, s.redeem(token, "a", "b"))
	assert.Equal(t, kept, s.redeem(token, "b", "b"), "a failed try does not use the token up")
}

func TestTheProofIsTheOneInTheDocs(t *testing.T) {
	ones := bytes.Repeat([]byte{1}, 33)
	page, err := os.ReadFile("../../docs/protocol-transports.md")
	require.NoError(t, err)
	assert.Contains(t, string(page), hex.EncodeToString(Key(ones).prove(ones)))
}

func FuzzRedeem(f *testing.F) {
	good, _, err := Answer(newSim(f).token(), nil)
	require.NoError(f, err)
	f.Add(good)
	f.Add(good[:sealedPartSize])
	f.Fuzz(func(t *testing.T, answer []byte) {
		s := newSim(t)
		_, why := s.hub.gate.redeem(s.now, []byte("a challenge that nobody has answered"), answer)
		assert.NotEqual(t, kept, why)
	})
}
