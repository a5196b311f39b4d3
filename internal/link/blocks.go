package link

import (
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

const (
	// overdraft is how far past its budget a tick may go when blocks turn out
	// larger than their last ones.
	overdraft = 2 * limits.PacketBytes
	// usualNumbers is how many numbers a class may have for its blocks to allocate nothing.
	usualNumbers = 64
)

// sendBlocks sends a block for each of the channels. It returns false if some may not have gone.
func (s *Server) sendBlocks(ready []*channel) bool {
	if s.probe != nil && s.probe.Split() {
		for i := range ready {
			s.encodeBlocks(ready[i : i+1])
		}
		return false
	}
	known, blank := s.config.shared.find(s.tick, ready)
	if known != nil {
		s.roomForBlocks(framing + len(known.stream))
		for i, c := range ready {
			c.bits = known.bits[i]
			s.recordBlock(c)
		}
		s.addBlocks(known.stream)
		return true
	}
	if blank != nil {
		blank.begin(s.tick, ready) // Sending changes what the recipes are.
	} else if s.config.Crowded {
		s.strides = s.config.shared.borrowStrides()
	}
	stream := s.encodeBlocks(ready)
	if s.strides != nil {
		s.config.shared.returnStrides(s.strides)
		s.strides = nil
	}
	if blank != nil && stream != nil && len(stream) <= limits.PieceBytes {
		blank.finish(ready, stream)
	}
	return stream != nil
}

// encodeBlocks fills packets with blocks. It returns their stream if one holds them all.
func (s *Server) encodeBlocks(ready []*channel) (whole []byte) {
	var large []*channel
	s.warmHistories(ready)
	for _, c := range ready {
		if s.budget.left < -overdraft {
			break
		}
		if !s.encodeBlock(c) {
			large = append(large, c)
		}
	}
	if s.packed == len(ready) {
		whole = s.blocks.Bytes()
	}
	s.endBlocks()
	for _, c := range large {
		if c.arrived && (s.backlog.total < s.limits.HeldBytes/2 || c.holdsCalls()) {
			s.pin(c)
		}
	}
	return whole
}

// encodeBlock adds a channel's block to a packet, unless it is too large for one.
func (s *Server) encodeBlock(c *channel) bool {
	if !c.usable(c.base(), maxUnacked) && visibleBytes(c.view) > limits.PieceBytes {
		return false
	}
	for {
		if s.packed == 0 {
			s.blocks.Reset(s.tick)
		}
		before := s.blocks.Bits()
		s.writeBlock(c)
		bits := s.blocks.Bits() - before
		c.bits = uint16(min(bits, 8*limits.PieceBytes))
		size := framing + (before+bits+7)/8
		if s.packed == 0 {
			if bits > 8*limits.PieceBytes {
				return false
			}
			s.roomForBlocks(size)
			break
		}
		if s.out.size()+size <= limits.PacketBytes {
			break
		}
		s.blocks.Undo()
		s.endBlocks()
	}
	s.packed++
	s.recordBlock(c)
	return true
}

// writeBlock adds a channel's block to the stream.
func (s *Server) writeBlock(c *channel) {
	a := c.actor
	if base, prev := c.baselines(s.tick); base.body == c.view && (prev.body == c.view || prev.body == nil) &&
		s.blocks.Stride(a.Serial, &c.view.Root, &a.History, base.tick, prev.tick, s.strides) {
		return
	}
	s.writeAnyBlock(c)
}

func (s *Server) writeAnyBlock(c *channel) {
	var scratch [2][usualNumbers]int64
	cur := frame.State{Tick: s.tick, Nums: c.actor.History.Latest(), Body: c.view}
	base, prev := c.state(c.base(), maxUnacked, scratch[0][:0]), c.state(c.prev(), maxUnacked, scratch[1][:0])
	s.blocks.Block(c.actor.Serial, &cur, &base, &prev)
}

// recordBlock notes that the packet being filled carries a channel's present state.
func (s *Server) recordBlock(c *channel) {
	if s.probe != nil {
		cur, base := frame.State{Nums: c.actor.History.Latest(), Body: c.view}, c.state(c.base(), maxUnacked, nil)
		s.cargo = properties(append(s.cargo, Cargo{Kind: wirepb.Kind_STATE, Actor: c.actor.ID}), c.actor.ID, &cur, &base)
	}
	v := c.sent(s.tick)
	s.filling.blocks = append(s.filling.blocks, sentBlock{c, v.body, v.count, !c.arrived})
}

// roomForBlocks is room for a stream of blocks, of which a packet has one.
func (s *Server) roomForBlocks(size int) {
	if s.filling != nil && s.out.late {
		s.seal()
	}
	s.room(size)
}

func (s *Server) endBlocks() {
	if s.packed > 0 {
		s.addBlocks(s.blocks.Bytes())
	}
}

func (s *Server) addBlocks(stream []byte) {
	s.out.addBlocks(stream)
	s.budget.spend(framing + len(stream))
	s.packed, s.loaded = 0, true
}

// pin sends the present state as a split block. It is completed, by resending
// lost pieces, before a newer one starts.
func (s *Server) pin(c *channel) {
	m := &message{head: head{kind: wirepb.Kind_STATE, bulk: true}}
	m.body = s.encode(m, c, c.view, c.state(c.base(), maxUnacked+1, nil))
	r := c.more()
	r.bulk, r.owedSince = m, c.owedSince
	r.pinned = c.sent(s.tick)
	s.enqueue(c.messages(), m, true)
}
