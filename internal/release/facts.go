package release

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// facts is a set of lines, each of which a program may count on. A line is a subject, ": ", and what
// holds for it. They are worded so that a compatible change only adds lines, and any other takes one away.
type facts map[string]bool

func (f facts) add(subject, format string, args ...any) {
	f[subject+": "+fmt.Sprintf(format, args...)] = true
}

func (f facts) sorted() []string { return slices.Sorted(maps.Keys(f)) }

func (f facts) write(path string) error {
	return os.WriteFile(path, []byte(strings.Join(f.sorted(), "\n")+"\n"), 0o666)
}

func readFacts(path string) (facts, error) {
	data, err := os.ReadFile(path)
	f := facts{}
	for line := range strings.Lines(string(data)) {
		f[strings.TrimSpace(line)] = true
	}
	return f, err
}

// lost describes each fact that no longer holds, with what is new about its subject.
func (f facts) lost(now facts) (losses []string) {
	news := map[string]string{}
	for _, line := range now.sorted() {
		if subject, _, _ := strings.Cut(line, ": "); !f[line] {
			news[subject] += "\n+ " + line
		}
	}
	for _, line := range f.sorted() {
		if subject, _, _ := strings.Cut(line, ": "); !now[line] {
			losses = append(losses, "- "+line+news[subject])
		}
	}
	return losses
}

// surface is one of a record's lists.
type surface struct {
	file string
	// read gives the tree's facts. Those of a release, which may be nil, say by which names that knew things.
	read func(t *tree, released facts) (facts, error)
	// advice says what to do about a lost fact.
	advice string
}

var (
	surfaces = []surface{
		{"go.txt", (*tree).goAPI, "Put the declaration back, and add the new form beside it. A type may move if it leaves an alias. An interface that users implement gets no new method: declare another."},
		{"proto.txt", (*tree).protoAPI, "Put the declaration back, mark it deprecated if need be, and give the new form a name and a number of its own."},
		{"commands.txt", (*tree).commands, "Go on taking the old command or flag, with its old meaning, beside the new one."},
		{"server.txt", (*tree).server, "Go on serving the old route, field or metric, beside the new one. A new label needs a new metric."},
		{"names.txt", (*tree).names, "Programs match these texts, so put the old one back. If it has only moved, teach names.go where to find it."},
	}
	typeScript = surface{"typescript.txt", (*tree).typeScriptAPI, "Put the declaration back, and add the new form beside it. What users supply gets only optional members."}
)
