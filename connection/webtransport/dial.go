package webtransport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/troupe-net/troupe/connection/internal/web"
	"github.com/troupe-net/troupe/connection/transport"
)

// Dialer connects to a [Server].
type Dialer struct {
	// URL starts with https://.
	URL string
	// CertificateHashes, unless it is empty, holds the SHA-256 hashes of the only
	// certificates to trust.
	CertificateHashes [][]byte
	// TLS, if not nil, replaces the default configuration, but for its NextProtos.
	TLS *tls.Config
}

// Dial returns after the handshake, which is all that the context bounds, and takes
// 10 s at most. The connection's Close waits up to half a second for what was sent to
// leave. A refusal is reported as by the Dialer of package websocket.
func (d Dialer) Dial(ctx context.Context, token []byte) (transport.Conn, error) {
	u, err := url.Parse(d.URL)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return nil, fmt.Errorf("webtransport: dial: URL is %.200q; write it like https://play.example.com:4433", d.URL)
	}
	ctx, cancel := context.WithTimeout(ctx, web.DialPatience)
	defer cancel()
	w, err := d.open(ctx, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443")))
	if err != nil {
		return nil, fmt.Errorf("webtransport: dial %.200q: %w; check the URL, and that its UDP port is open", d.URL, err)
	}
	timeout, err := web.Greet(ctx, w, token)
	if err != nil {
		return nil, fmt.Errorf("webtransport: dial: %w", err)
	}
	go func() { _, _ = io.Copy(io.Discard, w.stream) }() // Keep-alives, until the connection ends.
	return web.Dialled(w, timeout), nil
}

// open makes the QUIC connection itself. One that the library had made would end
// with the session, before the close code has left.
func (d Dialer) open(ctx context.Context, addr string) (*wire, error) {
	conn, err := quic.DialAddr(ctx, addr, d.tlsConfig(), quicConfig())
	if err != nil {
		return nil, err
	}
	w := &wire{conn: conn, counters: &web.Counters{}}
	// The library's wait for the response knows no context.
	return w, web.Within(ctx, w.Abort, func() error {
		sessions, err := new(wt.Transport).NewClientConn(conn)
		if err != nil {
			return err
		}
		if _, w.session, err = sessions.Dial(ctx, d.URL, nil); err != nil { //nolint:bodyclose // The body is the session.
			return err
		}
		w.stream, err = w.session.AcceptStream(ctx)
		return err
	})
}

func (d Dialer) tlsConfig() *tls.Config {
	config := &tls.Config{}
	if d.TLS != nil {
		config = d.TLS.Clone()
	}
	config.NextProtos = []string{http3.NextProtoH3}
	if len(d.CertificateHashes) > 0 {
		config.InsecureSkipVerify, config.VerifyConnection = true, d.verify
	}
	return config
}

// verify trusts a certificate as browsers do by its hash.
func (d Dialer) verify(state tls.ConnectionState) error {
	leaf := state.PeerCertificates[0]
	hash := sha256.Sum256(leaf.Raw)
	if !slices.ContainsFunc(d.CertificateHashes, func(h []byte) bool { return bytes.Equal(h, hash[:]) }) {
		return errors.New("the server's certificate has none of CertificateHashes, which must be those that came with the token")
	}
	if now := time.Now(); now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return errors.New("the server's certificate is not valid now, so one of the clocks is wrong")
	}
	return nil
}
