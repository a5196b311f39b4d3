package frame

import (
	"fmt"
	"maps"
	"slices"
)

// Snapshot is the replicated actors as one side holds them for one client.
// The zero value is empty.
type Snapshot struct {
	actors map[uint64]entry
}

type entry struct {
	standing Standing
	state    State
}

// Record adds an actor to a snapshot. It is a function so that games, which
// see the type, do not see it.
func Record(s *Snapshot, id uint64, standing Standing, state State) {
	if s.actors == nil {
		s.actors = map[uint64]entry{}
	}
	state.Nums = slices.Clone(state.Nums)
	s.actors[id] = entry{standing, state}
}

// Len returns the number of actors.
func (s Snapshot) Len() int { return len(s.actors) }

// Diff lists how a client's snapshot differs from s, which is the server's for
// that client. It compares the fields whose changes the client gets, where both
// sides' classes have them.
func (s Snapshot) Diff(client Snapshot) []string {
	var out []string
	for _, id := range slices.Sorted(maps.Keys(s.actors)) {
		want := s.actors[id]
		name := fmt.Sprintf("%s %d", want.state.Body.Root.Class.Name, id)
		got, ok := client.actors[id]
		if !ok {
			out = append(out, name+": missing on the client")
			continue
		}
		if want.standing != got.standing {
			out = append(out, fmt.Sprintf("%s: %+v on the server, %+v on the client", name, want.standing, got.standing))
		}
		out = diffState(out, name, want.state, got.state)
	}
	for _, id := range slices.Sorted(maps.Keys(client.actors)) {
		if _, ok := s.actors[id]; !ok {
			out = append(out, fmt.Sprintf("%s %d: only on the client", client.actors[id].state.Body.Root.Class.Name, id))
		}
	}
	return out
}

func diffState(out []string, name string, want, got State) []string {
	ours, _ := want.Part(0)
	theirs, _ := got.Part(0)
	out = diffPart(out, name, &ours, &theirs)
	for _, p := range want.Body.Components {
		part := fmt.Sprintf("%s, %s %d", name, p.Class.Name, p.Key)
		if q := got.Body.Component(p.ID); q != nil {
			out = diffPart(out, part, &p, q)
		} else {
			out = append(out, part+": missing on the client")
		}
	}
	for _, q := range got.Body.Components {
		if want.Body.Component(q.ID) == nil {
			out = append(out, fmt.Sprintf("%s, %s %d: only on the client", name, q.Class.Name, q.Key))
		}
	}
	return out
}

func diffPart(out []string, name string, want, got *Part) []string {
	for i := want.Mask.Next(0); i >= 0; i = want.Mask.Next(i + 1) {
		f := &want.Class.Fields[i]
		j := got.Class.FieldIndex(f.Number)
		switch {
		case j < 0:
		case i < want.Class.Nums:
			if want.Nums[i] != got.Nums[j] {
				out = append(out, fmt.Sprintf("%s: %s is coded as %d on the server and %d on the client", name, f.Name, want.Nums[i], got.Nums[j]))
			}
		case want.Blobs[i-want.Class.Nums] != got.Blobs[j-got.Class.Nums]:
			out = append(out, fmt.Sprintf("%s: %s differs", name, f.Name))
		}
	}
	return out
}
