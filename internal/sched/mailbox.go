package sched

import (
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
	queue     []any
	next      int32
	scheduled bool
	first     [3]any // The queue's memory until it grows. An actor's first turn is three messages.

	bounds     *Bounds
	invoker    actor.MessageInvoker
	dispatcher actor.Dispatcher
	owner      Prefetcher // It may be nil.
}

// Bounds is what the mailboxes of one kind have in common.
type Bounds struct {
	// Limit is how many messages one holds. It drops a further one, and passes it to Overflow.
	Limit    int
	Overflow func(message any)
	// Hoards says that it keeps the memory of a burst.
	Hoards bool
}

// system wraps a system message in the queue.
type system struct{ message any }

// Prefetcher is an actor that can say what memory a message will use. Each stage,
// from 0 on, follows the pointers that the one before has brought in. It is asked
// only while it is not running.
type Prefetcher interface {
	Prefetch(stage int, message any)
}

// Init readies a mailbox, which can lie within its actor's memory.
func (m *Mailbox) Init(bounds *Bounds, owner Prefetcher) *Mailbox {
	m.bounds, m.owner, m.queue = bounds, owner, m.first[:0]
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
	return len(m.queue) - int(m.next)
}

// PostUserMessage implements actor.Mailbox.
func (m *Mailbox) PostUserMessage(message any) { m.post(message, message) }

// PostSystemMessage implements actor.Mailbox.
func (m *Mailbox) PostSystemMessage(message any) { m.post(system{message}, nil) }

// post queues a letter. user is the same, or nil for a system message.
func (m *Mailbox) post(letter, user any) {
	m.mu.Lock()
	next, limit := int(m.next), m.bounds.Limit
	if len(m.queue)-next >= limit && user != nil {
		m.mu.Unlock()
		m.bounds.Overflow(user)
		return
	}
	if next > min(limit, 1<<30) { // A mailbox that is never empty must not grow for ever.
		n := copy(m.queue, m.queue[next:])
		clear(m.queue[n:])
		m.queue, m.next = m.queue[:n], 0
	}
	moves := len(m.queue) == cap(m.queue)
	if m.queue = append(m.queue, letter); moves {
		clear(m.first[:]) // Or its copies would keep what they point to.
	}
	wake := !m.scheduled
	m.scheduled = true
	m.mu.Unlock()
	if wake {
		m.schedule(user)
	}
}

func (m *Mailbox) schedule(cause any) {
	if batch, ok := m.dispatcher.(*Batch); ok {
		batch.add(job{mailbox: m, message: cause})
	} else {
		m.dispatcher.Schedule(m.run)
	}
}

func (m *Mailbox) take() (letter any, ok bool) {
	m.mu.Lock()
	if ok = int(m.next) < len(m.queue); ok {
		letter, m.queue[m.next] = m.queue[m.next], nil
		m.next++
	} else {
		m.queue, m.next, m.scheduled = m.queue[:0], 0, false
		// Mail is up to two messages, and a queue grows by doubling.
		if cap(m.queue) > 4*Resting && !m.bounds.Hoards {
			m.queue = m.first[:0]
		}
	}
	m.mu.Unlock()
	return letter, ok
}

// run empties the mailbox. Troupe's actors recover from their own panics, to
// report them with a stack, so none arrives here.
func (m *Mailbox) run() {
	returned := false
	defer func() {
		if !returned { // Game code called runtime.Goexit, and other mail may wait.
			m.schedule(nil)
		}
	}()
	for letter, ok := m.take(); ok; letter, ok = m.take() {
		if s, ok := letter.(system); ok {
			m.invoker.InvokeSystemMessage(s.message)
		} else {
			m.invoker.InvokeUserMessage(letter)
		}
	}
	returned = true
}
