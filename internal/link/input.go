package link

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
)

// inputRepeats is the most ticks of one actor's input in a packet.
const inputRepeats = 8

// inputFrame is one tick's input, until it is acknowledged or too old to matter.
type inputFrame struct {
	tick uint64
	data []byte
	view uint32
	// first and last are the packets that first and last carried it, or 0.
	first, last uint64
}

// Input sets the present tick's input for a channel, and takes over data.
func (c *Client) Input(ch *Channel, data []byte, view uint32) error {
	if c.failure != nil || ch.stream.dead {
		return c.report.Refuse(reasons.NoActor, ch.Class.Name, "SendInput", "")
	}
	c.steer(ch)
	if n := len(ch.inputs); n > 0 && ch.inputs[n-1].tick == c.tick {
		ch.inputs = ch.inputs[:n-1]
	}
	ch.inputs = append(ch.inputs, inputFrame{tick: c.tick, data: data, view: view})
	return nil
}

// Check asks for the server's state of a predicted actor, up to the present
// tick. The request is sent once, so the caller repeats it until that has come.
func (c *Client) Check(ch *Channel) {
	c.steer(ch)
	ch.check = true
}

func (c *Client) steer(ch *Channel) {
	if !slices.Contains(c.steered, ch) {
		c.steered = append(c.steered, ch)
	}
}

// ackInputs forgets the frames that a packet carried.
func (c *Client) ackInputs(seq uint64) {
	for _, ch := range c.steered {
		ch.inputs = slices.DeleteFunc(ch.inputs, func(f inputFrame) bool { return f.first != 0 && f.first <= seq && seq <= f.last })
	}
}

// sendInputs sends each channel's new input, and repeats what may be lost, once
// in each of a few ticks. Frames of consecutive ticks share an entry.
func (c *Client) sendInputs() {
	for _, ch := range c.steered {
		c.pruneInputs(ch)
		fresh := len(ch.inputs) > 0 && ch.inputs[len(ch.inputs)-1].first == 0
		ch.check = ch.check && !ch.stream.dead
		due := c.tick != c.repeatedAt || fresh || ch.check
		affordable := c.budget.packets.open() && (c.budget.bytes.open() || c.budget.overdraft.open())
		if !due || !affordable {
			continue
		}
		if n := len(ch.inputs); ch.check && (n == 0 || ch.inputs[n-1].tick != c.tick) {
			c.putInput(ch, nil)
		}
		for frames, room := ch.inputs, limits.PieceBytes/2; len(frames) > 0 && room > 0; {
			start := len(frames) - 1
			for room -= len(frames[start].data); start > 0 && room > 0 && frames[start-1].tick+1 == frames[start].tick; start-- {
				room -= len(frames[start-1].data)
			}
			c.putInput(ch, frames[start:])
			frames = frames[:start]
		}
	}
	c.repeatedAt = c.tick
	c.steered = slices.DeleteFunc(c.steered, func(ch *Channel) bool { return len(ch.inputs) == 0 })
}

// pruneInputs forgets the frames that are too old to send. As the lower half of
// the byte budget empties, frames are repeated less, which leaves room for new ones.
func (c *Client) pruneInputs(ch *Channel) {
	bytes := &c.budget.bytes
	repeats := uint64(inputRepeats * min(max(2*bytes.tokens/bytes.depth, 0), 1))
	ch.inputs = slices.DeleteFunc(ch.inputs, func(f inputFrame) bool {
		if ch.stream.dead {
			return true
		}
		if f.first != 0 {
			return f.tick+repeats <= c.tick
		}
		stale := f.tick+inputRepeats <= c.tick
		if stale && (!bytes.open() || !c.budget.packets.open()) {
			c.report.Drop(reasons.Saturated, ch.Class.Name, "input")
		}
		return stale
	})
}

// notePilot keeps track of the channels for which the game may send input.
func (c *Client) notePilot(ch *Channel, autonomous bool) {
	c.piloted = slices.DeleteFunc(c.piloted, func(other *Channel) bool { return other == ch })
	if local := ch.Class.Local; autonomous && local != nil && local.Input != nil {
		c.piloted = append(c.piloted, ch)
	}
}

// askForTick sends input with no frames if there has been none for a while, for
// the tick in its acknowledgement. Stamps cannot run far past the last tick heard,
// so the first input after a quiet spell would otherwise be late. It does not wait
// for the last answer, as that would add a round trip to the silence.
func (c *Client) askForTick() {
	if c.now.Sub(c.inputAt) >= c.limits.Lead/3 && len(c.piloted) > 0 && c.budget.packets.open() {
		c.putInput(c.piloted[0], nil)
	}
}

func (c *Client) putInput(ch *Channel, frames []inputFrame) {
	b := appendUint(c.out.scratch[:0], inputChannel, ch.stream.number)
	if len(frames) > 0 {
		b = appendUint(b, inputAge, c.tick-frames[len(frames)-1].tick)
	}
	for _, f := range slices.Backward(frames) {
		b = appendBytes(b, inputFrames, f.data)
	}
	if len(frames) > 0 {
		var memory [inputRepeats * binary.MaxVarintLen32]byte
		views := memory[:0]
		for _, f := range slices.Backward(frames) {
			views = protowire.AppendVarint(views, uint64(f.view))
		}
		b = appendBytes(b, inputViews, views)
	}
	b, ch.check = appendUint(b, inputCheck, protowire.EncodeBool(ch.check)), false
	c.out.scratch = b
	c.room(framing + len(b))
	c.out.endBunch()
	c.out.buf = appendBytes(c.out.buf, packetInputs, b)
	if !c.budget.bytes.open() {
		c.budget.overdraft.tokens -= float64(framing + len(b))
	}
	c.budget.spend(framing + len(b))
	c.filling.inputs, c.loaded, c.inputAt = true, true, c.now
	for i := range frames {
		if frames[i].last = c.seq; frames[i].first == 0 {
			frames[i].first = c.seq
		}
	}
}
