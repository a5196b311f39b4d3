package cell

import (
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Configure changes the settings that decide how the actor replicates.
func (in *Instance) Configure(member string, change func(*schema.Settings)) error {
	if err := in.RequireServer(member); err != nil {
		return err
	}
	s := in.out.Settings
	change(&s)
	const far = 1e12
	if !(s.CullDistance > 0 && s.CullDistance < far && s.Priority > 0 && s.Priority < far && s.Linger >= 0 && s.Frequency >= 0 && s.Frequency < far) ||
		troupepb.ActorOptions_Relevancy_name[int32(s.Relevancy)] == "" {
		return in.Refuse(reasons.BadValue, member, "")
	}
	class := in.root.class
	fixed := class.Kind == troupepb.ActorOptions_CONTROLLER || class.Everybody()
	if s.Replicates && class.NeverSent() || fixed && s.Relevancy != class.Defaults.Relevancy || class.Everybody() && !s.Replicates {
		return in.Refuse(reasons.WrongClass, member, "its kind decides which clients have a "+class.Kind.String())
	}
	if class.Predicted && !s.ReplicateMovement {
		return in.Refuse(reasons.WrongClass, member, "a predicted pawn's movement always replicates")
	}
	in.reshaped = in.reshaped || s.ReplicateMovement != in.out.Settings.ReplicateMovement
	in.out.Settings = s
	return nil
}

// SetAudience makes the actor relevant to some players alone. It takes over the lists.
func (in *Instance) SetAudience(to frame.Audience) error {
	err := in.Configure("SetAudience", func(s *schema.Settings) { s.Relevancy = troupepb.ActorOptions_AUDIENCE })
	if err == nil {
		in.out.Audience = &to
	}
	return err
}

// ForceUpdate makes the actor's changes leave with this tick.
func (in *Instance) ForceUpdate() error {
	in.out.Force = true
	return in.RequireServer("ForceNetUpdate")
}
