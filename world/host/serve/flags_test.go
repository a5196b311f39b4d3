package serve

import (
	"bytes"
	"encoding/base64"
	"flag"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// parsed binds nothing.
func parsed(config host.Config, args ...string) (s *settings, stderr string, err error) {
	var out strings.Builder
	s, err = parse(config, Command{Name: "duel", Args: args, Stdout: &out, Stderr: &out})
	return s, out.String(), err
}

func TestByDefaultBothAddressesAreLoopback(t *testing.T) {
	s, stderr, err := parsed(duel())
	require.NoError(t, err, stderr)
	assert.Equal(t, []any{"127.0.0.1:8080", "127.0.0.1:7777", 30 * time.Second}, []any{s.http, s.host.UDP, s.host.Drain})
}

func TestAFlagOverridesAVariableAndThatTheConfiguration(t *testing.T) {
	config := duel()
	config.MaxMatches, config.Drain, config.TokenLifetime = 1, time.Second, time.Second
	t.Setenv("TROUPE_MAX_MATCHES", "2")
	t.Setenv("TROUPE_DRAIN", "2s")
	t.Setenv("TROUPE_TOKEN_LIFETIME", "")
	t.Setenv("TROUPE_ADMIN_TOKEN", "from-a-file\r\n")
	s, stderr, err := parsed(config, "--max-matches=3")
	require.NoError(t, err, stderr)
	assert.Equal(t, []any{3, 2 * time.Second, time.Second, "from-a-file"}, []any{s.host.MaxMatches, s.host.Drain, s.host.TokenLifetime, s.adminToken})

	s, _, err = parsed(config, "--drain", "0")
	require.NoError(t, err)
	assert.Negative(t, s.host.Drain, "zero would be the host's default")
}

func TestNoneIsTheSameWordAsInGo(t *testing.T) {
	t.Setenv("TROUPE_MAX_LOAD", "none")
	s, stderr, err := parsed(duel(), "--drain", "none")
	require.NoError(t, err, stderr)
	assert.EqualValues(t, limits.None, s.host.MaxLoad)
	assert.EqualValues(t, limits.None, s.host.Drain)
}

func TestABadVariableIsNamedOnce(t *testing.T) {
	t.Setenv("TROUPE_DRAIN", "30")
	t.Setenv("TROUPE_TOKEN_LIFETIME", "soon")
	_, stderr, err := parsed(duel())
	assert.ErrorIs(t, err, ErrUsage)
	assert.Contains(t, stderr, `TROUPE_DRAIN is "30"`)
	assert.Contains(t, stderr, `TROUPE_TOKEN_LIFETIME is "soon"`)
	assert.Equal(t, 3, strings.Count(stderr, "\n"), stderr)
}

func TestTheKeyIsReadInEachForm(t *testing.T) {
	key := bytes.Repeat([]byte{0xab}, 32)
	for _, text := range []string{strings.Repeat("ab", 32), strings.Repeat("AB", 32), base64.StdEncoding.EncodeToString(key)} {
		s, stderr, err := parsed(duel(), "--token-key", text)
		require.NoError(t, err, stderr)
		assert.Equal(t, netcode.Key(key), s.host.TokenKey)
	}
}

func TestThePublicAddressesAreReadInEachForm(t *testing.T) {
	s, stderr, err := parsed(duel(), "--udp", ":9000", "--public-addrs", "127.0.0.2, 127.0.0.3:1,::1,[::1]:2")
	require.NoError(t, err, stderr)
	at := netip.MustParseAddrPort
	assert.Equal(t, []netip.AddrPort{at("127.0.0.2:9000"), at("127.0.0.3:1"), at("[::1]:9000"), at("[::1]:2")}, s.host.PublicAddrs)
}

func TestABadFlagIsRefusedWithItsFix(t *testing.T) {
	for args, want := range map[string]string{
		"--http 8080": "host:port", "--udp 7777": "host:port", "--udp :7777": "give --public-addrs", "--udp [::]:7777": "give --public-addrs",
		"--public-addrs 0.0.0.0": "no player can reach", "--public-addrs 127.0.0.1:0": "no player can reach", "--public-addrs 127.0.0.1,": "no player can reach",
		"--admin-token sécret": "ASCII", "--tls-cert a.pem": "give both", "--tls-key a.pem": "give both",
		"--token-key sécret": "openssl rand", "--token-key " + strings.Repeat("00", 32): "openssl rand", "--token-lifetime 0": "positive",
		"--drain -1s": "30s, or none", "--drain 30": `invalid value "30"`, "--max-matches -1": "0 for no limit",
		"--max-load 80": "up to 1", "--max-load 0": "above 0", "--max-load NaN": "up to 1", "--log-level loud": "loud",
		"--port 1": "not defined", "start": `"start" is no flag`,
	} {
		_, stderr, err := parsed(duel(), strings.Fields(args)...)
		assert.ErrorIs(t, err, ErrUsage, args)
		assert.Contains(t, stderr, want, args)
		assert.NotContains(t, stderr, "sécret", "a secret is not echoed")
	}
	_, stderr, _ := parsed(host.Config{})
	assert.Contains(t, stderr, "has no game")
}

// Run binds only after parse has succeeded.
func TestAnAdminAddressBeyondLoopbackNeedsAToken(t *testing.T) {
	for address, local := range map[string]bool{
		"127.0.0.1:0": true, "127.0.0.9:0": true, "[::1]:0": true, "LocalHost:0": true,
		":0": false, "0.0.0.0:0": false, "[::]:0": false, "192.0.2.1:0": false, "localhost.invalid:0": false,
	} {
		_, stderr, err := parsed(duel(), "--http", address)
		assert.Equal(t, local, err == nil, address)
		assert.Equal(t, !local, strings.Contains(stderr, "give --admin-token"), address)
		_, _, err = parsed(duel(), "--http", address, "--admin-token", "secret")
		assert.NoError(t, err, address)
	}
}

func TestHelpShowsNoSecretAndTheGuideHasEveryFlag(t *testing.T) {
	t.Setenv("TROUPE_ADMIN_TOKEN", "hunter2")
	_, help, err := parsed(duel(), "--help")
	assert.ErrorIs(t, err, flag.ErrHelp)
	assert.NotContains(t, help, "hunter2")
	guide, err := os.ReadFile("../../../docs/hosting.md")
	require.NoError(t, err)
	flags := regexp.MustCompile(`(?m)^  -+(\S+)`).FindAllStringSubmatch(help, -1)
	require.NotEmpty(t, flags)
	for _, f := range flags {
		assert.True(t, bytes.Contains(guide, []byte("`--"+f[1])), "the guide lacks --%s", f[1])
	}
}
