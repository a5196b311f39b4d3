// Lockstep is a server in virtual time, for testing a client in another language.
// It reads one request in JSON from each line of its input, and writes one answer.
// The test carries the packets, and so decides their fate. web/test drives it.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world/gameplay"
)

// request is an operation, with the fields that it needs.
type request struct {
	Op string
	// Name is that of a game, a scenario, a client or a level.
	Name   string
	File   string
	Guests []string
	// N is a line's number, a count or a seed.
	N     int
	Actor actors.Ref
	// Up holds the packets that have reached the server, by client.
	Up        map[string][][]byte
	Copies    []copied
	Boxes     gameplay.Boxes
	Character gameplay.Character
	Inputs    []*troupepb.CharacterInput
	At        actors.Vec3
}

type answer struct {
	Result any    `json:"result"`
	Error  string `json:"error,omitempty"`
}

func main() {
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "lockstep:", err)
		os.Exit(1)
	}
}

func serve(in io.Reader, out io.Writer) error {
	requests, answers := json.NewDecoder(in), json.NewEncoder(out)
	var s server
	for {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		result, err := s.handle(&r)
		a := answer{Result: result}
		if err != nil {
			a.Error = err.Error()
		}
		if err := answers.Encode(a); err != nil {
			return err
		}
	}
}
