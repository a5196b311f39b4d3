package serve

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// settings is what the configuration, the environment and the flags come to.
type settings struct {
	options
	host host.Config
	// cluster is nil unless the server has joined one.
	cluster                           fleet.Cluster
	http, adminToken, tlsCert, tlsKey string
	publicAddrs, web, tokenKey        string
	// webTransport is the address that it is bound to, if any, with the default filled in.
	webTransport            string
	openJoin, openJoinGiven bool
	logLevel                zapcore.Level
}

// variable returns the environment variable that stands for a flag.
func variable(flag string) string {
	return "TROUPE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func (s *settings) flags(command Command) *cli.Flags {
	synopsis := fmt.Sprintf("[FLAGS]\n\nEach flag is also an environment variable, such as %s for --admin-token.", variable("admin-token"))
	f, c := cli.NewFlags(command.Name, synopsis, command.Stdout, command.Stderr), &s.host
	f.StringVar(&s.http, "http", "127.0.0.1:8080", "the `address` of the admin routes; any but loopback needs --admin-token")
	f.StringVar(&c.UDP, "udp", cmp.Or(c.UDP, "127.0.0.1:7777"), "the `address` that players' packets come to")
	f.StringVar(&s.publicAddrs, "public-addrs", "", "the `addresses`, between commas, that tokens send players to (default: that of --udp)")
	f.StringVar(&s.web, "web", "", "the `address` of what browsers use: the WebSocket, the page and the open join route (default: that of --http)")
	f.StringVar(&c.WebSocketURL, "websocket-url", c.WebSocketURL, "the `URL` at which browsers reach "+webSocketPath+", such as through a proxy (default: that of --web)")
	f.StringVar(&c.WebTransport, "webtransport", c.WebTransport, "the UDP `address` for WebTransport, or none (default: the port of --web)")
	f.StringVar(&c.WebTransportURL, "webtransport-url", c.WebTransportURL, "the `URL` at which browsers reach WebTransport (default: that of --webtransport)")
	f.Func("origins", "the `origins`, between commas, of other sites' pages that may connect, such as https://*.example.com, or *", func(list string) error {
		c.Origins = strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
		return nil
	})
	f.BoolVar(&s.openJoin, "open-join", false, "true to give anybody a guest's token at "+joinPath+" (default: true with a page, on loopback, with no admin token)")
	f.StringVar(&s.adminToken, "admin-token", "", "the `secret` that the admin routes ask for")
	f.StringVar(&s.tlsCert, "tls-cert", "", "a PEM `file` with the certificate for HTTPS and WebTransport; it is read again when it changes")
	f.StringVar(&s.tlsKey, "tls-key", "", "a PEM `file` with that certificate's key")
	f.StringVar(&s.tokenKey, "token-key", "", "the `key` that seals players' tokens: 32 bytes in hex or base64 (default: random)")
	f.DurationVar(&c.TokenLifetime, "token-lifetime", cmp.Or(c.TokenLifetime, 30*time.Second), "for how much `time` a player's token can start a connection")
	f.DurationVar(&c.Drain, "drain", max(cmp.Or(c.Drain, 30*time.Second), 0), "for how much `time` matches may go on after SIGTERM, or none")
	f.IntVar(&c.MaxMatches, "max-matches", c.MaxMatches, "the most matches at a time, or 0 for any `number`")
	f.Float64Var(&c.MaxLoad, "max-load", cmp.Or(c.MaxLoad, 0.8), "the `share` of the cores from which new matches are refused, or none never to refuse")
	f.TextVar(&s.logLevel, "log-level", zapcore.InfoLevel, "the least `level` that is logged: debug, info, warn or error")
	allowNone(f, "drain", "0")
	allowNone(f, "max-load", fmt.Sprint(limits.None))
	if s.clusterFlags != nil {
		s.clusterFlags.Declare(f.FlagSet)
	}
	return f
}

// allowNone lets a flag also take "none", in place of another text.
func allowNone(f *cli.Flags, name, none string) {
	f.Reword(name, func(text string) string {
		if text == "none" {
			return none
		}
		return text
	})
}

