package limits_test

import (
	"fmt"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/limits"
)

// Limits that cannot work are refused with the fix.
func Example() {
	game, _ := actors.NewGame()
	config := world.Config{Game: game, Limits: limits.Limits{ReconnectGrace: time.Minute, EmptyTimeout: limits.None}}
	fmt.Println(config.Validate())
	config.Limits.StateBytes = 4 << 20
	fmt.Println(config.Validate())
	// Output:
	// <nil>
	// the limit HeldBytes is 4194304, too little for the largest state or call; raise it to 8388608
}
