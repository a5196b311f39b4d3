package transport_test

import (
	"fmt"

	"github.com/troupe-net/troupe/connection/transport"
)

func ExamplePipe() {
	near, far := transport.Pipe()
	near.Send([]byte("hello"))
	near.Close()

	buf := make([]byte, transport.MaxPayload)
	n, _ := far.Receive(buf)
	fmt.Printf("%s; %v\n", buf[:n], far.Err())
	// Output: hello; the connection was closed by the other end
}
