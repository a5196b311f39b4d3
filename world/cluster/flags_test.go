package cluster_test

import (
	"crypto/tls"
	"crypto/x509"
	"flag"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world/cluster"
)

func TestAHostAloneLinksNoCluster(t *testing.T) {
	linked := func(packages ...string) string {
		output, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, packages...)...).Output()
		require.NoError(t, err)
		return string(output)
	}
	alone, joined := linked("../host/...", "../client"), linked(".")
	for _, heavy := range []string{"troupe/world/cluster", "clusterpb", "go.etcd.io/", "google.golang.org/grpc", "protoactor-go/cluster", "protoactor-go/remote"} {
		assert.False(t, strings.Contains(alone, heavy), "a host links %s", heavy)
		assert.True(t, strings.Contains(joined, heavy), "a cluster no longer links %s", heavy)
	}
}

// The addresses here are only checked, and never dialled or bound.
func TestFlagsAreChecked(t *testing.T) {
	const etcd, local = "--etcd http://127.0.0.1:2379 ", "--etcd http://127.0.0.1:2379 --cluster 127.0.0.1:7000 "
	ca := newAuthority(t)
	secure := func(own *certificate) string { return strings.Join(ca.flags(own), " ") }
	for _, c := range []struct{ flags, fault string }{
		{"", ""},
		{local, ""},
		{"--etcd http://localhost:1/,http://[::1]:2 --cluster [::1]:0", ""},
		{"--etcd http://192.0.2.1:2379 --cluster :7000 --cluster-advertise 192.0.2.2:7000 --private-network", ""},
		{"--etcd https://192.0.2.1:2379 --cluster 192.0.2.2:7000 " + secure(ca.issue(t, "192.0.2.2")), ""},

		{"--cluster 127.0.0.1:7000", "--etcd is missing"},
		{etcd, `--cluster is ""`},
		{etcd + "--cluster 127.0.0.1:70000", "as host:port"},
		{"--etcd 127.0.0.1:2379 --cluster 127.0.0.1:0", "write it like http://"},
		{"--etcd http://127.0.0.1:2379/v3 --cluster 127.0.0.1:0", "write it like http://"},
		{"--etcd http://ann:secret@127.0.0.1:2379 --cluster 127.0.0.1:0", "--etcd has a user's name"},
		{"--etcd http://127.0.0.1:1,https://192.0.2.1:2 --cluster 127.0.0.1:0", "mixes http and https"},
		{local + "--cluster-name a/b", `--cluster-name is "a/b"`},
		{etcd + "--cluster :7000 --private-network", "set --cluster-advertise"},
		{local + "--cluster-advertise 0.0.0.0:7000", `--cluster-advertise is "0.0.0.0:7000"`},

		{"--etcd http://192.0.2.1:2379 --cluster 127.0.0.1:0", "use https, or set --private-network"},
		{etcd + "--cluster 192.0.2.2:7000", "--cluster-key, or --private-network"},
		{etcd + "--cluster :7000 --cluster-advertise 127.0.0.1:7000", "full control"},
		{local + "--cluster-advertise 192.0.2.2:7000", "full control"},

		{local + "--cluster-ca " + ca.cert, "give all three"},
		{local + "--etcd-cert " + ca.cert, "give both"},
		{local + "--etcd-ca " + ca.cert, "URLs with https"},
		{local + secure(ca) + " --cluster-ca " + ca.key, "--cluster-ca cannot be used: it has no certificate"},
		{local + secure(ca) + " --cluster-key " + ca.cert, "--cluster-cert and --cluster-key cannot be used"},
		{local + secure(ca.issue(t, "192.0.2.2")), "not 127.0.0.1"},
		{local + secure(newAuthority(t).issue(t, "127.0.0.1")), "unknown authority"},
		{local + secure(ca.issue(t, "127.0.0.1", x509.ExtKeyUsageServerAuth)), "incompatible key usage"},
	} {
		option := cluster.Flags()
		flags, set := hidden.Get(&option), flag.NewFlagSet("", flag.ContinueOnError)
		flags.Declare(set)
		require.NoError(t, set.Parse(strings.Fields(c.flags)))
		if c.fault == "" {
			assert.NoError(t, flags.Check(), c.flags)
		} else {
			assert.ErrorContains(t, flags.Check(), c.fault, c.flags)
		}
	}
}

func TestJoinRefusesTLSThatTrustsOthers(t *testing.T) {
	for _, config := range []*tls.Config{{}, {RootCAs: x509.NewCertPool(), InsecureSkipVerify: true}} {
		_, err := cluster.Join(t.Context(), nil, cluster.Config{Addr: "127.0.0.1:0", TLS: config})
		assert.ErrorContains(t, err, "TLS cannot be used: it trusts others")
		assert.ErrorContains(t, err, "Etcd is missing")
	}
}
