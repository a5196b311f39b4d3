package webtransport

import (
	"bytes"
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
	// closePatience is how long the close that follows has to arrive.
	closePatience = web.Linger - lastDatagrams
	// keepAlivePatience bounds the wait for a peer that does not read the stream.
	keepAlivePatience = time.Millisecond
)

// The codes with which a session is closed, which are those of WebSocket.
const (
	codeOrderly  wt.SessionErrorCode = 1000
	codeRefused  wt.SessionErrorCode = 1008
	codeTooLarge wt.SessionErrorCode = 1009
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
	conn     *quic.Conn
	session  *wt.Session
	stream   *wt.Stream
	counters *web.Counters
	// request is the stream of the request that began the session. It is nil on a client.
	request *http3.Stream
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
		err := fmt.Errorf("a message of the handshake has %d bytes, and may have %d", size, web.MaxMessage)
		w.counters.Drop(web.DropMalformed)
		w.close(codeTooLarge, err.Error())
		return nil, err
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
	// Only the methods of streams tell how a session was closed, and only once it is over.
	<-w.session.Context().Done()
	_, why := w.session.AcceptStream(w.session.Context())
	if closed, ok := errors.AsType[*wt.SessionError](why); ok {
		return nil, fmt.Errorf("%w, with code %d: %.100q", transport.ErrPeerClosed, closed.ErrorCode, closed.Message)
	}
	return nil, fmt.Errorf("%w: %w", transport.ErrPeerClosed, err)
}

func (w *wire) Write(p []byte) error {
	if len(p) == 0 {
		if w.request != nil { // A keep-alive that is not sent does no harm to this end.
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

func (w *wire) Finish() { w.close(codeOrderly, "an orderly end") }

// close gives what was written time to arrive, closes the session, and waits for the peer
// to hang up, all within web.Linger. Abort, which is to follow, would discard the code.
func (w *wire) close(code wt.SessionErrorCode, reason string) {
	patience := lastDatagrams
	if w.request == nil { // A server reads datagrams as they come, so they need only leave.
		patience = min(patience, patience/10+w.conn.ConnectionStats().SmoothedRTT)
	}
	if !endsWithin(w.session.Context(), patience) && w.sendClose(code, reason) == nil {
		endsWithin(w.conn.Context(), closePatience)
	}
}

// sendClose does without CloseWithError on a server. That also stops reading the request,
// which Chromium takes for a lost connection.
func (w *wire) sendClose(code wt.SessionErrorCode, reason string) error {
	if w.request == nil {
		return w.session.CloseWithError(code, reason)
	}
	const closeSession = 0x2843 // The type of the capsule WT_CLOSE_SESSION.
	var capsule bytes.Buffer
	value := append(binary.BigEndian.AppendUint32(nil, uint32(code)), reason...)
	return errors.Join(http3.WriteCapsule(&capsule, closeSession, value), w.request.TryWriteAll(capsule.Bytes()), w.request.Close())
}

func endsWithin(ctx context.Context, patience time.Duration) bool {
	select {
	case <-ctx.Done():
		return true
	case <-time.After(patience):
		return false
	}
}

func (w *wire) Abort() { hangUp(w.conn) }

func hangUp(conn *quic.Conn) {
	_ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "") // It never fails.
}
