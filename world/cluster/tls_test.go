//go:build etcd && unix

package cluster_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/world/cluster"
	"github.com/troupe-net/troupe/world/host"
)

func startSecureEtcd(t *testing.T, ca, own *certificate) *etcd {
	return startEtcd(t, "https", "--cert-file", own.cert, "--key-file", own.key, "--trusted-ca-file", ca.cert, "--client-cert-auth")
}

func TestOnlyNodesOfOneAuthorityLink(t *testing.T) {
	ca, foreign := newAuthority(t), newAuthority(t)
	own := ca.issue(t, "127.0.0.1")
	e := startSecureEtcd(t, ca, own)
	nodes := startNodes(t, e, 2, ca.flags(own)...)
	awaitFleet(t, nodes...)
	id := nodes[0].createOn(nodes[1], "{}")
	nodes[0].join(id, "ann")

	stranger := startNodes(t, e, 1, append(foreign.flags(foreign.issue(t, "127.0.0.1")), "--etcd-ca", ca.cert, "--etcd-cert", own.cert, "--etcd-key", own.key)...)[0]
	refused := stranger.must(http.StatusServiceUnavailable, "POST /v1/matches/"+id+"/tokens", "{}")
	assert.Equal(t, "node_unreachable", refused.Reason)
	assert.Contains(t, refused.Error, "certificate")
	eventually(t, patience, "a warning", func() bool { return strings.Contains(nodes[0].logged(), "unknown authority") })
	assert.Contains(t, nodes[0].must(http.StatusOK, "GET /v1/nodes", "").Nodes, member{Node: stranger.name})

	// A client that trusts the node is not trusted for that.
	config := &tls.Config{RootCAs: x509.NewCertPool(), NextProtos: []string{"h2"}}
	config.RootCAs.AddCert(ca.parsed)
	conn, err := tls.Dial("tcp", nodes[0].name, config)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	_, err = conn.Read(make([]byte, 1))
	assert.ErrorContains(t, err, "certificate required")
}

func TestANodeShowsEtcdACertificateThatItsConfigurationOnlyServes(t *testing.T) {
	ca := newAuthority(t)
	own := ca.issue(t, "127.0.0.1")
	pair, err := tls.LoadX509KeyPair(own.cert, own.key)
	require.NoError(t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &pair, nil }}
	config.RootCAs.AddCert(ca.parsed)
	h, err := host.New(host.Config{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, h.Close()) }()
	n, err := cluster.Join(t.Context(), h, cluster.Config{Etcd: []string{startSecureEtcd(t, ca, own).url}, Addr: "127.0.0.1:0", TLS: config})
	require.NoError(t, err)
	assert.NoError(t, n.Close())
}
