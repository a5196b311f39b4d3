package ts

import (
	"encoding/json"
	"strings"
	"unicode"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
)

const (
	// keywords cannot name a constant or a type at the top of a file.
	keywords = `abstract any arguments as await bigint boolean break case catch class classes const continue debugger declare default
		delete do else enum eval export exports extends false finally for function globalThis if implements import in infer instanceof
		interface keyof let module never new null number object package private protected public readonly require return static string super
		switch symbol this throw true try type typeof undefined unique unknown var void while with yield`
	// inherited is what every object has. One with a method named then would pass for a promise.
	inherited = `constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf __proto__ then`
	// members is what the base classes of behaviours have.
	members = inherited + ` state ctx ref key beginPlay tick postTick endPlay postRepNotifies roleChanged pawnChanged corrected
		loadLevel placedDestroyed step sendInput`
)

// scope is the names that are taken in a file, a message or a class.
type scope map[string]bool

func newScope(reserved string) scope {
	s := scope{}
	for word := range strings.FieldsSeq(reserved) {
		s[word] = true
	}
	return s
}

// claim returns the name, with as many dollar signs as make it free. No schema can spell one.
func (s scope) claim(name string) string {
	for s[name] {
		name += "$"
	}
	s[name] = true
	return name
}

// names holds, by file, what its declarations are called. A key is a full name, a space and a suffix.
type names map[string]map[string]string

func (n names) of(file protoreflect.FileDescriptor) map[string]string {
	if n[file.Path()] != nil {
		return n[file.Path()]
	}
	found, taken := map[string]string{}, newScope(keywords)
	claim := func(d protoreflect.Descriptor, suffix string) {
		local := strings.TrimPrefix(string(d.FullName()), string(file.Package())+".")
		found[string(d.FullName())+" "+suffix] = taken.claim(strings.ReplaceAll(local, ".", "_") + suffix)
	}
	walk(file, func(d protoreflect.Descriptor) { claim(d, "") })
	walk(file, func(d protoreflect.Descriptor) {
		if m, ok := d.(protoreflect.MessageDescriptor); ok && schema.IsClass(m) {
			claim(d, baseOf(m))
			claim(d, "Class")
		}
	})
	n[file.Path()] = found
	return found
}

// walk visits the enums and messages that get code.
func walk(in interface {
	Enums() protoreflect.EnumDescriptors
	Messages() protoreflect.MessageDescriptors
}, visit func(protoreflect.Descriptor),
) {
	for i := range in.Enums().Len() {
		visit(in.Enums().Get(i))
	}
	for i := range in.Messages().Len() {
		m := in.Messages().Get(i)
		options := inClient(m.ParentFile()) && strings.HasSuffix(string(m.Name()), "Options")
		if !m.IsMapEntry() && !isRef(m) && !options {
			visit(m)
			walk(m, visit)
		}
	}
}

func isRef(m protoreflect.MessageDescriptor) bool { return m != nil && m.FullName() == "troupe.Ref" }

// upperCamel turns hit_points into HitPoints.
func upperCamel(name protoreflect.Name) string {
	var out strings.Builder
	for word := range strings.SplitSeq(string(name), "_") {
		if word != "" {
			out.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return out.String()
}

// lowerCamel turns hit_points and HitPoints into hitPoints, and HTTPPort into httpPort.
func lowerCamel(name protoreflect.Name) string {
	text := upperCamel(name)
	if text == "" || !unicode.IsLetter(rune(text[0])) {
		return "_" + text
	}
	n := len(text) - len(strings.TrimLeftFunc(text, unicode.IsUpper))
	if n > 1 && n < len(text) && unicode.IsLower(rune(text[n])) {
		n--
	}
	return strings.ToLower(text[:n]) + text[n:]
}

// quote returns a string literal.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}

// comment writes what the schema says of a declaration, followed by more. The
// text can neither end the comment nor give a tool a directive.
func (f *file) comment(indent string, d protoreflect.Descriptor, more ...string) {
	at := d.ParentFile().SourceLocations().ByDescriptor(d)
	text := strings.Map(func(r rune) rune {
		if r != '\n' && !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, at.LeadingComments+at.TrailingComments)
	var lines []string
	for line := range strings.Lines(strings.NewReplacer("*/", `*\/`, "@", `\@`, "#__", `#\__`).Replace(strings.TrimSpace(text))) {
		lines = append(lines, strings.TrimSpace(line))
	}
	switch lines = append(lines, more...); len(lines) {
	case 0:
	case 1:
		f.printf("%s/** %s */", indent, lines[0])
	default:
		f.printf("%s/**", indent)
		for _, line := range lines {
			f.printf("%s", strings.TrimRight(indent+" * "+line, " "))
		}
		f.printf("%s */", indent)
	}
}
