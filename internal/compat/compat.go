// Package compat tells what a change of schema means for the clients that were
// built before it. Who is locked out is the handshake's own verdict: it matches
// the two class tables as an old client would. The rest is what that lets pass.
package compat

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
)

// Report holds lines that start with a file and a line, in the order of those.
type Report struct {
	// LockOuts are the changes for which old clients are refused.
	LockOuts []string
	// Losses are what old clients would connect, and then silently do without.
	Losses []string
	// Notes are what old clients skip, and the changes in who is sent a thing or
	// may call it. Those that widen that are warnings.
	Notes []string
}

// Check compares the schema in files with an old one: a .proto file, or a folder
// of them. importPaths and files are as for the generator.
func Check(old string, importPaths, files []string) (Report, error) {
	now, err := loadNew(importPaths, files)
	if err != nil {
		return Report{}, err
	}
	was, err := loadOld(old, importPaths)
	if err != nil {
		return Report{}, fmt.Errorf("the old schema %s cannot be used:\n%w", old, err)
	}
	added, differences, err := meet(was, now)
	if err != nil {
		return Report{}, err
	}
	removed, _, err := meet(now, was)
	if err != nil {
		return Report{}, err
	}
	var lockOuts, unmissed []finding
	for _, d := range differences {
		lockOuts = append(lockOuts, lockOut(d, now.declarations[d.Remote]))
	}
	c, renamed := compare(was, now), renamedPackages(was, now)
	for _, d := range added {
		if old, ok := renamed[d.ParentFile().Package()]; !ok {
			c.notes = append(c.notes, finding{d, "note: old clients do not know the " + describe(d) + ", and skip it"})
		} else if !slices.ContainsFunc(c.lost, func(f finding) bool { return f.at.ParentFile() == d.ParentFile() }) {
			c.lost = append(c.lost, loss(d, "every class of the package %q, which is now %q", old, d.ParentFile().Package()))
		}
	}
	oldNames := slices.Collect(maps.Values(renamed))
	for _, d := range removed {
		switch {
		case slices.Contains(oldNames, d.ParentFile().Package()):
		case was.staysLocal(d):
			unmissed = append(unmissed, finding{d, "note: the " + describe(d) + " is gone, but never crossed the network"})
		default:
			c.gone = append(c.gone, removal(d))
		}
	}
	return Report{
		LockOuts: now.lines(lockOuts),
		Losses:   append(now.lines(c.lost), was.lines(c.gone)...),
		Notes:    append(now.lines(c.notes), was.lines(unmissed)...),
	}, nil
}

// renamedPackages returns, by its new name, each package that is gone and has a class in one that is new.
func renamedPackages(was, now *version) map[protoreflect.FullName]protoreflect.FullName {
	renamed := map[protoreflect.FullName]protoreflect.FullName{}
	for _, old := range was.table.Sent() {
		for _, class := range now.table.Sent() {
			from, to := old.Desc.ParentFile().Package(), class.Desc.ParentFile().Package()
			if old.Desc.Name() == class.Desc.Name() && !now.hasPackage(from) && !was.hasPackage(to) {
				renamed[to] = from
			}
		}
	}
	return renamed
}

// meet returns what the server declares that the client does not know, and why the client would give up.
func meet(client, server *version) (unknown []protoreflect.Descriptor, differences schema.Differences, err error) {
	classes, nested, err := client.table.Match(server.table.Wire)
	if err != nil && !errors.As(err, &differences) {
		return nil, nil, err
	}
	add := func(entry proto.Message) { unknown = append(unknown, server.declarations[entry]) }
	for i, c := range classes {
		w := server.table.Wire.Classes[i]
		if c.Local == nil {
			if !slices.ContainsFunc(differences, func(d schema.Difference) bool { return d.Remote == w }) {
				add(w)
			}
			continue
		}
		for j, f := range c.Fields {
			if f.Local < 0 {
				add(w.Fields[j])
			}
		}
		for j, call := range c.Calls {
			if call.Local == nil {
				add(w.Calls[j])
			}
		}
	}
	for _, m := range nested {
		if m.Remote != nil {
			add(m.Remote)
		}
	}
	return unknown, differences, nil
}
