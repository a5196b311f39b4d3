package state_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

// fatal is a worldtest.T that keeps the message with which a match does not start.
type fatal struct {
	*testing.T
	message string
}

func (f *fatal) Fatalf(format string, args ...any) {
	f.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func startFailure(t *testing.T, game *actors.Game) string {
	f, done := &fatal{T: t}, make(chan struct{})
	go func() {
		defer close(done)
		worldtest.New(f, worldtest.Config{World: world.Config{Game: game}})
	}()
	<-done
	return f.message
}

// lineOf returns the base name of a file, and the number of its first line that starts with text.
func lineOf(t *testing.T, file, text string) string {
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	before, _, found := strings.Cut(string(data), "\n"+text)
	require.True(t, found, text)
	return fmt.Sprintf("%s:%d: ", filepath.Base(file), strings.Count(before, "\n")+2)
}

func TestR7_AServerDoesNotStartWithoutItsHandlersAndValidators(t *testing.T) {
	game, err := actors.NewGame(pb.ThingClass(actors.New[pb.ThingActor]), pb.GearClass(actors.New[pb.GearComponent]))
	require.NoError(t, err, "a client needs none")
	message := startFailure(t, game)
	for _, c := range [][2]string{
		{"  rpc Server(", "OnServer(*actors.Context, *statepb.Note)"},
		{"  rpc Checked(", "ValidateChecked(*actors.Context, *statepb.Note) error"},
		{"  rpc Request(", "OnRequest(*actors.Context, *statepb.Note, actors.Reply["},
		{"  rpc Server(Note) returns (troupe.None) { option (troupe.call) = {to: SERVER}", "OnServer("},
		{"message Thing ", "ReceiveNote("},
		{"message Thing ", "AnswerQuery("},
	} {
		assert.Regexp(t, regexp.QuoteMeta(lineOf(t, "statepb/state_rules.proto", c[0]))+".*the method "+regexp.QuoteMeta(c[1]), message)
	}
	assert.NotContains(t, message, "OnMulticast")
}

type sloppy struct{ pb.ThingActor }

func (*sloppy) OnSever(*actors.Context, *pb.Note)              {}
func (*sloppy) OnRepQuiet(*actors.Context, int64)              {}
func (*sloppy) ValidateServer(*actors.Context, *pb.Note) error { return nil }
func (*sloppy) OnRepA(*actors.Context, int32)                  {}
func (*sloppy) OnMultiCast(*actors.Context, *pb.Note)          {}
func (*sloppy) Tick(*actors.Context, float64)                  {}
func (*sloppy) Online() bool                                   { return true }

type sloppyGear struct{ *pb.GearComponent }

func (sloppyGear) IsRelevantFor(*actors.Context, actors.Player, actors.Vec3) bool { return true }

func TestR7_AMethodThatWouldNeverRunIsRefused(t *testing.T) {
	_, err := actors.NewGame(pb.ThingClass(actors.New[sloppy]), pb.GearClass(actors.New[sloppyGear]))
	require.Error(t, err)
	for declaration, fix := range map[string]string{
		"(*sloppy) OnSever":          "declare it in the schema, or rename the method",
		"(*sloppy) OnRepQuiet":       "declare it in the schema, or rename the method",
		"(*sloppy) ValidateServer":   "declare it in the schema, or rename the method",
		"(*sloppy) OnRepA":           "declare it as OnRepA(*actors.Context, int64)",
		"(*sloppy) OnMultiCast":      "declare it as OnMulticast(",
		"(*sloppy) Tick":             "declare it as Tick(*actors.Context)",
		"(sloppyGear) IsRelevantFor": "move it to the actor",
	} {
		assert.Regexp(t, regexp.QuoteMeta(lineOf(t, "startup_test.go", "func "+declaration))+".*"+regexp.QuoteMeta(fix), err.Error())
	}
	assert.NotContains(t, err.Error(), "Online")
}

type heir struct{ sloppy }

func TestR7_APromotedMethodIsNamedWhereItIsDeclared(t *testing.T) {
	_, err := actors.NewGame(pb.ThingClass(actors.New[heir]))
	assert.ErrorContains(t, err, lineOf(t, "startup_test.go", "func (*sloppy) OnSever"))
}

func TestR7_ABadListOfClassesIsRefused(t *testing.T) {
	rock := pb.RockClass(actors.New[pb.RockActor])
	for fix, classes := range map[string]actors.Parts{
		"registered twice; keep one":  {rock, rock},
		"from its generated function": {actors.Class{}, nil},
		"make it return a pointer":    {pb.GearClass(func() sloppyGear { return sloppyGear{} })},
		"the constructor of":          {pb.RockClass[*pb.RockActor](nil)},
	} {
		_, err := actors.NewGame(classes...)
		assert.ErrorContains(t, err, fix)
	}
}

func TestR7_SpawningAClassThatIsNotInTheGameIsReported(t *testing.T) {
	game, err := actors.NewGame()
	require.NoError(t, err)
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: game}})
	m.Do(func(ctx *actors.Context) { assert.Zero(t, pb.SpawnRock(ctx, nil)) })
	assert.EqualValues(t, 1, m.Drops()[reasons.Unknown])
}
