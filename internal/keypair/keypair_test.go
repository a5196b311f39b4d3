package keypair

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

// certify returns a certificate for a name, and its key, as one PEM file.
func certify(t *testing.T, name string) []byte {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{name}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
}

func TestARenewalThatFailedIsTriedAgainThoughItsTimeIsTheSame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "pair.pem")
		write := func(content []byte, modified int64) {
			require.NoError(t, os.WriteFile(file, content, 0o600))
			require.NoError(t, os.Chtimes(file, time.Time{}, time.Unix(modified, 0)))
		}
		write(certify(t, "old.test"), 100)
		core, log := observer.New(zap.WarnLevel)
		p, err := Load(file, file, zap.New(core))
		require.NoError(t, err)

		write(nil, 200)
		for range 3 {
			assert.Equal(t, []string{"old.test"}, p.Current().Leaf.DNSNames)
			time.Sleep(retryInterval)
		}
		assert.Equal(t, 1, log.Len())
		write(certify(t, "new.test"), 200)
		assert.Equal(t, []string{"new.test"}, p.Current().Leaf.DNSNames)
	})
}
