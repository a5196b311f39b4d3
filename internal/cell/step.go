package cell

import (
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
)

// Stepping reports whether Step is running.
func (in *Instance) Stepping() bool { return in.stepping }

// Replaying reports whether Step is running for a tick that has passed.
func (in *Instance) Replaying() bool { return in.replaying }

// stepWithAuthority runs the tick's step, with the input that has come for it or with none.
func (in *Instance) stepWithAuthority() {
	if in.steering == nil || in.steering.by.player == 0 {
		in.blankInput()
	}
	in.caller, in.steering.by = in.steering.by, caller{}
	in.step()
}

// step runs Step. It starts from just what a client can be sent, and leaves
// that, so that both sides compute with the same bits.
func (in *Instance) step() {
	in.snap()
	in.stepping = true
	in.beat.Add(1)
	in.root.class.code.Input(in.root.behaviour, in, in.steering.input)
	in.stepping, in.caller = false, caller{}
	in.snap()
}

// snap rounds the predicted floats to their steps.
func (in *Instance) snap() {
	for i := range schema.Teleports {
		in.setBuiltin(i, in.out.Nums[i])
	}
	captured := false
	in.eachPart(func(p *Part) {
		class := p.class
		for i := class.Snaps.Next(0); i >= 0; i = class.Snaps.Next(i + 1) {
			if !captured {
				in.Capture()
				captured = true
			}
			values, _ := frame.State{Nums: in.out.Nums, Body: in.out.Body}.Part(p.id)
			if number := class.Fields[i].Number; i < class.Nums {
				class.code.SetNum(p.state, number, values.Nums[i])
			} else {
				class.code.Move(class.newMessage(class.Desc), p.state, number)
				_ = merge([]byte(values.Blobs[i-class.Nums]), p.state) // This side encoded it.
			}
		}
	})
}

// nextOrigin counts a spawn of the running step, and returns its name. That is
// zero unless both sides make the spawn.
func (in *Instance) nextOrigin() frame.Origin {
	if !in.stepping || !in.OnServer() && !in.Predicting() {
		return frame.Origin{}
	}
	in.out.Nums[schema.Spawns]++
	return frame.Origin{Pawn: in.id, Tick: in.tick, Number: uint64(in.out.Nums[schema.Spawns])}
}
