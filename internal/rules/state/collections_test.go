package state_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

const elements = 1000

// stores returns sources of elements, from all different to all alike.
func stores() map[string]func(i int) int64 {
	large, small := rand.New(rand.NewPCG(1, 2)), rand.New(rand.NewPCG(1, 2))
	return map[string]func(int) int64{
		"random":  func(int) int64 { return large.Int64() },
		"small":   func(int) int64 { return small.Int64N(4) },
		"counted": func(i int) int64 { return int64(i) },
		"equal":   func(int) int64 { return 1 },
	}
}

func item(n int64) *pb.Note { return &pb.Note{Text: fmt.Sprint("item ", n), Exact: float64(n)} }

func fill(s *pb.Store, value func(int) int64) {
	s.Counts, s.Index = map[int32]int64{}, map[string]*pb.Note{}
	for i := range elements {
		n := value(i)
		s.Numbers, s.Notes = append(s.Numbers, n), append(s.Notes, item(n))
		s.Counts[int32(2*i)], s.Index[fmt.Sprint("key ", 2*i)] = n, item(n)
	}
}

// edit changes the element at a place.
type edit struct {
	name  string
	apply func(s *pb.Store, i int)
}

func edits() []edit {
	const fresh = 1 << 50
	return []edit{
		{"change a number", func(s *pb.Store, i int) { s.Numbers[i] ^= fresh }},
		{"insert a number", func(s *pb.Store, i int) { s.Numbers = slices.Insert(s.Numbers, i, fresh) }},
		{"remove a number", func(s *pb.Store, i int) { s.Numbers = slices.Delete(s.Numbers, i+1, i+2) }},
		{"change a message", func(s *pb.Store, i int) { s.Notes[i].Text += " and more" }},
		{"insert a message", func(s *pb.Store, i int) { s.Notes = slices.Insert(s.Notes, i, item(fresh)) }},
		{"remove a message", func(s *pb.Store, i int) { s.Notes = slices.Delete(s.Notes, i+1, i+2) }},
		{"change a count", func(s *pb.Store, i int) { s.Counts[int32(2*i)] ^= fresh }},
		{"add a count", func(s *pb.Store, i int) { s.Counts[int32(2*i+1)] = fresh }},
		{"delete a count", func(s *pb.Store, i int) { delete(s.Counts, int32(2*i)) }},
		{"change an entry", func(s *pb.Store, i int) { s.Index[fmt.Sprint("key ", 2*i)] = item(fresh) }},
		{"add an entry", func(s *pb.Store, i int) { s.Index[fmt.Sprint("key ", 2*i+1)] = item(fresh) }},
		{"delete an entry", func(s *pb.Store, i int) { delete(s.Index, fmt.Sprint("key ", 2*i)) }},
	}
}

// store is a filled actor that a player has.
type store struct {
	*match
	ref            pb.StoreRef
	state, replica *pb.Store
	// sent counts the bytes of the packets that have updated it.
	sent *int
}

func newStore(m *match, value func(int) int64) store {
	ann, s := m.join("ann"), store{match: m}
	m.Do(func(ctx *actors.Context) { s.ref = pb.SpawnStore(ctx, func(state *pb.Store) { fill(state, value) }) })
	m.Settle()
	s.state, s.replica = &behaviour[*pb.StoreActor](m.server, s.ref.Ref).State, &behaviour[*pb.StoreActor](ann.side, s.ref.Ref).State
	s.sent = downstream(ann, worldtest.Carrying(func(it worldtest.Item) bool { return it.Actor == s.ref.Ref }))
	return s
}

// cost returns the bytes that a change takes, with their packets' headers.
func (s store) cost(change func(*pb.Store)) int {
	*s.sent = 0
	s.On(s.ref.Ref, func(*actors.Context) { change(s.state) })
	s.Settle()
	return *s.sent
}

// oneElement is the largest element, 50 bytes, with a packet's header and its place.
const oneElement = 90

func TestP9_OneOfAThousandCostsAboutOneElement(t *testing.T) {
	for name, value := range stores() {
		t.Run(name, func(t *testing.T) {
			s := newStore(start(t), value)
			for _, e := range edits() {
				for _, i := range []int{0, elements / 2, elements - 1} {
					cost := s.cost(func(state *pb.Store) { e.apply(state, i) })
					assert.Positive(t, cost, "%s at %d", e.name, i)
					assert.LessOrEqual(t, cost, oneElement, "%s at %d", e.name, i)
				}
			}
			assert.True(t, proto.Equal(s.state, s.replica))
		})
	}
}

func TestP9_SeveralChangesInOneTickCostAboutAsManyElements(t *testing.T) {
	for name, value := range stores() {
		t.Run(name, func(t *testing.T) {
			s := newStore(start(t), value)
			for _, e := range edits() {
				cost := s.cost(func(state *pb.Store) {
					for _, i := range []int{900, 700, 400, 100} {
						e.apply(state, i)
					}
				})
				assert.LessOrEqual(t, cost, 4*oneElement, e.name)
			}
			assert.True(t, proto.Equal(s.state, s.replica))
		})
	}
}

func TestP9_ElementsStayCheapAndRightOnAnyNetwork(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		s := newStore(m, stores()["counted"])
		for i, e := range edits() {
			m.On(s.ref.Ref, func(*actors.Context) { e.apply(s.state, 70*i) })
			m.Tick(2)
		}
		m.Settle()
		assert.True(t, proto.Equal(s.state, s.replica))
		assert.Less(t, *s.sent, proto.Size(s.state)/5, "the whole is never sent again")
	})
}

func TestP9_AnOutageDoesNotResendTheWhole(t *testing.T) {
	m := start(t)
	s := newStore(m, stores()["counted"])
	m.players[0].Link.Lose(worldtest.Down)
	for range 45 {
		m.On(s.ref.Ref, func(*actors.Context) { s.state.Numbers[500]++ })
		m.Tick(1)
	}
	m.players[0].Link.Heal()
	m.Settle()
	assert.True(t, proto.Equal(s.state, s.replica))
	assert.LessOrEqual(t, *s.sent, 45*oneElement)
}
