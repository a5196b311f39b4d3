//go:build !linux

package websocket

import (
	"errors"
	"net"
)

const hasRawSocket = false

func newWatchlist() (watchlist, error) { return nil, errors.ErrUnsupported }

func detach(*net.TCPConn) (socket, error) { return nil, errors.ErrUnsupported }

// limitUnsent bounds the whole send buffer, as not every system can bound its unsent part.
func limitUnsent(tcp *net.TCPConn) { _ = tcp.SetWriteBuffer(4 * maxUnsent) }
