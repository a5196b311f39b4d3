package arena

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world/gameplay"
)

//go:embed map.json
var mapFile string

// Map is the ground that rounds are played on. It never changes, so it is not
// replicated: the server and each client have it as a shared service.
type Map struct {
	// Walls have no height in the file. Everything happens at height zero, where they stand.
	Walls      []gameplay.Box `json:"walls"`
	RedStarts  []actors.Vec3  `json:"red_starts"`
	BlueStarts []actors.Vec3  `json:"blue_starts"`
	Pads       []Pad          `json:"pads"`
}

// Pad is where the level places a pickup. A client finds that with Context.Placed(Key).
type Pad struct {
	Key   string      `json:"key"`
	At    actors.Vec3 `json:"at"`
	Prize *pb.Prize   `json:"prize"`
}

// LoadMap returns the map in map.json.
func LoadMap() (*Map, error) {
	const wallHeight = 3
	var m Map
	if err := json.Unmarshal([]byte(mapFile), &m); err != nil {
		return nil, fmt.Errorf("map.json: %w", err)
	}
	for i := range m.Walls {
		m.Walls[i].Max.Z = wallHeight
	}
	return &m, nil
}

// mapOf returns the map that Server and Client have registered.
func mapOf(ctx *actors.Context) *Map { return actors.ServiceOf[*Map](ctx) }

// collider returns the walls as a hero meets them.
func (m *Map) collider() gameplay.Boxes { return gameplay.Boxes{Solids: m.Walls, Radius: heroRadius} }

// clearFor returns how far a ray gets in a direction of length 1, up to a distance.
func (m *Map) clearFor(from, direction actors.Vec3, distance float64) float64 {
	return distance * m.collider().Trace(from, from.Add(direction.Scale(distance)))
}

// inSight reports whether no wall stands between two points.
func (m *Map) inSight(from, to actors.Vec3) bool { return m.collider().Trace(from, to) == 1 }

func toVec2(v actors.Vec3) *pb.Vec2 { return &pb.Vec2{X: v.X, Y: v.Y} }

// toVec3 takes nil for zero, because a client may leave any field out.
func toVec3(v *pb.Vec2) actors.Vec3 { return actors.Vec3{X: v.GetX(), Y: v.GetY()} }

// forward returns the direction in which something faces.
func forward(r actors.Rotation) actors.Vec3 { return r.Apply(actors.Vec3{X: 1}) }

// yawOf is the reverse of forward.
func yawOf(direction actors.Vec3) float64 {
	return math.Atan2(direction.Y, direction.X) * 180 / math.Pi
}
