package actors

import (
	"time"

	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// The methods in this file change, for one actor, what its class declares. On a
// client they do nothing, and are reported as NotAuthority.

// Relevancy says which clients have an actor, besides its owner's.
type Relevancy int32

const (
	// RelevancyByDistance is the clients whose view point is within the cull distance.
	RelevancyByDistance = Relevancy(troupepb.ActorOptions_BY_DISTANCE)
	// RelevancyAlways is every client.
	RelevancyAlways = Relevancy(troupepb.ActorOptions_ALWAYS)
	// RelevancyOwnerOnly is no other client.
	RelevancyOwnerOnly = Relevancy(troupepb.ActorOptions_OWNER_ONLY)
	// RelevancyUseOwner is the clients to which the actor's owner is relevant.
	RelevancyUseOwner = Relevancy(troupepb.ActorOptions_USE_OWNER)
	// RelevancyAudience is the clients of those whom [Context.SetAudience] has named.
	RelevancyAudience = Relevancy(troupepb.ActorOptions_AUDIENCE)
)

// SetReplicates switches the actor's replication. Turned off, it leaves the clients.
func (c *Context) SetReplicates(on bool) error {
	return c.in().Configure("SetReplicates", func(s *schema.Settings) { s.Replicates = on })
}

// SetReplicateMovement says whether clients get the actor's position, rotation
// and velocity as they change, or only when it arrives.
func (c *Context) SetReplicateMovement(on bool) error {
	return c.in().Configure("SetReplicateMovement", func(s *schema.Settings) { s.ReplicateMovement = on })
}

// SetRelevancy changes which clients have the actor.
func (c *Context) SetRelevancy(r Relevancy) error {
	return c.in().Configure("SetRelevancy", func(s *schema.Settings) { s.Relevancy = troupepb.ActorOptions_Relevancy(r) })
}

// SetAudience makes the actor relevant to some players alone, wherever they are,
// and to its owner. It leaves the other clients at once.
func (c *Context) SetAudience(to Audience) error { return c.in().SetAudience(to.clone()) }

// SetCullDistance changes within how many metres the actor is relevant.
func (c *Context) SetCullDistance(metres float64) error {
	return c.in().Configure("SetCullDistance", func(s *schema.Settings) { s.CullDistance = metres })
}

// SetLinger changes for how long the actor is still sent after it goes out of range.
func (c *Context) SetLinger(d time.Duration) error {
	return c.in().Configure("SetLinger", func(s *schema.Settings) { s.Linger = d.Seconds() })
}

// SetDormant says whether clients keep the actor when it goes out of range.
func (c *Context) SetDormant(on bool) error {
	return c.in().Configure("SetDormant", func(s *schema.Settings) { s.Dormant = on })
}

// SetPriority changes the weight of the actor's updates when a byte budget is spent.
func (c *Context) SetPriority(weight float64) error {
	return c.in().Configure("SetPriority", func(s *schema.Settings) { s.Priority = weight })
}

// SetUpdateFrequency limits the actor's updates per second. Zero means one every tick.
func (c *Context) SetUpdateFrequency(perSecond float64) error {
	return c.in().Configure("SetUpdateFrequency", func(s *schema.Settings) { s.Frequency = perSecond })
}

// ForceNetUpdate sends the actor's changes with this tick, whatever its update frequency.
func (c *Context) ForceNetUpdate() error { return c.in().ForceUpdate() }

// TearOff sends the actor's last state, ends its replication for good, and makes
// each client that has it the authority of its copy.
func (c *Context) TearOff() error { return c.onServer("TearOff", cell.TearOff{}) }
