package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// finding is something to say about a declaration.
type finding struct {
	at   protoreflect.Descriptor
	text string
}

func (f finding) place() protoreflect.SourceLocation {
	return f.at.ParentFile().SourceLocations().ByDescriptor(f.at)
}

func (v *version) lines(findings []finding) []string {
	path := func(f finding) string { return v.paths[f.at.ParentFile()] }
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(path(a), path(b)), a.place().StartLine-b.place().StartLine, a.place().StartColumn-b.place().StartColumn)
	})
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s:%d:%d: %s", path(f), f.place().StartLine+1, f.place().StartColumn+1, f.text))
	}
	return slices.Compact(lines)
}

func lockOut(d schema.Difference, at protoreflect.Descriptor) finding {
	subject, was, now, fix := d.Path, d.Client, d.Server, "change it back, or give the class a new name"
	switch entry := d.Remote.(type) {
	case *wirepb.CallSpec:
		fix = "change it back, or give the call a new name"
	case *wirepb.Field:
		fix = "change it back, or give the field a new number"
		if entry.Number < 0 {
			// The three axes share one option, and so become one finding.
			subject, fix = "the "+stepOption(entry)+" of "+string(at.FullName()), "change it back"
			was, now = stepIn(was), stepIn(now)
		}
	}
	return finding{at, fmt.Sprintf("locks old clients out: %s was %s and is now %s; %s", subject, was, now, fix)}
}

// stepOption returns the option that sets the step of a built-in field.
func stepOption(f *wirepb.Field) string {
	switch index := -1 - f.Number; {
	case index <= schema.Z:
		return "position_step"
	case index <= schema.Roll:
		return "rotation_step"
	}
	return "velocity_step"
}

// stepIn returns the number in the description of a built-in field.
func stepIn(description string) string {
	_, step, _ := strings.Cut(description, "step ")
	step, _, _ = strings.Cut(step, " ")
	return cmp.Or(step, description)
}

func describe(d protoreflect.Descriptor) string {
	switch d := d.(type) {
	case protoreflect.FieldDescriptor:
		return fmt.Sprintf("field %s = %d", d.FullName(), d.Number())
	case protoreflect.MethodDescriptor:
		return fmt.Sprintf("call %s", d.FullName())
	}
	return fmt.Sprintf("class %s", d.FullName())
}

func loss(at protoreflect.Descriptor, format string, args ...any) finding {
	return finding{at, "old clients lose " + fmt.Sprintf(format, args...)}
}

// removal is the loss of a declaration of the old schema.
func removal(d protoreflect.Descriptor) finding {
	if _, ok := d.(protoreflect.FieldDescriptor); ok {
		return loss(d, "the %s, which is gone or has another number", describe(d))
	}
	return loss(d, "the %s, which is gone or has another name", describe(d))
}
