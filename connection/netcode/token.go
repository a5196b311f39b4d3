package netcode

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"time"
)

// TokenConfig describes a token for one client.
type TokenConfig struct {
	// Key and ProtocolID must be those of the server.
	Key        Key
	ProtocolID uint64
	// Addrs holds 1 to 32 public server addresses, which the client tries in
	// order.
	Addrs []netip.AddrPort
	// ExpiresIn is how long the token can start a connection, rounded up to a
	// whole second of the clock. The default is 30 s.
	ExpiresIn time.Duration
	// Timeout is the silence that ends the connection, rounded up to seconds.
	// The default is 10 s. A negative value, for debugging, means never.
	Timeout time.Duration
	// UserData reaches the server, padded with zeros to 256 bytes.
	// The client can neither read nor change it.
	UserData []byte
}

// NewToken returns a token of 2,048 bytes with a random client id. It
// holds the connection's keys, so send it to the client over a secure channel.
func NewToken(cfg TokenConfig) ([]byte, error) {
	return newToken(time.Now(), cfg)
}

func newToken(now time.Time, cfg TokenConfig) ([]byte, error) {
	if err := cfg.validate(); err != nil {
		return nil, fmt.Errorf("netcode: new token: %w", err)
	}
	if cfg.ExpiresIn == 0 {
		cfg.ExpiresIn = defaultExpiresIn
	}
	private := privateToken{
		identity: identity{clientID: randomUint64()},
		terms: terms{
			timeoutSeconds: timeoutSeconds(cfg.Timeout),
			addrs:          cfg.Addrs,
			clientKey:      NewKey(),
			serverKey:      NewKey(),
		},
	}
	copy(private.userData[:], cfg.UserData)
	public := publicToken{
		created: uint64(now.Unix()),
		sealedToken: sealedToken{
			protocolID: cfg.ProtocolID,
			expires:    uint64(now.Add(cfg.ExpiresIn).Add(time.Second - 1).Unix()),
		},
		terms: private.terms,
	}
	public.seal(cfg.Key.tokenCipher(), &private)
	return public.marshal(), nil
}

func (cfg *TokenConfig) validate() error {
	switch {
	case cfg.Key == Key{}:
		return errors.New("no Key is set; pass the key of the server")
	case len(cfg.Addrs) < 1 || len(cfg.Addrs) > maxTokenAddrs:
		return fmt.Errorf("%d addresses in Addrs; list 1 to %d, such as Server.Addr", len(cfg.Addrs), maxTokenAddrs)
	case len(cfg.UserData) > userDataSize:
		return fmt.Errorf("%d bytes of UserData; send at most %d, or an id to look up", len(cfg.UserData), userDataSize)
	case cfg.ExpiresIn < 0:
		return fmt.Errorf("negative ExpiresIn (%v); pass a lifetime, or 0 for %v", cfg.ExpiresIn, defaultExpiresIn)
	}
	return checkDialable(cfg.Addrs)
}

func checkDialable(addrs []netip.AddrPort) error {
	for _, a := range addrs {
		if !a.IsValid() || a.Addr().Unmap().IsUnspecified() || a.Port() == 0 {
			return fmt.Errorf("clients cannot dial %v; give the IP address and port at which they reach the server", a)
		}
	}
	return nil
}

func timeoutSeconds(d time.Duration) int32 {
	if d < 0 {
		return -1
	}
	if d == 0 {
		d = defaultTimeout
	}
	return int32(min((d-1)/time.Second+1, math.MaxInt32))
}
