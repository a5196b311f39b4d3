package gen

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/proto/troupepb"
)

// preamble takes three lines.
const preamble = "syntax = \"proto3\";\npackage game;\nimport \"troupe/troupe.proto\";\n"

// predicted is the options of a predicted pawn.
const predicted = "kind: PAWN, input: 'M', predicted: true"

// module writes files into a new Go module, and returns its folder.
func module(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/game\n"), 0o666))
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	}
	return dir
}

func generate(t *testing.T, source string) (map[string][]byte, error) {
	dir := module(t, map[string]string{"game.proto": source, "other.proto": preamble + "message Other { option (troupe.actor) = {}; }"})
	return Generate(nil, []string{filepath.Join(dir, "game.proto")})
}

// In these schemas the fault is on the line that starts with "!".
func actor(options string) string {
	return "!message A { option (troupe.actor) = {" + options + "}; }\nmessage M {}"
}

func field(declaration, options string) string {
	return "message M {}\nmessage A { option (troupe.actor) = {};\n!" + declaration + " = 1 [(troupe.prop) = {" + options + "}];\nint32 other = 2; }"
}

func service(class, rpcs string) string {
	return "message M {}\nmessage A { option (troupe.actor) = {" + class + "}; }\nservice S { option (troupe.on) = 'A';\n" + rpcs + " }"
}

func rpc(name, options string) string {
	return "rpc " + name + "(M) returns (troupe.None) { option (troupe.call) = {" + options + "}; }\n"
}

func call(options string) string { return service("", "!"+rpc("Fire", options)) }

func wide(fields int) string {
	var b strings.Builder
	for i := range fields {
		fmt.Fprintf(&b, "bool f%d = %d;\n", i, i+1)
	}
	return "message A { option (troupe.actor) = {};\n" + b.String() + "}"
}

// expectFault checks that an error has a line with the fault's place and its fix.
func expectFault(t *testing.T, source, fix string) {
	before, after, marked := strings.Cut(source, "!")
	require.True(t, marked)
	files, err := generate(t, before+after)
	require.Error(t, err)
	assert.Empty(t, files)
	assert.Regexp(t, fmt.Sprintf(`(?m)^game\.proto:%d:\d+: .*%s`, strings.Count(before, "\n")+1, regexp.QuoteMeta(fix)), err.Error())
}

