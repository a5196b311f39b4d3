package netcode_test

import (
	"context"
	"fmt"
	"log"
	"net/netip"

	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

// A server learns who has connected from the token's user data, which the client cannot read or change.
func Example() {
	key, accepted := netcode.NewKey(), make(chan []byte, 1)
	server, err := netcode.Listen(netcode.ServerConfig{
		Addr: "127.0.0.1:0", Key: key, Accept: func(_ transport.Conn, userData []byte) { accepted <- userData },
	})
	if err != nil {
		log.Fatal(err)
	}
	token, err := netcode.NewToken(netcode.TokenConfig{Key: key, Addrs: []netip.AddrPort{server.Addr()}, UserData: []byte("ann")})
	if err != nil {
		log.Fatal(err)
	}
	conn, err := netcode.Dial(context.Background(), token, netcode.DialConfig{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", (<-accepted)[:3])
	conn.Close()
	if err := server.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: ann
}
