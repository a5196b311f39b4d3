package sched

import (
	"math"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-net/troupe/internal/prefetch"
)

// Resting is for how much mail an actor keeps memory between turns. What a burst
// took beyond that is given back, or a client could swell every actor that it sees.
const Resting = 64

// Mailbox is a bounded first-in, first-out mailbox that works with any
// dispatcher. Unlike Proto.Actor's bounded ones it never spins, and system
// messages keep their place, so stopping an actor discards no earlier mail.
type Mailbox struct {
	mu        sync.Mutex
	queue     []letter
	next      int
	scheduled bool
	first     [3]letter // The queue's memory until it grows. An actor's first turn is three letters.

	limit      int
	resting    int // The most room that it keeps while empty.
	overflow   func(message any)
	invoker    actor.MessageInvoker
	dispatcher actor.Dispatcher
	owner      Prefetcher // It may be nil.
}

type letter struct {
	message any
	system  bool
}

// Prefetcher is an actor that can say what memory a message will use. Each stage,
// from 0 on, follows the pointers that the one before has brought
// in. It is asked only while it is not running.
type Prefetcher interface {
	Prefetch(stage int, message any)
}

// NewMailbox returns a mailbox for up to limit messages. It drops a further
// one, and passes it to overflow.
func NewMailbox(limit int, overflow func(message any)) *Mailbox {
	m := new(Mailbox).Init(limit, overflow, nil)
	m.resting = math.MaxInt
	return m
}

// Init is NewMailbox, for one that lies within its actor's memory. It gives back
// the memory of a burst.
func (m *Mailbox) Init(limit int, overflow func(message any), owner Prefetcher) *Mailbox {
	m.limit, m.overflow, m.owner, m.queue = limit, overflow, owner, m.first[:0]
	m.resting = 4 * Resting // Mail is up to two letters, and a queue grows by doubling.
	return m
}

// Prefetch asks for the memory that delivering a message will use. Its stage 0
// brings in the mailbox, so those of the owner come one later.
func (m *Mailbox) Prefetch(stage int, message any) {
	const contextBytes = 128
	if stage == 0 {
		prefetch.Value(m)
		return
	}
	if stage == 1 {
		prefetch.Boxed(m.invoker, contextBytes)
	}
	if m.owner != nil {
		m.owner.Prefetch(stage-1, message)
	}
}

// RegisterHandlers implements actor.Mailbox.
func (m *Mailbox) RegisterHandlers(invoker actor.MessageInvoker, dispatcher actor.Dispatcher) {
	m.invoker, m.dispatcher = invoker, dispatcher
}

// Start implements actor.Mailbox.
func (m *Mailbox) Start() {}

// UserMessageCount implements actor.Mailbox.
func (m *Mailbox) UserMessageCount() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.queue) - m.next
}

// PostUserMessage implements actor.Mailbox.
func (m *Mailbox) PostUserMessage(message any) { m.post(letter{message, false}) }

// PostSystemMessage implements actor.Mailbox.
func (m *Mailbox) PostSystemMessage(message any) { m.post(letter{message, true}) }

func (m *Mailbox) post(l letter) {
	m.mu.Lock()
	if len(m.queue)-m.next >= m.limit && !l.system {
		m.mu.Unlock()
		m.overflow(l.message)
		return
	}
	if m.next > m.limit { // A mailbox that is never empty must not grow for ever.
		n := copy(m.queue, m.queue[m.next:])
		clear(m.queue[n:])
		m.queue, m.next = m.queue[:n], 0
	}
	m.queue = append(m.queue, l)
	wake := !m.scheduled
	m.scheduled = true
	m.mu.Unlock()
	if wake {
		m.schedule(l)
	}
}

func (m *Mailbox) schedule(cause letter) {
	batch, batched := m.dispatcher.(*Batch)
	switch {
	case !batched:
		m.dispatcher.Schedule(m.run)
	case cause.system:
		batch.add(job{mailbox: m})
	default:
		batch.add(job{mailbox: m, message: cause.message})
	}
}

func (m *Mailbox) take() (l letter, ok bool) {
	m.mu.Lock()
	if ok = m.next < len(m.queue); ok {
		l, m.queue[m.next] = m.queue[m.next], letter{}
		m.next++
	} else {
		m.queue, m.next, m.scheduled = m.queue[:0], 0, false
		if cap(m.queue) > m.resting {
			clear(m.first[:])
			m.queue = m.first[:0]
		}
	}
	m.mu.Unlock()
	return l, ok
}

// run empties the mailbox. Troupe's actors recover from their own panics, to
// report them with a stack, so none arrives here.
func (m *Mailbox) run() {
	returned := false
	defer func() {
		if !returned { // Game code called runtime.Goexit, and other mail may wait.
			m.schedule(letter{})
		}
	}()
	for l, ok := m.take(); ok; l, ok = m.take() {
		if l.system {
			m.invoker.InvokeSystemMessage(l.message)
		} else {
			m.invoker.InvokeUserMessage(l.message)
		}
	}
	returned = true
}
