// Package sched is Troupe's Dispatcher and Mailbox for Proto.Actor.
package sched

import (
	"sync"

	"github.com/troupe-net/troupe/internal/prefetch"
)

// LongQueue is the length beyond which a batch prefetches for its mailboxes as it
// goes. Whoever wakes fewer does better to prefetch for all of them first.
const LongQueue = 128

// Batch is a dispatcher that runs woken mailboxes one after another, on a
// goroutine that lives while any wait.
//
// Its queue needs no bound of its own: a mailbox is in it at most once.
type Batch struct {
	mu      sync.Mutex
	queue   []job
	next    int
	running bool
	// shift identifies the goroutine that may take work. Rescue starts a new one.
	shift uint64
	// taken counts the functions that were started, and seen is its value at
	// the last Rescue.
	taken, seen uint64
	// start is work, bound once so that starting a goroutine allocates nothing.
	// claimed is the last shift that a goroutine has taken on.
	start   func()
	claimed uint64
}

// job is a function, or a mailbox with the message that woke it. That is nil for a
// system message.
type job struct {
	fn      func()
	mailbox *Mailbox
	message any
}

// Schedule implements actor.Dispatcher.
func (b *Batch) Schedule(fn func()) { b.add(job{fn: fn}) }

func (b *Batch) add(j job) {
	b.mu.Lock()
	b.queue = append(b.queue, j)
	if !b.running {
		b.running = true
		b.hire()
	}
	b.mu.Unlock()
}

// Throughput implements actor.Dispatcher. Our mailbox never yields, so it is unused.
func (b *Batch) Throughput() int { return 0 }

// Rescue hands the batch to a fresh goroutine if it has been running the same
// mailbox since the last call. A watchdog calls it at intervals.
func (b *Batch) Rescue() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running && b.taken == b.seen {
		b.relieve()
	}
	b.seen = b.taken
}

func (b *Batch) relieve() {
	if b.running = b.next < len(b.queue); b.running {
		b.hire()
	} else {
		b.shift++
		b.claimed = b.shift
	}
}

// hire starts a new shift, and a goroutine for it. The caller holds mu.
func (b *Batch) hire() {
	if b.shift++; b.start == nil {
		b.start = b.work
	}
	go b.start()
}

func (b *Batch) work() {
	b.mu.Lock()
	shift, taken := b.shift, b.claimed == b.shift
	b.claimed = shift
	b.mu.Unlock()
	if taken { // A goroutine that was hired for an earlier shift started late, and has this one.
		return
	}
	returned := false
	defer func() {
		if returned {
			return
		}
		// Game code called runtime.Goexit, as a failed test does.
		b.mu.Lock()
		defer b.mu.Unlock()
		if shift == b.shift {
			b.relieve()
		}
	}()
	growStack(0)
	for fn, mailbox := b.take(shift); fn != nil || mailbox != nil; fn, mailbox = b.take(shift) {
		if mailbox != nil {
			mailbox.run()
		} else {
			fn()
		}
	}
	returned = true
}

func (b *Batch) take(shift uint64) (fn func(), mailbox *Mailbox) {
	b.mu.Lock()
	switch {
	case shift != b.shift:
	case b.next == len(b.queue):
		b.running = false
	default:
		j := &b.queue[b.next]
		fn, mailbox = j.fn, j.mailbox
		if *j = (job{}); len(b.queue) > LongQueue {
			b.lookAhead()
		}
		b.taken++
		if b.next++; b.next == len(b.queue) {
			b.queue, b.next = b.queue[:0], 0
		}
	}
	b.mu.Unlock()
	return fn, mailbox
}

// lookAhead takes the prefetching of each of the next few jobs a stage further.
// The caller holds mu, so none of them can start meanwhile.
func (b *Batch) lookAhead() {
	for stage := range prefetch.Stages {
		if i := b.next + prefetch.Stages - stage; i < len(b.queue) && b.queue[i].message != nil {
			b.queue[i].mailbox.Prefetch(stage, b.queue[i].message)
		}
	}
}

// growStack makes the goroutine's stack as large as a tick needs, in one step
// and while it is nearly empty. Growing it under a deep call costs far more.
//
//go:noinline
func growStack(i int) byte {
	if i == 0 {
		return 0
	}
	var frame [10 << 10]byte
	frame[i%len(frame)] = 1
	return frame[i/2%len(frame)]
}
