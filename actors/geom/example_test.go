package geom_test

import (
	"fmt"

	"github.com/troupe-net/troupe/actors/geom"
)

// A seat lies a metre ahead of a cart that faces +Y.
func ExampleTransform_Compose() {
	cart := geom.Transform{Position: geom.Vec3{X: 10}, Rotation: geom.Rotation{Yaw: 90}}
	seat := cart.Compose(geom.Transform{Position: geom.Vec3{X: 1}})
	fmt.Printf("%.1f\n", seat.Position)
	// Output: {10.0 1.0 0.0}
}
