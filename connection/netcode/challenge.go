package netcode

import (
	"crypto/cipher"
	"encoding/binary"
)

// challengeSize is the body of a challenge or a response: a sequence number
// and a sealed challenge token.
const challengeSize = 8 + 300

// challenger makes challenges, which a client echoes to prove that it receives
// at its address. Its key is random, so no other server accepts them.
type challenger struct {
	aead     cipher.AEAD
	nonce    nonce
	sequence uint64
}

func (c *challenger) issue(who *identity) []byte {
	body := make([]byte, challengeSize)
	binary.LittleEndian.PutUint64(body, c.sequence)
	plain := body[8 : challengeSize-tagSize]
	binary.LittleEndian.PutUint64(plain, who.clientID)
	copy(plain[8:], who.userData[:])
	c.aead.Seal(plain[:0], c.nonce.of(c.sequence), plain, nil)
	c.sequence++
	return body
}

// verify reports whether body, which it overwrites, was issued for who.
func (c *challenger) verify(body []byte, who *identity) bool {
	sequence, sealed := binary.LittleEndian.Uint64(body), body[8:]
	plain, err := c.aead.Open(sealed[:0], c.nonce.of(sequence), sealed, nil)
	if err != nil {
		return false
	}
	r := cursor(plain)
	return r.uint64() == who.clientID && [userDataSize]byte(r) == who.userData
}
