package netcode

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/internal/inbox"
	"github.com/troupe-net/troupe/connection/transport"
)

func TestMalformedPacketsAreDropped(t *testing.T) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		h := newHost(t, cfg)
		m, bystander, stranger := h.connectManual(), h.connectManual(), h.newManual()
		for _, sender := range []*manual{m, stranger} {
			for _, packet := range malformedPackets {
				sender.write(packet)
			}
			sender.write(m.seal(kindDenied, nil))
			sender.write(m.seal(kindChallenge, m.shake.challenge))
		}
		m.write(m.seal(kindPayload, nil))
		m.write(m.seal(kindPayload, make([]byte, transport.MaxPayload+1)))
		m.write(m.seal(kindKeepAlive, []byte{1}))
		m.write(m.seal(kindDisconnect, []byte{1}))
		want := uint64(2*(len(malformedPackets)+2) + 4)
		h.requireDrops(drops{"malformed": want})
		assert.Equal(t, 2*2+want, h.Stats().PacketsReceived, "two handshakes came first")
		m.requireWorks()
		bystander.requireWorks()
	})
}

func TestReplayedPacketsAreDropped(t *testing.T) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		h := newHost(t, cfg)
		m, bystander := h.connectManual(), h.connectManual()
		stale := m.seal(kindDisconnect, nil)
		m.shake.session.sequence += replayWindowSize
		payload := m.seal(kindPayload, []byte("once"))
		m.write(payload)
		require.Equal(t, []string{"once"}, collect(t, m.server, 1))

		m.write(payload)
		m.write(stale)
		m.write(m.shake.token.request())
		m.write(m.seal(kindResponse, m.shake.challenge))
		h.newManual().write(payload)
		h.requireDrops(drops{"replayed": 2, "already_connected": 2, "unknown_peer": 1})
		m.requireWorks()
		bystander.requireWorks()
	})
}

func TestForgedPacketsAreDropped(t *testing.T) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		h := newHost(t, cfg)
		m, bystander := h.connectManual(), h.connectManual()
		genuine := m.seal(kindPayload, []byte("genuine"))
		retyped := m.seal(kindKeepAlive, make([]byte, keepAliveSize))
		retyped[0] += byte(kindPayload - kindKeepAlive)
		wrongKey := newCodec(NewKey(), testProtocol)
		forgeries := [][]byte{
			flipped(genuine, 1),
			flipped(genuine, -tagSize-1),
			flipped(genuine, -1),
			genuine[:len(genuine)-1],
			retyped,
			wrongKey.seal(nil, kindDisconnect, 1<<60, nil),
			bystander.seal(kindDisconnect, nil),
			m.read(), // The server's own packet.
		}
		for _, packet := range forgeries {
			m.write(packet)
		}
		h.requireDrops(drops{"forged": uint64(len(forgeries))})

		m.write(genuine)
		assert.Equal(t, []string{"genuine"}, collect(t, m.server, 1), "no forgery has moved the replay window")
		m.requireWorks()
		bystander.requireWorks()
	})
}

func TestBadTokensAreDropped(t *testing.T) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		h := newHost(t, cfg)
		bystander, left, stranger := h.connectManual(), h.connectManual(), h.newManual()
		left.server.Close()
		for _, token := range [][]byte{
			h.token(func(cfg *TokenConfig) { cfg.Key = NewKey() }),
			flipped(h.token(), 100),
			h.token(func(cfg *TokenConfig) { cfg.ProtocolID++ }),
			h.token(func(cfg *TokenConfig) { cfg.Addrs = []netip.AddrPort{simAddr} }),
			mint(t, time.Now().Add(-time.Hour), h.Addr()),
			bystander.shake.token.marshal(),
			left.shake.token.marshal(),
		} {
			stranger.write(parsed(t, token).request())
		}
		left.write(left.shake.token.request())
		h.requireDrops(drops{"token_invalid": 2, "wrong_protocol": 1, "wrong_address": 1, "token_expired": 1, "token_reused": 3})
		assert.Empty(t, h.arrivals)
		bystander.requireWorks()

		good := newHandshake(time.Now(), parsed(t, h.token()))
		stranger.write(good.token.request())
		good.receive(time.Now(), stranger.read())
		assert.NotNil(t, good.challenge, "the first answer is to the first good token")
	})
}

func TestAnUnreadConnectionDropsOnlyItsOwnPayloads(t *testing.T) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		for size, room := range map[int]int{1: inbox.MaxDatagrams, transport.MaxPayload: inbox.MaxBytes / transport.MaxPayload} {
			h := newHost(t, cfg)
			m, bystander := h.connectManual(), h.connectManual()
			before := h.Stats().PacketsReceived
			for i := range uint64(room) + 5 {
				if i%32 == 0 { // Stay within the smallest kernel buffer.
					await(t, "the server to read", func() bool { return h.Stats().PacketsReceived >= before+i })
				}
				m.write(m.seal(kindPayload, payloadOfSize(size)))
			}
			h.requireDrops(drops{"queue_full": 5})
			bystander.requireWorks()
			assert.Len(t, waiting(m.server), room)
			m.requireWorks()
		}
	})
}
