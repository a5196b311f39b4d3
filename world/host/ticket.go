package host

import "github.com/troupe-net/troupe/world"

// Endpoints says how a client without UDP reaches a host. Its fields are empty for a
// transport that the host lacks.
type Endpoints struct {
	// WebSocketURL and WebTransportURL are those of [Config], with their defaults.
	WebSocketURL    string `json:"websocket_url,omitempty"`
	WebTransportURL string `json:"webtransport_url,omitempty"`
	// CertificateHashes holds the SHA-256 hashes of WebTransport's self-signed certificates.
	// They change every few days.
	CertificateHashes [][]byte `json:"certificate_hashes,omitempty"`
}

// Ticket is a token with all that a client needs to use it. Hand it to a browser as JSON.
type Ticket struct {
	// ID is the match's, and Player the name that the token is for.
	ID     string `json:"id"`
	Player string `json:"player"`
	// Token is what client.Dial takes.
	Token []byte `json:"token"`
	// ExpiresIn is the token's lifetime in seconds.
	ExpiresIn float64 `json:"expires_in"`
	Endpoints
}

// Ticket is [Match.Token], with what a browser needs besides.
func (m *Match) Ticket(player string, join ...world.JoinOption) (Ticket, error) {
	token, err := m.Token(player, join...)
	if err != nil {
		return Ticket{}, err
	}
	return m.wrap(player, token), nil
}

func (m *Match) wrap(player string, token []byte) Ticket {
	h := m.host
	e := Endpoints{WebSocketURL: h.config.WebSocketURL}
	if h.webTransport != nil {
		e.WebTransportURL, e.CertificateHashes = h.config.WebTransportURL, h.webTransport.CertificateHashes()
	}
	return Ticket{m.ID(), player, token, h.config.TokenLifetime.Seconds(), e}
}
