package webtransport

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/internal/webtest"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

func TestACrowdGetsInWhileAcceptHasNoTurn(t *testing.T) {
	const crowd = 48 // quic-go queues 32.
	r, s := webtest.NewRig(t), &Server{}
	require.NoError(t, s.listen(ServerConfig{Tokens: r.Tokens, Accept: func(transport.Conn, []byte) {}}))
	t.Cleanup(s.Close)
	d := Dialer{URL: "https://" + s.Addr().String(), CertificateHashes: s.CertificateHashes()}
	var dialling sync.WaitGroup
	for range crowd {
		token := r.Token(netcode.TokenConfig{})
		dialling.Go(func() {
			if conn, err := d.Dial(t.Context(), token); assert.NoError(t, err) {
				t.Cleanup(conn.Close)
			}
		})
	}
	dialling.Wait()
	assert.Equal(t, crowd, s.Stats().Clients)
	assert.Zero(t, s.ushers.Load(), "none is left waiting")
}
