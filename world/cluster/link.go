package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/fleet"
)

// link carries calls and replies between nodes, over Proto.Actor's remote. It pairs
// them by number, because a future that races its timeout has a data race.
type link struct {
	address string
	log     *zap.Logger
	system  *actor.ActorSystem
	remote  *remote.Remote
	// answer runs on a goroutine for each call. It is set before the actor starts.
	answer    func(context.Context, *pb.Call) *pb.Reply
	ctx       context.Context
	cancel    context.CancelFunc
	answering chan struct{}

	mu    sync.Mutex
	peers map[string]*peer
	// last starts at random, so that a reply to an earlier process at this address fits no call.
	last uint64
	// working is added to under mu, and only until ctx has ended.
	working sync.WaitGroup
}

func listen(c Config, log *zap.Logger) (*link, error) {
	l := &link{log: log, system: newSystem(log), answering: make(chan struct{}, maxAnswering), peers: map[string]*peer{}, last: rand.Uint64()}
	var err error
	if l.remote, err = startRemote(l.system, c, l.undialled); err != nil {
		return nil, err
	}
	l.address = l.system.Address()
	l.ctx, l.cancel = context.WithCancel(context.Background())
	l.system.EventStream.Subscribe(func(event any) {
		if ended, ok := event.(*remote.EndpointTerminatedEvent); ok {
			l.broken(ended.Address)
		}
	})
	return l, nil
}

// start lets the link take calls and replies.
func (l *link) start(answer func(context.Context, *pb.Call) *pb.Reply) {
	l.answer = answer
	_, _ = l.system.Root.SpawnNamed(actor.PropsFromFunc(func(ctx actor.Context) { // The name is free in a new system.
		switch m := ctx.Message().(type) {
		case *pb.Call:
			l.take(m)
		case *pb.Reply:
			l.deliver(m)
		}
	}), nodeActor)
}

func (l *link) send(address string, message proto.Message) {
	l.system.Root.Send(actor.NewPID(address, nodeActor), message)
}

func (l *link) take(call *pb.Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, _, ok := splitAddress(call.From); !ok || l.ctx.Err() != nil {
		return
	}
	l.peer(call.From).called = time.Now()
	reply := func(r *pb.Reply) {
		r.Number, r.From = call.Number, l.address
		l.send(call.From, r)
	}
	select {
	case l.answering <- struct{}{}:
	default:
		l.working.Go(func() {
			reply(&pb.Reply{Failure: failure(fleet.Errorf(reasons.Overloaded, "the node %s has too many requests; try again", l.address))})
		})
		return
	}
	l.working.Go(func() {
		defer func() { <-l.answering }()
		ctx, cancel := context.WithTimeout(l.ctx, min(time.Duration(call.PatienceMs)*time.Millisecond, callPatience))
		defer cancel()
		r := l.answer(ctx, call)
		if err := checkSize(r); err != nil {
			r = &pb.Reply{Status: r.Status, Failure: failure(err)}
		}
		reply(r)
	})
}

// checkSize leaves room for a message's number and address.
func checkSize(message proto.Message) error {
	if size := proto.Size(message); size > maxMessage-1024 {
		return fleet.Errorf(reasons.TooLarge, "it has %d bytes, and nodes pass on less than %d; send less, or ask the match's own node", size, maxMessage)
	}
	return nil
}

// call returns a node's reply, or its failure, or NodeUnreachable. It takes the message.
// The reply that comes with a failure has only its status.
func (l *link) call(ctx context.Context, address string, call *pb.Call) (r *pb.Reply, err error) {
	limited, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	if address == l.address {
		r = l.answer(limited, call)
	} else if r, err = l.exchange(limited, address, call); errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, err
	}
	if f := r.Failure; f != nil {
		return r, &fleet.Error{Reason: reasons.Reason(f.Reason), Text: f.Text}
	}
	return r, nil
}

func (l *link) exchange(ctx context.Context, address string, call *pb.Call) (*pb.Reply, error) {
	if err := checkSize(call); err != nil {
		return nil, err
	}
	p, number, replied := l.expect(address, call.Probe)
	if p == nil {
		return nil, l.unreachable(address)
	}
	defer l.abandon(p, number)
	turn := p.turns
	if call.Probe { // It must not wait behind the calls that it would give up on.
		turn = make(chan struct{}, 1)
	}
	for waiting := turn; ; waiting = nil {
		select {
		case waiting <- struct{}{}:
			defer func() { <-turn }()
			deadline, _ := ctx.Deadline()
			call.Number, call.From, call.PatienceMs = number, l.address, uint32(max(time.Until(deadline).Milliseconds(), 0))
			l.send(address, call)
			continue
		case r := <-replied:
			if r != nil {
				return r, nil
			}
		case <-ctx.Done():
		case <-l.ctx.Done():
		}
		return nil, l.unreachable(address)
	}
}

// close stops the remote abruptly, because its graceful way can panic on a closed channel.
func (l *link) close() {
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	l.working.Wait()
	time.Sleep(linger)
	l.remote.Shutdown(false)
	l.hangUp(l.drop(func(string, *peer) bool { return true }))
	l.system.Shutdown()
}

func (l *link) hangUp(addresses []string) {
	for _, address := range addresses {
		l.system.EventStream.Publish(&remote.EndpointTerminatedEvent{Address: address})
	}
}
