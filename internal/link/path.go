package link

import (
	"math"
	"slices"
	"time"
)

const (
	// firstRoundTrip is assumed until one is measured.
	firstRoundTrip = 200 * time.Millisecond
	// floorWindow is for how long the shortest round trip is remembered.
	floorWindow = 10 * time.Second
	// minShare is the least share of its byte budget that a bad path gets.
	minShare = 1.0 / 16
	// heavyLoss is the loss that means congestion even with no delay. Less is
	// taken for a bad radio, which sending less would not mend. Lost
	// acknowledgements count too, so 30% each way can read as 51%.
	heavyLoss = 0.55
)

// path estimates the round trip, and how much of the byte budget the network
// can take.
type path struct {
	smooth, variance time.Duration
	measured         bool
	// floors holds the shortest round trips of this window and the last.
	floors     [2]time.Duration
	floorSince time.Time

	// latest holds the last few round trips, newest first.
	latest [16]time.Duration

	// loss is the running share of packets that are lost.
	loss float64
	// flawed says that a packet has ever been.
	flawed bool
	share  float64
	// The present period of judgement: its start, its shortest round trip (0 if
	// none was measured), and whether it saw a loss.
	since    time.Time
	shortest time.Duration
	lost     bool
}

func newPath() path { return path{smooth: firstRoundTrip, variance: firstRoundTrip / 4, share: 1} }

func (p *path) measure(rtt time.Duration, now time.Time) {
	rtt = max(rtt, time.Microsecond)
	if !p.measured {
		p.measured, p.smooth, p.variance = true, rtt, rtt/4
		p.floors, p.floorSince = [2]time.Duration{rtt, rtt}, now
		for i := range p.latest {
			p.latest[i] = rtt
		}
	}
	copy(p.latest[1:], p.latest[:])
	p.latest[0] = rtt
	p.variance += ((p.smooth - rtt).Abs() - p.variance) / 4
	p.smooth += (rtt - p.smooth) / 8
	if now.Sub(p.floorSince) > floorWindow/2 {
		p.floors, p.floorSince = [2]time.Duration{rtt, p.floors[0]}, now
	}
	p.floors[0] = min(p.floors[0], rtt)
	if p.shortest == 0 || rtt < p.shortest {
		p.shortest = rtt
	}
}

// floor returns the shortest recent round trip.
func (p *path) floor() time.Duration { return min(p.floors[0], p.floors[1]) }

// usual returns a round trip that most packets beat. It follows a lasting
// change within a few packets, and ignores one that was held up.
func (p *path) usual() time.Duration {
	best := slices.Min(p.latest[:4])
	return min(max(p.smooth+2*p.variance, best), slices.Max(p.latest[:]), best+best/2+20*time.Millisecond)
}

func (p *path) count(lost bool) {
	p.loss -= p.loss / 64
	if lost {
		p.loss, p.lost, p.flawed = p.loss+1.0/64, true, true
	}
}

// judge adjusts the share about once a round trip. It falls when loss comes
// with a standing queue, or is heavy, and recovers once the queue has gone.
func (p *path) judge(now time.Time) {
	period := max(p.smooth, 250*time.Millisecond)
	elapsed := now.Sub(p.since)
	if elapsed < period {
		return
	}
	queueing := p.shortest > p.floor()+p.floor()/4+50*time.Millisecond
	if p.lost && (queueing || p.loss > heavyLoss) {
		p.share = max(minShare, p.share*0.7)
	} else if !queueing {
		p.share = min(1, p.share*math.Pow(1.2, float64(min(elapsed/period, 32))))
	}
	p.since, p.shortest, p.lost = now, 0, false
}
