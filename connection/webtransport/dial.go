package webtransport

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/quic-go/quic-go"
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
	// TLS, if not nil, replaces the default configuration.
	TLS *tls.Config
}

// Dial connects as websocket.Dialer.Dial does.
func (d Dialer) Dial(ctx context.Context, token []byte) (transport.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, web.DialPatience)
	defer cancel()
	w := &wire{}
	if err := d.open(ctx, w); err != nil {
		return nil, fmt.Errorf("webtransport: dial %.200q: %w; check the URL, and that its UDP port is open", d.URL, err)
	}
	timeout, err := web.Greet(ctx, w, token)
	if err != nil {
		return nil, fmt.Errorf("webtransport: dial: %w", err)
	}
	go func() { _, _ = io.Copy(io.Discard, w.stream) }() // Keep-alives, until the connection ends.
	return web.Dialled(w, timeout), nil
}

func (d Dialer) open(ctx context.Context, w *wire) (err error) {
	sessions := &wt.Transport{
		TLSClientConfig: d.tlsConfig(), QUICConfig: quicConfig(),
		DialAddr: func(ctx context.Context, addr string, secure *tls.Config, config *quic.Config) (_ *quic.Conn, err error) {
			if _, _, err := net.SplitHostPort(addr); err != nil {
				addr += ":443"
			}
			w.conn, err = quic.DialAddr(ctx, addr, secure, config)
			return w.conn, err
		},
	}
	if _, w.session, err = sessions.Dial(ctx, d.URL, nil); err != nil { //nolint:bodyclose // The body is the session.
		return err
	}
	if w.stream, err = w.session.AcceptStream(ctx); err != nil {
		w.Abort()
	}
	return err
}

func (d Dialer) tlsConfig() *tls.Config {
	config := &tls.Config{}
	if d.TLS != nil {
		config = d.TLS.Clone()
	}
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
