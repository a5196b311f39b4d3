package websocket

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/troupe-net/troupe/connection/transport"
)

// hideEOF renames the end of a stream for the library, which would take io.EOF in the
// middle of a message for the end of that message.
func hideEOF(n int, err error) (int, error) {
	if errors.Is(err, io.EOF) {
		return n, transport.ErrPeerClosed
	}
	return n, err
}

// hijacker hands a server's stream to the library, and keeps it.
type hijacker struct {
	http.ResponseWriter
	conn     net.Conn
	buffered *bufio.ReadWriter
}

func (h *hijacker) Hijack() (_ net.Conn, _ *bufio.ReadWriter, err error) {
	h.conn, h.buffered, err = http.NewResponseController(h.ResponseWriter).Hijack()
	return serverStream{h.conn}, h.buffered, err
}

// WriteHeaderNow passes on the library's call for routers that hold headers back.
func (h *hijacker) WriteHeaderNow() {
	if lazy, ok := h.ResponseWriter.(interface{ WriteHeaderNow() }); ok {
		lazy.WriteHeaderNow()
	}
}

type serverStream struct{ net.Conn }

func (s serverStream) Read(p []byte) (int, error) { return hideEOF(s.Conn.Read(p)) }

// upgrader hands a client's stream to the library.
type upgrader struct{ http.RoundTripper }

func (u upgrader) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := u.RoundTripper.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if stream, ok := response.Body.(io.ReadWriteCloser); ok {
		response.Body = clientStream{stream}
	}
	return response, nil
}

type clientStream struct{ io.ReadWriteCloser }

func (s clientStream) Read(p []byte) (int, error) { return hideEOF(s.ReadWriteCloser.Read(p)) }
