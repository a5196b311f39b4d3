package netcode

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/connection/transport"
)

func TestPacketsRoundTripUnlessAnyBitChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		k := kind(rapid.IntRange(int(kindDenied), int(kindDisconnect)).Draw(t, "kind"))
		sequence := rapid.Uint64().Draw(t, "sequence")
		body := rapid.SliceOfN(rapid.Byte(), 0, transport.MaxPayload).Draw(t, "body")
		c := newCodec(testKey, testProtocol)
		packet := c.seal(nil, k, sequence, body)

		damaged := slices.Clone(packet)
		bit := rapid.IntRange(0, 8*len(packet)-1).Draw(t, "bit")
		damaged[bit/8] ^= 1 << (bit % 8)
		if e, ok := parseEnvelope(damaged); ok {
			_, ok = c.open(e)
			require.False(t, ok)
		}

		e := envelopeOf(t, packet)
		require.Equal(t, k, e.kind())
		require.Equal(t, sequence, e.sequence)
		got, ok := c.open(e)
		require.True(t, ok)
		require.Equal(t, string(body), string(got))
	})
}

func TestPacketsOpenOnlyWithTheirKeyAndProtocol(t *testing.T) {
	c := newCodec(testKey, testProtocol)
	for _, other := range []codec{newCodec(NewKey(), testProtocol), newCodec(testKey, testProtocol+1)} {
		_, ok := other.open(envelopeOf(t, c.seal(nil, kindPayload, 1, []byte("x"))))
		assert.False(t, ok)
	}
}

// zeroPacket returns size bytes, of which only the first is set.
func zeroPacket(prefix byte, size int) []byte { return append([]byte{prefix}, make([]byte, size-1)...) }

// malformedPackets holds datagrams that are no kind of encrypted packet.
var malformedPackets = map[string][]byte{
	"empty":                  {},
	"one byte":               {0x15},
	"one byte too short":     zeroPacket(0x15, 17),
	"one byte too long":      zeroPacket(0x85, maxPacketSize+1),
	"far too long":           zeroPacket(0x85, 4000),
	"unknown type":           zeroPacket(0x17, 40),
	"numbered request":       zeroPacket(0x10, 40),
	"short request":          zeroPacket(0, requestSize-1),
	"long request":           zeroPacket(0, requestSize+1),
	"no sequence":            zeroPacket(0x05, 40),
	"nine bytes of sequence": zeroPacket(0x95, 40),
	"no room for the tag":    zeroPacket(0x85, 24),
}

func TestMalformedPacketsDoNotParse(t *testing.T) {
	for name, packet := range malformedPackets {
		_, ok := parseEnvelope(packet)
		assert.False(t, ok, name)
	}
}

func TestBodySizes(t *testing.T) {
	for k, want := range map[kind][2]int{
		kindDenied: {0, 0}, kindChallenge: {308, 308}, kindResponse: {308, 308},
		kindKeepAlive: {8, 8}, kindPayload: {1, 1200}, kindDisconnect: {0, 0},
	} {
		for n := range 1300 {
			require.Equal(t, n >= want[0] && n <= want[1], k.fits(n), "kind %d with %d bytes", k, n)
		}
	}
}
