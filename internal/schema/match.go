package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

const (
	// maxPath bounds the path by which a member is named. A server's table chooses
	// both its names and its depth, so whole paths could take the square of its size.
	maxPath = 512
	// maxListed bounds the differences that an error spells out.
	maxListed = 8
)

// below returns the path of a member of what path names.
func below(path, name string) string {
	if len(path) >= maxPath {
		return path
	}
	return strings.ToValidUTF8(path+"."+name[:min(len(name), maxPath-len(path))], "")
}

// Match returns the server's classes, each linked to the local class, fields
// and calls that it has in common with t, and the fields of nested messages
// that only one side knows. If the two cannot play together, they come with an
// error that is a [Differences].
func (t *Table) Match(remote *wirepb.Table) ([]*Class, []Member, error) {
	m := matcher{ours: t.Wire, theirs: remote, seen: map[[2]uint32]bool{}}
	local := map[string]*Class{}
	for _, c := range t.Sent() {
		local[c.Name] = c
	}
	classes := make([]*Class, len(remote.Classes))
	for i, w := range remote.Classes {
		c, err := fromWire(w)
		if err != nil {
			return nil, nil, fmt.Errorf("the server's class %.100q is malformed: %w", w.Name, err)
		}
		c.Index, classes[i] = i, c
		if ours := local[w.Name]; ours != nil {
			m.class(c, w, ours)
		}
		for len(m.waiting) > 0 {
			next := m.waiting[0]
			m.waiting = m.waiting[1:]
			m.fields(next.path, next.theirs, next.ours)
		}
	}
	if len(m.differences) > 0 {
		return classes, m.unknown, m.differences
	}
	return classes, m.unknown, nil
}

// fromWire returns enough of a class to decode it.
func fromWire(w *wirepb.Class) (*Class, error) {
	c := &Class{Name: w.Name, Component: w.Component}
	if len(w.Fields) > limits.Fields+Builtins {
		return nil, errors.New("it has too many fields")
	}
	for i, f := range w.Fields {
		if !f.Blob && c.Nums != i || f.Wrap > maxSteps {
			return nil, fmt.Errorf("its field %.100q is out of place or range", f.Name)
		}
		c.Fields = append(c.Fields, Field{Name: f.Name, Number: f.Number, Local: -1})
		c.All = c.All.With(i)
		if f.Blob {
			continue
		}
		c.Nums++
		c.Fields[i].Step = Step{Size: f.Step, Wrap: int64(f.Wrap)}
		if f.Linear {
			c.Linear = c.Linear.With(i)
		}
	}
	for i, call := range w.Calls {
		c.Calls = append(c.Calls, &Call{Class: c, Name: call.Name, Index: i})
	}
	return c, nil
}

// Member is a field, with the path to the message that holds it.
type Member struct {
	Class, Name string
	// Remote is the field in the server's table, or nil if only the client has it.
	Remote *wirepb.Field
}

// Difference is a class, a field or a call on which the two sides disagree.
type Difference struct {
	Path, Server, Client string
	// Remote is its entry in the server's table.
	Remote proto.Message
}

// Differences is why two sides cannot play together.
type Differences []Difference

func (all Differences) Error() string {
	var texts []string
	for _, d := range all[:min(len(all), maxListed)] {
		texts = append(texts, fmt.Sprintf("%s is %.100s on the server and %s on the client", d.Path, d.Server, d.Client))
	}
	if more := len(all) - maxListed; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, "; ")
}

type matcher struct {
	ours, theirs *wirepb.Table
	seen         map[[2]uint32]bool // The pairs of messages that were met.
	waiting      []nested           // Those yet to be compared. A server's table chooses their depth, so they are not recursed into.
	differences  Differences
	unknown      []Member
}

// nested is a message, by its number in each side's table.
type nested struct {
	path         string
	theirs, ours uint32
}

func (m *matcher) differ(remote proto.Message, path, theirs, ours string) {
	m.differences = append(m.differences, Difference{path, theirs, ours, remote})
}

func (m *matcher) class(c *Class, theirs *wirepb.Class, local *Class) {
	ours := m.ours.Classes[local.Index]
	if theirs.Component != ours.Component {
		kinds := map[bool]string{true: "a component", false: "an actor"}
		m.differ(theirs, c.Name, kinds[theirs.Component], kinds[ours.Component])
		return
	}
	if theirs.Predicted != ours.Predicted {
		kinds := map[bool]string{true: "predicted", false: "not predicted"}
		m.differ(theirs, c.Name, kinds[theirs.Predicted], kinds[ours.Predicted])
	}
	for i := range local.FirstDeclared() {
		if i >= c.Nums || c.Fields[i].Number != local.Fields[i].Number {
			m.differ(theirs, c.Name, "of one version of Troupe", "of another, with other built-in fields,")
			return
		}
	}
	c.Local, c.Kind = local, local.Kind
	for i, f := range theirs.Fields {
		if j := local.FieldIndex(f.Number); j >= 0 {
			c.Fields[i].Local = j
			m.field(c.Name, f, ours.Fields[j])
		}
	}
	for i, call := range theirs.Calls {
		j := slices.IndexFunc(ours.Calls, func(s *wirepb.CallSpec) bool { return s.Name == call.Name })
		if j < 0 {
			continue
		}
		c.Calls[i].Local = local.Calls[j]
		path := below(c.Name, call.Name)
		if call.Kind != ours.Calls[j].Kind {
			m.differ(call, path, call.Kind, ours.Calls[j].Kind)
		}
		m.message(path, call.Args, ours.Calls[j].Args)
		m.message(path+".reply", call.Reply, ours.Calls[j].Reply)
	}
	m.message(c.Name+".input", theirs.Input, ours.Input)
}

func (m *matcher) field(path string, theirs, ours *wirepb.Field) {
	path = below(path, theirs.Name)
	if theirs.Type != ours.Type || theirs.Blob != ours.Blob || theirs.Step != ours.Step || theirs.Wrap != ours.Wrap {
		m.differ(theirs, path, describe(theirs), describe(ours))
		return
	}
	m.message(path, theirs.Message, ours.Message)
}

func describe(f *wirepb.Field) string {
	text := f.Type
	if f.Step != 0 {
		text += fmt.Sprintf(" with step %v", f.Step)
	}
	if f.Wrap != 0 {
		text += " as an angle"
	}
	return text
}

func (m *matcher) message(path string, theirs, ours uint32) {
	pair := [2]uint32{theirs, ours}
	if theirs == 0 || ours == 0 || uint64(theirs) > uint64(len(m.theirs.Messages)) || m.seen[pair] {
		return
	}
	m.seen[pair] = true
	m.waiting = append(m.waiting, nested{path, theirs, ours})
}

func (m *matcher) fields(path string, theirs, ours uint32) {
	for _, f := range m.theirs.Messages[theirs-1].Fields {
		fields := m.ours.Messages[ours-1].Fields
		if i := slices.IndexFunc(fields, func(g *wirepb.Field) bool { return g.Number == f.Number }); i >= 0 {
			m.field(path, f, fields[i])
		} else {
			m.unknown = append(m.unknown, Member{path, f.Name, f})
		}
	}
	for _, g := range m.ours.Messages[ours-1].Fields {
		if !slices.ContainsFunc(m.theirs.Messages[theirs-1].Fields, func(f *wirepb.Field) bool { return f.Number == g.Number }) {
			m.unknown = append(m.unknown, Member{path, g.Name, nil})
		}
	}
}
