package schema

import (
	"cmp"
	"math"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/proto/troupepb"
)

// IsNone reports whether m is the empty message that stands for no argument or reply.
func IsNone(m protoreflect.MessageDescriptor) bool { return m.FullName() == "troupe.None" }

// target returns the name in a service's troupe.on option, and its message.
func target(s protoreflect.ServiceDescriptor) (string, protoreflect.MessageDescriptor) {
	name, _ := proto.GetExtension(s.Options(), troupepb.E_On).(string)
	return name, findMessage(s, name)
}

// checkService refuses calls that would belong to no class. Services with no
// Troupe option are somebody else's.
func checkService(s protoreflect.ServiceDescriptor) error {
	name, m := target(s)
	if name == "" {
		for i := range s.Methods().Len() {
			if proto.HasExtension(s.Methods().Get(i).Options(), troupepb.E_Call) {
				return Errorf(s, `its calls run on no class; add option (troupe.on) = "TheClass"`)
			}
		}
		return nil
	}
	if m == nil || !IsClass(m) || m.ParentFile().Path() != s.ParentFile().Path() {
		return Errorf(s, "troupe.on names %q, which is no actor or component of this file; declare the service beside its class", name)
	}
	return nil
}

func (b *builder) calls() {
	services := b.Desc.ParentFile().Services()
	names := map[protoreflect.Name]bool{}
	for i := range services.Len() {
		s := services.Get(i)
		if _, m := target(s); m == nil || m.FullName() != b.Desc.FullName() {
			continue
		}
		for j := range s.Methods().Len() {
			method := s.Methods().Get(j)
			if names[method.Name()] {
				b.fail(method, "%s has two calls of this name; rename one", b.Desc.Name())
			}
			names[method.Name()] = true
			b.Calls = append(b.Calls, b.call(method))
		}
	}
}

func (b *builder) call(d protoreflect.MethodDescriptor) *Call {
	o, _ := proto.GetExtension(d.Options(), troupepb.E_Call).(*troupepb.CallOptions)
	o = cmp.Or(o, &troupepb.CallOptions{})
	c := &Call{
		Desc: d, Class: b.Class, Name: string(d.Name()), Index: len(b.Calls), To: o.To,
		Reliable: o.Reliable, Ordered: o.Ordered, Validate: o.Validate, AnyClient: o.AnyClient,
		Replies: !IsNone(d.Output()), Rate: o.GetRate(), Reach: o.GetReach(),
	}
	c.Local = c
	toAll := o.To == troupepb.CallOptions_MULTICAST || o.To == troupepb.CallOptions_PLAYERS
	c.Queued = o.Send == troupepb.CallOptions_FORCE_QUEUE || toAll && !o.Reliable && o.Send != troupepb.CallOptions_FORCE_SEND
	toServer := o.To == troupepb.CallOptions_SERVER
	for _, rule := range []struct {
		broken bool
		text   string
	}{
		{d.IsStreamingClient() || d.IsStreamingServer(), "a call cannot stream; remove stream, and make one call for each message"},
		{o.To == troupepb.CallOptions_UNSPECIFIED, "it does not say where it runs; add option (troupe.call) = { to: SERVER }, or CLIENT, MULTICAST, PLAYERS or LOCAL"},
		{c.Replies && (!toServer || !o.Reliable), "only a reliable SERVER call has a reply; make it one, or return troupe.None"},
		{!toServer && (o.Validate || o.AnyClient || o.Rate != nil || o.Reach != nil), "validate, any_client, rate and reach apply to SERVER calls; remove them"},
		{o.Ordered && o.Reliable, "a reliable call is always in order; remove ordered"},
		{o.Rate != nil && (!(c.Rate > 0) || math.IsInf(c.Rate, 0)), "rate must be a positive number of calls a second"},
		{o.Reach != nil && (!(c.Reach > 0) || math.IsInf(c.Reach, 0)), "reach must be a positive number of metres"},
		{o.Reach != nil && b.Placeless(), "a " + b.Kind.String() + " stands nowhere, so no pawn is near it; remove reach"},
		{b.NeverSent() && o.To > troupepb.CallOptions_LOCAL, "a " + b.Kind.String() + " never replicates, so its calls must be LOCAL; move this one to a controller or another actor"},
	} {
		if rule.broken {
			b.fail(d, "%s", rule.text)
		}
	}
	b.checkMessage(d.Input())
	b.checkMessage(d.Output())
	return c
}
