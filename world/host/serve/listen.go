package serve

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-net/troupe/internal/keypair"
)

// listeners holds a server's TCP sockets. web is admin unless --web was given.
type listeners struct {
	admin, web net.Listener
	// secure is nil without TLS, and leaf is its first certificate.
	secure *tls.Config
	leaf   *x509.Certificate
	urls   URLs
}

func (s *settings) listen() (*listeners, error) {
	l := &listeners{}
	if err := l.open(s); err != nil {
		l.close()
		return nil, err
	}
	l.urls = URLs{Admin: l.url(l.admin, s.host.PublicAddrs), Web: l.url(l.web, s.host.PublicAddrs)}
	return l, nil
}

func (l *listeners) open(s *settings) (err error) {
	if s.tlsCert != "" {
		pair, err := keypair.Load(s.tlsCert, s.tlsKey, s.host.Logger)
		if err != nil {
			return fmt.Errorf("--tls-cert and --tls-key cannot be used: %w; give a PEM certificate and its PEM key", err)
		}
		l.secure = &tls.Config{GetCertificate: pair.Get, MinVersion: tls.VersionTLS12}
		l.leaf = pair.Current().Leaf
	}
	if l.admin, err = l.bind("--http", s.http); err != nil {
		return err
	}
	if !address(l.admin).Addr().IsLoopback() {
		if s.adminToken == "" { // A name such as localhost need not mean what it says.
			return errNoToken(s.http)
		}
		if l.secure == nil {
			s.host.Logger.Warn("the admin token and the players' tokens cross the network in the clear; give --tls-cert and --tls-key, unless the network is private")
		}
	}
	if l.web = l.admin; s.web != "" {
		l.web, err = l.bind("--web", s.web)
	}
	return err
}

func (l *listeners) bind(flag, addr string) (net.Listener, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w; give a free address of this machine, as host:port", flag, err)
	}
	if l.secure != nil {
		return tls.NewListener(listener, l.secure), nil
	}
	return listener, nil
}

// close is for listeners that never ran. A server closes its own.
func (l *listeners) close() {
	for _, listener := range [...]net.Listener{l.admin, l.web} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

func address(listener net.Listener) netip.AddrPort {
	addr := listener.Addr().(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}

func (l *listeners) scheme() string {
	if l.secure != nil {
		return "https"
	}
	return "http"
}

// url returns the best guess at how clients reach a listener.
func (l *listeners) url(listener net.Listener, public []netip.AddrPort) string {
	bound := address(listener)
	name := bound.Addr().String()
	switch {
	case bound.Addr().IsLoopback():
	case len(public) > 0:
		name = public[0].Addr().String()
	case bound.Addr().IsUnspecified():
		name = "127.0.0.1"
	}
	if l.leaf != nil && l.leaf.VerifyHostname(name) != nil {
		if i := slices.IndexFunc(l.leaf.DNSNames, func(name string) bool { return !strings.HasPrefix(name, "*") }); i >= 0 {
			name = l.leaf.DNSNames[i]
		}
	}
	return l.scheme() + "://" + net.JoinHostPort(name, strconv.Itoa(int(bound.Port())))
}
