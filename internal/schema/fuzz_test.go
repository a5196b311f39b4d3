package schema_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/conformance/conformancepb"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// FuzzMatch requires that a table which a client accepts links only what is alike.
func FuzzMatch(f *testing.F) {
	classes, err := schema.File(conformancepb.File_conformance_proto)
	require.NoError(f, err)
	ours, err := schema.NewTable(classes)
	require.NoError(f, err)
	add := func(table *wirepb.Table) {
		data, err := proto.Marshal(table)
		require.NoError(f, err)
		f.Add(data)
	}
	add(ours.Wire)
	for _, c := range ours.Wire.Classes {
		add(&wirepb.Table{Classes: []*wirepb.Class{c}, Messages: ours.Wire.Messages})
		add(&wirepb.Table{Classes: []*wirepb.Class{c, {Name: c.Name, Component: c.Component, Calls: c.Calls, Input: 1 << 31}}})
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var theirs wirepb.Table
		if proto.Unmarshal(data, &theirs) != nil {
			return
		}
		classes, _, err := ours.Match(&theirs)
		if differences, ok := errors.AsType[schema.Differences](err); ok {
			require.NotEmpty(t, differences)
			return
		} else if err != nil {
			require.ErrorContains(t, err, "is malformed")
			return
		}
		require.Len(t, classes, len(theirs.Classes))
		for i, c := range classes {
			w := theirs.Classes[i]
			require.Equal(t, []int{i, len(w.Fields), len(w.Calls)}, []int{c.Index, len(c.Fields), len(c.Calls)})
			for j, field := range w.Fields {
				require.Equal(t, field.Blob, j >= c.Nums, "numbers come before blobs")
			}
			known := slices.ContainsFunc(ours.Wire.Classes, func(our *wirepb.Class) bool { return our.Name == w.Name })
			if require.Equal(t, known, c.Local != nil); known {
				requireLinked(t, c, w, ours.Wire.Classes[c.Local.Index])
			}
		}
	})
}

func requireLinked(t *testing.T, c *schema.Class, theirs, ours *wirepb.Class) {
	require.Equal(t, []any{ours.Name, ours.Component, ours.Predicted}, []any{theirs.Name, theirs.Component, theirs.Predicted})
	require.GreaterOrEqual(t, c.Nums, c.Local.FirstDeclared())
	for i, f := range theirs.Fields {
		j := slices.IndexFunc(ours.Fields, func(our *wirepb.Field) bool { return our.Number == f.Number })
		require.Equal(t, j, c.Fields[i].Local)
		if i < c.Local.FirstDeclared() {
			require.Equal(t, i, j, "a built-in field has its place")
		}
		if j >= 0 {
			our := ours.Fields[j]
			require.True(t, f.Type == our.Type && f.Blob == our.Blob && f.Step == our.Step && f.Wrap == our.Wrap, "%v is linked to %v", f, our)
		}
	}
	for i, call := range theirs.Calls {
		if local := c.Calls[i].Local; local != nil {
			require.Equal(t, []string{call.Name, call.Kind}, []string{local.Name, local.Kind()})
		}
	}
}
