package emulate

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValidateAcceptsTheEndsOfEachRange(t *testing.T) {
	assert.NoError(t, Conditions{}.Validate())
	assert.NoError(t, Conditions{Loss: 1, Duplicate: 1, Reorder: 1, Delay: maxDelay, Jitter: maxDelay, Rate: math.MaxInt}.Validate())
}

func TestValidateNamesEveryBadField(t *testing.T) {
	for _, c := range []Conditions{
		{Loss: -0.1, Duplicate: -1, Reorder: math.Inf(-1), Delay: -1, Jitter: -1, Rate: -1},
		{Loss: 5, Duplicate: 1.01, Reorder: math.NaN(), Delay: maxDelay + 1, Jitter: maxDelay + 1, Rate: math.MinInt},
	} {
		for _, field := range []string{"Loss", "Duplicate", "Reorder", "Delay", "Jitter", "Rate"} {
			assert.ErrorContains(t, c.Validate(), "the "+field+" is")
		}
	}
}
