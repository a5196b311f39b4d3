package websocket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	ws "github.com/coder/websocket"

	"github.com/troupe-net/troupe/connection/internal/web"
	"github.com/troupe-net/troupe/connection/transport"
)

// maxUnsent bounds what the kernel holds and has yet to send. It would take
// megabytes, which a slow client would get minutes late.
const maxUnsent = 16 << 10

// wire is a connection of coder/websocket, as a web.Messenger and a web.Wire. Its calls
// take no deadline, because Abort ends them.
type wire struct {
	conn *ws.Conn
	// below is what it runs on, less any TLS, and plain says that there is none.
	below    net.Conn
	plain    bool
	counters *web.Counters
	buf      [web.MaxMessage + 1]byte
}

func newWire(conn *ws.Conn, below net.Conn, counters *web.Counters) *wire {
	w := &wire{conn: conn, below: below, plain: true, counters: counters}
	if secure, ok := below.(*tls.Conn); ok {
		w.below, w.plain = secure.NetConn(), false
	}
	if tcp, ok := w.below.(*net.TCPConn); ok {
		limitUnsent(tcp)
	}
	return w
}

// tcp returns the socket, if that can be polled.
func (w *wire) tcp() (*net.TCPConn, bool) {
	tcp, ok := w.below.(*net.TCPConn)
	return tcp, ok && w.plain && hasRawSocket
}

func (w *wire) ReadMessage() ([]byte, error) { return w.read(web.MaxMessage) }
func (w *wire) Read() ([]byte, error)        { return w.read(transport.MaxPayload) }

func (w *wire) read(limit int) ([]byte, error) {
	kind, message, err := w.conn.Reader(context.Background())
	if err != nil {
		return nil, w.explain(err)
	}
	if kind != ws.MessageBinary {
		return nil, w.refuse(ws.StatusUnsupportedData)
	}
	for n := 0; n <= limit; {
		more, err := message.Read(w.buf[n : limit+1])
		if n += more; errors.Is(err, io.EOF) && n <= limit {
			return w.buf[:n], nil
		} else if err != nil && n <= limit {
			return nil, w.explain(err)
		}
	}
	return nil, w.refuse(ws.StatusMessageTooBig)
}

// explain returns why a read has failed. The library has no error value for a malformed
// frame, which is what is left if neither the stream nor a close frame is the cause.
func (w *wire) explain(err error) error {
	if errors.Is(err, transport.ErrPeerClosed) {
		return transport.ErrPeerClosed
	}
	if _, below := errors.AsType[net.Error](err); below || errors.Is(err, io.ErrUnexpectedEOF) || ws.CloseStatus(err) != -1 {
		return fmt.Errorf("%w: %w", transport.ErrPeerClosed, err)
	}
	return w.refuse(ws.StatusProtocolError)
}

func (w *wire) refuse(code ws.StatusCode) error {
	w.counters.Drop(web.DropMalformed)
	w.close(code)
	return errBroken(code)
}

func errBroken(code ws.StatusCode) error {
	return fmt.Errorf("the peer broke the WebSocket protocol, with close code %d", code)
}

func (w *wire) WriteMessage(p []byte) error { return w.Write(p) }

func (w *wire) Write(p []byte) error { return w.conn.Write(context.Background(), ws.MessageBinary, p) }

func (w *wire) Probe() bool { return w.conn.Ping(context.Background()) == nil }

func (w *wire) Finish() { w.close(ws.StatusNormalClosure) }

// close waits for the peer's close frame, for web.Linger at most.
func (w *wire) close(code ws.StatusCode) {
	defer time.AfterFunc(web.Linger, w.Abort).Stop()
	_ = w.conn.Close(code, "") // It is closed either way.
}

// Abort goes below TLS first, whose own Close may wait to write.
func (w *wire) Abort() {
	_ = w.below.Close()
	_ = w.conn.CloseNow()
}
