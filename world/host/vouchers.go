package host

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/troupe-net/troupe/world"
)

// expirySlack is for how long a voucher outlasts its token, whose expiry is rounded
// up to a second, and whose handshake may then be under way.
const expirySlack = 3 * time.Second

// A name keeps only its newest vouchersEach vouchers. A match keeps two for each of
// its limit Connections, or fewestVouchers if that is more.
const vouchersEach, fewestVouchers = 8, 1024

// vouchers holds what the server remembers of a match's unused tokens. Its
// methods' callers hold mu.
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
	// name is whom it was issued to, and party holds the names that it keeps seats for.
	name    string
	party   []string
	options []world.JoinOption
}

// add keeps a voucher, and returns its number.
func (v *vouchers) add(x voucher, now time.Time) uint64 {
	v.expire(now)
	held := 0
	for i := len(v.list) - 1; i >= 0 && x.name != ""; i-- {
		if v.list[i].name != x.name {
			continue
		}
		if held++; held >= vouchersEach {
			v.list = slices.Delete(v.list, i, i+1)
		}
	}
	v.last++
	x.number = v.last
	v.list = append(v.list, x)
	return v.last
}

func (v *vouchers) expire(now time.Time) {
	for len(v.list) > 0 && v.list[0].expires.Before(now) {
		v.list[0], v.list = voucher{}, v.list[1:]
	}
}

// take removes and returns a voucher, unless it has expired.
func (v *vouchers) take(number uint64, now time.Time) (x voucher, ok bool) {
	v.expire(now)
	i, ok := slices.BinarySearchFunc(v.list, number, func(x voucher, number uint64) int { return cmp.Compare(x.number, number) })
	if ok {
		x = v.list[i]
		v.list = slices.Delete(v.list, i, i+1)
	}
	return x, ok
}
