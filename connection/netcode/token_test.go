package netcode

import (
	"math"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func drawAddr(t *rapid.T) netip.AddrPort {
	size := rapid.SampledFrom([]int{4, 16}).Draw(t, "size")
	ip, _ := netip.AddrFromSlice(rapid.SliceOfN(rapid.ByteRange(1, 255), size, size).Draw(t, "ip"))
	return netip.AddrPortFrom(ip, rapid.Uint16Min(1).Draw(t, "port"))
}

func TestTokensRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg := TokenConfig{
			Key:        testKey,
			ProtocolID: rapid.Uint64().Draw(t, "protocol"),
			Addrs:      rapid.SliceOfN(rapid.Custom(drawAddr), 1, maxTokenAddrs).Draw(t, "addrs"),
			UserData:   rapid.SliceOfN(rapid.Byte(), 0, userDataSize).Draw(t, "user data"),
		}
		token, err := newToken(epoch, cfg)
		require.NoError(t, err)
		public := parsed(t, token)
		require.Equal(t, cfg.ProtocolID, public.protocolID)
		require.Equal(t, cfg.Addrs, public.addrs)

		var sealed sealedToken
		require.True(t, sealed.parseRequest(public.request()))
		private, err := sealed.open(testKey.tokenCipher())
		require.NoError(t, err)
		require.Equal(t, public.terms, private.terms)
		require.Equal(t, padded(string(cfg.UserData)), private.userData[:])
		require.Equal(t, public.id(), sealed.id())
	})
}

func TestTheLargestTokenFits(t *testing.T) {
	addrs := slices.Repeat([]netip.AddrPort{netip.MustParseAddrPort("[::1]:1")}, maxTokenAddrs)
	userData := payloadOfSize(userDataSize - 1)
	token := mint(t, epoch, simAddr, func(cfg *TokenConfig) { cfg.Addrs, cfg.UserData = addrs, userData })
	private, err := parsed(t, token).open(testKey.tokenCipher())
	require.NoError(t, err)
	assert.Equal(t, addrs, private.addrs)
	assert.Equal(t, padded(string(userData)), private.userData[:])
}

func TestTokensShareNoSecrets(t *testing.T) {
	seen := map[any]bool{}
	for range 50 {
		public := parsed(t, mint(t, epoch, simAddr))
		private, err := public.open(testKey.tokenCipher())
		require.NoError(t, err)
		for _, v := range []any{public.nonce, private.clientID, private.clientKey, private.serverKey} {
			require.False(t, seen[v])
			seen[v] = true
		}
	}
}

func TestTokenTimesRoundUp(t *testing.T) {
	for given, want := range map[time.Duration]time.Duration{
		0: 10 * time.Second, 1: time.Second, time.Second: time.Second, time.Second + 1: 2 * time.Second,
		-1: 0, math.MaxInt64: math.MaxInt32 * time.Second,
	} {
		assert.Equal(t, want, parsed(t, mint(t, epoch, simAddr, withTimeout(given))).timeout(), "Timeout %v", given)
	}
	for given, want := range map[time.Duration]uint64{0: 31, 1: 1, 500 * time.Millisecond: 1, time.Second: 2} {
		token := parsed(t, mint(t, epoch.Add(500*time.Millisecond), simAddr, withLifetime(given)))
		assert.Equal(t, want, token.expires-token.created, "ExpiresIn %v", given)
	}
}

func TestNewTokenRefusesBadConfigurations(t *testing.T) {
	good := []netip.AddrPort{simAddr}
	one := func(s string) []netip.AddrPort { return []netip.AddrPort{netip.MustParseAddrPort(s)} }
	for want, cfg := range map[string]TokenConfig{
		"no Key":                  {Addrs: good},
		"0 addresses":             {Key: testKey},
		"33 addresses":            {Key: testKey, Addrs: slices.Repeat(good, 33)},
		"257 bytes":               {Key: testKey, Addrs: good, UserData: make([]byte, 257)},
		"negative ExpiresIn":      {Key: testKey, Addrs: good, ExpiresIn: -1},
		"cannot dial invalid":     {Key: testKey, Addrs: []netip.AddrPort{{}}},
		"cannot dial 0.0.0.0:1":   {Key: testKey, Addrs: one("0.0.0.0:1")},
		"cannot dial 127.0.0.1:0": {Key: testKey, Addrs: one("127.0.0.1:0")},
	} {
		_, err := NewToken(cfg)
		assert.ErrorContains(t, err, want)
	}
}

func TestDialRefusesInvalidTokens(t *testing.T) {
	good := mint(t, epoch, simAddr)
	with := func(i int, b byte) []byte {
		token := slices.Clone(good)
		token[i] = b
		return token
	}
	for want, token := range map[string][]byte{
		"0 bytes":               nil,
		"2047 bytes":            good[:tokenSize-1],
		"2049 bytes":            append(slices.Clone(good), 0),
		"does not start with":   with(11, '1'),
		"expires before":        with(28, 1),
		"0 server addresses":    with(1089, 0),
		"33 server addresses":   with(1089, 33),
		"neither IPv4 nor IPv6": with(1093, 3),
	} {
		_, err := Dial(t.Context(), token, DialConfig{})
		assert.ErrorIs(t, err, ErrInvalidToken)
		assert.ErrorContains(t, err, want)
	}
}
