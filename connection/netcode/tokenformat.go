package netcode

import (
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"time"
)

// Sizes that the standard fixes.
const (
	tokenSize        = 2048
	userDataSize     = 256
	maxTokenAddrs    = 32
	tokenNonceSize   = 24
	privateTokenSize = 1024
	requestSize      = 1 + len(version) + 8 + 8 + tokenNonceSize + privateTokenSize
)

// terms is what a token tells both the client and the server.
type terms struct {
	timeoutSeconds int32
	addrs          []netip.AddrPort
	clientKey      Key // Seals what the client sends.
	serverKey      Key // Seals what the server sends.
}

// timeout returns 0 if the connection never times out.
func (t *terms) timeout() time.Duration {
	return time.Duration(max(t.timeoutSeconds, 0)) * time.Second
}

func (t *terms) append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint32(b, uint32(t.timeoutSeconds))
	b = binary.LittleEndian.AppendUint32(b, uint32(len(t.addrs)))
	for _, a := range t.addrs {
		b = appendAddr(b, a)
	}
	b = append(b, t.clientKey[:]...)
	return append(b, t.serverKey[:]...)
}

func (t *terms) read(r *cursor) error {
	t.timeoutSeconds = int32(r.uint32())
	n := r.uint32()
	if n < 1 || n > maxTokenAddrs {
		return fmt.Errorf("it lists %d server addresses", n)
	}
	t.addrs = make([]netip.AddrPort, n)
	for i := range t.addrs {
		if t.addrs[i] = r.addr(); !t.addrs[i].IsValid() {
			return errors.New("a server address is neither IPv4 nor IPv6")
		}
	}
	r.fill(t.clientKey[:])
	r.fill(t.serverKey[:])
	return nil
}

// identity is who a token says that its holder is.
type identity struct {
	clientID uint64
	userData [userDataSize]byte
}

// privateToken is the part of a token that only servers can read.
type privateToken struct {
	identity
	terms
}

// parsePrivateToken reads a decrypted private token, which has a fixed size.
func parsePrivateToken(plain *[privateTokenSize - tagSize]byte) (*privateToken, error) {
	r := cursor(plain[:])
	t := &privateToken{identity: identity{clientID: r.uint64()}}
	if err := t.read(&r); err != nil {
		return nil, err
	}
	r.fill(t.userData[:])
	return t, nil
}

// sealedToken is an encrypted private token with the fields that it
// authenticates. It is the content of a request packet.
type sealedToken struct {
	protocolID uint64
	expires    uint64 // In Unix seconds.
	nonce      [tokenNonceSize]byte
	data       [privateTokenSize]byte
}

// tokenID tells tokens apart. It is the authentication tag.
type tokenID [tagSize]byte

func (s *sealedToken) id() tokenID { return tokenID(s.data[privateTokenSize-tagSize:]) }

func (s *sealedToken) appendHeader(b []byte) []byte {
	b = append(b, version...)
	b = binary.LittleEndian.AppendUint64(b, s.protocolID)
	return binary.LittleEndian.AppendUint64(b, s.expires)
}

func (s *sealedToken) seal(aead cipher.AEAD, t *privateToken) {
	plain := make([]byte, 0, privateTokenSize-tagSize)
	plain = binary.LittleEndian.AppendUint64(plain, t.clientID)
	plain = append(t.append(plain), t.userData[:]...)
	fillRandom(s.nonce[:])
	aead.Seal(s.data[:0], s.nonce[:], plain[:cap(plain)], s.appendHeader(nil))
}

// open decrypts in place. It leaves the id as it was.
func (s *sealedToken) open(aead cipher.AEAD) (*privateToken, error) {
	plain, err := aead.Open(s.data[:0], s.nonce[:], s.data[:], s.appendHeader(nil))
	if err != nil {
		return nil, err
	}
	return parsePrivateToken((*[privateTokenSize - tagSize]byte)(plain))
}

func (s *sealedToken) request() []byte {
	b := append(make([]byte, 0, requestSize), byte(kindRequest))
	b = append(s.appendHeader(b), s.nonce[:]...)
	return append(b, s.data[:]...)
}

func (s *sealedToken) parseRequest(packet []byte) bool {
	if len(packet) != requestSize {
		return false
	}
	r := cursor(packet[1:])
	if string(r.take(len(version))) != version {
		return false
	}
	s.protocolID, s.expires = r.uint64(), r.uint64()
	r.fill(s.nonce[:])
	r.fill(s.data[:])
	return true
}

// publicToken is a whole token, as a client reads it.
type publicToken struct {
	created uint64 // In Unix seconds.
	sealedToken
	terms
}

func (t *publicToken) marshal() []byte {
	b := append(make([]byte, 0, tokenSize), version...)
	b = binary.LittleEndian.AppendUint64(b, t.protocolID)
	b = binary.LittleEndian.AppendUint64(b, t.created)
	b = binary.LittleEndian.AppendUint64(b, t.expires)
	b = append(b, t.nonce[:]...)
	b = append(b, t.data[:]...)
	return t.append(b)[:tokenSize]
}

func parsePublicToken(b []byte) (*publicToken, error) {
	if len(b) != tokenSize {
		return nil, fmt.Errorf("it has %d bytes instead of %d", len(b), tokenSize)
	}
	r := cursor(b)
	if string(r.take(len(version))) != version {
		return nil, errors.New("it does not start with NETCODE 1.02")
	}
	t := &publicToken{}
	t.protocolID, t.created, t.expires = r.uint64(), r.uint64(), r.uint64()
	if t.created > t.expires {
		return nil, errors.New("it expires before it was created")
	}
	r.fill(t.nonce[:])
	r.fill(t.data[:])
	if err := t.read(&r); err != nil {
		return nil, err
	}
	return t, nil
}
