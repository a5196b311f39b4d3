package netcode

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hasRawSocket = true

// linuxSocket is the rawSocket of Linux. Its system calls never block, so they
// are made without telling the scheduler.
type linuxSocket struct {
	fd   int
	ipv6 bool

	headers []mmsghdr // Each points into the slot with its index.
	slots   []slot
	batch   []datagram
	floor   time.Time // No later datagram is said to have arrived before this.
	dropped uint32    // The kernel's count at the last call of pressure.

	outbox outbox
}

// mmsghdr is the kernel's struct of that name.
type mmsghdr struct {
	unix.Msghdr
	length uint32
}

// slot receives one datagram.
type slot struct {
	control struct { // The only control message that the socket asks for.
		unix.Cmsghdr
		stamp unix.Timespec
	}
	from sockaddr
	data [readBufferSize]byte
	iov  unix.Iovec
}

// detach takes the socket of udp out of the runtime's poller, by keeping a
// duplicate of its descriptor. It closes udp, even if it fails.
func detach(udp *net.UDPConn, batch int) (rawSocket, error) {
	s := &linuxSocket{
		fd:      -1,
		ipv6:    udp.LocalAddr().(*net.UDPAddr).IP.To4() == nil,
		headers: make([]mmsghdr, batch),
		slots:   make([]slot, batch),
		batch:   make([]datagram, batch),
		floor:   time.Now(),
	}
	var dupErr error
	rc, err := udp.SyscallConn()
	if err == nil {
		err = rc.Control(func(fd uintptr) { s.fd, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	}
	_ = udp.Close() // The duplicate keeps the socket open.
	if err := errors.Join(err, dupErr); err != nil {
		return nil, fmt.Errorf("duplicating the socket: %w; check the limit on open files", err)
	}
	// Without stamps, datagrams are said to arrive when they are read.
	_ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1)
	for i := range s.slots {
		h, sl := &s.headers[i], &s.slots[i]
		sl.iov.Base = &sl.data[0]
		sl.iov.SetLen(len(sl.data))
		h.Iov = &sl.iov
		h.SetIovlen(1)
		h.Name = (*byte)(unsafe.Pointer(&sl.from))
		h.Control = (*byte)(unsafe.Pointer(&sl.control))
		s.rearm(i)
	}
	return s, nil
}

// rearm restores the lengths that the kernel overwrites.
func (s *linuxSocket) rearm(i int) {
	s.headers[i].Namelen = unix.SizeofSockaddrInet6
	s.headers[i].SetControllen(int(unsafe.Sizeof(s.slots[i].control)))
}

func (s *linuxSocket) send(packet []byte, to netip.AddrPort) bool {
	var name *sockaddr
	var size uintptr
	if to.IsValid() {
		name = &sockaddr{}
		size = name.set(to, s.ipv6)
	}
	_, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd),
		uintptr(unsafe.Pointer(&packet[0])), uintptr(len(packet)), unix.MSG_DONTWAIT, uintptr(unsafe.Pointer(name)), size)
	return errno == 0
}

func (s *linuxSocket) read() ([]datagram, time.Time, bool) {
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVMMSG, uintptr(s.fd),
		uintptr(unsafe.Pointer(&s.headers[0])), uintptr(len(s.headers)), unix.MSG_DONTWAIT, 0, 0)
	now := time.Now()
	if errno == unix.ECONNREFUSED {
		return nil, now, true // An ICMP error is reported ahead of waiting datagrams.
	}
	if errno != 0 {
		n = 0
	}
	// Stamps come from the wall clock, which can be set. So they give only an
	// age, which is kept in order and within what the monotonic clock allows.
	wall, maxAge := now.UnixNano(), now.Sub(s.floor)
	batch := s.batch[:n]
	for i := range batch {
		h, sl := &s.headers[i], &s.slots[i]
		var age time.Duration
		if h.Controllen != 0 {
			age = time.Duration(wall - sl.control.stamp.Nano())
		}
		maxAge = max(min(age, maxAge), 0)
		batch[i] = datagram{data: sl.data[:h.length], from: sl.from.get(), at: now.Add(-maxAge)}
		s.rearm(i)
	}
	more := len(batch) == len(s.batch)
	if s.floor = now; more {
		s.floor = now.Add(-maxAge)
	}
	return batch, now, more
}

// pressure reports none on kernels before 4.12, which lack SO_MEMINFO.
func (s *linuxSocket) pressure() (float64, uint64) {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_, _, errno := unix.RawSyscall6(unix.SYS_GETSOCKOPT, uintptr(s.fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	if errno != 0 {
		return 0, 0
	}
	dropped := info[unix.SK_MEMINFO_DROPS] - s.dropped
	s.dropped += dropped
	return float64(info[unix.SK_MEMINFO_RMEM_ALLOC]) / float64(info[unix.SK_MEMINFO_RCVBUF]), uint64(dropped)
}

func (s *linuxSocket) close() error { return unix.Close(s.fd) }
