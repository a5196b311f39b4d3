package netcode

import (
	"encoding/binary"
	"net/netip"
)

// The address types of a token.
const (
	addrIPv4 = 1
	addrIPv6 = 2
)

// cursor reads little-endian fields. It does not check for the end: every
// format has a fixed size, checked first, which its longest content fits.
type cursor []byte

func (r *cursor) take(n int) []byte {
	b := (*r)[:n]
	*r = (*r)[n:]
	return b
}

func (r *cursor) fill(dst []byte) { copy(dst, r.take(len(dst))) }
func (r *cursor) uint16() uint16  { return binary.LittleEndian.Uint16(r.take(2)) }
func (r *cursor) uint32() uint32  { return binary.LittleEndian.Uint32(r.take(4)) }
func (r *cursor) uint64() uint64  { return binary.LittleEndian.Uint64(r.take(8)) }

// addr returns the zero address if the type is unknown.
func (r *cursor) addr() netip.AddrPort {
	var ip netip.Addr
	switch r.take(1)[0] {
	case addrIPv4:
		ip = netip.AddrFrom4([4]byte(r.take(4)))
	case addrIPv6:
		ip = netip.AddrFrom16(swapGroups([16]byte(r.take(16)))).Unmap()
	default:
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(ip, r.uint16())
}

func appendAddr(b []byte, a netip.AddrPort) []byte {
	if ip := a.Addr().Unmap(); ip.Is4() {
		raw := ip.As4()
		b = append(append(b, addrIPv4), raw[:]...)
	} else {
		raw := swapGroups(ip.As16())
		b = append(append(b, addrIPv6), raw[:]...)
	}
	return binary.LittleEndian.AppendUint16(b, a.Port())
}

// swapGroups converts between network order and the standard's eight
// little-endian groups.
func swapGroups(ip [16]byte) [16]byte {
	for i := 0; i < len(ip); i += 2 {
		ip[i], ip[i+1] = ip[i+1], ip[i]
	}
	return ip
}
