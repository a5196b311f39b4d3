package cluster_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// certificate is in PEM files.
type certificate struct {
	cert, key string
	parsed    *x509.Certificate
	private   *ecdsa.PrivateKey
}

func newAuthority(t *testing.T) *certificate {
	return sign(t, nil, &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
}

// issue gives every usage unless some are named.
func (ca *certificate) issue(t *testing.T, ip string, usages ...x509.ExtKeyUsage) *certificate {
	return sign(t, ca, &x509.Certificate{Subject: pkix.Name{CommonName: "node"}, IPAddresses: []net.IP{net.ParseIP(ip)}, ExtKeyUsage: usages})
}

func (ca *certificate) flags(own *certificate) []string {
	return []string{"--cluster-ca", ca.cert, "--cluster-cert", own.cert, "--cluster-key", own.key}
}

func sign(t *testing.T, ca *certificate, template *x509.Certificate) *certificate {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	if ca == nil {
		ca = &certificate{parsed: template, private: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.parsed, &private.PublicKey, ca.private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	write := func(kind string, der []byte) string {
		name := filepath.Join(t.TempDir(), "file.pem")
		require.NoError(t, os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return name
	}
	parsed, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	return &certificate{write("CERTIFICATE", der), write("PRIVATE KEY", key), parsed, private}
}
