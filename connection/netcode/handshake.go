package netcode

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/troupe-net/troupe/connection/transport"
)

// handshake is the client's side of connecting. One session serves all the
// addresses that it tries, so its sequence numbers never start again.
type handshake struct {
	token   *publicToken
	session *session
	expiry  time.Time // The token's lifetime, counted from the first attempt.
	attempt
}

// attempt is the progress with one server.
type attempt struct {
	server    netip.AddrPort
	since     time.Time // When the current step began.
	nextSend  time.Time
	challenge []byte // Nil until the server has answered the request.
	denied    bool
	connected bool
}

func newHandshake(now time.Time, token *publicToken) *handshake {
	lifetime := time.Duration(min(token.expires-token.created, math.MaxInt32)) * time.Second
	return &handshake{
		token:   token,
		session: newSession(now, token.protocolID, token.clientKey, token.serverKey, token.timeout()),
		expiry:  now.Add(lifetime),
	}
}

// try starts over with the given server.
func (h *handshake) try(now time.Time, server netip.AddrPort) {
	h.attempt = attempt{server: server, since: now, nextSend: now}
}

// step returns the packet to send now, if any, or why the attempt has failed.
// It is due again at nextSend, and after each receive.
func (h *handshake) step(now time.Time) ([]byte, error) {
	if err := h.failure(now); err != nil || now.Before(h.nextSend) {
		return nil, err
	}
	h.nextSend = now.Add(resendInterval)
	if h.challenge == nil {
		return h.token.request(), nil
	}
	return h.session.seal(kindResponse, h.challenge), nil
}

func (h *handshake) failure(now time.Time) error {
	waited := now.Sub(h.since)
	timedOut := h.session.timeout > 0 && waited >= h.session.timeout
	// Servers ignore an expired token, so silence and the local clock are the
	// only signs of one.
	looksExpired := h.challenge == nil && h.token.expires <= unixSeconds(now)
	switch {
	case h.denied:
		return fmt.Errorf("%w: %v is full or does not admit this token; ask for a new token", ErrDenied, h.server)
	case !now.Before(h.expiry), looksExpired && (timedOut || waited >= expiredTokenPatience):
		return fmt.Errorf("%w; ask for a new token, and dial as soon as it arrives", ErrTokenExpired)
	case !timedOut:
		return nil
	case h.challenge == nil:
		return fmt.Errorf("%w: no answer from %v in %v; check that UDP reaches it, that the token is unused, "+
			"and that its key, protocol id and address are the server's", transport.ErrTimeout, h.server, h.session.timeout)
	default:
		return fmt.Errorf("%w: %v fell silent during the handshake; dial again with a new token", transport.ErrTimeout, h.server)
	}
}

// receive takes a packet from the server, which it may overwrite.
func (h *handshake) receive(now time.Time, packet []byte) {
	e, ok := parseEnvelope(packet)
	if !ok {
		return
	}
	switch k := e.kind(); {
	case k == kindDenied:
		if body, ok := h.session.in.open(e); ok && k.fits(len(body)) {
			h.denied = true
		}
	case k == kindChallenge && h.challenge == nil:
		if body, ok := h.session.in.open(e); ok && k.fits(len(body)) {
			h.challenge, h.since, h.nextSend = slices.Clone(body), now, now
		}
	case k == kindKeepAlive && h.challenge != nil:
		if body, why := h.session.open(now, e); why == kept {
			copy(h.session.keepAlive[:], body)
			h.connected = true
		}
	}
}
