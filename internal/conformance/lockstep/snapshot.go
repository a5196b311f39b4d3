package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
)

// copied is a client's copy of an actor. Its first part is the actor's own.
type copied struct {
	ID       uint64
	Standing frame.Standing
	Parts    []struct {
		Class string
		ID    uint64
		Key   uint32
		// Nums, in decimal, and Blobs are by field number.
		Nums  map[int32]string
		Blobs map[int32][]byte
	}
}

// differences lists how a client's copies differ from what the server holds for it.
func (s *server) differences(player actors.PlayerID, copies []copied) ([]string, error) {
	classes := (*cell.Game)(s.game).Table().Classes
	var theirs frame.Snapshot
	for _, c := range copies {
		var parts []frame.Part
		for _, p := range c.Parts {
			i := slices.IndexFunc(classes, func(class *schema.Class) bool { return class.Name == p.Class })
			if i < 0 {
				return nil, fmt.Errorf("the game has no class %s", p.Class)
			}
			part := frame.Part{Class: classes[i], ID: p.ID, Key: p.Key}
			for _, f := range classes[i].Fields[:classes[i].Nums] {
				n, err := strconv.ParseInt(p.Nums[f.Number], 10, 64)
				if err != nil {
					return nil, fmt.Errorf("%s.%s: %w", p.Class, f.Name, err)
				}
				part.Nums = append(part.Nums, n)
			}
			for _, f := range classes[i].Fields[classes[i].Nums:] {
				part.Blobs = append(part.Blobs, string(p.Blobs[f.Number]))
			}
			parts = append(parts, part)
		}
		frame.Record(&theirs, c.ID, c.Standing, frame.State{Nums: parts[0].Nums, Body: &frame.Body{Root: parts[0], Components: parts[1:]}})
	}
	ours, err := s.match.World.Snapshot(player)
	return append([]string{}, ours.Diff(theirs)...), err
}
