package emulate

import "time"

const (
	// maxHeldDatagrams and maxHeldBytes bound what a line holds, due or not.
	// Past either, new datagrams are dropped.
	maxHeldDatagrams = 8192
	maxHeldBytes     = 4 << 20

	// maxQueueDelay is the length of the queue in front of a rate limit. A
	// datagram that would wait longer for its turn is dropped.
	maxQueueDelay = 250 * time.Millisecond

	// A reordered datagram is held back for a further minHoldBack to
	// maxHoldBack. That lets the next one pass at 20 datagrams a second.
	minHoldBack = 50 * time.Millisecond
	maxHoldBack = 100 * time.Millisecond

	// maxDelay bounds Delay and Jitter, far from where their sum overflows.
	maxDelay = time.Hour
)
