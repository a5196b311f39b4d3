package emulate_test

import (
	"fmt"
	"time"

	"github.com/troupe-net/troupe/connection/emulate"
)

// A line needs no clock: its caller says what time it is.
func ExampleLine() {
	line, start := emulate.NewLine(emulate.Conditions{Delay: 80 * time.Millisecond}, 1), time.Unix(0, 0)
	line.Push(start, []byte("ping"))
	_, _, early := line.Pop(start.Add(50 * time.Millisecond))
	p, due, _ := line.Pop(start.Add(time.Second))
	fmt.Println(early, string(p), due.Sub(start))
	// Output: false ping 80ms
}
