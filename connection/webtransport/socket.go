package webtransport

import (
	"net"
)

// packetConn hides the descriptor of a loopback socket. quic-go would otherwise warn on
// the standard logger that the system's buffers are small, which matters only beyond loopback.
func packetConn(udp *net.UDPConn) net.PacketConn {
	if !udp.LocalAddr().(*net.UDPAddr).IP.IsLoopback() {
		return udp
	}
	return bufferedConn{udp, udp}
}

type bufferedConn struct {
	net.PacketConn
	udp *net.UDPConn
}

// SetReadBuffer and SetWriteBuffer take what the system grants.
func (c bufferedConn) SetReadBuffer(size int) error {
	_ = c.udp.SetReadBuffer(size)
	return nil
}

func (c bufferedConn) SetWriteBuffer(size int) error {
	_ = c.udp.SetWriteBuffer(size)
	return nil
}
