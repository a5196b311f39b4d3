package compat

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// changes finds what the handshake lets pass in the classes that both versions
// have. It matches fields by number, and knows nothing of who is sent what.
type changes struct {
	was, now *version
	// seen holds the pairs of messages that were compared.
	seen map[[2]uint32]bool
	// lost and notes are about declarations of the new version, and gone about those of the old.
	lost, notes, gone []finding
}

func compare(was, now *version) *changes {
	c := &changes{was: was, now: now, seen: map[[2]uint32]bool{}}
	for _, old := range was.table.Sent() {
		if class := now.class(old.Name); class != nil && class.Component == old.Component {
			c.class(old, class)
		}
	}
	return c
}

func (c *changes) class(was, now *schema.Class) {
	oldWire, newWire := c.was.table.Wire.Classes[was.Index], c.now.table.Wire.Classes[now.Index]
	c.fields(oldWire.Fields, newWire.Fields)
	c.message(oldWire.Input, newWire.Input)
	c.relevancy(was, now)
	for _, old := range was.Components {
		if !slices.ContainsFunc(now.Components, func(d protoreflect.MessageDescriptor) bool { return d.FullName() == old.FullName() }) {
			c.lost = append(c.lost, loss(now.Desc, "the component %s, with which %s no longer starts", old.FullName(), now.Name))
		}
	}
	for _, old := range was.Fields {
		if i := now.FieldIndex(old.Number); i >= 0 && old.Desc != nil {
			c.condition(old, now.Fields[i])
		}
	}
	for i, old := range was.Calls {
		if j := slices.IndexFunc(now.Calls, func(call *schema.Call) bool { return call.Name == old.Name }); j >= 0 {
			c.message(oldWire.Calls[i].Args, newWire.Calls[j].Args)
			c.message(oldWire.Calls[i].Reply, newWire.Calls[j].Reply)
			c.callers(old, now.Calls[j])
		}
	}
}

// fields finds the numbers that have another name. Whether that is a new name or
// a new meaning, only the author knows.
func (c *changes) fields(was, now []*wirepb.Field) {
	for _, old := range was {
		i := slices.IndexFunc(now, func(f *wirepb.Field) bool { return f.Number == old.Number })
		if i < 0 {
			continue
		}
		if at := c.now.declarations[now[i]]; now[i].Name != old.Name {
			c.lost = append(c.lost, loss(at, "the field %s = %d, and take %s for it", old.Name, old.Number, at.FullName()))
		}
		c.message(old.Message, now[i].Message)
	}
}

func (c *changes) message(was, now uint32) {
	if was == 0 || c.seen[[2]uint32{was, now}] {
		return
	}
	c.seen[[2]uint32{was, now}] = true
	old := c.was.table.Wire.Messages[was-1].Fields
	if now != 0 {
		c.fields(old, c.now.table.Wire.Messages[now-1].Fields)
		return
	}
	for _, f := range old { // A whole input or argument has gone.
		c.gone = append(c.gone, removal(c.was.declarations[f]))
	}
}

// note tells of a changed option, and with a risk makes that a warning.
func (c *changes) note(at protoreflect.Descriptor, option string, was, now any, risky bool, risk string) {
	text := fmt.Sprintf("the %s of %s was %v and is now %v", option, at.FullName(), was, now)
	if risky {
		c.notes = append(c.notes, finding{at, "warning: " + text + ", " + risk})
	} else {
		c.notes = append(c.notes, finding{at, "note: " + text})
	}
}

const (
	reveals = "which can reveal it to players from whom it was hidden"
	admits  = "which lets players make the call who could not"
)

func (c *changes) condition(was, now schema.Field) {
	switch {
	case was.Condition == now.Condition:
	case now.Condition == troupepb.PropOptions_NEVER:
		c.lost = append(c.lost, loss(now.Desc, "the %s, whose condition is now NEVER", describe(now.Desc)))
	default:
		c.note(now.Desc, "condition", was.Condition, now.Condition, !covers(was.Condition, now.Condition), reveals)
	}
}

// covers reports whether one condition sends all that another does.
func covers(wide, narrow troupepb.PropOptions_Condition) bool {
	switch narrow {
	case troupepb.PropOptions_AUTONOMOUS_ONLY:
		return wide == troupepb.PropOptions_OWNER_ONLY || covers(wide, troupepb.PropOptions_OWNER_ONLY)
	case troupepb.PropOptions_OWNER_ONLY, troupepb.PropOptions_INITIAL_ONLY:
		return wide == troupepb.PropOptions_INITIAL_OR_OWNER || wide == troupepb.PropOptions_NONE
	case troupepb.PropOptions_SKIP_OWNER:
		return wide == troupepb.PropOptions_SIMULATED_ONLY || wide == troupepb.PropOptions_NONE
	}
	return wide == troupepb.PropOptions_NONE
}

func (c *changes) relevancy(old, class *schema.Class) {
	switch was, now := old.Defaults, class.Defaults; {
	case was.Replicates != now.Replicates:
		c.note(class.Desc, "option replicates", was.Replicates, now.Replicates, now.Replicates, reveals)
	case was.Relevancy != now.Relevancy:
		narrower := was.Relevancy == troupepb.ActorOptions_ALWAYS || now.Relevancy == troupepb.ActorOptions_OWNER_ONLY
		c.note(class.Desc, "relevancy", was.Relevancy, now.Relevancy, !narrower, reveals)
	case was.CullDistance != now.CullDistance:
		c.note(class.Desc, "cull_distance", was.CullDistance, now.CullDistance, now.CullDistance > was.CullDistance, reveals)
	}
}

func (c *changes) callers(was, now *schema.Call) {
	if was.AnyClient != now.AnyClient {
		c.note(now.Desc, "option any_client", was.AnyClient, now.AnyClient, now.AnyClient, admits)
	}
	if was.Reach != now.Reach {
		c.note(now.Desc, "reach", metres(was.Reach), metres(now.Reach), now.Reach == 0 || was.Reach != 0 && now.Reach > was.Reach, admits)
	}
}

func metres(reach float64) string {
	if reach == 0 {
		return "unlimited"
	}
	return fmt.Sprint(reach, " m")
}
