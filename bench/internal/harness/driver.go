package harness

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world/client"
)

const (
	// slots is how many moments of a tick's period the clients are spread over.
	// slotStride has no factor in common with it, and parts the clients of one match.
	slots, slotStride = 33, 10
	slotLength        = time.Second / (workload.TickRate * slots)
	// maxDials bounds the handshakes in flight.
	maxDials = 64
	// decodeEvery says which clients decode everything. The others send and
	// acknowledge alike, but skim, or the driver would be the limit.
	decodeEvery = 20
)

// decoders returns how many of a number of clients decode everything.
func decoders(clients int) int { return (clients + decodeEvery - 1) / decodeEvery }

// driver is the child that runs the clients. One goroutine updates them all.
type driver struct {
	began   time.Time
	network emulate.Conditions
	dials   chan struct{}

	mu   sync.Mutex
	game *workload.Clients
	// clients is in the order of the tokens, with nil for each that has not connected.
	clients []*client.Client
	// slots holds the clients that are connected, by when they are updated.
	slots           [slots][]*client.Client
	late            histogram
	disconnects     int
	firstDisconnect string
}

func (d *driver) handle(ctx context.Context, r request) (out reply, err error) {
	switch r.Op {
	case opBegin:
		d.began, d.dials = time.Now(), make(chan struct{}, maxDials)
		d.network = emulate.Conditions{Loss: r.Config.Loss / 100, Delay: r.Config.Latency / 2}
		if d.game, err = workload.NewClients(); err == nil {
			go d.run(ctx)
		}
	case opJoin:
		for _, token := range r.Tokens {
			d.join(ctx, token)
		}
	case opSample, opOpen, opClose:
		out.Sample, err = d.sample()
	case opLook:
		d.mu.Lock()
		defer d.mu.Unlock()
		out.View, _ = workload.Look(d.clients[r.Index]) // The view of a client that has ended is empty.
	default:
		err = fmt.Errorf("%q is not among its requests", r.Op)
	}
	return out, err
}

// join starts to connect a client, once few enough others are connecting.
func (d *driver) join(ctx context.Context, token []byte) {
	d.dials <- struct{}{}
	d.mu.Lock()
	index := len(d.clients)
	d.clients = append(d.clients, nil)
	d.mu.Unlock()
	go func() {
		c, err := client.Dial(ctx, token, client.Config{
			Game: d.game.Game, Manual: true, Skim: index%decodeEvery != 0,
			Network: emulate.Config{Up: d.network, Down: d.network, Seed: uint64(index)},
		})
		<-d.dials
		d.mu.Lock()
		defer d.mu.Unlock()
		if err != nil {
			d.lose(err)
			return
		}
		slot := index * slotStride % slots
		d.clients[index], d.slots[slot] = c, append(d.slots[slot], c)
	}()
}

// lose counts a client that has ended. The caller holds mu.
func (d *driver) lose(why error) {
	if d.disconnects++; d.disconnects == 1 {
		d.firstDisconnect = why.Error()
	}
}

// run updates each client once in each period. When it falls behind it goes on
// in order, so that all clients are slowed alike.
func (d *driver) run(ctx context.Context) {
	due := time.Now()
	for slot := 0; ctx.Err() == nil; slot = (slot + 1) % slots {
		due = due.Add(slotLength)
		time.Sleep(time.Until(due))
		late := time.Since(due)
		d.update(slot, late)
		due = due.Add(late.Truncate(slots * slotLength)) // Whole periods are not made up for.
	}
}

func (d *driver) update(slot int, late time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.late.add(late)
	d.slots[slot] = slices.DeleteFunc(d.slots[slot], func(c *client.Client) bool {
		err := c.Update()
		if err != nil {
			d.lose(err)
		}
		return err != nil
	})
}

func (d *driver) sample() (sample, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	out, err := measure(d.began)
	out.Driver = driverSample{ClientCounts: d.game.Counts, Disconnects: d.disconnects, FirstDisconnect: d.firstDisconnect}
	out.Driver.LateP99, d.late = d.late.percentile(99), histogram{}
	for _, c := range d.clients {
		if c != nil && c.Player().Pawn != 0 {
			out.Driver.Playing++
		}
	}
	return out, err
}
