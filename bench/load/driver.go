package load

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/figure"
	"github.com/troupe-net/troupe/world/client"
)

// slots is how many moments of a frame's period the clients are spread over.
// slotStride has no factor in common with it, and parts those that join together.
const slots, slotStride = 16, 7

// stay is a client from a join to its end.
type stay struct {
	client *client.Client
	frame  func(*client.Client)
	skims  bool
	// ended gets why the client has, unless the test ends first.
	ended chan error
	seat  *seat

	// last is the client as of the frame at lastAt, and tickAt when its ServerTick
	// changed. Both times are zero unless they are within the measured window.
	last           client.Stats
	lastAt, tickAt time.Time
}

// driver is a goroutine that updates its share of the clients. Nothing else touches
// those, their seats or its readings until it has returned.
type driver struct {
	period    time.Duration
	measuring *atomic.Bool
	// arrivals has room for all of its clients.
	arrivals chan *stay
	slots    [slots][]*stay
	nextSlot int

	readings
}

func newDriver(frameRate, clients int, measuring *atomic.Bool) *driver {
	return &driver{
		period: time.Second / time.Duration(frameRate), measuring: measuring, arrivals: make(chan *stay, clients),
		readings: readings{drops: map[reasons.Reason]uint64{}},
	}
}

// run updates each client once in each period, until leave is closed. When it falls
// behind it goes on in order, so that all clients are slowed alike.
func (d *driver) run(leave <-chan struct{}) {
	due := time.Now()
	for slot := 0; ; slot = (slot + 1) % slots {
		due = due.Add(d.period / slots)
		time.Sleep(time.Until(due))
		select {
		case <-leave:
			d.leave()
			return
		default:
		}
		began, measuring := time.Now(), d.measuring.Load()
		late := began.Sub(due)
		d.admit()
		d.slots[slot] = slices.DeleteFunc(d.slots[slot], func(s *stay) bool { return !d.update(s, measuring) })
		if measuring {
			d.lateMs.add(figure.Ms(late))
			d.busy += time.Since(began)
		}
		due = due.Add(late.Truncate(d.period)) // Whole periods are not made up for.
	}
}

func (d *driver) admit() {
	for range len(d.arrivals) {
		d.slots[d.nextSlot] = append(d.slots[d.nextSlot], <-d.arrivals)
		d.nextSlot = (d.nextSlot + slotStride) % slots
	}
}

// update runs one frame of a client, and reports whether that goes on.
func (d *driver) update(s *stay, measuring bool) bool {
	if s.client.Update() == nil {
		if measuring {
			d.read(s, s.client.Stats(), time.Now())
		}
		if s.frame != nil {
			s.frame(s.client)
		}
	}
	err := s.client.Err()
	if err != nil {
		d.release(s)
		s.ended <- err
	}
	return err == nil
}

// leave closes the clients over one period, so that their goodbyes do not flood the host.
func (d *driver) leave() {
	d.admit()
	for _, stays := range d.slots {
		for _, s := range stays {
			d.release(s)
		}
		time.Sleep(d.period / slots)
	}
}

func (d *driver) release(s *stay) {
	for reason, n := range s.client.Drops() {
		d.drops[reason] += n
	}
	s.client.Close()
}
