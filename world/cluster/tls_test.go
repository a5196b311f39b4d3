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
)

func TestOnlyNodesOfOneAuthorityLink(t *testing.T) {
	ca, foreign := newAuthority(t), newAuthority(t)
	own := ca.issue(t, "127.0.0.1")
	e := startEtcd(t, "https", "--cert-file", own.cert, "--key-file", own.key, "--trusted-ca-file", ca.cert, "--client-cert-auth")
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
