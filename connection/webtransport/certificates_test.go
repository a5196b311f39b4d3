package webtransport

import (
	"crypto/sha256"
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCertificatesRotateWithinWhatBrowsersTake(t *testing.T) {
	const day = 24 * time.Hour
	var c certificates
	now, served := time.Unix(1e9, 0), map[[32]byte]bool{}
	check := func() []byte {
		pair, err := c.at(now)
		require.NoError(t, err)
		leaf, err := x509.ParseCertificate(pair[0].Certificate[0])
		require.NoError(t, err)
		assert.Equal(t, x509.ECDSA, leaf.PublicKeyAlgorithm)
		assert.Less(t, leaf.NotAfter.Sub(leaf.NotBefore), 14*day)
		assert.WithinRange(t, now, leaf.NotBefore.Add(day), leaf.NotAfter.Add(-day))
		hash := sha256.Sum256(leaf.Raw)
		served[hash] = true
		return hash[:]
	}
	for range 30 {
		earlier := c.hashes(now)
		now = now.Add(2 * day)
		assert.Contains(t, earlier, check())
	}
	assert.Len(t, served, 13)
	for _, jump := range []time.Duration{100 * day, -30 * day} {
		now = now.Add(jump)
		assert.Contains(t, c.hashes(now), check())
	}
}
