package world

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/report"
)

// JoinOption says more about who connects. The host chooses it, never the client.
// The zero value says nothing.
type JoinOption drive.Option

func joinOption(apply func(*drive.Party)) JoinOption { return JoinOption(drive.NewOption(apply)) }

// AsSpectator marks the connection's players as spectators, to whom the game gives no pawn.
func AsSpectator() JoinOption { return joinOption(func(p *drive.Party) { p.Spectator = true }) }

// WithGuests adds further players to the connection, for a split screen.
func WithGuests(names ...string) JoinOption {
	names = slices.Clone(names)
	return joinOption(func(p *drive.Party) { p.Names = append(p.Names, names...) })
}

// WithJoinData gives a copy of a message to the game mode's PreLogin. It also becomes
// the Args of each controller and player state of the connection that has its
// type as spawn_args. It never crosses the network.
func WithJoinData(data actors.Message) JoinOption {
	if data != nil {
		data = cell.Clone(data)
	}
	return joinOption(func(p *drive.Party) { p.Data = data })
}

// ticket says who is behind a connection.
type ticket struct {
	// names and ids hold the players, by seat. The desk gives the ids.
	names     []string
	ids       []uint64
	spectator bool
	data      proto.Message
}

// identity is a name that is in use. A player holds it, and so does each
// connection that has yet to log in under it.
type identity struct {
	id      uint64
	holders int
	// playing says that it was not only ever used to spectate.
	playing bool
}

// admit gives a connection its number, and its players their ids.
func (d *desk) admit(a *arrival) *report.Error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if why := d.over(); why != nil {
		return why
	}
	// A full match still lets each player try one reconnect at a time.
	if len(d.conns) >= d.w.config.Limits.Connections && (d.names[a.names[0]].holders != 1 || len(d.conns) >= 2*d.w.config.Limits.Connections) {
		return report.Because(reasons.MatchFull, "it has as many connections as the limit Connections")
	}
	for _, name := range a.names {
		who := d.names[name]
		who.playing = who.playing || !a.spectator
		if who.holders++; who.id == 0 {
			d.lastPlayer++
			who.id = d.lastPlayer
		}
		if a.ids = append(a.ids, who.id); name != "" {
			d.names[name] = who
		}
	}
	d.lastLink++
	a.id, d.conns[d.lastLink] = d.lastLink, a.conn
	d.arrivals = append(d.arrivals, *a)
	d.poked.Store(true)
	return nil
}

// promote notes that a spectator now plays.
func (d *desk) promote(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if who, ok := d.names[name]; ok {
		who.playing = true
		d.names[name] = who
	}
}

// letGo ends one hold on each of some names.
func (d *desk) letGo(names ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range names {
		if who := d.names[name]; who.holders > 1 {
			who.holders--
			d.names[name] = who
		} else {
			delete(d.names, name)
		}
	}
}

func (d *desk) forget(link uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.conns, link)
}
