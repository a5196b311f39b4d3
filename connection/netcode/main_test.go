package netcode

import (
	"bytes"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/troupe-net/troupe/connection/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testProtocol = 0x0102030405060708

var (
	testKey = Key{1, 2, 3}
	// epoch is where virtual time starts.
	epoch = time.Unix(1_900_000_000, 0)
	// simAddr is the address of the simulated server. Nothing is sent to it.
	simAddr = netip.MustParseAddrPort("127.0.0.1:4000")
)

// drops is the type of Stats.Drops.
type drops = map[string]uint64

// mint returns a token for the test key and protocol, unless edits change them.
func mint(t require.TestingT, now time.Time, server netip.AddrPort, edits ...func(*TokenConfig)) []byte {
	cfg := TokenConfig{Key: testKey, ProtocolID: testProtocol, Addrs: []netip.AddrPort{server}}
	for _, edit := range edits {
		edit(&cfg)
	}
	token, err := newToken(now, cfg)
	require.NoError(t, err)
	return token
}

func withTimeout(d time.Duration) func(*TokenConfig) {
	return func(cfg *TokenConfig) { cfg.Timeout = d }
}

func withLifetime(d time.Duration) func(*TokenConfig) {
	return func(cfg *TokenConfig) { cfg.ExpiresIn = d }
}

func withUserData(s string) func(*TokenConfig) {
	return func(cfg *TokenConfig) { cfg.UserData = []byte(s) }
}

func parsed(t require.TestingT, token []byte) *publicToken {
	p, err := parsePublicToken(token)
	require.NoError(t, err)
	return p
}

func envelopeOf(t require.TestingT, packet []byte) envelope {
	e, ok := parseEnvelope(packet)
	require.True(t, ok, "not a packet: %x", packet)
	return e
}

func kindsOf(t require.TestingT, packets [][]byte) []kind {
	var kinds []kind
	for _, p := range packets {
		kinds = append(kinds, envelopeOf(t, p).kind())
	}
	return kinds
}

// flipped returns a copy of b with one bit of byte i changed. A negative i
// counts from the end.
func flipped(b []byte, i int) []byte {
	b = slices.Clone(b)
	b[(i+len(b))%len(b)] ^= 1
	return b
}

func padded(userData string) []byte {
	return append([]byte(userData), make([]byte, userDataSize-len(userData))...)
}

// payloadOfSize returns n bytes that differ from those of neighbouring sizes.
func payloadOfSize(n int) []byte { return bytes.Repeat([]byte{byte(n)}, n) }

// waiting empties the queue of c.
func waiting(c transport.Conn) []string {
	var got []string
	buf := make([]byte, transport.MaxPayload)
	for {
		n, _ := c.Receive(buf)
		if n == 0 {
			return got
		}
		got = append(got, string(buf[:n]))
	}
}
