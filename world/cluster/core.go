package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc/status"

	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/fleet"
)

// core is a node, as the host's routes use it. [Node] gives it the host's types.
type core struct {
	host fleet.Host
	log  *zap.Logger
	// instance tells this process from others that have had its address.
	instance  string
	link      *link
	members   *membership
	directory *directory
	lister    *lister
	placer    placer
	gates     gates

	// ctx ends when the node leaves, and with it the goroutines of working.
	ctx     context.Context
	cancel  context.CancelFunc
	working sync.WaitGroup
	// undo holds what Close runs, last first.
	undo     []func()
	closing  sync.Once
	closeErr error
}

// join takes a configuration that has been resolved.
func join(ctx context.Context, h fleet.Host, config Config) (_ *core, err error) {
	c := &core{host: h, instance: rand.Text(), placer: placer{underway: map[string]int{}}, gates: gates{open: map[string]*gate{}}}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			_ = c.Close() // The other error says more.
		}
	}()
	// This comes before any other use of gRPC, whose logger the remote replaces with no lock.
	if c.link, err = listen(config, h.Logger()); err != nil {
		return nil, err
	}
	c.undo = append(c.undo, c.link.close)
	c.log = h.Logger().With(zap.String("node", c.link.address))
	c.directory = &directory{root: config.root()}
	c.lister = &lister{
		directory: c.directory, log: c.log, running: h.Running, wake: make(chan struct{}, 1),
		ledger: ledger{node: c.link.address, instance: c.instance, records: map[string]*record{}},
	}
	c.members = &membership{config: config, address: c.link.address, log: c.log, changed: make(chan struct{}, 1)}
	// This comes before any write, which would take the keys of a node that the host already is.
	leave, err := h.Enlist(c.link.address, c.lister.changed, c.gauges)
	if err != nil {
		return nil, err
	}
	c.undo = append(c.undo, leave)
	if err := c.connect(ctx, config); errors.Is(err, errTaken) {
		return nil, fmt.Errorf("the node cannot join as %s: %w; give each node the address at which the others reach it alone", c.link.address, err)
	} else if err != nil {
		return nil, fmt.Errorf("the node cannot join through etcd at %s: %w (%s); start etcd, or correct its URL or certificates",
			strings.Join(config.Etcd, ","), DirectoryUnavailable, status.Convert(err).Message())
	}
	c.working.Go(func() { c.lister.run(c.ctx) })
	c.working.Go(func() { c.members.audit(c.ctx, c.directory.client) })
	c.working.Go(c.tend)
	c.working.Go(c.sweep)
	c.greet(ctx)
	c.log.Info("the node has joined its cluster", zap.String("cluster", config.Name))
	return c, nil
}

// connect lists the host's matches, and makes the node a member.
func (c *core) connect(ctx context.Context, config Config) (err error) {
	if c.directory.client, err = clientv3.New(config.etcd(c.log)); err != nil {
		return err
	}
	c.undo = append(c.undo, func() {
		c.closeErr = unavailable(c.lister.withdraw())
		_ = c.directory.client.Close() // It fails only if it is closed.
	})
	if err := c.lister.begin(ctx); err != nil {
		return err
	}
	c.link.start(c.answer)
	if err := c.members.enter(); err != nil {
		return err
	}
	c.undo = append(c.undo, c.members.leave)
	return nil
}

// tend keeps the link to each member, until the node leaves.
func (c *core) tend() {
	var last []string
	for ticks := time.Tick(retryPause); c.ctx.Err() == nil; {
		members := c.members.list()
		if c.link.tend(members, time.Now()); !slices.Equal(last, members) {
			c.log.Info("the cluster's members have changed", zap.Strings("members", members))
			last = members
		}
		select {
		case <-ticks:
		case <-c.members.changed:
		case <-c.ctx.Done():
		}
	}
}

// nudge wakes whoever waits on a channel that has room for one. It does not block.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// greet waits a moment for the members' statuses, so that the first match is placed among them all.
func (c *core) greet(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, probeInterval)
	defer cancel()
	var asking sync.WaitGroup
	for _, node := range c.members.list() {
		asking.Go(func() { _, _ = c.link.call(ctx, node, &pb.Call{Probe: true}) }) // It is probed again.
	}
	asking.Wait()
}

func (c *core) gauges(labels prometheus.Labels) []prometheus.Collector {
	gauge := func(name, help string, read func() int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(read()) })
	}
	return []prometheus.Collector{
		gauge("troupe_cluster_nodes", "The members of the cluster, as this node sees them.", func() int { return len(c.members.list()) }),
		gauge("troupe_cluster_unreachable_nodes", "The members that do not answer this node.", func() int {
			return len(slices.DeleteFunc(c.Nodes(), func(n fleet.Node) bool { return n.Reachable }))
		}),
		gauge("troupe_cluster_listed", "1 while this node holds its lease in the directory, and else 0.", func() int {
			if _, err := c.directory.held(); err != nil {
				return 0
			}
			return 1
		}),
	}
}

// within does one request's work, until its deadline or until the node leaves.
func within[T any](ctx context.Context, c *core, work func(context.Context) (T, error)) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	if c.ctx.Err() == nil {
		if result, err = work(ctx); err == nil || c.ctx.Err() == nil {
			return result, err
		}
	}
	return result, errLeft(c.link.address)
}

// Close implements [fleet.Cluster].
func (c *core) Close() error {
	c.closing.Do(func() {
		c.cancel()
		c.working.Wait()
		for _, undo := range slices.Backward(c.undo) {
			undo()
		}
	})
	return c.closeErr
}
