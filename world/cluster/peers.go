package cluster

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/status"

	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/fleet"
)

// peer is what a link knows of another node. The link's mu guards it.
type peer struct {
	// turns has an element for each call that was sent and awaits its reply.
	turns chan struct{}
	// pending holds a channel for each call. It gets the reply, or nil for none.
	pending map[uint64]chan *pb.Reply
	// status is that of the last reply, which came at heard. A new peer counts as heard.
	status *pb.Status
	heard  time.Time
	// silent makes calls fail at once, until a probe is answered. why is the last error in dialling.
	silent bool
	why    string
	// wanted is when this node last had a request for it, and called when it last had one for this.
	wanted, called time.Time
	probed         time.Time
	probing        bool
}

// peer adds a node that is new. The caller holds mu.
func (l *link) peer(address string) *peer {
	if l.peers[address] == nil {
		l.peers[address] = &peer{turns: make(chan struct{}, maxCalls), pending: map[uint64]chan *pb.Reply{}, heard: time.Now()}
	}
	return l.peers[address]
}

// expect numbers a call. It returns no peer if the call cannot be made.
func (l *link) expect(address string, probe bool) (_ *peer, number uint64, replied chan *pb.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.peer(address)
	if !probe {
		p.wanted = time.Now()
	}
	if p.silent && !probe || l.ctx.Err() != nil {
		return nil, 0, nil
	}
	l.last++
	p.pending[l.last] = make(chan *pb.Reply, 1)
	return p, l.last, p.pending[l.last]
}

func (l *link) abandon(p *peer, number uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(p.pending, number)
}

func (l *link) deliver(r *pb.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.peers[r.From]
	if p == nil {
		return
	}
	if p.heard, p.silent, p.why = time.Now(), false, ""; r.Status != nil {
		p.status = r.Status
	}
	if replied := p.pending[r.Number]; replied != nil {
		delete(p.pending, r.Number)
		replied <- r
	}
}

// giveUp fails the calls to a node.
func (p *peer) giveUp() {
	p.silent = true
	for number, replied := range p.pending {
		delete(p.pending, number)
		replied <- nil
	}
}

func (l *link) broken(address string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p := l.peers[address]; p != nil {
		p.giveUp()
	}
}

// undialled logs a cause once, as a wrong certificate shows nowhere else.
func (l *link) undialled(address string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p := l.peers[address]; p != nil {
		known := p.why != ""
		if p.why, p.silent = status.Convert(err).Message(), true; !known {
			l.log.Warn("another node cannot be reached", zap.String("peer", address), zap.String("error", p.why))
		}
	}
}

func (l *link) unreachable(address string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return errLeft(l.address)
	}
	var why string
	if p := l.peers[address]; p != nil && p.why != "" {
		why = " (" + p.why + ")"
	}
	return fleet.Errorf(NodeUnreachable, "the node %s does not answer%s; try again in a few seconds", address, why)
}

func errLeft(address string) error {
	return fleet.Errorf(reasons.HostStopped, "the node %s has left its cluster; ask another", address)
}

// statusOf returns a node's last status, or nil if it is unreachable.
func (l *link) statusOf(address string) *pb.Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p := l.peers[address]; p != nil && !p.silent {
		return p.status
	}
	return nil
}

// tend probes the members, and any other node that was wanted lately. It gives up on
// those that are silent, and forgets the rest.
func (l *link) tend(members []string, now time.Time) {
	needed := func(address string, p *peer) bool {
		return slices.Contains(members, address) || now.Sub(p.wanted) < forgetAfter
	}
	l.hangUp(l.drop(func(address string, p *peer) bool { return !needed(address, p) && now.Sub(p.called) > forgetAfter }))
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, address := range members {
		if address != l.address {
			l.peer(address)
		}
	}
	for address, p := range l.peers {
		switch {
		case l.ctx.Err() != nil || !needed(address, p):
		case p.probing:
			// Only a probe that went unanswered counts, or a pause of this process would silence all.
			if !p.silent && now.Sub(p.heard) > silence && now.Sub(p.probed) > probeInterval {
				p.giveUp()
			}
		case p.silent || now.Sub(p.probed) >= probeInterval:
			p.probing, p.probed = true, now
			l.working.Go(func() { l.probe(address, p) })
		}
	}
}

func (l *link) probe(address string, p *peer) {
	ctx, cancel := context.WithTimeout(l.ctx, silence)
	defer cancel()
	_, _ = l.call(ctx, address, &pb.Call{Probe: true}) // Its reply has been noted.
	l.mu.Lock()
	defer l.mu.Unlock()
	p.probing = false
}

// drop forgets some peers, and returns their addresses.
func (l *link) drop(unwanted func(string, *peer) bool) (addresses []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for address, p := range l.peers {
		if unwanted(address, p) {
			p.giveUp()
			delete(l.peers, address)
			addresses = append(addresses, address)
		}
	}
	return addresses
}
