package netcode

import (
	"net/netip"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// outboxSize is how many packets one system call sends.
const outboxSize = 32

// outbox holds sealed packets of any of a socket's connections.
type outbox struct {
	mu    sync.Mutex
	count int
	// headers and slots are made when first needed. Each header points into the slot with its index.
	headers []mmsghdr
	slots   []outSlot
}

type outSlot struct {
	iov  unix.Iovec
	to   sockaddr
	data [maxPacketSize]byte
}

func (s *linuxSocket) hold(packet []byte, to netip.AddrPort) (failed int) {
	o := &s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.slots == nil {
		o.headers, o.slots = make([]mmsghdr, outboxSize), make([]outSlot, outboxSize)
	}
	h, sl := &o.headers[o.count], &o.slots[o.count]
	sl.iov.Base, sl.to = &sl.data[0], sockaddr{}
	sl.iov.SetLen(copy(sl.data[:], packet))
	h.Iov, h.Name, h.Namelen = &sl.iov, nil, 0
	if h.SetIovlen(1); to.IsValid() {
		h.Name, h.Namelen = (*byte)(unsafe.Pointer(&sl.to)), uint32(sl.to.set(to, s.ipv6))
	}
	if o.count++; o.count == outboxSize {
		return o.send(s.fd)
	}
	return 0
}

func (s *linuxSocket) flush() (failed int) {
	s.outbox.mu.Lock()
	defer s.outbox.mu.Unlock()
	return s.outbox.send(s.fd)
}

// send empties the outbox. The kernel stops at a packet that it refuses, which
// must not hold back those for other clients.
func (o *outbox) send(fd int) (failed int) {
	for next := 0; next < o.count; {
		n, _, errno := unix.RawSyscall6(unix.SYS_SENDMMSG, uintptr(fd),
			uintptr(unsafe.Pointer(&o.headers[next])), uintptr(o.count-next), unix.MSG_DONTWAIT, 0, 0)
		if errno != 0 || n == 0 {
			n, failed = 1, failed+1
		}
		next += int(n)
	}
	o.count = 0
	return failed
}
