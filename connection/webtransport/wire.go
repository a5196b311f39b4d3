package webtransport

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/troupe-net/troupe/connection/internal/web"
	"github.com/troupe-net/troupe/connection/transport"
)

const (
	// lastDatagrams is how long a server's session stays open after its last message, which
	// closing it would discard.
	lastDatagrams = 250 * time.Millisecond
	// keepAlivePatience bounds the wait for a peer that does not read the stream.
	keepAlivePatience = time.Millisecond
)

// quicConfig allows a peer the streams that HTTP/3 needs, and little memory in them.
func quicConfig() *quic.Config {
	const window = 16 << 10
	return &quic.Config{
		EnableDatagrams: true, EnableStreamResetPartialDelivery: true, RequireStreamCreditRelease: true,
		HandshakeIdleTimeout: web.HandshakePatience, MaxIdleTimeout: 30 * time.Second, KeepAlivePeriod: 2 * time.Second,
		MaxIncomingStreams: 4, MaxIncomingUniStreams: 8,
		InitialStreamReceiveWindow: window, MaxStreamReceiveWindow: window,
		InitialConnectionReceiveWindow: 4 * window, MaxConnectionReceiveWindow: 4 * window,
	}
}

// wire is a session with its one stream, as a web.Messenger and a web.Wire. It has its
// QUIC connection to itself.
type wire struct {
	conn    *quic.Conn
	session *wt.Session
	stream  *wt.Stream
	server  bool
	// packets is how many had come at the last probe.
	packets uint64
}

func (w *wire) ReadMessage() ([]byte, error) {
	var length [2]byte
	if _, err := io.ReadFull(w.stream, length[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint16(length[:])
	if size > web.MaxMessage {
		return nil, fmt.Errorf("a message of the handshake has %d bytes", size)
	}
	message := make([]byte, size)
	_, err := io.ReadFull(w.stream, message)
	return message, err
}

func (w *wire) WriteMessage(p []byte) error {
	_, err := w.stream.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(p))), p...))
	return err
}

func (w *wire) Read() ([]byte, error) {
	datagram, err := w.session.ReceiveDatagram(context.Background())
	if err == nil {
		return datagram, nil
	}
	if _, idle := errors.AsType[*quic.IdleTimeoutError](err); idle {
		return nil, transport.ErrTimeout
	}
	return nil, fmt.Errorf("%w: %w", transport.ErrPeerClosed, err)
}

func (w *wire) Write(p []byte) error {
	if len(p) == 0 {
		if w.server { // A keep-alive that is not sent does no harm to this end.
			_ = w.stream.SetWriteDeadline(time.Now().Add(keepAlivePatience))
			_ = w.WriteMessage(nil)
		}
		return nil
	}
	err := w.session.SendDatagram(p)
	if _, tooLarge := errors.AsType[*quic.DatagramTooLargeError](err); tooLarge {
		return web.ErrDropped
	}
	return err
}

// Probe sends nothing, as the peer acknowledges the server's datagrams and keep-alives.
func (w *wire) Probe() bool {
	before := w.packets
	w.packets = w.conn.ConnectionStats().PacketsReceived
	return w.packets != before
}

// Finish gives what was written time to arrive. Abort then ends the session with its connection.
func (w *wire) Finish() {
	patience := lastDatagrams
	if !w.server { // A server reads datagrams as they come, so they need only leave.
		patience = min(patience, patience/10+w.conn.ConnectionStats().SmoothedRTT)
	}
	select {
	case <-w.session.Context().Done():
	case <-time.After(patience):
	}
}

func (w *wire) Abort() { hangUp(w.conn) }

func hangUp(conn *quic.Conn) {
	_ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "") // It never fails.
}
