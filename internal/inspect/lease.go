package inspect

import (
	"sync"
	"sync/atomic"
	"time"
)

// Lease holds an instrument until nobody has asked for it for [Linger]. The zero value holds none.
type Lease[T any] struct {
	held atomic.Pointer[T]

	mu     sync.Mutex
	looked time.Time
}

// Held returns the instrument, or nil. It takes no lock.
func (l *Lease[T]) Held() *T { return l.held.Load() }

// Renew returns the instrument. If there is none it calls start, and stop, if
// that is not nil, once the lease has run out. The two never overlap.
func (l *Lease[T]) Renew(start func() *T, stop func()) *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.looked = time.Now(); l.held.Load() == nil {
		l.held.Store(start())
		time.AfterFunc(Linger, func() { l.expire(stop) })
	}
	return l.held.Load()
}

func (l *Lease[T]) expire(stop func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if left := Linger - time.Since(l.looked); left > 0 {
		time.AfterFunc(left, func() { l.expire(stop) })
		return
	}
	if l.held.Store(nil); stop != nil {
		stop()
	}
}
