package reasons_test

import (
	"errors"
	"fmt"

	"github.com/troupe-net/troupe/actors/reasons"
)

// Every error of Troupe's wraps a reason, as a game's own can.
func Example() {
	err := fmt.Errorf("%w: the lobby takes four", reasons.MatchFull)
	why, _ := errors.AsType[reasons.Reason](err)
	fmt.Println(why, errors.Is(err, reasons.MatchFull))
	// Output: match_full true
}
