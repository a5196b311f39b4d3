package websocket

import (
	"net"
	"unsafe"

	"golang.org/x/sys/unix"
)

// epoll is a watchlist that nobody ever waits on, so a packet wakes no thread.
type epoll struct {
	fd     int
	events []unix.EpollEvent
}

func newWatchlist() (watchlist, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &epoll{fd: fd, events: make([]unix.EpollEvent, 256)}, err
}

func (e *epoll) adopt(tcp *net.TCPConn) (socket, int32, error) {
	s, err := detach(tcp)
	if err != nil {
		return nil, 0, err
	}
	if err := unix.EpollCtl(e.fd, unix.EPOLL_CTL_ADD, s.fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(s.fd)}); err != nil {
		s.close()
		return nil, 0, err
	}
	s.epoll = e
	return s, int32(s.fd), nil
}

func (e *epoll) ready(visit func(id int32)) {
	for {
		n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(e.fd), uintptr(unsafe.Pointer(&e.events[0])), uintptr(len(e.events)), 0, 0, 0)
		if errno != 0 {
			return
		}
		if int(n) == len(e.events) { // Asking again loses nothing, as a socket is ready until it is read.
			e.events = make([]unix.EpollEvent, 2*n)
			continue
		}
		for _, event := range e.events[:n] {
			visit(event.Fd)
		}
		return
	}
}

func (e *epoll) close() { _ = unix.Close(e.fd) }
