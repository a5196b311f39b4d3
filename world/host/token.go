package host

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/world"
)

// maxName is the most bytes of a player's name. A token's user data holds the
// match's id, the number of its voucher, the name's length and the name.
const maxName = 128

func parseUserData(data []byte) (id matchID, voucher uint64, name string) {
	rest := data[copy(id[:], data):]
	voucher, rest = binary.LittleEndian.Uint64(rest), rest[8:]
	return id, voucher, string(rest[1:][:min(rest[0], maxName)])
}

// Token returns a token with which one client can connect to the match, once,
// under the name player, which should be the id of its account. The client
// can neither read nor change the name or the options. A token under the name of a
// player who is in the match reconnects that player. It holds the connection's
// keys, so send it over a secure channel.
//
// While it lasts it holds seats in a match that has MaxPlayers, and is refused as
// reasons.MatchFull if there are too few. Only the newest eight of a name stay valid.
// A match with 1,024 unused tokens, or twice its limit Connections if that is more,
// refuses further ones as reasons.Overloaded, except to its own players.
func (m *Match) Token(player string, join ...world.JoinOption) ([]byte, error) {
	party, err := checkParty(player, join, m.maxPlayers > 0)
	if err != nil {
		return nil, err
	}
	return m.token(player, party, join)
}

func (m *Match) token(name string, party []string, options []world.JoinOption) ([]byte, error) {
	h, v, now := m.host, &m.vouchers, time.Now()
	lifetime := h.config.TokenLifetime + expirySlack
	v.mu.Lock()
	defer v.mu.Unlock()
	if why := m.room(party, now); why != nil {
		return nil, why
	}
	if err := m.driver.Expect(lifetime); err != nil {
		return nil, err
	}
	data := binary.LittleEndian.AppendUint64(slices.Clone(m.id[:]), v.add(voucher{name: name, party: party, options: slices.Clone(options), expires: now.Add(lifetime)}, now))
	return netcode.NewToken(netcode.TokenConfig{
		Key: h.config.TokenKey, ProtocolID: protocolID, Addrs: h.config.PublicAddrs, ExpiresIn: h.config.TokenLifetime, Timeout: m.driver.Limits().Timeout,
		UserData: append(append(data, byte(len(name))), name...),
	})
}

// redeem gives a connection to the match, as its token's voucher says.
func (m *Match) redeem(conn transport.Conn, name string, number uint64) {
	v := &m.vouchers
	v.mu.Lock()
	defer v.mu.Unlock()
	held, ok := v.take(number, time.Now())
	if !ok {
		link.Refuse(conn, report.Because(reasons.Timeout, "the token has expired, or was used before; get another"))
		return
	}
	_, _ = m.world().Connect(conn, name, held.options...) // The match reports a refusal, and tells the client.
	var left time.Duration
	if n := len(v.list); n > 0 {
		left = time.Until(v.list[n-1].expires)
	}
	_ = m.driver.Expect(left) // A match that is ending expects nobody.
}
