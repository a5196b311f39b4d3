package worldtest

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/troupe-net/troupe/internal/schema"
)

// names checks what filters ask for against the match's schema. Filters run on
// the connections' goroutines, so a fault waits here for the test's.
type names struct {
	table *schema.Table

	mu      sync.Mutex
	checked map[wanted]bool
	fault   string
}

type wanted struct {
	kind Kind
	name string
}

// means reports whether a filter's name is that of a member of a class.
func means(name, class, member string) bool {
	return strings.HasSuffix("."+class+"."+member, "."+name)
}

func (n *names) check(kind Kind, name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.checked[wanted{kind, name}] {
		return
	}
	if n.checked == nil {
		n.checked = map[wanted]bool{}
	}
	n.checked[wanted{kind, name}] = true
	var choices []string
	for _, class := range n.table.Classes {
		members, declared := membersOf(class, kind)
		if slices.ContainsFunc(members, func(member string) bool { return means(name, class.Name, member) }) {
			return
		}
		for _, member := range members[declared:] {
			choices = append(choices, class.Name[strings.LastIndex(class.Name, ".")+1:]+"."+member)
		}
	}
	if n.fault == "" {
		n.fault = fmt.Sprintf("a filter names the %s %q, which the game lacks; it has %v", kind, name, choices)
	}
}

// membersOf returns a class's calls or properties, and the index of the first that is not built in.
func membersOf(class *schema.Class, kind Kind) (members []string, declared int) {
	if kind == KindCall {
		for _, call := range class.Calls {
			members = append(members, call.Name)
		}
		return members, 0
	}
	for _, field := range class.Fields {
		members = append(members, field.Name)
	}
	return members, class.FirstDeclared()
}

// takeFault returns the first fault since it was last called, or "".
func (n *names) takeFault() (fault string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	fault, n.fault = n.fault, ""
	return fault
}