func TestR7_EachSchemaFaultNamesFileLineAndFix(t *testing.T) {
	const class = "message A { option (troupe.actor) = {}; }\n"
	for name, c := range map[string][2]string{
		"actor and component":   {"!message A { option (troupe.actor) = {}; option (troupe.component) = {}; }", "remove one of the options"},
		"cull distance":         {actor("cull_distance: 0"), "cull_distance is 0; make it a positive number"},
		"linger":                {actor("linger: -1"), "linger is -1; make it"},
		"priority":              {actor("priority: nan"), "priority is NaN; make it"},
		"frequency":             {actor("update_frequency: inf"), "update_frequency is +Inf; make it"},
		"replicated game mode":  {actor("kind: GAME_MODE, replicates: true"), "remove replicates"},
		"public controller":     {actor("kind: CONTROLLER, relevancy: ALWAYS"), "remove relevancy"},
		"replicated instance":   {actor("kind: GAME_INSTANCE, replicates: true"), "a GAME_INSTANCE never replicates; remove replicates"},
		"private game state":    {actor("kind: GAME_STATE, relevancy: OWNER_ONLY"), "every client has a GAME_STATE; remove relevancy and replicates"},
		"unsent game state":     {actor("kind: GAME_STATE, replicates: false"), "every client has a GAME_STATE; remove relevancy and replicates"},
		"private player state":  {actor("kind: PLAYER_STATE, relevancy: USE_OWNER"), "hide fields with a condition"},
		"unsent player state":   {actor("kind: PLAYER_STATE, replicates: false"), "every client has a PLAYER_STATE; remove"},
		"predicted prop":        {actor("predicted: true"), "only a PAWN with input is predicted; set its kind"},
		"predicted controller":  {actor("kind: CONTROLLER, input: 'M', predicted: true"), "only a PAWN with input is predicted; set its kind"},
		"predicted, no input":   {actor("kind: PAWN, predicted: true"), "name its input message"},
		"position step":         {actor("position_step: 0"), "position_step: the step is 0; make it a positive number"},
		"rotation step":         {actor("rotation_step: 7"), "does not divide 360 degrees; use one such as"},
		"velocity step":         {actor("velocity_step: -1"), "velocity_step: the step is -1; make it"},
		"unknown input":         {actor("kind: PAWN, input: 'X'"), `input names "X", which is no message here; declare or import it`},
		"input of a prop":       {actor("input: 'M'"), "set its kind"},
		"unknown spawn args":    {actor("spawn_args: 'X'"), "declare or import it"},
		"unknown message":       {actor("receives: 'X'"), "declare or import it"},
		"message not imported":  {actor("receives: 'Other'"), "declare or import it"},
		"unknown question":      {actor("answers: {ask: 'X', reply: 'M'}"), "declare or import it"},
		"question, no reply":    {actor("answers: {ask: 'M'}"), `reply names ""`},
		"message handled twice": {actor("receives: 'M', answers: {ask: '.game.M', reply: 'M'}"), "list each once"},
		"too many fields":       {"!" + wide(1025), "move some into components"},

		"range, no step":       {field("float f", "min: 0"), "add a step"},
		"angle, no step":       {field("float f", "angle: true"), "add a step"},
		"step of an integer":   {field("int32 f", "step: 1"), "remove it"},
		"step of a message":    {field("M f", "step: 1"), "put it on the floats inside"},
		"zero step":            {field("float f", "step: 0"), "make it a positive number"},
		"angle with a range":   {field("float f", "step: 1, angle: true, max: 90"), "remove min and max"},
		"range too wide":       {field("double f", "step: 0.001, max: 1e30"), "narrow the range or widen the step"},
		"range reversed":       {field("float f", "step: 1, min: 2, max: 1"), "make min the smaller"},
		"malformed default":    {field("string f", "default: 'Ann'"), "write it in protobuf's text format"},
		"default of two":       {field("int32 f", "default: '1 other: 2'"), "give only this field's value"},
		"default out of range": {field("float f", "step: 1, max: 5, default: '9'"), "change one of them"},
		"list out of range":    {field("repeated float f", "step: 1, max: 5, default: '[1, 9]'"), "change one of them"},
		"predicted, no step":   {field("int32 f", "predicted: true"), "A has no step to predict it; give the class predicted: true"},
		"nested prediction":    {"message M {\n!int32 n = 1 [(troupe.prop).predicted = true]; }\nmessage A { option (troupe.actor) = {" + predicted + "}; M m = 1; }", "not predicted singly; put the option on the property"},
		"class in a field":     {field("repeated A f", ""), "use a troupe.Ref"},
		"nested condition":     {"message M {\n!int32 n = 1 [(troupe.prop).condition = NEVER]; }\nmessage A { option (troupe.actor) = {}; map<int32, M> m = 1; }", "put the option on the property"},
		"step in an argument":  {"message N {\n!int32 n = 1 [(troupe.prop).step = 1]; }\n" + service("", "rpc F(N) returns (troupe.None) { option (troupe.call) = {to: SERVER}; }"), "remove it"},
		"two defaults in a oneof": {
			"message A { option (troupe.actor) = {}; oneof o {\nint32 a = 1 [(troupe.prop).default = '1'];\n!int32 b = 2 [(troupe.prop).default = '2']; } }", "default",
		},

		"stream in":          {service("", "!rpc F(stream M) returns (troupe.None) { option (troupe.call) = {to: SERVER}; }"), "remove stream"},
		"stream out":         {service("", "!rpc F(M) returns (stream M) { option (troupe.call) = {to: SERVER, reliable: true}; }"), "remove stream"},
		"no options":         {service("", "!rpc F(M) returns (troupe.None);"), "add option (troupe.call)"},
		"unreliable reply":   {service("", "!rpc F(M) returns (M) { option (troupe.call) = {to: SERVER}; }"), "make it one, or return troupe.None"},
		"reply of a client":  {service("", "!rpc F(M) returns (M) { option (troupe.call) = {to: CLIENT, reliable: true}; }"), "make it one, or return troupe.None"},
		"validate":           {call("to: CLIENT, validate: true"), "remove them"},
		"any client":         {call("to: MULTICAST, any_client: true"), "remove them"},
		"rate elsewhere":     {call("to: PLAYERS, rate: 1"), "remove them"},
		"zero rate":          {call("to: SERVER, rate: 0"), "positive number of calls a second"},
		"ordered reliable":   {call("to: SERVER, reliable: true, ordered: true"), "remove ordered"},
		"call on game mode":  {service("kind: GAME_MODE", "!"+rpc("F", "to: SERVER")), "move this one to a controller"},
		"call on instance":   {service("kind: GAME_INSTANCE", "!"+rpc("F", "to: CLIENT")), "a GAME_INSTANCE never replicates, so its calls must be LOCAL; move this one"},
		"call named twice":   {service("", rpc("F", "to: LOCAL")) + "\nservice T { option (troupe.on) = 'A';\n!" + rpc("F", "to: LOCAL") + "}", "rename one"},
		"reach of no length": {call("to: SERVER, reach: 0"), "reach must be a positive number"},
		"reach downwards":    {call("to: CLIENT, reach: 1"), "apply to SERVER calls"},
		"reach of nowhere":   {service("kind: GAME_STATE", "!"+rpc("F", "to: SERVER, reach: 1")), "stands nowhere"},
		"lifespan of a mode": {actor("kind: GAME_MODE, lifespan: 1"), "remove lifespan"},
		"listed reach": {actor("kind: PLAYER_STATE, components: 'C'") + "message C { option (troupe.component) = {}; }" +
			"service S { option (troupe.on) = 'C'; " + rpc("F", "to: SERVER, reach: 1") + "}", "stands nowhere"},
		"listed call": {actor("kind: GAME_INSTANCE, components: 'C'") + "message C { option (troupe.component) = {}; }" +
			"service S { option (troupe.on) = 'C'; " + rpc("F", "to: SERVER") + "}", "never replicates"},
		"no such component":  {actor("components: 'Bag'"), "declare or import it"},
		"not a component":    {actor("components: 'M'"), "give that message option (troupe.component)"},
		"component twice":    {actor("components: ['C', 'C']") + "message C { option (troupe.component) = {}; }", "add further ones with AddC"},
		"service, no class":  {"message M {}\n!service S {\n" + rpc("F", "to: LOCAL") + "}", "add option (troupe.on)"},
		"service on message": {"message M {}\n!service S { option (troupe.on) = 'M'; }", "declare the service beside its class"},
		"service elsewhere":  {"import 'other.proto';\n!service S { option (troupe.on) = 'Other'; }", "declare the service beside its class"},

		"name of a message":     {"message AActor {}\n!" + class, "AActor, and so does the message game.AActor; rename one of them"},
		"name of an enum":       {"enum SpawnA { NONE = 0; }\n!" + class, "rename one of them"},
		"name of a hook":        {service("", "!"+rpc("Tick", "to: LOCAL")), "Tick, and so does Troupe itself; rename one of them"},
		"name of a mode's hook": {service("kind: GAME_MODE", "!"+rpc("PostLogin", "to: LOCAL")), "PostLogin, and so does Troupe itself; rename one of them"},
		"name of a pawn's hook": {service(predicted, "!"+rpc("Corrected", "to: LOCAL")), "Corrected, and so does Troupe itself; rename one of them"},
		"name of the step":      {strings.Replace(service(predicted, rpc("Step", "to: LOCAL")), "message A", "!message A", 1), "rename one of them"},
		"name of the state":     {service("", "!"+rpc("State", "to: LOCAL")), "rename one of them"},
		"name of a handler":     {service("", "!"+rpc("Fire", "to: LOCAL")+rpc("OnFire", "to: LOCAL")), "rename one of them"},
		"name in other case":    {service("", rpc("do_it", "to: LOCAL")+"!"+rpc("DoIt", "to: LOCAL")), "rename one of them"},
		"call like a message":   {strings.Replace(service("receives: 'M'", rpc("ReceiveM", "to: LOCAL")), "message A", "!message A", 1), "rename one of them"},
		"name of a oneof's type": {
			"message O { oneof o { int32 in_actor = 1; }\n!message In { option (troupe.actor) = {}; } }", "rename one of them",
		},
		"name of a constant": {"message O { enum E { InRef = 0; }\n!message In { option (troupe.actor) = {}; } }", "rename one of them"},

		"misspelt option": {"message A {\n!option (troupe.acter) = {}; }", "check its spelling"},
		"missing import":  {"!import 'nowhere.proto';", "correct the name, or add its folder with -I"},
		"syntax":          {"message A {\n!int32 = 1; }", "syntax error"},
	} {
		t.Run(name, func(t *testing.T) { expectFault(t, preamble+c[0], c[1]) })
	}
}

