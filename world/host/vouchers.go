package host

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/troupe-net/troupe/world"
)

// handshakeTime is how long after its token has expired a client may still be connecting.
const handshakeTime = time.Minute

// vouchers holds the options of a match's tokens, which stay on the server.
//
// Invariant: list is sorted by number, and so by expiry.
type vouchers struct {
	mu   sync.Mutex
	last uint64
	list []voucher
}

type voucher struct {
	number  uint64
	expires time.Time
	options []world.JoinOption
}

// add keeps the options of a token, and returns their number, or 0 if there are none.
func (v *vouchers) add(options []world.JoinOption, lifetime time.Duration, now time.Time) uint64 {
	if len(options) == 0 {
		return 0
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for len(v.list) > 0 && v.list[0].expires.Before(now) {
		v.list[0], v.list = voucher{}, v.list[1:]
	}
	v.last++
	v.list = append(v.list, voucher{v.last, now.Add(lifetime + handshakeTime), slices.Clone(options)})
	return v.last
}

// redeem returns the options of a token, or false if they have expired.
func (v *vouchers) redeem(number uint64) (options []world.JoinOption, ok bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	i, ok := slices.BinarySearchFunc(v.list, number, func(x voucher, number uint64) int { return cmp.Compare(x.number, number) })
	if ok {
		options = v.list[i].options
	}
	return options, ok || number == 0
}
