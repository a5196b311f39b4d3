package webtransport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"sync"
	"time"
)

const (
	// term is for how long each certificate is served.
	term = 5 * 24 * time.Hour
	// margin is for how long it is valid before and after, for clients whose clocks
	// are wrong. Browsers take a certificate by its hash only if it is valid for 14 days at most.
	margin = 4 * 24 * time.Hour
)

// certificates is a series of self-signed certificates. The next is known a term ahead,
// so the hashes that come with a token outlast a change.
//
// Invariant: after a call at some time, pair[0] is for the term from start, which
// includes that time, and pair[1] for the one after.
type certificates struct {
	mu    sync.Mutex
	start time.Time
	pair  [2]*tls.Certificate
}

// at returns the certificate to serve, and the next.
func (c *certificates) at(now time.Time) (pair [2]*tls.Certificate, err error) {
	now = now.Round(0) // Clients go by the wall clock, which runs on while a machine sleeps.
	c.mu.Lock()
	defer c.mu.Unlock()
	start := c.start
	switch age := now.Sub(start); {
	case age >= -margin/2 && age < term:
		return c.pair, nil
	case age >= term && age < 2*term:
		start, pair[0] = start.Add(term), c.pair[1]
	default:
		start = now
		if pair[0], err = sign(start); err != nil {
			return pair, err
		}
	}
	if pair[1], err = sign(start.Add(term)); err == nil {
		c.start, c.pair = start, pair
	}
	return pair, err
}

func (c *certificates) hashes(now time.Time) [][]byte {
	pair, err := c.at(now)
	if err != nil {
		return nil // Handshakes fail with the same error.
	}
	current, next := sha256.Sum256(pair[0].Certificate[0]), sha256.Sum256(pair[1].Certificate[0])
	return [][]byte{current[:], next[:]}
}

func sign(start time.Time) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("making a certificate's key: %w", err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Troupe"}, NotBefore: start.Add(-margin), NotAfter: start.Add(term + margin),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, nil
}
