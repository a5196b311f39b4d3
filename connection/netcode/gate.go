package netcode

import (
	"cmp"
	"crypto/cipher"
	"maps"
	"net/netip"
	"slices"
	"time"
)

// gate is the server's side of the handshake. It is given only packets from
// addresses that are not connected, and its replies are smaller than they are.
//
// Invariant: the indexes in seats and in free are together 0 to n-1, once each,
// where n is the most clients there have been at one time.
type gate struct {
	protocolID uint64
	addrs      []netip.AddrPort
	maxClients int
	admit      func(userData []byte) bool
	tokens     cipher.AEAD

	sequence   uint64 // Of the next reply. No session reaches this range.
	challenger challenger
	history    history
	pending    map[netip.AddrPort]*applicant // At most maxPending.
	seats      map[uint64]uint32             // Client index by client id.
	free       []uint32

	sealed sealedToken // Scratch space, so that bad requests cost little.
}

// applicant is a client that has been sent a challenge.
type applicant struct {
	*privateToken
	id       tokenID
	deadline time.Time
}

// verdict is what the gate decides about one packet.
type verdict struct {
	drop  drop
	reply []byte
	// session and who are set if the client is now connected.
	session *session
	who     *identity
}

// newGate takes a configuration whose defaults are filled in.
func newGate(cfg *ServerConfig) *gate {
	return &gate{
		protocolID: cfg.ProtocolID,
		addrs:      cfg.PublicAddrs,
		maxClients: cfg.maxClients,
		admit:      cfg.Admit,
		tokens:     cfg.Key.tokenCipher(),
		sequence:   gateStartBase + randomUint64()%gateStartRange,
		challenger: challenger{aead: NewKey().packetCipher()},
		history:    history{uses: map[tokenID]tokenUse{}, limit: maxRememberedTokens},
		pending:    map[netip.AddrPort]*applicant{},
		seats:      map[uint64]uint32{},
	}
}

// handle judges a packet, which it may overwrite.
func (g *gate) handle(now time.Time, from netip.AddrPort, packet []byte) verdict {
	if len(packet) > 0 && packet[0] == byte(kindRequest) {
		return g.request(now, from, packet)
	}
	e, ok := parseEnvelope(packet)
	switch {
	case !ok || e.kind() < kindResponse:
		return verdict{drop: dropMalformed}
	case e.kind() == kindResponse:
		return g.response(now, from, e)
	case e.kind() == kindDisconnect && len(e.sealed) == tagSize:
		return verdict{} // Every orderly close sends spare copies.
	default:
		return verdict{drop: dropUnknownPeer}
	}
}

func (g *gate) request(now time.Time, from netip.AddrPort, packet []byte) verdict {
	token, why := g.openRequest(now, packet)
	if why != kept {
		return verdict{drop: why}
	}
	id := g.sealed.id()
	switch {
	case g.history.reused(id, from):
		return verdict{drop: dropTokenReused}
	case g.seated(token.clientID):
		return verdict{drop: dropAlreadyConnected}
	case !g.history.claim(id, from, g.sealed.expires):
		return verdict{drop: dropTokenHistoryFull}
	}
	if why := g.refusal(token); why != kept {
		return verdict{drop: why, reply: g.reply(token, kindDenied, nil)}
	}
	if g.pending[from] == nil && len(g.pending) >= maxPending {
		return verdict{drop: dropPendingFull}
	}
	deadline := now.Add(cmp.Or(token.timeout(), defaultTimeout))
	g.pending[from] = &applicant{privateToken: token, id: id, deadline: deadline}
	return verdict{reply: g.reply(token, kindChallenge, g.challenger.issue(&token.identity))}
}

// openRequest reads a request into g.sealed, and checks that its token is
// authentic, current and meant for this server.
func (g *gate) openRequest(now time.Time, packet []byte) (*privateToken, drop) {
	switch {
	case !g.sealed.parseRequest(packet):
		return nil, dropMalformed
	case g.sealed.protocolID != g.protocolID:
		return nil, dropWrongProtocol
	case g.history.expired(now, g.sealed.expires):
		return nil, dropTokenExpired
	}
	token, err := g.sealed.open(g.tokens)
	if err != nil {
		return nil, dropTokenInvalid
	}
	if !slices.ContainsFunc(token.addrs, func(a netip.AddrPort) bool { return slices.Contains(g.addrs, a) }) {
		return nil, dropWrongAddress
	}
	return token, kept
}

func (g *gate) response(now time.Time, from netip.AddrPort, e envelope) verdict {
	a := g.pending[from]
	if a == nil || !now.Before(a.deadline) {
		return verdict{drop: dropUnknownPeer}
	}
	in := newCodec(a.clientKey, g.protocolID)
	body, ok := in.open(e)
	switch {
	case !ok:
		return verdict{drop: dropForged}
	case !kindResponse.fits(len(body)):
		return verdict{drop: dropMalformed}
	case !g.challenger.verify(body, &a.identity):
		return verdict{drop: dropForged}
	case g.seated(a.clientID):
		return verdict{drop: dropAlreadyConnected}
	}
	if why := g.refusal(a.privateToken); why != kept {
		return verdict{drop: why, reply: g.reply(a.privateToken, kindDenied, nil)}
	}
	delete(g.pending, from)
	g.history.spend(a.id)
	s := newSession(now, g.protocolID, a.serverKey, a.clientKey, a.timeout())
	s.seat(g.takeSeat(a.clientID), uint32(g.maxClients))
	return verdict{session: s, who: &a.identity}
}

// refusal says why the holder of a good token is denied, if it is.
func (g *gate) refusal(token *privateToken) drop {
	if len(g.seats) >= g.maxClients {
		return dropServerFull
	}
	if g.admit != nil && !g.admit(slices.Clone(token.userData[:])) {
		return dropDenied
	}
	return kept
}

func (g *gate) reply(token *privateToken, k kind, body []byte) []byte {
	out := newCodec(token.serverKey, g.protocolID)
	packet := out.seal(nil, k, g.sequence, body)
	g.sequence++
	return packet
}

func (g *gate) seated(clientID uint64) bool {
	_, ok := g.seats[clientID]
	return ok
}

func (g *gate) takeSeat(clientID uint64) uint32 {
	index := uint32(len(g.seats))
	if last := len(g.free) - 1; last >= 0 {
		index, g.free = g.free[last], g.free[:last]
	}
	g.seats[clientID] = index
	return index
}

// release frees the seat of a connected client.
func (g *gate) release(clientID uint64) {
	g.free = append(g.free, g.seats[clientID])
	delete(g.seats, clientID)
}

// sweep forgets abandoned handshakes and expired tokens.
func (g *gate) sweep(now time.Time) {
	maps.DeleteFunc(g.pending, func(_ netip.AddrPort, a *applicant) bool { return !now.Before(a.deadline) })
	g.history.sweep(now)
}
