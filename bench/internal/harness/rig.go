package harness

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/hugepage"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
)

// joinsPerTick is how many clients a rig connects in a tick.
const joinsPerTick = 32

// rig is the child that is both server and driver. Its time is virtual, so a client
// never runs during a tick, and nothing is late however long a tick takes.
type rig struct {
	meter
	workload workload.Workload
	game     *workload.Server
	match    *world.World
	clock    drive.Driver
	clients  roster
	elapsed  atomic.Int64
	onTick   func(world.TickReport)
	// down holds the server's ends of the clients' pipes.
	down []*pipe
}

func (r *rig) handle(_ context.Context, q request) (out reply, err error) {
	switch q.Op {
	case opBegin:
		// As a host has them, and for as long as the process lasts.
		hugepage.Watch()
		// The collector would work on the clients' garbage during ticks.
		debug.SetGCPercent(-1)
		err = r.start(q.Config)
	case opPlay:
		for i := 0; i < q.Count && err == nil; i++ {
			err = r.tick()
			collectIfDue()
		}
	case opSample, opOpen, opClose:
		out.Sample, err = r.sample(q.Op, func(to *serverSample) {
			to.ServerCounts = r.game.Counts()
			for _, p := range r.down {
				to.Host.PayloadBytesSent += p.bytesSent()
			}
		})
		out.Sample.Driver = r.clients.describe()
	case opFreeze:
		r.game.Freeze()
	case opLook:
		out.View = r.clients.look(q.Index)
	case opDiff:
		out.Diffs = diff(r.game, r.match, q.View)
	default:
		err = fmt.Errorf("%q is not among its requests", q.Op)
	}
	return out, err
}

func (r *rig) now() time.Time { return r.began.Add(time.Duration(r.elapsed.Load())) }

func (r *rig) start(config Config) (err error) {
	r.workload = config.resolve()
	if r.game, err = workload.NewServer(r.workload); err != nil {
		return err
	}
	if r.clients.game, err = workload.NewClients(r.workload, r.now); err != nil {
		return err
	}
	if err := r.begin(config, func() int64 { return r.game.Counts().Inputs }); err != nil {
		return err
	}
	log := report.Console(nil)
	r.onTick = r.watch()
	r.match, r.clock, err = drive.Start(world.New, config.world(r.game), drive.Runtime{System: sched.NewSystem(log), Report: report.New(log), Now: r.now})
	return err
}

// tick runs the server's turn, and then the clients'.
func (r *rig) tick() error {
	for range min(joinsPerTick, r.workload.Clients-len(r.down)) {
		if err := r.connect(len(r.down)); err != nil {
			return err
		}
	}
	r.clock.Wait()
	r.elapsed.Add(int64(tickPeriod))
	began := time.Now()
	r.clock.Pulse(r.now())
	r.clock.Wait()
	r.onTick(world.TickReport{Took: time.Since(began)})
	for _, c := range r.clients.all {
		if c.Err() == nil {
			r.clients.update(c)
		}
	}
	return r.match.Err()
}

func (r *rig) connect(index int) error {
	down, up := newPipes(r.now)
	if _, err := r.match.Connect(down, playerName(index)); err != nil {
		return err
	}
	config := r.clients.config(index)
	config.Now = r.now
	c, err := client.New(up, config)
	if err != nil {
		return err
	}
	r.down, r.clients.all = append(r.down, down), append(r.clients.all, c)
	return nil
}

// collectIfDue collects garbage once the heap has doubled, as Go would by itself.
func collectIfDue() {
	const smallHeap = 64 << 20
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	if metrics.Read(heap); heap[0].Value.Uint64() > max(2*heap[1].Value.Uint64(), smallHeap) {
		runtime.GC()
	}
}