func TestT5_APredictedPropertyMustReachThePredictingClient(t *testing.T) {
	for condition := range troupepb.PropOptions_Condition_value {
		source := preamble + strings.Replace(field("int32 f", "predicted: true, condition: "+condition), "= {}", "= {"+predicted+"}", 1)
		switch condition {
		case "NONE", "OWNER_ONLY", "AUTONOMOUS_ONLY", "INITIAL_OR_OWNER":
			_, err := generate(t, strings.ReplaceAll(source, "!", ""))
			assert.NoError(t, err, condition)
		default:
			expectFault(t, source, "which "+condition+" does not ensure; use OWNER_ONLY or no condition")
		}
	}
}

func TestR7_FaultsOfTheFilesHeadNameFileLineAndFix(t *testing.T) {
	old := strings.Replace(preamble, "proto3", "proto2", 1) + "message A { option (troupe.actor) = {};\n!"
	expectFault(t, old+"required int32 n = 1; }", "make it an ordinary field")
	expectFault(t, old+"optional group G = 1 {} }", "make it an ordinary field")
	expectFault(t, "syntax = 'proto3';\nmessage A {\n!option (troupe.actor) = {}; }", `has import "troupe/troupe.proto"`)
}

func TestOneRunShowsEveryFault(t *testing.T) {
	_, err := generate(t, preamble+strings.ReplaceAll(service("linger: -1", rpc("F", "")+rpc("G", "to: CLIENT, rate: 1")), "!", ""))
	require.Error(t, err)
	assert.Len(t, strings.Split(err.Error(), "\n"), 3)
}

func TestBadArgumentsSayWhatToDo(t *testing.T) {
	dir := module(t, map[string]string{"a/x.proto": preamble, "b/x.proto": preamble, "far.proto": preamble + "option go_package = 'example.com/gamer';"})
	in := func(names ...string) []string {
		for i, name := range names {
			names[i] = filepath.Join(dir, name)
		}
		return names
	}
	homeless := filepath.Join(t.TempDir(), "x.proto")
	require.NoError(t, os.WriteFile(homeless, []byte(preamble), 0o666))
	for fix, c := range map[string]struct{ importPaths, files []string }{
		"name one or more .proto files":    {},
		"cannot read the schema":           {nil, in("none.proto")},
		"name the .proto files in it":      {nil, in("a")},
		"give -I a folder above them":      {nil, in("a/x.proto", "b/x.proto")},
		"given with -I; add its own":       {in("a"), in("b/x.proto")},
		"start go_package with that path":  {nil, in("far.proto")},
		`run "go mod init" there or above`: {nil, []string{homeless}},
	} {
		_, err := Generate(c.importPaths, c.files)
		assert.ErrorContains(t, err, fix)
	}
}
