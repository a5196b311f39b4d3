package host

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/world"
)

// maxNews bounds the joins and leaves of one match that wait for the embedder's
// hooks. Past it a further join is not told, nor is its leave.
const maxNews = 8192

// news carries a match's joins and leaves to the embedder, in order and off the tick.
type news struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu sync.Mutex
	// present holds the players whose join was posted and whose leave was not. It
	// is nil once the match has ended.
	present map[actors.PlayerID]actors.Player
	queue   []func(context.Context)
	// idle is nil while no goroutine works on the queue, and is closed when that stops.
	idle chan struct{}
}

// observe gives a match the host's hooks.
func (m *Match) observe(config *world.Config, rt *drive.Runtime) {
	h := m.host
	m.news.ctx, m.news.cancel = context.WithCancel(context.WithoutCancel(h.config.Context))
	config.OnTick = m.timeTicks(config.OnTick)
	if h.config.OnJoin == nil && h.config.OnLeave == nil {
		return
	}
	m.news.present = map[actors.PlayerID]actors.Player{}
	rt.OnJoin = m.joined
	rt.OnLeave = func(p actors.Player, why error) {
		m.news.mu.Lock()
		defer m.news.mu.Unlock()
		m.left(p, why)
	}
}

func (m *Match) joined(p actors.Player) {
	n := &m.news
	n.mu.Lock()
	defer n.mu.Unlock()
	switch hook := m.host.config.OnJoin; {
	case n.present == nil:
	case len(n.queue) >= maxNews:
		m.host.reporter.Report(report.Error{Reason: reasons.MailboxFull, Member: "OnJoin", Detail: "the host's hooks are too slow for a match's joins and leaves"})
	default:
		if n.present[p.ID] = p; hook != nil {
			m.post("OnJoin", func(ctx context.Context) { hook(ctx, m, p) })
		}
	}
}

// left tells of a leave, if the join was told. The caller holds the news's mu.
func (m *Match) left(p actors.Player, why error) {
	_, told := m.news.present[p.ID]
	delete(m.news.present, p.ID)
	if hook := m.host.config.OnLeave; told && hook != nil {
		m.post("OnLeave", func(ctx context.Context) { hook(ctx, m, p, why) })
	}
}

// lastNews tells of the leaves that a stalled match has not, and returns what is
// closed once all is told, or nil.
func (m *Match) lastNews() <-chan struct{} {
	n := &m.news
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(n.present)) {
		m.left(n.present[id], m.Err())
	}
	n.present = nil
	return n.idle
}

// post queues a hook. The caller holds the news's mu.
func (m *Match) post(name string, hook func(context.Context)) {
	n := &m.news
	n.queue = append(n.queue, func(ctx context.Context) { m.contain(ctx, name, hook) })
	if n.idle == nil {
		n.idle = make(chan struct{})
		go n.work()
	}
}

func (n *news) work() {
	for {
		n.mu.Lock()
		if len(n.queue) == 0 {
			close(n.idle)
			n.queue, n.idle = nil, nil
			n.mu.Unlock()
			return
		}
		hook := n.queue[0]
		n.queue[0], n.queue = nil, n.queue[1:]
		n.mu.Unlock()
		hook(n.ctx)
	}
}

// runOut gives the hooks a moment to return once their context has ended. If one
// does not, those behind it are dropped, so that none starts after the outcome.
func (n *news) runOut(idle <-chan struct{}) {
	select {
	case <-idle:
	case <-time.After(time.Second):
		n.mu.Lock()
		defer n.mu.Unlock()
		n.queue = nil
	}
}

// contain keeps a hook's panic from ending the process.
func (m *Match) contain(ctx context.Context, name string, hook func(context.Context)) {
	defer func() {
		if value := recover(); value != nil {
			m.host.config.Logger.Error("a hook panicked", zap.String("hook", name), zap.String("match", m.ID()),
				zap.String("panic", fmt.Sprint(value)), zap.ByteString("stack", debug.Stack()))
			m.host.reporter.Count(reasons.ActorPanicked)
		}
	}()
	hook(ctx)
}

// conclude delivers the outcome of a match that has ended, after its saves and its other news.
func (m *Match) conclude() {
	h, limit := m.host, m.driver.Limits().Save
	deadline := time.AfterFunc(limit, m.news.cancel)
	outcome := m.Wait()
	if idle := m.lastNews(); idle != nil {
		m.await(m.news.ctx, "OnLeave", idle)
		m.news.runOut(idle)
	}
	deadline.Stop()
	m.news.cancel()
	h.metrics.ended.WithLabelValues(m.game, string(outcome.Reason)).Inc()
	m.logEnd(outcome)
	if hook := h.config.OnOutcome; hook != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(h.config.Context), limit)
		defer cancel()
		returned := make(chan struct{})
		go func() {
			defer close(returned)
			m.contain(ctx, "OnOutcome", func(ctx context.Context) { hook(ctx, m, outcome) })
		}()
		m.await(ctx, "OnOutcome", returned)
	}
}

// logEnd names each match that has failed or lost a save. The reporter logs only the first of a kind.
func (m *Match) logEnd(o world.Outcome) {
	if o.SaveErr != nil || o.Reason != reasons.MatchEnded && o.Reason != reasons.MatchEmpty && o.Reason != reasons.HostStopped {
		m.host.config.Logger.Warn("a match ended badly", zap.String("match", m.ID()), zap.String("game", m.game),
			zap.String("reason", string(o.Reason)), zap.String("detail", o.Text), zap.NamedError("save", o.SaveErr))
	}
}

// await waits for a hook, and reports one that outlasts its context.
func (m *Match) await(ctx context.Context, name string, returned <-chan struct{}) {
	select {
	case <-returned:
	case <-ctx.Done():
		m.host.reporter.Report(report.Error{Reason: reasons.Timeout, Member: name, Detail: "the hook was still running at the limit Save"})
	}
}
