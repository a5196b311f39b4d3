package host

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/world"
)

// Connect admits a player whose connection the program has made itself, such as one
// end of a transport.Pipe for a client in the same process. It needs no token, but the
// name, the options and the seats are as for [Match.Token]. The match takes over the
// connection, and tells a client that is refused why. The result is the player's id.
func (m *Match) Connect(conn transport.Conn, player string, join ...world.JoinOption) (actors.PlayerID, error) {
	party, err := checkParty(player, join, m.maxPlayers > 0)
	if err != nil {
		link.Refuse(conn, report.Because(reasonOf(err), err.Error()))
		return 0, err
	}
	m.vouchers.mu.Lock()
	defer m.vouchers.mu.Unlock()
	if why := m.room(party, time.Now()); why != nil {
		link.Refuse(conn, why)
		return 0, why
	}
	return m.world().Connect(conn, player, join...)
}

// checkParty returns the names of those who need a seat.
func checkParty(name string, options []world.JoinOption, counted bool) ([]string, error) {
	party, why := drive.NewParty(name, options)
	if why != nil {
		return nil, why
	}
	for _, name := range party.Names {
		if len(name) > maxName || !utf8.ValidString(name) {
			return nil, fmt.Errorf("the player's name has %d bytes; make it UTF-8 of at most %d", len(name), maxName)
		}
	}
	if party.Spectator {
		return nil, nil
	}
	if counted && slices.Contains(party.Names, "") {
		return nil, errors.New("a player has no name, and seats are counted by name; give each its account's id")
	}
	return party.Names, nil
}

// room returns why a party cannot have seats, or nil. The caller holds the vouchers' mu.
func (m *Match) room(party []string, now time.Time) *report.Error {
	m.vouchers.expire(now)
	if unused := len(m.vouchers.list); unused >= max(2*m.driver.Limits().Connections, fewestVouchers) {
		if len(party) == 0 || !slices.Contains(m.driver.Attendance().Playing, party[0]) { // A player can still reconnect.
			return report.Because(reasons.Overloaded, fmt.Sprintf("the match has %d tokens that are yet to be used", unused))
		}
	}
	if m.maxPlayers == 0 {
		return nil
	}
	taken, _ := m.taken(now)
	before := len(taken)
	for _, name := range party {
		taken[name] = true
	}
	if len(taken) > before && len(taken) > m.maxPlayers {
		return report.Because(reasons.MatchFull, fmt.Sprintf("%d of its %d seats are taken, or held for a token", before, m.maxPlayers))
	}
	return nil
}

// taken returns who plays or has a token to, and whether the game takes further
// players. The caller holds the vouchers' mu.
func (m *Match) taken(now time.Time) (names map[string]bool, joinable bool) {
	attendance := m.driver.Attendance()
	names = map[string]bool{}
	for _, name := range attendance.Playing {
		names[name] = true
	}
	m.vouchers.expire(now)
	for _, held := range m.vouchers.list {
		for _, name := range held.party {
			names[name] = true
		}
	}
	return names, attendance.Joinable
}

func (m *Match) seats(now time.Time) (taken map[string]bool, joinable bool) {
	m.vouchers.mu.Lock()
	defer m.vouchers.mu.Unlock()
	return m.taken(now)
}

// knows reports whether somebody is in the match or has a token for it, to play or
// to watch, and whether the game takes further players.
func (m *Match) knows(name string, now time.Time) (known, joinable bool) {
	v := &m.vouchers
	v.mu.Lock()
	defer v.mu.Unlock()
	v.expire(now)
	a := m.driver.Attendance()
	issued := slices.ContainsFunc(v.list, func(held voucher) bool { return held.name == name || slices.Contains(held.party, name) })
	return issued && name != "" || slices.Contains(a.Playing, name) || slices.Contains(a.Watching, name), a.Joinable
}

// awaited reports whether anybody is in the match, or has a token for it.
func (m *Match) awaited(now time.Time) bool {
	m.vouchers.mu.Lock()
	defer m.vouchers.mu.Unlock()
	m.vouchers.expire(now)
	return len(m.vouchers.list) > 0 || m.driver.Attendance().Anybody
}
