package host

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/world"
)

// matchID is random and never reused, so that a token cannot outlive its match.
type matchID [16]byte

// maxName is the most bytes of a player's name. A token's user data holds the
// match's id, the number of its options or 0, the name's length and the name.
const maxName = 128

func newMatchID() (id matchID) {
	_, _ = rand.Read(id[:]) // It never fails.
	return id
}

func parseMatchID(text string) (id matchID, ok bool) {
	decoded, err := hex.DecodeString(text)
	copy(id[:], decoded)
	return id, err == nil && len(decoded) == len(id)
}

func parseUserData(data []byte) (id matchID, voucher uint64, name string) {
	rest := data[copy(id[:], data):]
	voucher, rest = binary.LittleEndian.Uint64(rest), rest[8:]
	return id, voucher, string(rest[1:][:min(rest[0], maxName)])
}

// Match is a world that a host runs.
type Match struct {
	*world.World
	host    *Host
	id      matchID
	number  uint64
	timeout time.Duration
	// watched says that the clock is watching its tick.
	watched  bool
	vouchers vouchers
}

// ID returns the match's id, which is random and never reused.
func (m *Match) ID() string { return hex.EncodeToString(m.id[:]) }

func (m *Match) driver() *world.Driver { return (*world.Driver)(m.World) }

// Token returns a token with which one client can connect to the match, once,
// as the player with the given name. The client can neither read nor change the
// name or the options. A token under the name of a player who is in the match
// reconnects that player. It holds the connection's keys, so send it over a
// secure channel.
func (m *Match) Token(name string, options ...world.JoinOption) ([]byte, error) {
	if err := m.Err(); err != nil {
		return nil, err
	}
	if len(name) > maxName || !utf8.ValidString(name) {
		return nil, fmt.Errorf("the player's name has %d bytes; make it UTF-8 of at most %d", len(name), maxName)
	}
	if err := m.driver().CheckJoin(name, options); err != nil {
		return nil, err
	}
	h := m.host
	data := binary.LittleEndian.AppendUint64(slices.Clone(m.id[:]), m.vouchers.add(options, h.config.TokenLifetime, time.Now()))
	return netcode.NewToken(netcode.TokenConfig{
		Key: h.key, ProtocolID: protocolID, Addrs: h.config.PublicAddrs, ExpiresIn: h.config.TokenLifetime, Timeout: m.timeout,
		UserData: append(append(data, byte(len(name))), name...),
	})
}
