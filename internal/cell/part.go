package cell

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
)

// Part is one behaviour with its state: an actor itself, or a component of it.
type Part struct {
	in        *Instance
	class     *Class
	id        uint64 // 0 for the actor itself.
	key       uint32
	begun     bool
	removed   bool
	behaviour any
	state     proto.Message
	access    *frame.Access
	// known is what OnRep handlers have been told. On a client that is the
	// server's last values, laid out as in the server's class.
	known   *frame.Part
	history *history // Nil on the server.
	// refs holds the targets of a replica's notifying references, by field index.
	refs map[int][]uint64
}

// merge decodes fields into a message that may hold others.
func merge(data []byte, into proto.Message) error {
	return proto.UnmarshalOptions{Merge: true, DiscardUnknown: true, RecursionLimit: limits.Nesting + 2}.Unmarshal(data, into)
}

func (p *Part) construct(in *Instance, class *Class, args proto.Message) {
	if p.in, p.class = in, class; !in.OnServer() {
		p.history = new(history)
	}
	if args == nil && class.SpawnArgs != nil {
		args = class.newMessage(class.SpawnArgs)
	}
	p.behaviour, p.state = class.code.New(p, args)
	if len(class.defaults) > 0 {
		_ = merge(class.defaults, p.state) // The schema encoded them.
	}
	if class.Component && !class.Defaults.Replicates {
		p.access = &frame.Access{Private: true}
	}
}

// Instance returns the actor to which the part belongs.
func (p *Part) Instance() *Instance { return p.in }

// ID returns a component's id, or 0.
func (p *Part) ID() uint64 { return p.id }

// Key returns a component's key.
func (p *Part) Key() uint32 { return p.key }

// Behaviour returns the game's object for the part.
func (p *Part) Behaviour() any { return p.behaviour }

// State returns the part's state.
func (p *Part) State() proto.Message { return p.state }

// Components returns the actor's components, oldest first. The slice is never changed.
func (in *Instance) Components() []*Part { return in.components }

// eachPart visits the actor and then the components that stay meanwhile.
func (in *Instance) eachPart(visit func(*Part)) {
	components := in.components
	visit(&in.root)
	for _, p := range components {
		if !p.removed {
			visit(p)
		}
	}
}

// find returns the part of a class, or nil. The key counts for components only.
func (in *Instance) find(class *Class, key uint32) *Part {
	if class == in.root.class {
		return &in.root
	}
	for _, p := range in.components {
		if p.class == class && p.key == key {
			return p
		}
	}
	return nil
}

// byID returns the part with the given id, or nil.
func (in *Instance) byID(id uint64) *Part {
	if id == 0 {
		return &in.root
	}
	for _, p := range in.components {
		if p.id == id {
			return p
		}
	}
	return nil
}

// Lookup returns the game's class for a generated key, or an error if the
// game does not have it.
func (in *Instance) Lookup(key any, name string) (*Class, error) {
	if class := in.env.Game.byKey[key]; class != nil {
		return class, nil
	}
	return nil, in.env.Report.Refuse(reasons.Unknown, name, "", "the class is not among those given to NewGame")
}

// AddComponent adds a component, whose state init may set before its BeginPlay.
func (in *Instance) AddComponent(class *Class, key uint32, init func(proto.Message)) (*Part, error) {
	switch {
	case in.replica != nil:
		return nil, in.Refuse(reasons.NotAuthority, class.Name, "")
	case in.find(class, key) != nil:
		return nil, in.Refuse(reasons.Duplicate, class.Name, fmt.Sprintf("the actor has one with key %d; give this one another key", key))
	case len(in.components) >= limits.Components:
		return nil, in.Refuse(reasons.TooLarge, class.Name, fmt.Sprintf("an actor has at most %d components", limits.Components))
	}
	p := in.insert(class, in.more().lastComponent+1, key)
	if init != nil {
		if len(class.defaults) > 0 {
			in.Capture() // They are the last good values, should init set a bad one.
			p.known = nil
		}
		init(p.state)
	}
	if !class.Everywhere.Empty() {
		in.Capture() // Initial values are no change.
	}
	p.begin()
	return p, nil
}

func (in *Instance) insert(class *Class, id uint64, key uint32) *Part {
	p := &Part{id: id, key: key}
	p.construct(in, class, nil)
	at, _ := slices.BinarySearchFunc(in.components, id, func(q *Part, id uint64) int { return cmp.Compare(q.id, id) })
	in.components = slices.Insert(slices.Clone(in.components), at, p)
	x := in.more()
	x.lastComponent = max(x.lastComponent, id)
	in.reshaped = true
	return p
}

// own refuses a part that is gone, or is not the running actor's own.
func (in *Instance) own(p *Part, member string) error {
	if p == nil || p.in != in || p.removed {
		return in.Refuse(reasons.NoActor, member, "the behaviour has ended, or is not the running actor's")
	}
	return nil
}

// RemoveComponent ends a component.
func (in *Instance) RemoveComponent(p *Part) error {
	if err := in.own(p, "Remove"); err != nil {
		return err
	}
	if in.replica != nil {
		return in.Refuse(reasons.NotAuthority, "Remove", "")
	}
	p.remove(reasons.Destroyed)
	return nil
}

func (p *Part) remove(why reasons.Reason) {
	p.end(why)
	p.in.components = slices.DeleteFunc(slices.Clone(p.in.components), func(q *Part) bool { return q == p })
	p.removed, p.in.reshaped = true, true
	p.forgetRefs()
}

func (p *Part) begin() {
	if !p.begun {
		p.begun = true
		p.hook(p.class.code.BeginPlay)
	}
}

func (p *Part) end(why reasons.Reason) {
	if hook := p.class.code.EndPlay; p.begun && hook != nil {
		p.begun = false
		p.in.beat.Add(1)
		hook(p.behaviour, p.in, why)
	}
}

func (p *Part) hook(hook func(any, *Instance)) {
	if hook != nil {
		p.in.beat.Add(1)
		hook(p.behaviour, p.in)
	}
}

// SetAccess changes who sees a part of the running actor. change gets a copy.
func (in *Instance) SetAccess(p *Part, member string, change func(*frame.Access)) error {
	if err := in.own(p, member); err != nil {
		return err
	}
	if err := in.RequireServer(member); err != nil {
		return err
	}
	var access frame.Access
	if p.access != nil {
		access = *p.access
	}
	audiences := map[int]frame.Audience{}
	maps.Copy(audiences, access.Audiences)
	access.Audiences = audiences
	change(&access)
	p.access, in.reshaped = &access, true
	return nil
}

// FieldIndex returns the index of the part's field with the given number.
func (p *Part) FieldIndex(number int32) int { return p.class.FieldIndex(number) }
