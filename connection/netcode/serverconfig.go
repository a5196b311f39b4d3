package netcode

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/troupe-net/troupe/connection/transport"
)

// ServerConfig describes a server, which takes up to 65,536 clients. Key and
// Accept are required.
//
// Admit and Accept are called one at a time, by the server's goroutine or
// inside [Server.Poll]. They must not block, nor call Poll or Close on the
// server. They may call any method of any connection, and keep userData, which
// has 256 bytes.
type ServerConfig struct {
	// Addr is the UDP address to bind. The default is "127.0.0.1:0".
	Addr string
	// PublicAddrs holds the addresses at which clients reach the server. A
	// token must list one of them. The default is the bound address, so a
	// wildcard Addr needs them.
	PublicAddrs []netip.AddrPort
	// Key and ProtocolID must be those of the tokens.
	Key        Key
	ProtocolID uint64
	// Portable selects net.UDPConn on Linux too. It costs more CPU.
	Portable bool
	// Admit is asked before each challenge, and again just before Accept. If
	// it returns false the client is denied. Nil admits every valid token.
	Admit func(userData []byte) bool
	// Accept receives each new connection.
	Accept func(conn transport.Conn, userData []byte)

	maxClients int // Tests set it, to fill a server.
}

// bindAddr validates the configuration and resolves Addr.
func (cfg *ServerConfig) bindAddr() (*net.UDPAddr, error) {
	switch {
	case cfg.Key == Key{}:
		return nil, errors.New("no Key is set; make one with NewKey, and use it for the tokens too")
	case cfg.Accept == nil:
		return nil, errors.New("no Accept is set; pass the function that takes new connections")
	}
	addr, err := net.ResolveUDPAddr("udp", cmp.Or(cfg.Addr, defaultAddr))
	if err != nil {
		return nil, fmt.Errorf("%w; write Addr as host:port", err)
	}
	if len(cfg.PublicAddrs) == 0 && (addr.IP == nil || addr.IP.IsUnspecified()) {
		return nil, fmt.Errorf("%q binds every interface, so the address that tokens must name is unknown; "+
			"set PublicAddrs to where clients reach this server", cfg.Addr)
	}
	return addr, checkDialable(cfg.PublicAddrs)
}

// fillDefaults also puts PublicAddrs in the form that tokens give them.
func (cfg *ServerConfig) fillDefaults(bound netip.AddrPort) {
	cfg.maxClients = cmp.Or(cfg.maxClients, defaultMaxClients)
	given := cfg.PublicAddrs
	if len(given) == 0 {
		given = []netip.AddrPort{bound}
	}
	cfg.PublicAddrs = nil
	for _, a := range given {
		cfg.PublicAddrs = append(cfg.PublicAddrs, netip.AddrPortFrom(a.Addr().Unmap().WithZone(""), a.Port()))
	}
}
