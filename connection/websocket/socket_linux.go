package websocket

import (
	"errors"
	"net"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hasRawSocket = true

// linuxSocket makes system calls that never block, and so does not tell the scheduler.
type linuxSocket struct {
	fd    int
	epoll *epoll // Nil for a client.
}

func control(tcp *net.TCPConn, do func(fd int) error) error {
	raw, err := tcp.SyscallConn()
	if err != nil {
		return err
	}
	var failed error
	err = raw.Control(func(fd uintptr) { failed = do(int(fd)) })
	return errors.Join(err, failed)
}

// limitUnsent is only advice: without it, more stale bytes wait for a slow peer.
func limitUnsent(tcp *net.TCPConn) {
	_ = control(tcp, func(fd int) error { return unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent) })
}

// detach returns a duplicate of the socket, of which the runtime's poller knows nothing.
func detach(tcp *net.TCPConn) (*linuxSocket, error) {
	s := &linuxSocket{}
	return s, control(tcp, func(fd int) (err error) {
		// Without stamps, datagrams are said to arrive when they are read.
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1)
		s.fd, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		return err
	})
}

func (s *linuxSocket) read(buf []byte, now time.Time) (int, time.Duration, bool) {
	var stamp struct {
		unix.Cmsghdr
		unix.Timespec
	}
	iov := unix.Iovec{Base: &buf[0]}
	iov.SetLen(len(buf))
	header := unix.Msghdr{Iov: &iov, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&stamp))}
	header.SetControllen(int(unsafe.Sizeof(stamp)))
	n, _, errno := unix.RawSyscall(unix.SYS_RECVMSG, uintptr(s.fd), uintptr(unsafe.Pointer(&header)), unix.MSG_DONTWAIT)
	switch {
	case errno != 0:
		return 0, 0, passing(errno)
	case header.Controllen == 0:
		return int(n), 0, n > 0
	}
	return int(n), time.Duration(now.UnixNano() - stamp.Nano()), n > 0
}

func (s *linuxSocket) write(p []byte) int {
	n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
	switch {
	case errno == 0:
		return int(n)
	case passing(errno):
		return 0
	}
	return len(p) // The next read finds the end.
}

func passing(errno unix.Errno) bool {
	return errno == unix.EAGAIN || errno == unix.EINTR || errno == unix.ENOBUFS || errno == unix.ENOMEM
}

// close has nobody to tell of a failure.
func (s *linuxSocket) close() {
	if s.epoll != nil {
		// Closing alone would leave it listed while another descriptor of it is open.
		_ = unix.EpollCtl(s.epoll.fd, unix.EPOLL_CTL_DEL, s.fd, nil)
	}
	_ = unix.Close(s.fd)
}
