package harness

import (
	"fmt"
	"slices"
	"time"
)

// joinBatch is how many clients a request to the driver starts.
const joinBatch = 100

var errSlowJoin = fmt.Errorf("the clients had not all joined after %v; %w or a better network", joinLimit, errSwamped)

// join starts the matches and their clients, and returns once all are playing.
func (r *run) join() error {
	w, dialled := r.workload, 0
	r.log.stage("%s: joining %d x %d clients", r.config.name(), w.Matches, w.Clients)
	limit := time.AfterFunc(joinLimit, func() { r.died(errSlowJoin) })
	defer limit.Stop()
	for left, batch := w.Matches, max(joinBatch/w.Clients, 1); left > 0; left -= batch {
		started, err := r.server.call(r.ctx, request{Op: opStart, Count: min(batch, left)})
		if err != nil {
			return err
		}
		for tokens := range slices.Chunk(started.Tokens, joinBatch) {
			if _, err := r.driver.call(r.ctx, request{Op: opJoin, Tokens: tokens, Endpoints: started.Endpoints}); err != nil {
				return err
			}
			dialled += len(tokens)
			r.log.show(float64(dialled-maxDials) / float64(w.Matches*w.Clients))
		}
	}
	return r.awaitJoins()
}

// awaitJoins returns once every match is full, and every client is playing.
func (r *run) awaitJoins() error {
	w := r.workload
	for deadline := time.Now().Add(joinLimit); time.Now().Before(deadline); {
		now, err := r.after(pollTime, opSample)
		driver := now.driver.Driver
		switch {
		case err != nil:
			return err
		case driver.Disconnects > 0:
			return fmt.Errorf("a client could not join: %s; %w", driver.FirstDisconnect, errSwamped)
		case driver.Playing == w.Matches*w.Clients && now.server.Server.Filled == int64(w.Matches):
			return nil
		}
		r.log.show(float64(driver.Playing) / float64(w.Matches*w.Clients))
	}
	return errSlowJoin
}
