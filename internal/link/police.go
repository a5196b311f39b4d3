package link

import (
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/report"
)

// police holds a client to the upstream limits.
type police struct {
	bytes, packets, calls bucket
	last                  time.Time
	// patience is the longest silence that earns credit.
	patience time.Duration
}

// arrive refills the buckets. A silence earns more than their depth, because a
// network that held a client's packets delivers them all at once.
func (p *police) arrive(at time.Time) {
	seconds := min(max(at.Sub(p.last), 0), p.patience).Seconds()
	if seconds == 0 {
		return
	}
	p.last = at
	for _, b := range [...]*bucket{&p.bytes, &p.packets, &p.calls} {
		if earned := b.rate * seconds; seconds > 0.5 {
			b.tokens = max(b.tokens, min(b.tokens, b.depth)+earned)
		} else {
			b.tokens = max(b.tokens, min(b.tokens+earned, b.depth))
		}
	}
}

// exceeded names a limit that is passed, or is empty.
func (p *police) exceeded() string {
	switch {
	case p.packets.tokens < 0:
		return "UpPacketsPerSecond"
	case p.bytes.tokens < 0:
		return "UpBytesPerSecond"
	case p.calls.tokens < 0:
		return "UpCallsPerSecond"
	}
	return ""
}

// duplicateShare is what a duplicate counts for. The network may have made it,
// but a client must not get to flood with them.
const duplicateShare = 0.1

// charge counts a share of a packet against the upstream limits.
func (s *Server) charge(share float64, size int) {
	police := &s.upstream.police
	police.packets.tokens -= share
	police.bytes.tokens -= share * float64(size)
	if limit := police.exceeded(); limit != "" {
		s.fail(report.Because(reasons.RateLimited, "the client passed the limit "+limit))
	}
}
