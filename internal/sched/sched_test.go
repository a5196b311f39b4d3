package sched

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/assert"
	"go.uber.org/zap"
)

func TestABatchRunsItsWorkInOrderAndThenKeepsNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Batch
		var ran []int
		b.Schedule(func() {
			for i := range 3 {
				b.Schedule(func() { ran = append(ran, i) })
			}
			ran = append(ran, -1)
		})
		synctest.Wait()
		assert.Equal(t, []int{-1, 0, 1, 2}, ran)
	})
}

func TestRescueHandsOnTheRestOfAStuckBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Batch
		first, second, ran := make(chan struct{}), make(chan struct{}), make(chan string, 2)
		b.Schedule(func() { <-first })
		b.Schedule(func() {
			ran <- "second"
			<-second
		})
		b.Schedule(func() { ran <- "third" })
		synctest.Wait()
		b.Rescue()
		synctest.Wait()
		assert.Empty(t, ran, "one look cannot tell that it is stuck")
		b.Rescue()
		assert.Equal(t, "second", <-ran)

		close(first)
		synctest.Wait()
		assert.Empty(t, ran, "the goroutine that was relieved takes no more work")
		close(second)
		assert.Equal(t, "third", <-ran)
	})
}

// invoker passes every message to a function.
type invoker func(message any)

func (i invoker) InvokeSystemMessage(message any) { i(message) }
func (i invoker) InvokeUserMessage(message any)   { i(message) }
func (invoker) EscalateFailure(any, any)          {}

func bothDispatchers(t *testing.T, test func(t *testing.T, d actor.Dispatcher)) {
	for name, d := range map[string]actor.Dispatcher{"batch": &Batch{}, "stock": actor.NewDefaultDispatcher(300)} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, d) }) })
	}
}

func TestAFullMailboxDropsUserMessagesAndKeepsSystemOnesInTheirPlace(t *testing.T) {
	bothDispatchers(t, func(t *testing.T, d actor.Dispatcher) {
		var got, dropped []any
		gate := make(chan struct{})
		m := new(Mailbox).Init(&Bounds{Limit: 2, Overflow: func(message any) { dropped = append(dropped, message) }}, nil)
		m.RegisterHandlers(invoker(func(message any) {
			<-gate
			got = append(got, message)
		}), d)
		m.PostUserMessage(0)
		synctest.Wait()
		for i := 1; i <= 3; i++ {
			m.PostUserMessage(i)
		}
		assert.Equal(t, 2, m.UserMessageCount())
		m.PostSystemMessage("stop")
		close(gate)
		synctest.Wait()
		assert.Equal(t, []any{0, 1, 2, "stop"}, got)
		assert.Equal(t, []any{3}, dropped)
	})
}

func TestAMailboxKeepsEachSendersOrderAndSurvivesGoexit(t *testing.T) {
	bothDispatchers(t, func(t *testing.T, d actor.Dispatcher) {
		const senders, each = 4, 500
		var next [senders]int
		m := new(Mailbox).Init(&Bounds{Limit: senders * each, Overflow: func(any) { t.Error("a message was dropped") }}, nil)
		m.RegisterHandlers(invoker(func(message any) {
			from, n := message.([2]int)[0], message.([2]int)[1]
			assert.Equal(t, next[from], n)
			if next[from]++; n%100 == 0 {
				runtime.Goexit()
			}
		}), d)
		var wg sync.WaitGroup
		for from := range senders {
			wg.Go(func() {
				for n := range each {
					m.PostUserMessage([2]int{from, n})
				}
			})
		}
		wg.Wait()
		synctest.Wait()
		assert.Equal(t, [senders]int{each, each, each, each}, next)
	})
}

func TestAMailboxThatIsNeverEmptyDoesNotGrow(t *testing.T) {
	bothDispatchers(t, func(t *testing.T, d actor.Dispatcher) {
		last := 0
		m := new(Mailbox).Init(&Bounds{Limit: 4, Overflow: func(any) { t.Error("a message was dropped") }}, nil)
		m.RegisterHandlers(invoker(func(message any) {
			if last = message.(int); last < 10_000 {
				m.PostUserMessage(last + 1)
			}
		}), d)
		m.PostUserMessage(0)
		synctest.Wait()
		assert.Equal(t, 10_000, last)
		assert.Less(t, cap(m.queue), 32)
	})
}

// The bubble fails if a goroutine outlasts it.
func TestADeadLetterLeavesNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		system := NewSystem(zap.NewNop())
		var dead []any
		system.EventStream.Subscribe(func(event any) { dead = append(dead, event.(*actor.DeadLetterEvent).Message) })
		system.Root.Send(system.NewLocalPID("gone"), "hello")
		assert.Equal(t, []any{"hello"}, dead)
	})
}

func TestAMailboxThatHasGrownKeepsNoMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, gate := new(Mailbox).Init(&Bounds{Limit: 8}, nil), make(chan struct{})
		m.RegisterHandlers(invoker(func(any) { <-gate }), &Batch{})
		var sent []weak.Pointer[[64]byte]
		for range 8 {
			message := new([64]byte)
			sent = append(sent, weak.Make(message))
			m.PostUserMessage(message)
		}
		close(gate)
		synctest.Wait()
		runtime.GC()
		for i, message := range sent {
			assert.Nil(t, message.Value(), "message %d", i)
		}
		assert.Zero(t, m.UserMessageCount())
	})
}
