package gen

import (
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/proto/troupepb"
)

// advise adds the fix to a fault that the protobuf compiler found, unless that names it already.
func advise(fault error) error {
	for _, a := range [][2]string{
		{`unknown extension troupe\.`, fmt.Sprintf("check its spelling, and that the file has import %q", optionsFile)},
		{`unknown extension`, "check its spelling, and import the file that declares it"},
		{`unknown (request |response )?type troupe\.`, fmt.Sprintf("check its spelling, and that the file has import %q", optionsFile)},
		{`unknown type (u?int(8|16)?|long|short|byte|char|float(32|64)|boolean|str)$`, "use one of protobuf's types, such as int32, int64, uint32, float, double, bool, string or bytes"},
		{`unknown (request |response )?type \S+$`, "check its spelling, or declare or import it"},
		{`invalid (request |response )?type`, "name a message here"},
		{`field has no label`, `start the file with syntax = "proto3";`},
		{`syntax value must be`, `write syntax = "proto3";`},
		{`default values are not allowed`, `write [(troupe.prop).default = "..."]`},
		{`label 'required'`, "remove the label"},
		{`missing field tag number`, `give it a number, as in "int32 health = 1;"`},
		{`same tag|is using tag|tag number`, "give it a number from 1 up that the message does not use or reserve"},
		{`first value of .*enum`, "start the enum with a value that is 0"},
		{`must define at least one value|must contain at least one field`, "add one, or remove the declaration"},
		{`already defined|conflicts with|reserved name`, "rename one of them"},
		{`already imported|already set|only one package`, "keep one"},
		{`cycle found in imports`, "move what the files share into a third"},
		{`expecting string, got`, "put the value in quotes"},
		{`expecting \S+( name)?, got`, "write a value of that type, with no quotes"},
		{`option \(troupe\..*(not found|does not exist|no value named)`, "the choices are " + choices(fault.Error())},
		{`end-of-line before end of string`, "close the string with its quote"},
		{`block comment never terminates`, "close it with */"},
		{`unexpected \$end`, "the file ends too soon, so add the missing }"},
		{`syntax error: expecting ';'`, "end the statement before this place with a semicolon"},
		{`syntax error|invalid character|invalid syntax`, "look for a missing or stray word or sign here, or just before"},
	} {
		if regexp.MustCompile(a[0]).MatchString(fault.Error()) {
			return fmt.Errorf("%w; %s", fault, a[1])
		}
	}
	return fault
}

// choices lists the values of the enum of Troupe's that a fault names, or else the fields of its option.
func choices(fault string) string {
	file := troupepb.File_troupe_troupe_proto
	var names []string
	for i := range file.Extensions().Len() {
		option := file.Extensions().Get(i)
		if option.Message() == nil || !strings.Contains(fault, "("+string(option.FullName())+")") {
			continue
		}
		for j := range option.Message().Fields().Len() {
			field := option.Message().Fields().Get(j)
			if e := field.Enum(); e != nil && strings.Contains(fault, string(e.FullName())+" has no value") {
				return valuesOf(e)
			}
			names = append(names, string(field.Name()))
		}
	}
	if len(names) == 0 {
		return "in " + optionsFile
	}
	return strings.Join(names, ", ")
}

func valuesOf(e protoreflect.EnumDescriptor) string {
	names := make([]string, e.Values().Len())
	for i := range names {
		names[i] = string(e.Values().Get(i).Name())
	}
	return strings.Join(names, ", ")
}
