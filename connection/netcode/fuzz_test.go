package netcode

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func addPackets(f *testing.F) {
	for _, packet := range malformedPackets {
		f.Add(packet)
	}
	c := newCodec(testKey, testProtocol)
	for k, size := range map[kind]int{
		kindDenied: 0, kindChallenge: challengeSize, kindResponse: challengeSize,
		kindKeepAlive: keepAliveSize, kindPayload: 1200, kindDisconnect: 0,
	} {
		f.Add(c.seal(nil, k, 1<<(10*k), make([]byte, size)))
	}
	f.Add(parsed(f, mint(f, epoch, simAddr, func(cfg *TokenConfig) { cfg.Key = Key{9} })).request())
}

func FuzzParsePacket(f *testing.F) {
	addPackets(f)
	f.Fuzz(func(t *testing.T, packet []byte) {
		var request sealedToken
		if request.parseRequest(packet) {
			require.Equal(t, packet[1:], request.request()[1:])
		}
		e, ok := parseEnvelope(slices.Clone(packet))
		if !ok {
			return
		}
		sequence := le64(e.sequence)[:e.prefix>>4]
		require.Equal(t, packet, slices.Concat([]byte{e.prefix}, sequence, e.sealed))
		c := newCodec(testKey, testProtocol)
		if body, ok := c.open(e); ok {
			require.Equal(t, packet, c.seal(nil, e.kind(), e.sequence, body))
		}
	})
}

// FuzzUnauthenticPacket sends a packet to both ends in every state. Its sender
// has none of their keys.
func FuzzUnauthenticPacket(f *testing.F) {
	addPackets(f)
	f.Fuzz(func(t *testing.T, packet []byte) {
		s := newSim(t)
		connected, joining := s.connect(), s.newPlayer(s.token())
		joining.shake.receive(s.now, slices.Clone(packet))
		joining.step()
		joining.shake.receive(s.now, slices.Clone(packet))
		connected.client.deliver(s.now, slices.Clone(packet))
		require.Empty(t, s.route(s.newAddr(), packet))
		require.Empty(t, s.route(joining.addr, packet))
		require.Empty(t, s.route(connected.addr, packet))

		require.False(t, joining.shake.connected)
		joining.step()
		require.True(t, joining.shake.connected)
		connected.requireWorks()
	})
}

func FuzzParsePublicToken(f *testing.F) {
	good := mint(f, epoch, simAddr)
	f.Add(good)
	f.Add(good[:100])
	f.Add(flipped(good, 1089))
	f.Fuzz(func(t *testing.T, b []byte) {
		sized := make([]byte, tokenSize)
		copy(sized, b)
		for _, input := range [][]byte{b, sized} {
			if token, err := parsePublicToken(input); err == nil {
				require.Equal(t, token, parsed(t, token.marshal()))
				require.False(t, newHandshake(epoch, token).expiry.Before(epoch))
			}
		}
	})
}

func FuzzParsePrivateToken(f *testing.F) {
	f.Add(parsed(f, mint(f, epoch, simAddr)).append(le64(7)))
	longest := binary.LittleEndian.AppendUint32(make([]byte, 12), maxTokenAddrs)
	f.Add(append(longest, slices.Repeat([]byte{addrIPv6}, 1000)...))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, b []byte) {
		var plain [privateTokenSize - tagSize]byte
		copy(plain[:], b)
		token, err := parsePrivateToken(&plain)
		if err != nil {
			return
		}
		var sealed sealedToken
		sealed.seal(testKey.tokenCipher(), token)
		again, err := sealed.open(testKey.tokenCipher())
		require.NoError(t, err)
		require.Equal(t, token, again)
	})
}
