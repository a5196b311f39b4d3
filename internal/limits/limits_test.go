package limits

import (
	"math/big"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestEveryLimitHasADefaultKeepsAValueAndRefusesANegativeOne(t *testing.T) {
	defaults, err := Resolve(Limits{})
	require.NoError(t, err)
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Limits]()) {
		with := func(v int64) (int64, error) {
			var l Limits
			reflect.ValueOf(&l).Elem().FieldByIndex(field.Index).SetInt(v)
			l, err := Resolve(l)
			return reflect.ValueOf(l).FieldByIndex(field.Index).Int(), err
		}
		standard := reflect.ValueOf(defaults).FieldByIndex(field.Index).Int()
		assert.Positive(t, standard, field.Name)
		kept, err := with(standard + 1)
		assert.NoError(t, err)
		assert.Equal(t, standard+1, kept, field.Name)
		if kept, err = with(-1); field.Name == "ReconnectGrace" || field.Name == "EmptyTimeout" {
			assert.NoError(t, err)
			assert.Negative(t, kept, "it switches the timer off")
		} else {
			assert.ErrorContains(t, err, "the limit "+field.Name+" is -1")
		}
	}
}

func TestARewindThatWouldFillMemoryIsRefused(t *testing.T) {
	_, err := Resolve(Limits{Rewind: time.Minute})
	assert.ErrorContains(t, err, "lower it to 5s")
}

func TestLimitsThatWouldBlockALinkAreRefusedTogether(t *testing.T) {
	_, err := Resolve(Limits{StateBytes: 4 << 20, UpBurstBytes: 100})
	assert.ErrorContains(t, err, "raise it to 8388608")
	assert.ErrorContains(t, err, "UpBurstBytes is 100")
}

func TestTicksRoundsUpWithoutOverflow(t *testing.T) {
	assert.Zero(t, Ticks(-time.Second, 30))
	rapid.Check(t, func(t *rapid.T) {
		d, rate := rapid.Int64Min(0).Draw(t, "nanoseconds"), rapid.IntRange(1, 240).Draw(t, "rate")
		want := new(big.Int).Mul(big.NewInt(d), big.NewInt(int64(rate)))
		want.Div(want.Add(want, big.NewInt(1e9-1)), big.NewInt(1e9))
		assert.Equal(t, want.Uint64(), Ticks(time.Duration(d), rate))
	})
}
