package harness

import (
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/world/client"
)

// decodeEvery says which clients decode everything. The others send and
// acknowledge alike, but skim, or the driver would be the limit.
const decodeEvery = 20

// decoders returns how many of a number of clients decode everything.
func decoders(clients int) int { return (clients + decodeEvery - 1) / decodeEvery }

// player is a client, or what stands for one in a run with no game.
type player interface {
	Update() error
	Err() error
}

// roster is a run's clients.
type roster struct {
	game *workload.Clients
	// all is in the order of joining, with nil for each that has not connected.
	all []player
	// playing counts those at its start that have finished joining.
	playing         int
	disconnects     int
	firstDisconnect string
}

// config describes the client with an index. Being manual, it has no goroutine, and on
// Linux its socket is outside Go's network poller.
func (r *roster) config(index int) client.Config {
	if index%decodeEvery == 0 {
		return client.Config{Game: r.game.Game, Manual: true}
	}
	return client.Config{Game: r.game.SkimGame, Manual: true, Skim: true, Logger: zap.NewNop()}
}

// update reports whether the client goes on.
func (r *roster) update(p player) bool {
	err := p.Update()
	if err != nil {
		r.lose(err)
	}
	return err == nil
}

// lose counts a client that has ended.
func (r *roster) lose(why error) {
	if r.disconnects++; r.disconnects == 1 {
		r.firstDisconnect = why.Error()
	}
}

// look returns a client's view, which is empty if it has ended.
func (r *roster) look(index int) (view workload.View) {
	if c, ok := r.all[index].(*client.Client); ok {
		view, _ = workload.Look(c)
	}
	return view
}

func (r *roster) describe() driverSample {
	out := driverSample{ClientCounts: r.game.Counts, Stalest: r.game.Stalest(), Disconnects: r.disconnects, FirstDisconnect: r.firstDisconnect}
	for r.playing < len(r.all) && r.plays(r.playing) {
		r.playing++
	}
	out.Playing = r.playing
	return out
}

// plays reports whether a client has finished joining. Under a small budget, the player
// states of a crowd take seconds to arrive.
func (r *roster) plays(index int) bool {
	w := r.game.Workload
	c, ok := r.all[index].(*client.Client)
	if !ok {
		return r.all[index] != nil
	}
	states := w.Clients
	if w.PlayerStates && index%decodeEvery == 0 {
		_ = c.Do(func(ctx *actors.Context) { states = len(ctx.PlayerStates()) }) // One that has ended is counted as lost.
	}
	return w.Playing(c.Player()) && states == w.Clients
}
