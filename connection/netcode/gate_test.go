package netcode

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// reissue returns the token with its private part edited and sealed again.
func reissue(t *testing.T, token []byte, edit func(*privateToken)) []byte {
	public := parsed(t, token)
	private, err := public.open(testKey.tokenCipher())
	require.NoError(t, err)
	edit(private)
	public.seal(testKey.tokenCipher(), private)
	return public.marshal()
}

func TestARequestWithAnyByteChangedGetsNoAnswer(t *testing.T) {
	s := newSim(t)
	request := parsed(t, s.token()).request()
	for i := range request {
		require.Empty(t, s.route(s.newAddr(), flipped(request, i)), "byte %d", i)
	}
	assert.Empty(t, s.hub.gate.pending)
	assert.Len(t, s.route(s.newAddr(), request), 1, "the damaged copies have not used up the token")
}

func TestAnAuthenticTokenThatDoesNotParseIsDropped(t *testing.T) {
	s := newSim(t)
	token := reissue(t, s.token(), func(p *privateToken) { p.addrs = nil })
	assert.Empty(t, s.route(s.newAddr(), parsed(t, token).request()))
	assert.Equal(t, drops{"token_invalid": 1}, s.stats().Drops)
}

func TestATokenMayNameAnyPublicAddress(t *testing.T) {
	s := newSim(t, func(cfg *ServerConfig) {
		cfg.PublicAddrs = []netip.AddrPort{netip.MustParseAddrPort("[::1]:1"), netip.MustParseAddrPort("[::ffff:127.0.0.9]:2")}
	})
	s.connect(func(cfg *TokenConfig) { cfg.Addrs = append(cfg.Addrs, netip.MustParseAddrPort("127.0.0.9:2")) })
	s.newPlayer(s.token()).step()
	assert.Equal(t, drops{"wrong_address": 1}, s.stats().Drops)
}

func TestATokenExpiresOnItsSecond(t *testing.T) {
	s := newSim(t)
	early, late := parsed(t, s.token()), parsed(t, s.token())
	s.now = epoch.Add(defaultExpiresIn - 1)
	assert.Len(t, s.route(s.newAddr(), early.request()), 1)
	s.now = epoch.Add(defaultExpiresIn)
	assert.Empty(t, s.route(s.newAddr(), late.request()))
	assert.Equal(t, drops{"token_expired": 1}, s.stats().Drops)
}

func TestATokenBelongsToTheFirstAddress(t *testing.T) {
	s := newSim(t)
	p := s.newPlayer(s.token())
	request := p.shake.token.request()
	assert.Len(t, s.route(p.addr, request), 1)
	assert.Empty(t, s.route(s.newAddr(), request))
	p.join()
	assert.Equal(t, drops{"token_reused": 1}, s.stats().Drops)
}

func TestATokenConnectsOnceEvenIfTheClockIsSetBack(t *testing.T) {
	s := newSim(t)
	p := s.connect()
	p.server.Close()
	p.incoming()
	assert.Empty(t, s.route(p.addr, p.shake.token.request()))

	s.run(defaultExpiresIn + historySweepInterval)
	require.Empty(t, s.hub.gate.history.uses)
	s.now = epoch
	assert.Empty(t, s.route(p.addr, p.shake.token.request()))
	assert.Equal(t, drops{"token_reused": 1, "token_expired": 1}, s.stats().Drops)
}

func TestAClientIDHasOneConnection(t *testing.T) {
	s := newSim(t)
	twin := func() *player { return s.newPlayer(reissue(t, s.token(), func(p *privateToken) { p.clientID = 7 })) }
	first, challenged, late := twin(), twin(), twin()
	challenged.step()
	first.join()
	challenged.step()
	late.step()
	assert.Equal(t, drops{"already_connected": 2}, s.stats().Drops)
	assert.Len(t, s.accepted, 1)

	first.server.Close()
	twin().join()
	assert.Len(t, s.accepted, 2)
}

func TestBadResponsesGetNoAnswer(t *testing.T) {
	s := newSim(t)
	p, other := s.newPlayer(s.token()), s.newPlayer(s.token())
	p.step()
	other.step()
	elsewhere := newSim(t).newPlayer(p.shake.token.marshal())
	elsewhere.step()
	respond := func(body []byte) []byte { return slices.Clone(p.shake.session.seal(kindResponse, body)) }

	for name, c := range map[string]struct {
		from   netip.AddrPort
		packet []byte
		want   string
	}{
		"from another address":       {s.newAddr(), respond(p.shake.challenge), "unknown_peer"},
		"from another applicant":     {other.addr, respond(p.shake.challenge), "forged"},
		"damaged":                    {p.addr, flipped(respond(p.shake.challenge), -1), "forged"},
		"damaged challenge":          {p.addr, respond(flipped(p.shake.challenge, 20)), "forged"},
		"another client's challenge": {p.addr, respond(other.shake.challenge), "forged"},
		"another server's challenge": {p.addr, respond(elsewhere.shake.challenge), "forged"},
		"short":                      {p.addr, respond(p.shake.challenge[:4]), "malformed"},
	} {
		before := s.stats().Drops[c.want]
		assert.Empty(t, s.route(c.from, c.packet), name)
		assert.Equal(t, before+1, s.stats().Drops[c.want], name)
	}
	require.Empty(t, s.accepted)
	p.step()
	assert.True(t, p.shake.connected)
}

