package netcode

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
)

const (
	// sealedPartSize is the start of a token, up to the end of its private part.
	sealedPartSize = len(version) + 3*8 + tokenNonceSize + privateTokenSize
	// proofLabel keeps a proof from meaning anything in another protocol.
	proofLabel = "troupe proof"
)

// Grant is what a token gives to the client that redeems it.
type Grant struct {
	// UserData has 256 bytes.
	UserData []byte
	// Timeout is the silence that ends the connection, or 0 if none does.
	Timeout time.Duration
}

// Answer returns what a client sends to redeem its token over a transport other
// than UDP, and the token's timeout, which is 0 for none. The answer holds the
// token's sealed part and a proof of its key, and is good for this challenge only.
func Answer(token, challenge []byte) (answer []byte, timeout time.Duration, err error) {
	parsed, err := parsePublicToken(token)
	if err != nil {
		return nil, 0, fmt.Errorf("%w: %w; pass the bytes from NewToken unchanged", ErrInvalidToken, err)
	}
	return slices.Concat(token[:sealedPartSize], parsed.clientKey.prove(challenge)), parsed.timeout(), nil
}

func (k Key) prove(challenge []byte) []byte {
	mac := hmac.New(sha256.New, k[:])
	mac.Write([]byte(proofLabel))
	mac.Write(challenge)
	return mac.Sum(nil)
}

// Redeem checks an [Answer] to a challenge, which must be random and used once,
// and spends its token, which then connects over no transport again. It calls
// neither Admit nor Accept, and must not be called from them.
//
// The error wraps a reasons.Reason: malformed, token_invalid, token_expired, forged,
// token_reused or server_full.
func (s *Server) Redeem(challenge, answer []byte) (Grant, error) {
	s.mu.Lock()
	token, why := s.hub.gate.redeem(time.Now(), challenge, answer)
	s.mu.Unlock()
	text := "the token is damaged, or is for another host; get one from this host"
	switch why {
	case kept:
		return Grant{UserData: token.userData[:], Timeout: token.timeout()}, nil
	case dropMalformed:
		text = fmt.Sprintf("the answer is not a token's first %d bytes and a proof of %d", sealedPartSize, sha256.Size)
	case dropTokenExpired:
		text = "the token is past its lifetime; get another, and connect at once"
	case dropForged:
		text = "the proof does not match the token's key and this challenge"
	case dropTokenReused:
		text = "the token has connected before; get one for each connection"
	case dropTokenHistoryFull:
		why, text = dropServerFull, "the host remembers too many tokens to take another; try again later"
	default:
		why = dropTokenInvalid
	}
	return Grant{}, fmt.Errorf("%w: %s", reasons.Reason(why.String()), text)
}

// redeem ends an unfinished UDP handshake that has claimed the token: that
// may be an eavesdropper's, while this client has proved its key.
func (g *gate) redeem(now time.Time, challenge, answer []byte) (*privateToken, drop) {
	if len(answer) != sealedPartSize+sha256.Size {
		return nil, dropMalformed
	}
	const created = len(version) + 8 // A request lacks this field.
	token, why := g.openRequest(now, slices.Concat([]byte{byte(kindRequest)}, answer[:created], answer[created+8:sealedPartSize]))
	if why != kept {
		return nil, why
	}
	id := g.sealed.id()
	claimant := g.history.uses[id].from
	switch {
	case !hmac.Equal(answer[sealedPartSize:], token.clientKey.prove(challenge)):
		return nil, dropForged
	case g.history.spent(id):
		return nil, dropTokenReused
	case !g.history.claim(id, netip.AddrPort{}, g.sealed.expires):
		return nil, dropTokenHistoryFull
	}
	g.history.spend(id)
	if a := g.pending[claimant]; a != nil && a.id == id { // It could outlast the history's record.
		delete(g.pending, claimant)
	}
	return token, kept
}
