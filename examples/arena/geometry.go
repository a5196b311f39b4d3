package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

func toVec2(v actors.Vec3) *pb.Vec2 { return &pb.Vec2{X: v.X, Y: v.Y} }

// toVec3 takes nil for zero, because a client may leave any field out.
func toVec3(v *pb.Vec2) actors.Vec3 { return actors.Vec3{X: v.GetX(), Y: v.GetY()} }

// unit returns v's direction on the ground, or zero if it has none.
func unit(v actors.Vec3) actors.Vec3 {
	if v.Z = 0; v.Length() == 0 {
		return v
	}
	return v.Scale(1 / v.Length())
}

// onMap returns the point of the map that is nearest to p.
func onMap(p actors.Vec3) actors.Vec3 {
	return actors.Vec3{X: min(max(p.X, -mapReach), mapReach), Y: min(max(p.Y, -mapReach), mapReach)}
}

// randomPoint returns a point within reach of the centre, each way.
func randomPoint(ctx *actors.Context, reach float64) actors.Vec3 {
	return actors.Vec3{X: reach * (2*ctx.Rand().Float64() - 1), Y: reach * (2*ctx.Rand().Float64() - 1)}
}