func TestAnAbandonedHandshakeIsForgotten(t *testing.T) {
	for timeout, patience := range map[time.Duration]time.Duration{3 * time.Second: 3 * time.Second, -1: defaultTimeout} {
		s := newSim(t)
		p := s.newPlayer(s.token(withTimeout(timeout)))
		p.step()
		response := p.next()
		s.run(patience - upkeepInterval)
		require.Len(t, s.hub.gate.pending, 1)
		s.now = s.now.Add(upkeepInterval)
		assert.Empty(t, s.route(p.addr, response))
		s.run(upkeepInterval)
		assert.Empty(t, s.hub.gate.pending)
	}
}

func TestTheLastSeatGoesToTheFirstResponse(t *testing.T) {
	s := newSim(t, withMaxClients(1))
	slow := s.newPlayer(s.token())
	slow.step()
	fast := s.connect()
	slow.step()
	assert.True(t, slow.shake.denied)
	assert.Equal(t, drops{"server_full": 1}, s.stats().Drops)
	fast.requireWorks()
}

func TestAdmitIsAskedAgainBeforeAccept(t *testing.T) {
	var asked [][]byte
	s := newSim(t, func(cfg *ServerConfig) {
		cfg.Admit = func(userData []byte) bool {
			asked = append(asked, slices.Clone(userData))
			clear(userData)
			return len(asked) == 1
		}
	})
	p := s.newPlayer(s.token(withUserData("ada")))
	p.step()
	p.step()
	assert.Equal(t, [][]byte{padded("ada"), padded("ada")}, asked)
	assert.True(t, p.shake.denied)
	assert.Empty(t, s.accepted)
	assert.Equal(t, drops{"denied": 1}, s.stats().Drops)
}

func TestRepliesAreSmallerThanWhatTheyAnswer(t *testing.T) {
	s := newSim(t, withMaxClients(1))
	p := s.newPlayer(s.token())
	for _, sender := range []*player{p, p, s.newPlayer(s.token())} {
		packet := sender.next()
		replies := s.route(sender.addr, packet)
		require.Len(t, replies, 1)
		assert.Less(t, len(replies[0]), len(packet))
		sender.shake.receive(s.now, replies[0])
	}
}

func TestUnfinishedHandshakesAreBounded(t *testing.T) {
	s := newSim(t)
	early := s.newPlayer(s.token())
	require.Len(t, s.route(early.addr, early.shake.token.request()), 1)
	for range maxPending {
		s.route(s.newAddr(), parsed(t, s.token()).request())
	}
	assert.Len(t, s.hub.gate.pending, maxPending)
	early.join()
	s.connect().requireWorks()
	assert.Equal(t, drops{"pending_full": 1}, s.stats().Drops)
}

func TestRememberedTokensAreBounded(t *testing.T) {
	s := newSim(t)
	s.hub.gate.history.limit = 2
	s.connect()
	known := s.newPlayer(s.token())
	require.Len(t, s.route(known.addr, known.shake.token.request()), 1)
	s.newPlayer(s.token()).step()
	known.join()

	s.run(defaultExpiresIn + historySweepInterval)
	s.connect().requireWorks()
	assert.Equal(t, drops{"token_history_full": 1}, s.stats().Drops)
}

func TestClientIndexesAreDistinctAndBelowTheCapacity(t *testing.T) {
	const capacity = 4
	rapid.Check(t, func(t *rapid.T) {
		s := newSim(t, withMaxClients(capacity))
		seated := map[uint32]*player{}
		for range 20 {
			if index := rapid.Uint32Range(0, 2*capacity).Draw(t, "leaver"); seated[index] != nil {
				seated[index].server.Close()
				delete(seated, index)
			} else if len(seated) < capacity {
				p := s.connect()
				index = binary.LittleEndian.Uint32(p.shake.session.keepAlive[:])
				require.Less(t, index, uint32(capacity))
				require.Nil(t, seated[index])
				seated[index] = p
			}
			require.Equal(t, len(seated), s.stats().Clients)
		}
	})
}
