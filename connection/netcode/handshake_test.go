package netcode

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/connection/transport"
)

// unanswered steps a handshake until it fails.
func unanswered(h *handshake, start time.Time) (took time.Duration, sent int, err error) {
	for ; took < time.Hour; took += resendInterval / 2 {
		packet, err := h.step(start.Add(took))
		if err != nil {
			return took, sent, err
		}
		if packet != nil {
			sent++
		}
	}
	return took, sent, nil
}

func TestAnUnansweredHandshakeFails(t *testing.T) {
	for name, c := range map[string]struct {
		timeout, age time.Duration
		challenged   bool
		took         time.Duration
		want         error
		text         string
	}{
		"no challenge":        {3 * time.Second, 0, false, 3 * time.Second, transport.ErrTimeout, "no answer"},
		"no keep-alive":       {3 * time.Second, 0, true, 3 * time.Second, transport.ErrTimeout, "fell silent"},
		"no timeout":          {-1, 0, false, defaultExpiresIn, ErrTokenExpired, "new token"},
		"expires in response": {time.Minute, 0, true, defaultExpiresIn, ErrTokenExpired, "new token"},
		"stale token":         {0, time.Minute, false, expiredTokenPatience, ErrTokenExpired, "new token"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSim(t)
			p := s.newPlayer(mint(t, s.now.Add(-c.age), simAddr, withTimeout(c.timeout)))
			if c.challenged {
				p.step()
			}
			took, sent, err := unanswered(p.shake, s.now)
			assert.ErrorIs(t, err, c.want)
			assert.ErrorContains(t, err, c.text)
			assert.Equal(t, c.took, took)
			assert.Equal(t, int(c.took/resendInterval), sent)
		})
	}
}

func TestAClientWithAWrongClockConnects(t *testing.T) {
	for _, skew := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		s, now := newSim(t), epoch.Add(skew)
		h, from := newHandshake(now, parsed(t, s.token())), s.newAddr()
		h.try(now, simAddr)
		for range 2 {
			packet, err := h.step(now)
			require.NoError(t, err)
			h.receive(now, s.route(from, packet)[0])
		}
		assert.True(t, h.connected)
	}
}

func TestAHandshakeIgnoresPacketsOutOfTurn(t *testing.T) {
	s := newSim(t)
	p := s.newPlayer(s.token())
	server := newSession(s.now, testProtocol, p.shake.token.serverKey, p.shake.token.clientKey, 0)
	give := func(k kind, size int) { p.shake.receive(s.now, server.seal(k, make([]byte, size))) }

	before := p.shake.attempt
	give(kindKeepAlive, keepAliveSize)
	give(kindChallenge, challengeSize-1)
	give(kindResponse, challengeSize)
	give(kindDenied, 1)
	p.shake.receive(s.now, flipped(server.seal(kindDenied, nil), -1))
	require.Equal(t, before, p.shake.attempt)

	p.step()
	before = p.shake.attempt
	give(kindChallenge, challengeSize)
	give(kindKeepAlive, keepAliveSize+1)
	give(kindPayload, 1)
	give(kindDisconnect, 0)
	require.Equal(t, before, p.shake.attempt)

	give(kindDenied, 0)
	_, err := p.shake.step(s.now)
	assert.ErrorIs(t, err, ErrDenied)
}

func TestAHandshakeSurvivesLossDuplicationAndReordering(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSim(t)
		p := s.newPlayer(s.token())
		var up, down [][]byte
		// pick takes the newest packet once the network has healed.
		pick := func(sent [][]byte, healed bool) [][]byte {
			if len(sent) == 0 || healed {
				return sent[max(len(sent)-1, 0):]
			}
			return rapid.SliceOfN(rapid.SampledFrom(sent), 0, 2).Draw(t, "delivered")
		}
		for round := 0; !p.shake.connected; round++ {
			require.Less(t, round, 23)
			up = append(up, p.next())
			for _, packet := range pick(up, round >= 20) {
				down = append(down, s.route(p.addr, packet)...)
			}
			s.run(resendInterval)
			down = append(down, p.incoming()...)
			for _, packet := range pick(down, round >= 20) {
				p.shake.receive(s.now, slices.Clone(packet))
			}
		}
		require.Len(t, s.accepted, 1)
	})
}
