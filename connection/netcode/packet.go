package netcode

import (
	"crypto/cipher"
	"encoding/binary"
	"math/bits"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/troupe-net/troupe/connection/transport"
)

// Values that the standard fixes.
const (
	version       = "NETCODE 1.02\x00"
	tagSize       = chacha20poly1305.Overhead
	keepAliveSize = 8
	minPacketSize = 1 + 1 + tagSize
	maxPacketSize = 1 + 8 + transport.MaxPayload + tagSize
)

// kind is the type of a packet.
type kind byte

const (
	kindRequest kind = iota
	kindDenied
	kindChallenge
	kindResponse
	kindKeepAlive
	kindPayload
	kindDisconnect
)

// fits reports whether a packet of this kind may have a body of n bytes.
func (k kind) fits(n int) bool {
	switch k {
	case kindPayload:
		return n >= 1 && n <= transport.MaxPayload
	case kindKeepAlive:
		return n == keepAliveSize
	case kindChallenge, kindResponse:
		return n == challengeSize
	default:
		return n == 0
	}
}

// envelope is an encrypted packet, split up but not yet authenticated.
type envelope struct {
	prefix   byte
	sequence uint64
	sealed   []byte
}

func (e envelope) kind() kind { return kind(e.prefix & 0x0f) }

// parseEnvelope splits any packet but a request. The result aliases packet.
func parseEnvelope(packet []byte) (envelope, bool) {
	if len(packet) < minPacketSize || len(packet) > maxPacketSize {
		return envelope{}, false
	}
	e := envelope{prefix: packet[0]}
	width := int(e.prefix >> 4)
	if e.kind() == kindRequest || e.kind() > kindDisconnect || width < 1 || width > 8 || len(packet) < 1+width+tagSize {
		return envelope{}, false
	}
	e.sequence = binary.LittleEndian.Uint64(packet[1:]) & (^uint64(0) >> (64 - 8*width))
	e.sealed = packet[1+width:]
	return e, true
}

// nonce is four zero bytes and a little-endian sequence number.
type nonce [chacha20poly1305.NonceSize]byte

func (n *nonce) of(sequence uint64) []byte {
	binary.LittleEndian.PutUint64(n[4:], sequence)
	return n[:]
}

// codec seals or opens the packets of one direction. Its scratch space is in
// the struct because whatever passes through cipher.AEAD escapes to the heap.
type codec struct {
	aead       cipher.AEAD
	nonce      nonce
	associated [len(version) + 8 + 1]byte // Version, protocol id and prefix.
}

func newCodec(key Key, protocolID uint64) codec {
	c := codec{aead: key.packetCipher()}
	binary.LittleEndian.PutUint64(c.associated[copy(c.associated[:], version):], protocolID)
	return c
}

// seal appends a packet to dst. The caller never repeats a sequence number.
func (c *codec) seal(dst []byte, k kind, sequence uint64, body []byte) []byte {
	width := (bits.Len64(sequence|1) + 7) / 8
	prefix := byte(width<<4) | byte(k)
	c.associated[len(c.associated)-1] = prefix
	dst = binary.LittleEndian.AppendUint64(append(dst, prefix), sequence)
	return c.aead.Seal(dst[:len(dst)-8+width], c.nonce.of(sequence), body, c.associated[:])
}

// open authenticates e and decrypts it in place.
func (c *codec) open(e envelope) (body []byte, ok bool) {
	c.associated[len(c.associated)-1] = e.prefix
	body, err := c.aead.Open(e.sealed[:0], c.nonce.of(e.sequence), e.sealed, c.associated[:])
	return body, err == nil
}
