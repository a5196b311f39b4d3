package serve

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
)

func TestTheFlagsReachTheHostAndTheContextsEndDrainsIt(t *testing.T) {
	t.Parallel()
	s := start(t, duel(), strings.Fields("--admin-token secret --max-matches 1 --token-lifetime 90s --drain 1h")...)
	assert.Equal(t, http.StatusUnauthorized, s.call("POST /v1/matches").status)
	s.token = "secret"
	player, id := s.join()
	assert.Equal(t, "overloaded", s.call("POST /v1/matches").Reason)

	stopped := make(chan error, 1)
	go func() { stopped <- s.stop() }()
	eventually(t, "the drain", func() bool { return s.call("GET /readyz").Reason == "draining" })
	assert.Equal(t, http.StatusOK, s.call("GET /healthz").status)
	assert.EqualValues(t, 90, s.call("POST /v1/matches/"+id+"/tokens").ExpiresIn)
	assert.Equal(t, http.StatusNoContent, s.call("DELETE /v1/matches/"+id).status, "the last request is still answered")
	assert.ErrorIs(t, whyEnded(t, player), reasons.MatchEnded)
	require.NoError(t, <-stopped)

	assert.Contains(t, s.log.String(), `"msg":"the host is draining"`)
	assert.NotContains(t, s.log.String(), "secret")
	for line := range strings.Lines(s.log.String()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
}

func TestTheConfigurationsOwnContextStopsTheServerToo(t *testing.T) {
	t.Parallel()
	config := duel()
	var cancel context.CancelFunc
	config.Context, cancel = context.WithCancel(t.Context())
	defer cancel()
	s := start(t, config, "--drain", "0", "--log-level", "error")
	player, _ := s.join()
	cancel()
	assert.ErrorIs(t, whyEnded(t, player), reasons.HostStopped)
	require.NoError(t, s.stop())
	assert.Empty(t, s.log.String())
}

func TestWithNoTokenTheServerAnswersOnlyToALocalName(t *testing.T) {
	t.Parallel()
	s := start(t, duel())
	named := func(name string) answer { return s.call("GET /v1/matches", func(r *http.Request) { r.Host = name }) }
	for _, name := range []string{"localhost:8080", "127.0.0.1", "[::1]"} {
		assert.Equal(t, http.StatusOK, named(name).status, name)
	}
	assert.Equal(t, answer{status: http.StatusForbidden, Reason: "wrong_host"}, named("rebound.invalid:8080"))
}

func TestWhatCannotBeBoundOrReadIsNamed(t *testing.T) {
	t.Parallel()
	s := start(t, duel())
	taken := strings.TrimPrefix(s.url, "http://")
	run := func(args string) (stderr string, _ error) {
		var out strings.Builder
		err := Run(t.Context(), duel(), Command{Args: strings.Fields(freePorts + args), Stdout: io.Discard, Stderr: &out})
		return out.String(), err
	}
	for args, want := range map[string]string{
		"--http " + taken: "give a free address", "--udp " + s.udp: "--udp " + s.udp, "--tls-cert missing.pem --tls-key missing.pem": "missing.pem",
	} {
		_, err := run(args)
		assert.ErrorContains(t, err, want)
	}

	// Both ports are this test's, so an attempt to bind either would give another error.
	stderr, err := run("--udp " + s.udp + " --http " + strings.TrimPrefix(taken, "127.0.0.1"))
	assert.ErrorIs(t, err, ErrUsage)
	assert.Contains(t, stderr, "give --admin-token")
}

// certify returns a self-signed certificate and its key as PEM, and a configuration that trusts only it.
func certify(t *testing.T) (cert, key []byte, trust *tls.Config) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	require.NoError(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	cert, trust = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), &tls.Config{RootCAs: x509.NewCertPool()}
	require.True(t, trust.RootCAs.AppendCertsFromPEM(cert))
	return cert, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), trust
}

func TestACertificateIsRenewedWithNoRestartAndNoGap(t *testing.T) {
	t.Parallel()
	dir, modified := t.TempDir(), time.Now()
	write := func(name string, content []byte) string {
		file := filepath.Join(dir, name)
		modified = modified.Add(time.Minute)
		require.NoError(t, os.WriteFile(file, content, 0o600))
		require.NoError(t, os.Chtimes(file, modified, modified))
		return file
	}
	cert, key, trust := certify(t)
	s := start(t, duel(), "--tls-cert", write("cert.pem", cert), "--tls-key", write("key.pem", key))
	require.True(t, strings.HasPrefix(s.url, "https://"))
	s.transport.TLSClientConfig = trust
	assert.Equal(t, http.StatusCreated, s.call("POST /v1/matches").status)

	cert, key, trust = certify(t)
	write("cert.pem", cert)
	for range 2 {
		assert.Equal(t, http.StatusOK, s.call("GET /healthz").status, "the old pair stays while the new one is half written")
	}
	assert.Equal(t, 1, strings.Count(s.log.String(), "the last one stays"))
	write("key.pem", key)
	s.transport.TLSClientConfig.RootCAs = trust.RootCAs
	assert.Equal(t, http.StatusOK, s.call("GET /healthz").status)

	s.url = strings.Replace(s.url, "https", "http", 1)
	assert.Equal(t, http.StatusBadRequest, s.call("GET /healthz").status)
}