func parse(config host.Config, command Command, options ...Option) (*settings, error) {
	s := &settings{host: config}
	for _, o := range options {
		if s.clusterFlags = cmp.Or(hidden.Get(&o.hiddenFlags), s.clusterFlags); o.apply != nil {
			o.apply(&s.options)
		}
	}
	flags := s.flags(command)
	err := flags.Read(command.Args, func() error {
		faults := readEnvironment(flags)
		s.openJoinGiven = flags.Given("open-join")
		return errors.Join(append(faults, s.resolve()...)...)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// readEnvironment sets the flags that the command line has not.
func readEnvironment(flags *cli.Flags) (faults []error) {
	flags.VisitAll(func(f *flag.Flag) {
		value := strings.TrimSpace(os.Getenv(variable(f.Name)))
		if value == "" || flags.Given(f.Name) {
			return
		}
		if flags.Set(f.Name, value) != nil {
			_, usage := flag.UnquoteUsage(f)
			faults = append(faults, fmt.Errorf("%s is %.100q; make it %s", variable(f.Name), value, usage))
			_ = flags.Set(f.Name, f.DefValue) // So that the fault is told once.
		}
	})
	return faults
}

func errNoToken(address string) error {
	return fmt.Errorf("--http %s would open the admin routes beyond this machine; give --admin-token, or use a loopback address such as 127.0.0.1:8080", address)
}

// resolve completes the host's configuration, and returns all that is wrong.
func (s *settings) resolve() (faults cli.Faults) {
	c, check := &s.host, faults.Require
	_, _, err := net.SplitHostPort(s.http)
	if check(err == nil, "--http is %.100q; write it as host:port", s.http); err == nil && s.adminToken == "" && !isLocal(s.http) {
		faults = append(faults, errNoToken(s.http))
	}
	check(!s.public() || s.web != "" || s.adminToken != "",
		"--websocket-url or --webtransport-url is public, so its proxy would also open the admin routes; give --web for the proxy, or --admin-token")
	_, _, err = net.SplitHostPort(s.web)
	check(err == nil || s.web == "", "--web is %.100q; write it as host:port", s.web)
	_, _, err = net.SplitHostPort(c.WebTransport)
	check(err == nil || c.WebTransport == "" || c.WebTransport == "none", "--webtransport is %.100q; write it as host:port, or none", c.WebTransport)
	check(!strings.ContainsFunc(s.adminToken, func(r rune) bool { return r <= ' ' || r > '~' }), "--admin-token has a character that a header cannot carry; use ASCII with no spaces")
	check((s.tlsCert == "") == (s.tlsKey == ""), "--tls-cert and --tls-key go together; give both")
	check(c.TokenLifetime > 0, "--token-lifetime is %v; make it positive, such as 30s", c.TokenLifetime)
	check(c.Drain >= 0, "--drain is %v; make it positive, such as 30s, or none", c.Drain)
	check(c.MaxMatches >= 0, "--max-matches is %d; make it positive, or 0 for no limit", c.MaxMatches)
	check(c.MaxLoad <= 1 && c.MaxLoad != 0, "--max-load is %v; make it a share above 0 and up to 1, or none never to refuse a match", c.MaxLoad)
	check(len(c.Games) > 0, "the server has no game; list one in the Games of its host.Config")
	c.Drain = cmp.Or(c.Drain, limits.None)
	if s.clusterFlags != nil {
		faults = append(faults, s.clusterFlags.Check())
	}
	return append(faults, s.resolveKey(), s.resolveAddresses())
}

func (s *settings) resolveKey() error {
	if s.tokenKey == "" {
		return nil
	}
	key, err := hex.DecodeString(s.tokenKey)
	if err != nil {
		key, err = base64.StdEncoding.DecodeString(s.tokenKey)
	}
	if err != nil || len(key) != len(s.host.TokenKey) || netcode.Key(key) == (netcode.Key{}) {
		return errors.New(`--token-key is not 32 random bytes in hex or base64; make one with "openssl rand -hex 32"`)
	}
	s.host.TokenKey = netcode.Key(key)
	return nil
}

// resolveAddresses looks up the public addresses. One with no port has that of --udp.
func (s *settings) resolveAddresses() error {
	name, port, err := net.SplitHostPort(s.host.UDP)
	if err != nil {
		return fmt.Errorf("--udp is %.100q; write it as host:port", s.host.UDP)
	}
	if s.publicAddrs == "" {
		if ip, _ := netip.ParseAddr(name); len(s.host.PublicAddrs) == 0 && (name == "" || ip.IsUnspecified()) {
			return fmt.Errorf("--udp %s binds every interface, so tokens cannot name it; give --public-addrs the address at which players reach this machine", s.host.UDP)
		}
		return nil
	}
	s.host.PublicAddrs = nil
	for address := range strings.SplitSeq(s.publicAddrs, ",") {
		address = strings.TrimSpace(address)
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), port)
		}
		resolved, err := net.ResolveUDPAddr("udp", address)
		if err != nil || resolved.Port == 0 || resolved.IP == nil || resolved.IP.IsUnspecified() {
			return fmt.Errorf("--public-addrs has %.100q, which no player can reach; write it as host:port, with a host that resolves", address)
		}
		s.host.PublicAddrs = append(s.host.PublicAddrs, netip.AddrPortFrom(resolved.AddrPort().Addr().Unmap(), resolved.AddrPort().Port()))
	}
	return nil
}
