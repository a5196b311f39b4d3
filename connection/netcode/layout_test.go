package netcode

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/chacha20poly1305"
)

// These tests spell out the standard's offsets and use none of the package's
// readers, so a mistake that its writers and readers share still fails.

const (
	wireVersion  = "NETCODE 1.02\x00"
	wireProtocol = "\x08\x07\x06\x05\x04\x03\x02\x01"
)

func le64(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }

func decrypt(t *testing.T, key, nonce, sealed, associated []byte) []byte {
	t.Helper()
	newCipher := chacha20poly1305.New
	if len(nonce) == 24 {
		newCipher = chacha20poly1305.NewX
	}
	aead, err := newCipher(key)
	require.NoError(t, err)
	plain, err := aead.Open(nil, nonce, sealed, associated)
	require.NoError(t, err)
	return plain
}

func TestTokenLayout(t *testing.T) {
	token := mint(t, epoch, simAddr, withUserData("ada"), withTimeout(7*time.Second), func(cfg *TokenConfig) {
		cfg.Addrs = []netip.AddrPort{netip.MustParseAddrPort("192.0.2.1:258"), netip.MustParseAddrPort("[2001:db8::102]:772")}
	})
	require.Len(t, token, 2048)
	expires := le64(1_900_000_030)
	assert.Equal(t, slices.Concat([]byte(wireVersion+wireProtocol), le64(1_900_000_000), expires), token[:37])

	const servers = "\x07\x00\x00\x00" + "\x02\x00\x00\x00" +
		"\x01" + "\xc0\x00\x02\x01" + "\x02\x01" +
		"\x02" + "\x01\x20\xb8\x0d\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x01" + "\x04\x03"
	nonce, sealed, rest := token[37:61], token[61:1085], token[1085:]
	keys := rest[len(servers):][:64]
	assert.Equal(t, slices.Concat([]byte(servers), keys, make([]byte, len(rest)-len(servers)-64)), rest)

	associated := slices.Concat([]byte(wireVersion+wireProtocol), expires)
	private := decrypt(t, testKey[:], nonce, sealed, associated)
	want := slices.Concat(private[:8], []byte(servers), keys, []byte("ada"))
	assert.Equal(t, append(want, make([]byte, 1008-len(want))...), private)

	request := parsed(t, token).request()
	assert.Len(t, request, 1078)
	assert.Equal(t, slices.Concat([]byte{0}, associated, nonce, sealed), request)
}

func TestPacketLayout(t *testing.T) {
	for sequence, header := range map[uint64]string{
		0:       "\x15\x00",
		255:     "\x15\xff",
		256:     "\x25\x00\x01",
		1 << 40: "\x65\x00\x00\x00\x00\x00\x01",
		1 << 63: "\x85\x00\x00\x00\x00\x00\x00\x00\x80",
	} {
		c := newCodec(testKey, testProtocol)
		packet := c.seal(nil, kindPayload, sequence, []byte("body"))
		require.Equal(t, header, string(packet[:len(header)]))
		nonce := append(make([]byte, 4), le64(sequence)...)
		body := decrypt(t, testKey[:], nonce, packet[len(header):], []byte(wireVersion+wireProtocol+header[:1]))
		assert.Equal(t, "body", string(body))
	}
}

func TestChallengeLayout(t *testing.T) {
	c := challenger{aead: testKey.packetCipher(), sequence: 5}
	body := c.issue(&identity{clientID: 9, userData: [userDataSize]byte(padded("ada"))})
	require.Len(t, body, 308)
	assert.Equal(t, le64(5), body[:8])
	plain := decrypt(t, testKey[:], append(make([]byte, 4), le64(5)...), body[8:], nil)
	assert.Equal(t, slices.Concat(le64(9), padded("ada"), make([]byte, 20)), plain)
	assert.Equal(t, le64(6), c.issue(&identity{})[:8])
}

func TestConversationLayout(t *testing.T) {
	s := newSim(t, withMaxClients(2))
	s.connect()
	token := s.token()
	const keysAt = 1085 + 4 + 4 + 7
	clientKey, serverKey := token[keysAt:][:32], token[keysAt+32:][:32]
	read := func(key, packet []byte, wantType byte) []byte {
		require.Equal(t, wantType, packet[0]&15)
		width := int(packet[0] >> 4)
		nonce := make([]byte, 12)
		copy(nonce[4:], packet[1:1+width])
		return decrypt(t, key, nonce, packet[1+width:], append([]byte(wireVersion+wireProtocol), packet[0]))
	}

	p := s.newPlayer(token)
	challenge := s.route(p.addr, p.next())[0]
	want := read(serverKey, challenge, 2)
	p.shake.receive(s.now, challenge)
	response := p.next()
	assert.Equal(t, want, read(clientKey, response, 3))
	assert.Equal(t, []byte{1, 0, 0, 0, 2, 0, 0, 0}, read(serverKey, s.route(p.addr, response)[0], 4))

	late := s.token()
	assert.Empty(t, read(late[keysAt+32:][:32], s.route(s.newAddr(), parsed(t, late).request())[0], 1))
	s.accepted[1].Close()
	assert.Empty(t, read(serverKey, p.incoming()[0], 6))
}
