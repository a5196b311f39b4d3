package inspect

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

func zooField(name string) protoreflect.FieldDescriptor {
	return (*statepb.Zoo)(nil).ProtoReflect().Descriptor().Fields().ByName(protoreflect.Name(name))
}

func encode(t testing.TB, m proto.Message) []byte {
	data, err := proto.Marshal(m)
	require.NoError(t, err)
	return data
}

func TestNumbersAreWrittenAsTheGameHasThem(t *testing.T) {
	for _, c := range []struct {
		field  string
		number int64
		want   string
	}{
		{"one_float", int64(math.Float32bits(0.1)), "0.1"}, {"one_double", int64(math.Float64bits(2.5)), "2.5"},
		{"one_sint32", -3, "-3"}, {"one_uint64", -1, "18446744073709551615"}, {"one_bool", 1, "true"},
		{"one_colour", 1, statepb.Colour(1).String()}, {"one_colour", 77, "77"}, {"ref", 12, "#12"}, {"ref", 0, "none"},
	} {
		assert.Equal(t, c.want, numberText(&schema.Field{Desc: zooField(c.field), Ref: c.field == "ref"}, c.number))
	}
	assert.Equal(t, "0.9", numberText(&schema.Field{Desc: zooField("one_float"), Step: schema.Step{Size: 0.3}}, 3))
}

func TestBlobsAreWrittenInFullUpToABound(t *testing.T) {
	for value, want := range map[string]string{
		`one_string: "<b>\n\u202e"`: `"<b>\n\u202e"`, `one_bytes: "\x01\xff"`: "bytes(01ff)", `maybe_int32: 0`: "0", `list_bool: []`: "[]",
		`map_double: [{key: 10 value: 1}, {key: 9 value: 0.5}, {key: -10}]`: "{-10: 0, 9: 0.5, 10: 1}",
		`forest: [{leaf {weight: 2}}, {}]`:                                  "[{leaf: {weight: 2}}, {}]",
		`list_string: ["` + strings.Repeat("é", 2000) + `", "more"]`:        `["` + strings.Repeat("é", 511) + "… (4011 bytes)",
		`maybe_string: "` + strings.Repeat("x", maxBlob) + `"`:              "(65541 bytes)",
	} {
		var zoo statepb.Zoo
		require.NoError(t, prototext.Unmarshal([]byte(value), &zoo))
		name, _, _ := strings.Cut(value, ":")
		assert.Equal(t, want, blobText(zooField(name), string(encode(t, &zoo))))
	}
	assert.Equal(t, "unset", blobText(zooField("pick_tree"), ""))
}

func TestOnlyTheLargeClassesOfAHugeMatchAreSampled(t *testing.T) {
	s := NewSurvey([]*schema.Class{{}, {}}, Everywhere())
	s.Classes[0].Count, s.Classes[1].Count = 50_000, 100
	assert.Equal(t, []int{1, 1}, s.Strides())
	s.Classes[0].Count = 1_000_000
	assert.Equal(t, []int{8, 1}, s.Strides())
	s.Add(Dot{ID: 1, Seen: true}, 8)
	m := s.Finish()
	assert.Equal(t, []any{true, 8, 8}, []any{m.Sampled, m.Within, m.Classes[0].Seen})
}

func TestPiecesThatNeverCompleteAreForgotten(t *testing.T) {
	var s scale
	counts := tally{}
	for seq := range uint64(10_000) {
		entry := link.TappedEntry{Seq: seq, Pieces: 1 << 60, Size: 1010, Body: make([]byte, 1000)}
		s.packet(counts, 1, &link.Tapped{Up: true, Size: 1010, Entries: []link.TappedEntry{entry}})
	}
	assert.Less(t, len(s.splits), splitBytes/1000)
	assert.Equal(t, []Row{{Up: true, Kind: "other", Name: "resent or unfinished pieces", Bits: 8 * 1010 * 10_000}}, counts.rows())
}

type nowhere struct{}

func (nowhere) Send([]byte) {}

// FuzzTap gives a tapped connection any packet, and reads any stream as its blocks.
func FuzzTap(f *testing.F) {
	table := (*cell.Game)(new(delivery.Side).Game()).Table()
	items := []*wirepb.Item{{Body: []byte{8, 1, 16, 2}}, {Kind: wirepb.Kind_OPEN, Seq: 1, Pieces: 2, Body: []byte{26, 1}}, {Kind: wirepb.Kind_OPEN, Seq: 1, Pieces: 2, Piece: 1, Body: []byte{4}}}
	f.Add(encode(f, &wirepb.Packet{Seq: 1, Before: []*wirepb.Bunch{{Channel: 1, Items: items}}, Inputs: []*wirepb.Input{{Channel: 1}}}))
	f.Add([]byte("\x34\x09\xb6\x21\xc8\x34\x09\x62\x4c\x0e\x00\x00\xe6\x08"))
	f.Fuzz(func(t *testing.T, data []byte) {
		meter, now := NewMeter(table.Classes, time.Time{}), time.Now()
		config := &link.ServerConfig{Table: table, Limits: limits.Limits{HeldBytes: 1 << 20}, TickRate: 30, Report: report.New(zap.NewNop())}
		server, tap := new(link.Server).Init(config, nowhere{}, 1, []uint64{1}, now), meter.Open(1)
		server.SetTap(tap)
		server.Receive(data, now, 1)
		tap.Take(link.Tapped{Size: len(data), Tick: 30, Blocks: data})
		bits := map[bool]int{}
		for _, row := range meter.Read(0, now).Rows {
			require.Positive(t, row.Bits, "%+v", row)
			bits[row.Up] += int(row.Bits)
		}
		require.Equal(t, [2]int{8 * len(data), 8 * len(data)}, [2]int{bits[false], bits[true]})
	})
}
