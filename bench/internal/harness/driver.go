package harness

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/internal/hugepage"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

const (
	// slots is how many moments of a tick's period the clients are spread over.
	// slotStride has no factor in common with it, and parts the clients of one match.
	slots, slotStride = 33, 10
	slotLength        = time.Second / (workload.TickRate * slots)
	// maxDials bounds the handshakes in flight.
	maxDials = 256
	// quietJoinSlowdown is how many times less often clients that send no input are updated
	// until all have joined. It leaves the core to the handshakes.
	quietJoinSlowdown = 5
	// driverGCPercent keeps the driver's collections, which make its clients late, rare.
	driverGCPercent = 400
)

// driver is the child that runs the clients. One goroutine updates them all.
type driver struct {
	began  time.Time
	config Config
	dials  chan struct{}
	// lapped is offered a value whenever every client has been updated.
	lapped chan struct{}
	// slowed says that quietJoinSlowdown applies.
	slowed atomic.Bool

	mu      sync.Mutex
	clients roster
	// slots holds the clients that are connected, by when they are updated.
	slots [slots][]player
	late  histogram
}

func (d *driver) handle(ctx context.Context, r request) (out reply, err error) {
	switch r.Op {
	case opBegin:
		err = d.begin(ctx, r.Config)
	case opJoin:
		for _, token := range r.Tokens {
			d.join(ctx, token, r.Endpoints)
		}
		select { // A driver that is busy with those who have joined asks for more slowly.
		case <-d.lapped:
		case <-ctx.Done():
		}
	case opSample, opOpen, opClose:
		out.Sample, err = d.sample()
	case opLook:
		d.mu.Lock()
		defer d.mu.Unlock()
		out.View = d.clients.look(r.Index)
	default:
		err = fmt.Errorf("%q is not among its requests", r.Op)
	}
	return out, err
}

func (d *driver) begin(ctx context.Context, config Config) (err error) {
	w := config.resolve()
	if need := uint64(w.Matches*w.Clients + spareFiles); need > fileLimit() {
		return fmt.Errorf("it needs %d open files, and may have %d; raise that with \"ulimit -n %[1]d\", or try fewer matches", need, fileLimit())
	}
	debug.SetGCPercent(driverGCPercent)
	hugepage.Watch() // It ends with the process.
	d.slowed.Store(w.Quiet)
	d.began, d.config, d.dials, d.lapped = time.Now(), config, make(chan struct{}, maxDials), make(chan struct{})
	if d.clients.game, err = workload.NewClients(w, time.Now); err == nil {
		go d.run(ctx)
	}
	return err
}

// join starts to connect a client, once few enough others are connecting.
func (d *driver) join(ctx context.Context, token []byte, at host.Endpoints) {
	d.dials <- struct{}{}
	d.mu.Lock()
	index := len(d.clients.all)
	d.clients.all = append(d.clients.all, nil)
	d.mu.Unlock()
	go func() {
		p, err := d.dial(ctx, token, at, index)
		<-d.dials
		d.mu.Lock()
		defer d.mu.Unlock()
		if err != nil {
			d.clients.lose(err)
			return
		}
		slot := index * slotStride % slots
		d.clients.all[index], d.slots[slot] = p, append(d.slots[slot], p)
	}()
}

func (d *driver) dial(ctx context.Context, token []byte, at host.Endpoints, index int) (player, error) {
	if d.config.Floor {
		conn, err := netcode.Dial(ctx, token, netcode.DialConfig{Polled: true})
		return &floorClient{Conn: conn, sent: &d.clients.game.Counts.InputsSent}, err
	}
	config, line := d.clients.config(index), emulate.Conditions{Loss: d.config.Loss / 100, Delay: d.config.Latency / 2}
	config.Network = emulate.Config{Up: line, Down: line, Seed: uint64(index)}
	config.Dial = dialer(d.config.Transport, at)
	return client.Dial(ctx, token, config)
}

// run updates each client once in each period. When it falls behind it goes on
// in order, so that all clients are slowed alike.
func (d *driver) run(ctx context.Context) {
	due := time.Now()
	for slot := 0; ctx.Err() == nil; slot = (slot + 1) % slots {
		if due = due.Add(slotLength); d.slowed.Load() {
			due = due.Add((quietJoinSlowdown - 1) * slotLength)
		}
		if wait := time.Until(due); wait > 0 {
			time.Sleep(wait)
		} else {
			runtime.Gosched() // Handshakes and requests share the core.
		}
		late := time.Since(due)
		d.update(slot, late)
		due = due.Add(late.Truncate(slots * slotLength)) // Whole periods are not made up for.
		if slot == 0 {
			select {
			case d.lapped <- struct{}{}:
			default:
			}
		}
	}
}

func (d *driver) update(slot int, late time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.late.add(late)
	d.slots[slot] = slices.DeleteFunc(d.slots[slot], func(p player) bool { return !d.clients.update(p) })
}

func (d *driver) sample() (sample, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	out, err := measure(d.began)
	if out.Driver = d.clients.describe(); out.Driver.Playing > 0 && out.Driver.Playing == len(d.clients.all) {
		d.slowed.Store(false)
	}
	out.Driver.LateP99, d.late = d.late.percentile(99), histogram{}
	return out, err
}
