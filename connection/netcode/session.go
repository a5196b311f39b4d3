package netcode

import (
	"encoding/binary"
	"time"
)

// session is the protocol state of one end of a connection.
//
// Invariant: every packet is sealed with a new value of sequence.
type session struct {
	out      codec
	sequence uint64
	packet   []byte // The last packet sealed. It grows to the largest.

	// sent says that a payload left since the last upkeep. It saves reading
	// the clock for each.
	sent bool
	// unconfirmed holds on a server until it hears from the connected client,
	// which until then may still be waiting for its first keep-alive.
	unconfirmed bool

	in        codec
	lastHeard time.Time
	replay    replayWindow

	lastSent  time.Time
	timeout   time.Duration       // 0 means never.
	keepAlive [keepAliveSize]byte // The client's index and the server's capacity.
}

func newSession(now time.Time, protocolID uint64, out, in Key, timeout time.Duration) *session {
	return &session{
		out:       newCodec(out, protocolID),
		sequence:  randomUint64() % sessionStartRange,
		in:        newCodec(in, protocolID),
		lastHeard: now,
		lastSent:  now,
		timeout:   timeout,
	}
}

// seat makes s the server's end of a connection.
func (s *session) seat(index, maxClients uint32) {
	binary.LittleEndian.PutUint32(s.keepAlive[:], index)
	binary.LittleEndian.PutUint32(s.keepAlive[4:], maxClients)
	s.unconfirmed = true
}

// seal returns the next packet, which is valid until the next call.
func (s *session) seal(k kind, body []byte) []byte {
	s.packet = s.out.seal(s.packet[:0], k, s.sequence, body)
	s.sequence++
	s.sent = s.sent || k == kindPayload
	return s.packet
}

// open authenticates a keep-alive, payload or disconnect, and returns its body.
// A packet that is not authentic changes nothing.
func (s *session) open(at time.Time, e envelope) ([]byte, drop) {
	if s.replay.seen(e.sequence) {
		return nil, dropReplayed
	}
	body, ok := s.in.open(e)
	if !ok {
		return nil, dropForged
	}
	s.replay.mark(e.sequence)
	if !e.kind().fits(len(body)) {
		return nil, dropMalformed
	}
	s.lastHeard, s.unconfirmed = at, false
	return body, kept
}

func (s *session) timedOut(now time.Time) bool {
	return s.timeout > 0 && now.Sub(s.lastHeard) >= s.timeout
}

// keepAliveDue is asked at each upkeep, and a true answer must be acted on.
func (s *session) keepAliveDue(now time.Time) bool {
	if s.sent {
		s.sent, s.lastSent = false, now
		return false
	}
	interval := maxKeepAliveInterval
	if s.timeout > 0 {
		interval = min(interval, s.timeout/keepAlivesPerTimeout)
	}
	if !s.unconfirmed && now.Sub(s.lastSent) < interval {
		return false
	}
	s.lastSent = now
	return true
}
