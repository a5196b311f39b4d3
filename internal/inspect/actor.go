package inspect

import (
	"fmt"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Actor is one actor as it was last published.
type Actor struct {
	ID    uint64 `json:"id"`
	Class string `json:"class"`
	// Position is in the world, and Placed says that it has a meaning.
	Position [3]float64 `json:"position"`
	Placed   bool       `json:"placed"`
	// Owner and Parent are actors, and Player is the owning player. Each may be nil.
	Owner  *Named `json:"owner"`
	Parent *Named `json:"parent"`
	Player *Named `json:"player"`
	// Replication sums up its settings.
	Replication string `json:"replication"`
	// Range is its cull distance, or 0 if distance does not decide who has it.
	Range float64 `json:"range"`
	// Clients counts those that have it.
	Clients    int        `json:"clients"`
	Properties []Property `json:"properties"`
	// Omitted counts further properties.
	Omitted int `json:"omitted"`
	// Explanation is nil if no client is chosen.
	Explanation *Explanation `json:"explanation"`
}

// Named is an actor with its class, or a player with its name.
type Named struct {
	ID   uint64 `json:"id"`
	Name string `json:"name"`
}

// Explanation says whether the chosen client has an actor, and why.
type Explanation struct {
	Has     bool   `json:"has"`
	Arrived bool   `json:"arrived"`
	Why     string `json:"why"`
	// Role is the client's, if it has the actor. Owned says that it may make the actor's SERVER calls.
	Role  string `json:"role"`
	Owned bool   `json:"owned"`
}

// Property is a value, and what becomes of it on its way to the chosen client.
type Property struct {
	// Component is empty for the actor's own.
	Component string `json:"component"`
	Key       uint32 `json:"key"`
	Name      string `json:"name"`
	Value     string `json:"value"`
	// Ref is the actor that the value names, or 0.
	Ref       uint64 `json:"ref"`
	Condition string `json:"condition"`
	Status    string `json:"status"`
	Why       string `json:"why"`
}

// Describe gives the actor the properties of a state, in the order of a world's Explanation.
func (a *Actor) Describe(state frame.State) {
	root, _ := state.Part(0)
	a.Properties = []Property{{Name: "(movement)", Value: movementText(root.Class, root.Nums)}}
	a.describePart(&root)
	for i := range state.Body.Components {
		a.describePart(&state.Body.Components[i])
	}
}

func (a *Actor) describePart(part *frame.Part) {
	class := part.Class
	for _, i := range class.ByNumber {
		if len(a.Properties) == maxProperties {
			a.Omitted++
			continue
		}
		f := &class.Fields[i]
		p := Property{Name: f.Name}
		if class.Component {
			p.Component, p.Key = class.Name, part.Key
		}
		if f.Condition != troupepb.PropOptions_NONE {
			p.Condition = f.Condition.String()
		}
		if i >= class.Nums {
			p.Value = blobText(f.Desc, part.Blobs[i-class.Nums])
		} else if p.Value = numberText(f, part.Nums[i]); f.Ref {
			p.Ref = uint64(part.Nums[i])
		}
		a.Properties = append(a.Properties, p)
	}
}

func movementText(class *schema.Class, nums []int64) string {
	t, v := frame.Transform(class, nums), frame.Velocity(class, nums)
	return fmt.Sprintf("position %.10g %.10g %.10g\nrotation %.4g %.4g %.4g\nvelocity %.6g %.6g %.6g",
		t.Position.X, t.Position.Y, t.Position.Z, t.Rotation.Yaw, t.Rotation.Pitch, t.Rotation.Roll, v.X, v.Y, v.Z)
}

// Summarise puts an actor's settings in words.
func Summarise(class *schema.Class, s schema.Settings) string {
	if !s.Replicates || class.NeverSent() {
		return "does not replicate"
	}
	text := "relevancy " + s.Relevancy.String()
	if s.Dormant {
		text += ", dormant"
	}
	if text += fmt.Sprintf(", priority %g", s.Priority); s.Frequency > 0 {
		text += fmt.Sprintf(", up to %g updates a second", s.Frequency)
	}
	return text
}
