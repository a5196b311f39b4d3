package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
)

const (
	// drainPoll is how often a drain looks at the matches that are left.
	drainPoll = 20 * time.Millisecond
	// noDeadline is what games are told of a drain that has none.
	noDeadline = 24 * time.Hour
)

// Drain stops the host gently. It refuses new matches, and tells the running ones
// of the context's deadline. They may finish, and their players may still get
// tokens. One that nobody is in or has a token for ends at once. When none is left,
// or the context ends, Drain closes the host, and returns as [Host.Close] does.
func (h *Host) Drain(ctx context.Context) error {
	left := noDeadline
	if deadline, ok := ctx.Deadline(); ok {
		left = max(time.Until(deadline), 0)
	}
	h.mu.Lock()
	h.draining = true
	h.mu.Unlock()
	matches := h.Matches()
	h.config.Logger.Info("the host is draining", zap.Int("matches", len(matches)), zap.Duration("deadline", left.Round(time.Millisecond)))
	for _, m := range matches {
		m.driver.Drain(left)
	}
	poll := time.NewTicker(drainPoll)
	defer poll.Stop()
	for len(matches) > 0 && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-poll.C:
		}
		matches = slices.DeleteFunc(matches, func(m *Match) bool { return m.Err() != nil })
		for _, m := range matches {
			if !m.awaited(time.Now()) {
				m.driver.Stop(reasons.HostStopped, "the host is stopping, and nobody was in the match")
			}
		}
	}
	return h.Close()
}

// Close ends every match as reasons.HostStopped, and waits until their saves and
// outcomes are through or out of time. It leaves no goroutine, apart from game
// code and hooks that have yet to return. A hook must not call it.
func (h *Host) Close() error {
	h.closing.Do(func() {
		defer close(h.done)
		h.mu.Lock()
		h.closed = true
		h.unwatch()
		matches := slices.Collect(maps.Values(h.matches))
		h.mu.Unlock()
		for _, m := range matches {
			m.driver.Stop(reasons.HostStopped, "the host has stopped")
		}
		for _, m := range matches {
			<-m.Done()
			h.remove(m)
		}
		if h.clock.stop(); h.stopAdvice != nil {
			h.stopAdvice()
		}
		h.closeErr = h.closeSockets()
		h.unsettled.Wait()
		if h.metrics.unregister(); h.config.System == nil {
			h.system.Shutdown()
		}
	})
	return h.closeErr
}

// Done is closed once the host has closed.
func (h *Host) Done() <-chan struct{} { return h.done }

// reasonOf returns the reason that an error wraps, or reasons.Refused.
func reasonOf(err error) actors.Reason {
	reason := reasons.Refused
	errors.As(err, &reason)
	return reason
}
