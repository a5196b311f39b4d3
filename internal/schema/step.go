package schema

import (
	"errors"
	"fmt"
	"math"
)

// maxSteps is the widest range of a quantised number, either side of zero.
const maxSteps = 1 << 40

// Step quantises a float to a signed count of steps, so that zero is exact.
type Step struct {
	Size float64
	// Per is 1/Size if that is whole, and else 0. Dividing by it gives 0.07
	// where multiplying by Size gives 0.07000000000000001.
	Per float64
	// Min and Max bound the value.
	Min, Max float64
	// Wrap is the number of steps in a turn if the value is an angle, and else 0.
	Wrap int64
}

// NewStep checks a step and its range. Either bound may be nil.
func NewStep(size float64, low, high *float64, angle bool) (Step, error) {
	if !(size > 0) || math.IsInf(size*maxSteps, 0) {
		return Step{}, fmt.Errorf("the step is %v; make it a positive number", size)
	}
	s := Step{Size: size, Min: -size * maxSteps, Max: size * maxSteps}
	if per := math.Round(1 / size); per >= 1 && math.Abs(per*size-1) < 1e-12 {
		s.Per = per
	}
	if angle {
		turn := math.Round(360 / size)
		if turn < 2 || turn > maxSteps || math.Abs(turn*size-360) > 1e-6 {
			return Step{}, fmt.Errorf("the step %v does not divide 360 degrees; use one such as 1, 0.1 or 1.40625", size)
		}
		if low != nil || high != nil {
			return Step{}, errors.New("an angle wraps, so it has no range; remove min and max")
		}
		s.Wrap = int64(turn)
	}
	for _, bound := range []*float64{low, high} {
		if bound != nil && !(math.Abs(*bound) <= size*maxSteps) {
			return Step{}, fmt.Errorf("the bound %v is over 2^40 steps from zero; narrow the range or widen the step", *bound)
		}
	}
	if low != nil {
		s.Min = *low
	}
	if high != nil {
		s.Max = *high
	}
	if s.Min >= s.Max {
		return Step{}, fmt.Errorf("min is %v and max is %v; make min the smaller", s.Min, s.Max)
	}
	return s, nil
}

// Quantise returns the count of steps nearest to v, or false if v is not a
// number within the range. Zero, which is every unset field, is always allowed.
func (s *Step) Quantise(v float64) (int64, bool) {
	// Half a step of slack admits what rounding made of a value at the bound.
	if slack := s.Size / 2; !(v >= s.Min-slack && v <= s.Max+slack) {
		return 0, v == 0
	}
	n := int64(math.RoundToEven(v / s.Size))
	if s.Wrap != 0 && uint64(n) >= uint64(s.Wrap) {
		n = (n%s.Wrap + s.Wrap) % s.Wrap
	}
	return n, true
}

// Value returns the float that n steps stand for.
func (s *Step) Value(n int64) float64 {
	if s.Per != 0 {
		return float64(n) / s.Per
	}
	return float64(n) * s.Size
}
