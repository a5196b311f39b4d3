package netcode

import (
	"errors"
	"net"
	"net/netip"
	"time"
)

// readBufferSize has a byte to spare, so that a datagram that is too long is
// still too long once cut.
const readBufferSize = maxPacketSize + 1

// datagram is a received packet. Its data is valid until the next read.
type datagram struct {
	data []byte
	from netip.AddrPort // Never IPv4-mapped.
	at   time.Time
}

// socket is the sending side of a UDP socket.
type socket interface {
	// send reports whether the system took the packet. A connected socket is
	// given the zero address. It is safe for concurrent use.
	send(packet []byte, to netip.AddrPort) bool
	close() error
}

// batchSocket is a socket that can send many packets in one system call. Both
// methods return how many the system refused, and are safe for concurrent use.
type batchSocket interface {
	hold(packet []byte, to netip.AddrPort) (failed int)
	flush() (failed int)
}

// rawSocket is a socket outside the runtime's poller: arrivals wake nobody, and
// no call blocks. Its owner serialises reads, and uses nothing after close.
type rawSocket interface {
	socket
	// read returns waiting datagrams, the time, and whether more may wait.
	read() (batch []datagram, now time.Time, more bool)
	// pressure returns the share of the kernel's buffer that is in use, and
	// the datagrams that it has dropped since the last call.
	pressure() (fill float64, dropped uint64)
}

// drainSocket passes on what waits in raw, and returns the time of its last read.
func drainSocket(raw rawSocket, handle func([]datagram)) time.Time {
	for total := 0; ; {
		batch, now, more := raw.read()
		handle(batch)
		if total += max(len(batch), 1); !more || total >= maxDrainDatagrams {
			return now
		}
	}
}

// portableSocket works on every system. Its send waits if the send buffer is
// full, until the network interface has made room.
type portableSocket struct{ udp *net.UDPConn }

func (s portableSocket) send(packet []byte, to netip.AddrPort) bool {
	var err error
	if to.IsValid() {
		_, err = s.udp.WriteToUDPAddrPort(packet, to)
	} else {
		_, err = s.udp.Write(packet)
	}
	return err == nil
}

func (s portableSocket) close() error { return s.udp.Close() }

// readLoop calls handle for each datagram and upkeep every upkeepInterval,
// until either returns false or udp is closed.
func readLoop(udp *net.UDPConn, handle func(*datagram) bool, upkeep func(now time.Time) bool) {
	buf := make([]byte, readBufferSize)
	var d datagram
	var nextUpkeep time.Time
	for now := time.Now(); ; {
		if !now.Before(nextUpkeep) {
			if !upkeep(now) {
				return
			}
			nextUpkeep = now.Add(upkeepInterval)
			_ = udp.SetReadDeadline(nextUpkeep) // If udp is closed, the read says so.
		}
		n, from, err := udp.ReadFromUDPAddrPort(buf)
		now = time.Now()
		if err == nil {
			if d = (datagram{buf[:n], unmap(from), now}); !handle(&d) {
				return
			}
		} else if errors.Is(err, net.ErrClosed) {
			return // Other errors are the deadline, or ICMP, which anyone can forge.
		}
	}
}

// growBuffers asks for buffers of the given size. Some systems refuse instead
// of granting what they can, so it then asks for less.
func growBuffers(udp *net.UDPConn, size int) {
	for _, set := range []func(int) error{udp.SetReadBuffer, udp.SetWriteBuffer} {
		for n := size; n >= size/16 && set(n) != nil; {
			n /= 2
		}
	}
}

func unmap(a netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(a.Addr().Unmap(), a.Port())
}
