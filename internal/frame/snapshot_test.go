package frame

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/internal/schema"
)

func class(name string, nums int, fields ...schema.Field) *schema.Class {
	c := &schema.Class{Name: name, Nums: nums, Fields: fields}
	for i := range fields {
		c.All = c.All.With(i)
	}
	return c
}

// side is one side's copy of a hero, whose secret the client does not get.
type side struct {
	id       uint64
	standing Standing
	State
}

func newSide() *side {
	hero := class("Hero", 2, schema.Field{Name: "health", Number: 1}, schema.Field{Name: "secret", Number: 2}, schema.Field{Name: "title", Number: 3})
	lamp := class("Lamp", 1, schema.Field{Name: "level", Number: 1}, schema.Field{Name: "label", Number: 2})
	return &side{id: 4, State: State{Nums: []int64{90, 1}, Body: &Body{
		Root:       Part{Class: hero, Mask: hero.All.Without(1), Blobs: []string{"sir"}},
		Components: []Part{{Class: lamp, ID: 1, Key: 7, Mask: lamp.All, Nums: []int64{3}, Blobs: []string{"left"}}},
	}}}
}

func (s *side) snapshot() (out Snapshot) {
	Record(&out, s.id, s.standing, s.State)
	return out
}

func TestDiff(t *testing.T) {
	for name, c := range map[string]struct {
		change func(client *side)
		want   []string
	}{
		"nothing":        {func(*side) {}, nil},
		"a hidden field": {func(s *side) { s.Nums[1] = 0 }, nil},
		"another actor":  {func(s *side) { s.id = 5 }, []string{"Hero 4: missing on the client", "Hero 5: only on the client"}},
		"the standing": {
			func(s *side) { s.standing.Owned = true },
			[]string{"Hero 4: {Owner:0 Owned:false Autonomous:false Seat:0} on the server, {Owner:0 Owned:true Autonomous:false Seat:0} on the client"},
		},
		"a number": {func(s *side) { s.Nums[0] = 80 }, []string{"Hero 4: health is coded as 90 on the server and 80 on the client"}},
		"a blob":   {func(s *side) { s.Body.Root.Blobs[0] = "" }, []string{"Hero 4: title differs"}},
		"a component's fields": {
			func(s *side) { s.Body.Components[0].Nums[0], s.Body.Components[0].Blobs[0] = 4, "right" },
			[]string{"Hero 4, Lamp 7: level is coded as 3 on the server and 4 on the client", "Hero 4, Lamp 7: label differs"},
		},
		"another component": {
			func(s *side) { s.Body.Components[0].ID, s.Body.Components[0].Key = 2, 8 },
			[]string{"Hero 4, Lamp 7: missing on the client", "Hero 4, Lamp 8: only on the client"},
		},
		"an older class, matched by number": {
			func(s *side) {
				s.Nums, s.Body.Root.Class, s.Body.Root.Blobs = nil, class("Hero", 0, schema.Field{Name: "rank", Number: 3}), []string{"dame"}
			},
			[]string{"Hero 4: title differs"},
		},
	} {
		client := newSide()
		c.change(client)
		assert.Equal(t, c.want, newSide().snapshot().Diff(client.snapshot()), name)
	}
}

func TestSnapshotKeepsItsOwnNumbers(t *testing.T) {
	s := newSide()
	recorded := s.snapshot()
	s.Nums[0] = 0
	assert.Empty(t, recorded.Diff(newSide().snapshot()))
	assert.Equal(t, 1, recorded.Len())
	assert.Empty(t, Snapshot{}.Diff(Snapshot{}))
}
