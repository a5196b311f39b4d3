package host

import (
	"fmt"
	"strings"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/report"
)

// GuestPool starts the pool of each match that is for anybody. The open join route
// puts it before the pool that a guest names, so guests find only such matches. To
// start one for those who name none, give it as the Pool.
const GuestPool = "guest:"

// maxVacant bounds the guests' matches that nobody is in, as asking for one costs a stranger nothing.
const maxVacant = 64

// checkVacancies returns why no match can start in a pool, or nil. Calls at once may pass the bound by a few.
func (h *Host) checkVacancies(pool string) error {
	if !strings.HasPrefix(pool, GuestPool) {
		return nil
	}
	vacant := 0
	for _, m := range h.Matches() {
		if strings.HasPrefix(m.pool, GuestPool) && !m.driver.Attendance().Anybody {
			vacant++
		}
	}
	if vacant >= maxVacant {
		return report.Because(reasons.Overloaded, fmt.Sprintf("the host has %d matches for guests that nobody is in", vacant))
	}
	return nil
}
