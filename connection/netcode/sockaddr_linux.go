package netcode

import (
	"encoding/binary"
	"net/netip"
	"strconv"

	"golang.org/x/sys/unix"
)

// sockaddr has the layout of sockaddr_in6. A sockaddr_in is its first 16 bytes.
type sockaddr struct {
	family uint16
	port   [2]byte
	ipv4   [4]byte // In sockaddr_in6 this is the flow label.
	ipv6   [16]byte
	scope  uint32
}

// get gives a link-local address the index of its interface as its zone.
func (a *sockaddr) get() netip.AddrPort {
	ip := netip.AddrFrom4(a.ipv4)
	if a.family == unix.AF_INET6 {
		ip = netip.AddrFrom16(a.ipv6).Unmap()
		if a.scope != 0 {
			ip = ip.WithZone(strconv.FormatUint(uint64(a.scope), 10))
		}
	}
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(a.port[:]))
}

// set takes an address from get, and returns the size of the result.
func (a *sockaddr) set(to netip.AddrPort, ipv6 bool) uintptr {
	binary.BigEndian.PutUint16(a.port[:], to.Port())
	if !ipv6 {
		a.family, a.ipv4 = unix.AF_INET, to.Addr().As4()
		return unix.SizeofSockaddrInet4
	}
	a.family, a.ipv6 = unix.AF_INET6, to.Addr().As16()
	if zone := to.Addr().Zone(); zone != "" {
		scope, _ := strconv.ParseUint(zone, 10, 32) // It was written by get.
		a.scope = uint32(scope)
	}
	return unix.SizeofSockaddrInet6
}
