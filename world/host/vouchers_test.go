package host

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/world"
)

func TestEachVoucherIsTakenOnceAndInAnyOrder(t *testing.T) {
	var v vouchers
	now, numbers := time.Unix(0, 0), []uint64{}
	for n := range 3 {
		numbers = append(numbers, v.add(voucher{expires: now.Add(time.Minute), options: make([]world.JoinOption, n)}, now))
	}
	for _, n := range []int{1, 2, 0} {
		x, ok := v.take(numbers[n], now)
		assert.True(t, ok)
		assert.Len(t, x.options, n)
		_, ok = v.take(numbers[n], now)
		assert.False(t, ok)
	}
	assert.Empty(t, v.list)
	assert.NotContains(t, numbers, v.add(voucher{expires: now}, now), "a used token cannot name a later voucher")
}

func TestAVoucherHoldsUntilItExpires(t *testing.T) {
	var v vouchers
	now, expires := time.Unix(0, 0), time.Unix(30, 0)
	first, second := v.add(voucher{expires: expires}, now), v.add(voucher{expires: expires}, now)
	_, ok := v.take(first, expires)
	assert.True(t, ok)
	_, ok = v.take(second, expires.Add(time.Nanosecond))
	assert.False(t, ok)
}

func TestUnusedVouchersDoNotPileUp(t *testing.T) {
	var v vouchers
	for second := range int64(1000) {
		v.add(voucher{expires: time.Unix(second+30, 0)}, time.Unix(second, 0))
	}
	assert.Len(t, v.list, 31)
}
