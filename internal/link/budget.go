package link

import "time"

// bucket is a token bucket that may be overdrawn. One with no rate is never empty.
type bucket struct{ tokens, rate, depth float64 }

func newBucket(rate, depth float64) bucket { return bucket{depth, rate, depth} }

func (b *bucket) refill(seconds float64) { b.tokens = min(b.depth, b.tokens+b.rate*seconds) }

func (b *bucket) open() bool { return b.rate == 0 || b.tokens > 0 }

// callShare is the most of the byte budget that calls take while state waits.
const callShare = 0.75

// budget paces what one end sends. An item may go while anything is left, so
// that a small budget still passes a large piece; the debt is carried over.
//
// Invariant: no bucket holds more than its depth.
type budget struct {
	bytes, packets, calls bucket
	// overdraft is what a client's input may spend when bytes is empty, so that
	// a large call does not hold it up. Its rate leaves the calls a share.
	overdraft bucket
	// callBytes is the part of bytes that messages may spend ahead of state.
	callBytes float64
	// burst bounds one flush on a path that has lost anything, so that a full
	// bucket does not flood a router again. left is what the flush may still spend.
	burst, left float64
	last        time.Time

	// reserve saves what a full bucket spills, for state that is split. A large
	// actor then arrives while it is fresh, and the average rate still holds.
	reserve bucket
	// headroom is what the flush could still send if bytes allowed, and
	// borrowing says that it now spends the reserve.
	headroom  float64
	borrowing bool
}

// borrow gives the rest of the flush what the reserve holds.
func (b *budget) borrow() { b.borrowing, b.left = true, min(b.reserve.tokens, b.headroom) }

// refill starts a flush. share is how much of the byte rate the path can take.
func (b *budget) refill(now time.Time, share float64, flawed bool) {
	seconds := max(0, now.Sub(b.last).Seconds())
	b.last = now
	spilt := max(0, b.bytes.tokens+b.bytes.rate*seconds*share-b.bytes.depth)
	b.reserve.tokens = min(b.reserve.depth, b.reserve.tokens+spilt)
	b.bytes.refill(seconds * share)
	b.packets.refill(seconds * share)
	b.calls.refill(seconds * share)
	b.overdraft.refill(seconds * share)
	if b.headroom, b.borrowing = b.burst*share, false; !flawed {
		b.headroom = max(b.headroom, b.bytes.depth)
	}
	b.left = min(b.bytes.tokens, b.headroom)
	b.callBytes = min(b.callBytes+callShare*b.bytes.rate*seconds*share, callShare*max(b.left, 0))
}

func (b *budget) spend(bytes int) {
	from := &b.bytes
	if b.borrowing {
		from = &b.reserve
	}
	from.tokens -= float64(bytes)
	b.left -= float64(bytes)
	b.headroom -= float64(bytes)
}
