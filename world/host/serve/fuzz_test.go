package serve

import (
	"context"
	"errors"
	"flag"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/netcode"
)

// FuzzSettings parses flags and variables, one to a line, and binds nothing. What it
// accepts must be safe to serve with, and what it refuses must be explained.
func FuzzSettings(f *testing.F) {
	// No name server is asked about the names that are made up.
	resolver := net.DefaultResolver
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("there is no name server")
	}}
	f.Cleanup(func() { net.DefaultResolver = resolver })

	f.Add("--http=:8080\n--admin-token\nsesame\n--drain=0", "max-matches=2\nlog-level=warn")
	f.Add("--udp=:7777\n--public-addrs=192.0.2.1, [2001:db8::1]:9", "http=[::1]:80\ntoken-key="+strings.Repeat("ab", 32))
	f.Add("--max-load=NaN\n--tls-cert=a\nextra", "http=0.0.0.0:80\nadmin-token= \ntoken-lifetime=-1s")
	f.Add("--help", "public=localhost\nudp=0.0.0.0:0")
	config := duel()
	f.Fuzz(func(t *testing.T, args, environment string) {
		values := map[string]string{}
		for line := range strings.SplitSeq(strings.ReplaceAll(environment, "\x00", ""), "\n") {
			name, value, _ := strings.Cut(line, "=")
			values[name] = value
		}
		new(settings).flags(Command{}).VisitAll(func(f *flag.Flag) { t.Setenv(variable(f.Name), values[f.Name]) })

		s, stderr, err := parsed(config, strings.FieldsFunc(args, func(r rune) bool { return r == '\n' })...)
		if err != nil {
			require.True(t, errors.Is(err, ErrUsage) || errors.Is(err, flag.ErrHelp), err)
			require.NotEmpty(t, stderr)
			return
		}
		require.Empty(t, stderr)
		name, _, err := net.SplitHostPort(s.http)
		require.NoError(t, err)
		if ip, _ := netip.ParseAddr(name); !ip.IsLoopback() && !strings.EqualFold(name, "localhost") {
			require.NotEmpty(t, s.adminToken, "the routes are open at %s", s.http)
		}
		require.Regexp(t, "^[!-~]*$", s.adminToken)
		require.Equal(t, s.tlsCert == "", s.tlsKey == "")
		c := s.host
		require.Equal(t, s.tokenKey == "", c.TokenKey == netcode.Key{})
		require.True(t, c.TokenLifetime > 0 && c.Drain != 0 && c.MaxMatches >= 0 && c.MaxLoad <= 1 && c.MaxLoad != 0, "%+v", c)
		require.Equal(t, s.publicAddrs == "", len(c.PublicAddrs) == 0)
		for _, address := range c.PublicAddrs {
			require.True(t, address.IsValid() && address.Port() != 0 && !address.Addr().IsUnspecified(), "tokens name %v", address)
		}
	})
}
