package netcode

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"

	"golang.org/x/crypto/chacha20poly1305"
)

// Key is the secret that a server shares with whoever issues its tokens.
// Clients never see it.
type Key [32]byte

// NewKey returns a random key.
func NewKey() Key {
	var k Key
	fillRandom(k[:])
	return k
}

// packetCipher returns the cipher of packets and challenges.
func (k Key) packetCipher() cipher.AEAD { return mustCipher(chacha20poly1305.New(k[:])) }

// tokenCipher returns the cipher of private tokens, whose nonces are random.
func (k Key) tokenCipher() cipher.AEAD { return mustCipher(chacha20poly1305.NewX(k[:])) }

// mustCipher panics only in FIPS 140-only mode, which forbids the standard's
// ciphers: a Key always has the right length.
func mustCipher(aead cipher.AEAD, err error) cipher.AEAD {
	if err != nil {
		panic(err)
	}
	return aead
}

func fillRandom(p []byte) {
	_, _ = rand.Read(p) // Documented never to fail.
}

func randomUint64() uint64 {
	var b [8]byte
	fillRandom(b[:])
	return binary.LittleEndian.Uint64(b[:])
}
