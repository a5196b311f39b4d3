package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/figure"
	"github.com/troupe-net/troupe/world/client"
)

// The reasons for a failed join that are neither the host's nor the match's.
const (
	noToken    reasons.Reason = "no_token"
	dialFailed reasons.Reason = "dial_failed"
)

// play is the life of one client. It calls arrived once its first join has succeeded or failed.
func (t *test) play(ctx context.Context, index int, seat *seat, due time.Time, arrived func()) {
	defer arrived()
	for ; cli.Sleep(ctx, time.Until(due)) == nil; due = time.Now().Add(rejoinPause) {
		s, err := t.join(ctx, index, due)
		if err != nil && ctx.Err() != nil {
			return // The end of the test is no failure.
		} else if err != nil {
			t.count(t.tally.failures, "failed to join", err)
			arrived()
		} else {
			s.seat = seat
			t.connected.Add(1)
			t.drivers[index%len(t.drivers)].arrivals <- s
			arrived()
			select {
			case <-ctx.Done():
				return
			case err := <-s.ended:
				t.connected.Add(-1)
				t.count(t.tally.disconnects, "was disconnected", err)
			}
		}
		if !t.config.Rejoin {
			return
		}
	}
}

// describe runs Setup, and fills in what that leaves open.
func (t *test) describe(index int) Client {
	described := Client{Index: index}
	if t.config.Setup != nil {
		t.setup.Lock()
		defer t.setup.Unlock()
		t.config.Setup(&described)
	}
	c, join, network := &described.Config, t.config.Join, t.config.Network
	join.Player = fmt.Sprintf("%s-%d", join.Player, index)
	network.Seed += uint64(index)
	if c.TokenSource == nil {
		c.TokenSource = join.Token
	}
	c.Game, c.Logger, c.Network = cmp.Or(c.Game, t.config.Game), cmp.Or(c.Logger, t.logger), cmp.Or(c.Network, network)
	c.Manual, c.Skim = true, c.Skim || t.config.skims(index)
	return described
}

// join connects a client. Its time counts from when it was due, so that a queue is not hidden.
// The error wraps a reason.
func (t *test) join(ctx context.Context, index int, due time.Time) (*stay, error) {
	ctx, cancel := context.WithDeadline(ctx, due.Add(joinPatience))
	defer cancel()
	select {
	case t.turns <- struct{}{}:
		defer func() { <-t.turns }()
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: the client waited %v behind other joins; lengthen the ramp", reasons.Timeout, joinPatience)
	}
	described := t.describe(index)
	config := described.Config
	token, err := config.TokenSource(ctx)
	if err != nil {
		return nil, withReason(err, noToken)
	}
	config.TokenSource = nil // A reconnect would hide the loss of a connection.
	c, err := client.Dial(ctx, token, config)
	if errors.Is(err, transport.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
		return nil, withReason(err, reasons.Timeout)
	} else if err != nil {
		return nil, withReason(err, dialFailed)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tally.joinMs.add(figure.Ms(time.Since(due)))
	return &stay{client: c, frame: described.Frame, skims: config.Skim, ended: make(chan error, 1)}, nil
}

// withReason gives a reason to an error that has none.
func withReason(err error, reason reasons.Reason) error {
	if _, ok := errors.AsType[reasons.Reason](err); ok {
		return err
	}
	return fmt.Errorf("%w: %w", reason, err)
}

// count adds an error to one of the tally's maps, and tells of the first of its reason.
func (t *test) count(counts map[reasons.Reason]int, event string, err error) {
	reason, _ := errors.AsType[reasons.Reason](err)
	t.mu.Lock()
	defer t.mu.Unlock()
	if counts[reason]++; counts[reason] > 1 {
		return
	}
	t.out.Say("a client %s: %v", event, err)
	if t.tally.firstErrors[reason] == "" {
		t.tally.firstErrors[reason] = err.Error()
	}
}
