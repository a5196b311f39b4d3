package cluster

import (
	"context"
	"fmt"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/fleet"
)

func TestPlacementFollowsHeadroomAndSpreadsABurst(t *testing.T) {
	games := []string{"duel"}
	statuses := map[string]*pb.Status{
		"idle":     {Headroom: 0.995, Games: games},
		"noisy":    {Headroom: 0.97, Games: games},
		"starting": {Headroom: 1, Young: 10, Games: games},
		"busy":     {Headroom: 0.5, Games: games},
		"full":     {Games: games},
		"other":    {Headroom: 1, Games: []string{"race"}},
	}
	p, counts := placer{underway: map[string]int{}}, map[string]int{}
	choose := func(nodes ...string) (string, func()) {
		return p.choose(nodes, func(node string) *pb.Status { return statuses[node] }, "duel")
	}
	var answers []func()
	for range 30 {
		node, done := choose("silent", "busy", "full", "other", "starting", "noisy", "idle")
		counts[node]++
		answers = append(answers, done)
	}
	assert.InDeltaMapValues(t, map[string]int{"idle": 14, "noisy": 11, "starting": 5}, counts, 1)
	node, done := choose("silent", "full", "other")
	assert.Empty(t, node)
	for _, done := range append(answers, done) {
		done()
	}
	assert.Empty(t, p.underway)
}

func TestAPlayersOwnMatchComesBeforeTheOldest(t *testing.T) {
	ranked := []*pb.Offer{{Own: true, StartedNs: 9}, {StartedNs: 1}, {StartedNs: 2}, nil}
	for i, a := range ranked {
		for j, b := range ranked {
			assert.Equal(t, i < j, better(a, b), "%v before %v", a, b)
		}
	}
}

// A transaction may fail before or after it takes effect, and the lease may run out.
func TestTheLedgerRepairsTheDirectoryAfterAnyFailures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, l, stored := &directory{root: "/r"}, ledger{node: "n", records: map[string]*record{}}, map[string]bool{}
		var running []fleet.Listing
		write := func(fails func() (applied, confirmed bool)) {
			for _, b := range l.plan(d, running) {
				operations, touched := b.operations(1, 2), map[string]bool{}
				applied, confirmed := fails()
				for _, o := range operations {
					key := string(o.KeyBytes())
					if touched[key] = true; applied {
						stored[key] = o.IsPut()
					}
				}
				require.Len(t, touched, len(operations), "etcd refuses a key twice")
				require.LessOrEqual(t, len(operations), maxTxn)
				if !applied || !confirmed {
					return
				}
				l.confirm(b)
			}
		}
		started := 0
		t.Repeat(map[string]func(*rapid.T){
			"start": func(t *rapid.T) {
				for range rapid.IntRange(1, 70).Draw(t, "count") {
					started++
					running = append(running, fleet.Listing{ID: fmt.Sprintf("%032x", started), Pool: fmt.Sprint(started / 30), Started: time.Unix(1, 0)})
				}
			},
			"end": func(t *rapid.T) { running = running[rapid.IntRange(0, len(running)).Draw(t, "count"):] },
			"write": func(t *rapid.T) {
				write(func() (bool, bool) { return rapid.Bool().Draw(t, "applied"), rapid.Bool().Draw(t, "confirmed") })
			},
			"lose the lease": func(*rapid.T) {
				maps.DeleteFunc(stored, func(key string, _ bool) bool { return key[:len("/r/ids")] != "/r/ids" })
				l.doubt()
			},
		})
		write(func() (bool, bool) { return true, true })
		want := map[string]bool{}
		for _, m := range running {
			want[d.idKey(m.ID)], want[d.matchKey("000000003b9aca00"+m.ID)], want[d.poolKey("", m.Pool, "n")] = true, true, true
		}
		maps.DeleteFunc(stored, func(_ string, there bool) bool { return !there })
		require.Equal(t, want, stored)
		require.Empty(t, l.plan(d, running))
	})
}

func TestAGateLetsInOneOfEachName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := gates{open: map[string]*gate{}}
		enter := func(name string) (func(), error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return g.enter(ctx, name)
		}
		leaveA, err := enter("a")
		require.NoError(t, err)
		leaveB, err := enter("b")
		require.NoError(t, err)
		_, err = enter("a")
		assert.ErrorIs(t, err, reasons.Overloaded)
		time.AfterFunc(time.Millisecond, leaveA)
		again, err := enter("a")
		require.NoError(t, err)
		again()
		leaveB()
		synctest.Wait()
		assert.Empty(t, g.open)
	})
}

func TestOptionsAndPartiesCrossWhole(t *testing.T) {
	options := fleet.Options{Params: wrapperspb.Int32(7), Level: "l", Pool: "p", MaxPlayers: 3, ReconnectGrace: -1, EmptyTimeout: time.Minute}
	party := drive.Party{Names: []string{"ann", "amy"}, Spectator: true, Data: wrapperspb.String("data")}
	create, err := packCreate("duel", options)
	require.NoError(t, err)
	create.Party, err = packParty(party)
	require.NoError(t, err)

	gotOptions, err := unpackOptions(create)
	require.NoError(t, err)
	gotParty, err := unpackParty(create.Party)
	require.NoError(t, err)
	assert.True(t, proto.Equal(options.Params, gotOptions.Params) && proto.Equal(party.Data, gotParty.Data))
	gotOptions.Params, gotParty.Data = options.Params, party.Data
	assert.Equal(t, options, gotOptions)
	assert.Equal(t, party, gotParty)

	create.Params.TypeUrl = "type.googleapis.com/later.Params"
	_, err = unpackOptions(create)
	assert.ErrorContains(t, err, "cannot read a later.Params")
	_, err = unpackParty(nil)
	assert.ErrorContains(t, err, "nobody in it")
	_, err = packParty(drive.Party{Names: []string{"\xff"}})
	assert.ErrorContains(t, err, "make it UTF-8")
}

func TestPoolsOfSimilarNamesStayApart(t *testing.T) {
	assert.NotEqual(t, digest("a", "b c"), digest("a b", "c"))
	assert.NotEqual(t, digest("a", "b"), digest("a", "b", ""))
}

// Nodes of different releases share etcd during an upgrade, and must agree on its keys.
func TestTheDigestInAKeyNeverChanges(t *testing.T) {
	assert.Equal(t, "3ac77a1d12cbaf2824e92ab14a7b771c", digest("arena", `é/"`))
}
