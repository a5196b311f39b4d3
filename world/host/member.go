package host

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world"
)

// hiddenMember is the host as packages serve and cluster see it.
type hiddenMember = hidden.Field[fleet.Host]

// member implements [fleet.Host]. Its routes answer for the host's own matches.
type member struct {
	host   *Host
	routes http.Handler
}

// enlistment is the node that a host belongs to.
type enlistment struct {
	node    string
	changed func()
}

// node returns nothing outside a cluster.
func (h *Host) node() string {
	if e := h.enlisted.Load(); e != nil {
		return e.node
	}
	return ""
}

// changed tells the host's node, if it has one, that a match has started or ended.
func (h *Host) changed() {
	if e := h.enlisted.Load(); e != nil {
		e.changed()
	}
}

func (b *member) Enlist(node string, changed func(), gauges func(prometheus.Labels) []prometheus.Collector) (leave func(), err error) {
	h := b.host
	if !h.enlisted.CompareAndSwap(nil, &enlistment{node, changed}) {
		return nil, fmt.Errorf("the host is already the node %s; close that first", h.node())
	}
	var undo []func()
	leave = func() {
		for _, unregister := range undo {
			unregister()
		}
		h.enlisted.Store(nil)
	}
	for _, gauge := range gauges(h.metrics.labels) {
		for _, r := range []prometheus.Registerer{h.metrics.registry, h.config.Registerer} {
			if r == nil {
				continue
			}
			if err := r.Register(gauge); err != nil {
				leave()
				return nil, fmt.Errorf("the node's metrics cannot be registered: %w", err)
			}
			undo = append(undo, func() { r.Unregister(gauge) })
		}
	}
	return leave, nil
}

func (b *member) Logger() *zap.Logger { return b.host.config.Logger }

func (b *member) AllowsOrigin(r *http.Request) bool { return b.host.webSocket.Allows(r) }

func (b *member) Games() (names []string) {
	for i := range b.host.config.Games {
		names = append(names, b.host.config.Games[i].Name)
	}
	return names
}

func (b *member) Load() fleet.Load {
	h := b.host
	load := fleet.Load{Headroom: h.Headroom()}
	h.mu.Lock()
	load.Matches = len(h.matches)
	h.mu.Unlock()
	h.load.mu.Lock()
	defer h.load.mu.Unlock()
	load.Young = min(h.load.youngMatches(), load.Matches)
	return load
}

func (m *Match) listing() fleet.Listing {
	return fleet.Listing{ID: m.ID(), Game: m.game, Pool: m.pool, Started: m.started}
}

func (b *member) Running() (matches []fleet.Listing) {
	for _, m := range b.host.Matches() {
		matches = append(matches, m.listing())
	}
	return matches
}

// joinOptions turns a party back into what made it.
func joinOptions(p drive.Party) (player string, join []world.JoinOption) {
	join = []world.JoinOption{world.WithGuests(p.Names[1:]...), world.WithJoinData(p.Data)}
	if p.Spectator {
		join = append(join, world.AsSpectator())
	}
	return p.Names[0], join
}

// seated returns the names of those who need a seat.
func seated(p drive.Party) ([]string, error) {
	player, join := joinOptions(p)
	return checkParty(player, join, true)
}

func (b *member) Check(game string, options fleet.Options, party *drive.Party) (name string, seats int, err error) {
	g, err := b.host.gameType(game)
	if err != nil {
		return "", 0, err
	}
	config, _, err := g.configure(fromFleet(options))
	if err == nil && party != nil {
		_, err = seated(*party)
	}
	return g.Name, config.MaxPlayers, err
}

func (b *member) Create(game string, options fleet.Options) (id string, err error) {
	m, err := b.host.Create(game, fromFleet(options))
	if err != nil {
		return "", err
	}
	return m.ID(), nil
}

func (b *member) Discard(id string, tickets uint64) (stays bool) {
	m := b.host.Match(id)
	if m == nil {
		return false
	}
	m.vouchers.mu.Lock()
	defer m.vouchers.mu.Unlock()
	if stays = m.vouchers.last > tickets; !stays {
		m.driver.Stop(reasons.MatchEnded, "the request that started the match has failed")
	}
	return stays
}

func (b *member) Describe(id string) json.RawMessage {
	m := b.host.Match(id)
	if m == nil {
		return nil
	}
	text, _ := json.Marshal(m.summary()) // It has no value that JSON lacks.
	return text
}

func (b *member) Search(game, pool string, party drive.Party) (match fleet.Listing, own, found bool) {
	names, err := seated(party)
	if err != nil {
		return match, false, false
	}
	mine, open := b.host.candidates(terms{game, pool}, party.Names[0])
	for i, m := range slices.Concat(mine, open) {
		m.vouchers.mu.Lock()
		why := m.room(names, time.Now())
		// A player's own match may be ending, which only the token's first step tells.
		fits := why == nil && (i >= len(mine) || m.driver.Expect(b.host.config.TokenLifetime+expirySlack) == nil)
		m.vouchers.mu.Unlock()
		if fits {
			return m.listing(), i < len(mine), true
		}
	}
	return match, false, false
}

func (b *member) Ticket(id string, party drive.Party) (json.RawMessage, error) {
	m := b.host.Match(id)
	if m == nil {
		return nil, fleet.Errorf(fleet.NoMatch, "the match has ended; start another")
	}
	player, join := joinOptions(party)
	ticket, err := m.Ticket(player, join...)
	if err != nil {
		return nil, err
	}
	return json.Marshal(ticket)
}

func (*member) Options(matchOptions any) fleet.Options { return matchOptions.(MatchOptions).toFleet() }

func (o MatchOptions) toFleet() fleet.Options {
	return fleet.Options{Params: o.Params, Level: o.Level, Pool: o.Pool, MaxPlayers: o.MaxPlayers, ReconnectGrace: o.ReconnectGrace, EmptyTimeout: o.EmptyTimeout}
}

func fromFleet(o fleet.Options) MatchOptions {
	return MatchOptions{Params: o.Params, Level: o.Level, Pool: o.Pool, MaxPlayers: o.MaxPlayers, ReconnectGrace: o.ReconnectGrace, EmptyTimeout: o.EmptyTimeout}
}
